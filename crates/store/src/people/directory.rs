//! Listing people, and naming them.

use jiff::civil::Date;
use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{AlbumId, PersonId};
use mekiki_domain::person::Person;
use mekiki_domain::record::Page;
use sqlx::types::Json;

use crate::lock::LockedAlbum;
use crate::{Paging, Result, Store, StoreError};

/// An inner `None` clears the value.
#[derive(Default)]
pub struct PersonChanges {
    pub name: Option<Option<String>>,
    pub birth_date: Option<Option<Date>>,
    pub hidden: Option<bool>,
}

impl Store {
    /// The named first, then the most often seen.
    pub async fn people(&self, album: AlbumId, hidden: bool, paging: Paging) -> Result<Page<Person>> {
        Ok(paging.page(self.find_people(album, None, Some(hidden), paging).await?))
    }

    pub async fn person(&self, album: AlbumId, person: PersonId) -> Result<Person> {
        let found = self.find_people(album, Some(person), None, Paging { after: 0, limit: 1 }).await?.pop();
        Ok(found.ok_or(StoreError::NotFound)?.1.0)
    }

    pub async fn change_person(
        &self,
        album: AlbumId,
        person: PersonId,
        changes: PersonChanges,
    ) -> Result<()> {
        let mut locked = self.lock(album).await?;
        locked.require_person(person).await?;
        sqlx::query(
            "update people set name = case when $2 then $3 else name end,
                               birth_date = case when $4 then $5 else birth_date end, hidden = coalesce($6, hidden)
             where id = $1",
        )
        .bind(person.0)
        .bind(changes.name.is_some())
        .bind(changes.name.flatten())
        .bind(changes.birth_date.is_some())
        .bind(changes.birth_date.flatten().map(ToSqlx::to_sqlx))
        .bind(changes.hidden)
        .execute(&mut *locked.tx)
        .await?;
        locked.drop_anchors_before_birth(person).await?;
        locked.anchor(person).await?;
        locked.people_changed().await?;
        locked.commit().await
    }

    async fn find_people(
        &self,
        album: AlbumId,
        id: Option<PersonId>,
        hidden: Option<bool>,
        paging: Paging,
    ) -> Result<Vec<(i64, Json<Person>)>> {
        Ok(sqlx::query_as(
            "select place, to_jsonb(listed) || jsonb_build_object('cover', (
                 select jsonb_build_object('medium_id', medium_id, 'face', item)
                 from ((select medium_id, item, rank from exemplars where person_id = listed.id)
                       union all (select medium_id, item, null from faces where person_id = listed.id limit 8)) candidates
                 join media on media.id = medium_id order by media.hidden, rank limit 1))
             from (select *, row_number() over (order by name is null, media_count desc, id) as place
                   from people, lateral (select count(distinct medium_id) as media_count from faces
                                         where person_id = people.id) counted
                   where album_id = $1 and (id = $2 or (hidden = $3 and media_count > 0))) listed
             where place > $4 order by place limit $5",
        )
        .bind(album.0)
        .bind(id.map(|id| id.0))
        .bind(hidden)
        .bind(paging.after)
        .bind(paging.limit)
        .fetch_all(&self.pool)
        .await?)
    }
}

impl LockedAlbum {
    pub(super) async fn require_person(&mut self, person: PersonId) -> Result<()> {
        let query = sqlx::query("select from people where id = $1 and album_id = $2")
            .bind(person.0)
            .bind(self.album.id.0);
        query.fetch_optional(&mut *self.tx).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
