//! Noting whose a face was when it leaves a person, so that it can return, and no guess gives it to someone else.

use jiff::civil::Date;
use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use sqlx::{query, query_scalar};

use super::Statement;
use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

/// Which faces of the people whom a user has confirmed or hidden.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    All,
    Of(PersonId),
    BeforeBirth,
}

impl Store {
    /// How many of a person's media this birth date would take from them. A face that the user pointed at stays.
    pub async fn media_before_birth(&self, album: AlbumId, person: PersonId, born: Date) -> Result<u64> {
        let count = query_scalar! {
            r#"select (select count(distinct medium_id) from faces join publications own using (album_id, medium_id)
                       where album_id = $1 and person_id = $2 and faces.taken < $3::date and known_day(own) < $3
                         and not exists (select from statements where album_id = $1 and medium_id = faces.medium_id
                                           and person_id = $2 and is_them and not implied)) as "count!"
               from people where album_id = $1 and id = $2"#,
            album.0, person.0, born.to_sqlx()
        };
        Ok(count.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)? as u64)
    }
}

impl LockedAlbum {
    pub(super) async fn note_owners(&mut self, leaving: Leaving) -> Result<()> {
        let person = if let Leaving::Of(person) = leaving { Some(person.0) } else { None };
        query! {
            "with leaving as materialized (
                 select medium_id, item, person_id from people join faces using (album_id)
                 where album_id = $1 and person_id = id and (confirmed or hidden) and id = coalesce($2, id)
                   and taken < case when $3 then birth_date::timestamp else 'infinity' end)
             insert into statements (album_id, medium_id, anchor, person_id, implied)
             select $1, medium_id, anchor, person_id, true
             from (select medium_id, person_id, jsonb_build_object('at', face -> 'at', 'box', face -> 'box') as anchor
                   from leaving join published_faces using (medium_id, item)
                   where album_id = $1 and medium_id = any(array(select medium_id from leaving))
                   except select medium_id, person_id, anchor from statements
                   where album_id = $1 and medium_id in (select medium_id from leaving) and is_them is null) new",
            self.id, person, leaving == Leaving::BeforeBirth
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Before a person is deleted. Of their faces it keeps only that they are nobody else's.
    pub(super) async fn disown_faces(&mut self, person: PersonId) -> Result<()> {
        self.note_owners(Leaving::Of(person)).await?;
        let disown = query! {
            "update statements set person_id = null where album_id = $1 and person_id = $2 and is_them is null",
            self.id, person.0
        };
        disown.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Before a group first gets a name or a birth date: its faces no longer return to anyone whom they left.
    pub(super) async fn forget_former_owners(&mut self, person: PersonId) -> Result<()> {
        let media = query_scalar! {
            "select distinct medium_id from faces join people on people.album_id = $1 and id = person_id
             where faces.album_id = $1 and id = $2 and name is null and birth_date is null
               and exists (select from statements where album_id = $1 and medium_id = faces.medium_id
                             and is_them is null and person_id <> $2)",
            self.id, person.0
        };
        let mut notes = Vec::new();
        for medium in media.fetch_all(&mut *self.tx).await?.into_iter().map(MediumId) {
            self.note_faces(medium.0).await?;
            let (faces, statements) = (self.faces_in(medium).await?, self.statements_in(medium).await?);
            let is_stale = |said: &&Statement| {
                let face = said.anchor.find(faces.iter().map(|(face, _)| face));
                said.is_them.is_none()
                    && said.person_id.is_some_and(|former| former != person.0)
                    && face.is_some_and(|face| faces[face].1 == Some(person.0))
            };
            notes.extend(statements.iter().filter(is_stale).map(|said| said.id));
        }
        self.drop_notes(&notes).await
    }

    /// After a birth date has changed. The faces that had left may meanwhile stand for an unnamed group, which
    /// would hold them back.
    pub(super) async fn release_noted_faces(&mut self, person: PersonId) -> Result<()> {
        query! {
            "delete from statements held using statements noted, people
             where (noted.album_id, noted.person_id) = ($1, $2) and noted.is_them is null
               and (held.album_id, held.medium_id, held.anchor) = ($1, noted.medium_id, noted.anchor) and held.implied and held.is_them
               and (people.album_id, people.id) = ($1, held.person_id) and people.id <> $2 and name is null and birth_date is null",
            self.id, person.0
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub(super) async fn drop_notes(&mut self, notes: &[i64]) -> Result<()> {
        if !notes.is_empty() {
            query!("delete from statements where album_id = $1 and id = any($2)", self.id, notes)
                .execute(&mut *self.tx)
                .await?;
        }
        Ok(())
    }
}
