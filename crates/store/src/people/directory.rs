//! Listing, naming and deleting people.

use jiff::civil::Date;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, PersonId};
use mekiki_domain::person::{FaceRef, Person};
use mekiki_domain::record::Page;
use sqlx::query;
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

#[derive(Clone, Copy)]
enum Wanted {
    Listed { hidden: bool },
    IfListed(PersonId),
    Anyway(PersonId),
}

impl Store {
    /// The named first, then the most often seen.
    pub async fn people(&self, view: AlbumView, hidden: bool, paging: Paging) -> Result<Page<Person>> {
        Ok(paging.page(self.find_people(view, Wanted::Listed { hidden }, paging).await?))
    }

    /// Only someone who is in one of the view's lists.
    pub async fn person(&self, view: AlbumView, person: PersonId) -> Result<Person> {
        self.find_person(view, Wanted::IfListed(person)).await
    }

    /// For the answer to a change, which may have taken them out of the lists.
    pub async fn changed_person(&self, album: AlbumId, person: PersonId) -> Result<Person> {
        self.find_person(AlbumView::whole(album), Wanted::Anyway(person)).await
    }

    pub async fn change_person(
        &self,
        album: AlbumId,
        person: PersonId,
        changes: PersonChanges,
    ) -> Result<()> {
        let mut locked = self.lock(album).await?;
        locked.require_person(person).await?;
        if matches!(changes.name, Some(Some(_))) || matches!(changes.birth_date, Some(Some(_))) {
            locked.forget_former_owners(person).await?;
        }
        if changes.birth_date.is_some() {
            locked.release_noted_faces(person).await?;
        }
        locked.change_person(person, changes).await?;
        locked.drop_anchors_before_birth(person).await?;
        locked.anchor(person).await?;
        locked.people_changed().await?;
        locked.commit().await
    }

    /// With all that the user said of them. Their faces may form an unnamed person, and go to nobody else.
    pub async fn delete_person(&self, album: AlbumId, person: PersonId) -> Result<()> {
        let mut locked = self.lock(album).await?;
        locked.require_person(person).await?;
        locked.take_person_out_of_files(person).await?;
        locked.replace_person_in_keepsakes(person, None).await?;
        locked.announce_media_of(person).await?;
        locked.disown_faces(person).await?;
        locked.remove_person(person).await?;
        locked.people_changed().await?;
        locked.commit().await
    }

    async fn find_person(&self, view: AlbumView, wanted: Wanted) -> Result<Person> {
        let found = self.find_people(view, wanted, Paging { after: 0, limit: 1 }).await?.pop();
        Ok(found.ok_or(StoreError::NotFound)?.1)
    }

    async fn find_people(
        &self,
        view: AlbumView,
        wanted: Wanted,
        paging: Paging,
    ) -> Result<Vec<(i64, Person)>> {
        let (id, hidden) = match wanted {
            Wanted::Listed { hidden } => (None, Some(hidden)),
            Wanted::IfListed(id) | Wanted::Anyway(id) => (Some(id.0), None),
        };
        let people = query! {
            r#"with unseen as (select id from media where album_id = $1 and hidden and not $6
                               union all select id from media where album_id = $1 and missing)
               select place as "place!", id, name, birth_date, hidden, media_count as "media_count!", hidden_count as "hidden_count!",
                      (select face from leading_face($1, listed.id) face where face ->> 'face' is not null) as "cover: Json<FaceRef>"
               from (select people.*, media_count, hidden_count, row_number() over (order by people.name is null, media_count desc, people.id) as place
                     from people join albums on albums.id = album_id,
                          lateral (select count(distinct medium_id) as media_count,
                                          count(distinct medium_id) filter (where medium_id in (
                                              select id from media where album_id = $1 and hidden)) as hidden_count
                                   from faces
                                   where album_id = $1 and person_id = people.id and medium_id not in (table unseen)) counted
                     where album_id = $1 and ($6 or (media_count > 0 and not hidden)) and (people.id = $2 or hidden = $3)
                       and ($7 or media_count > 0 or (recognition and (people.name is not null or birth_date is not null)))) listed
               where place > $4 order by place limit $5"#,
            view.album.0, id, hidden, paging.after, paging.limit, view.shows_hidden,
            matches!(wanted, Wanted::Anyway(_))
        };
        let people = people.map(|row| {
            let person = Person {
                id: row.id.into(),
                name: row.name,
                birth_date: row.birth_date.map(Into::into),
                hidden: row.hidden,
                media_count: row.media_count as u64,
                hidden_count: row.hidden_count as u64,
                cover: row.cover.map(|cover| cover.0),
            };
            (row.place, person)
        });
        Ok(people.fetch_all(&self.pool).await?)
    }
}

impl LockedAlbum {
    pub(super) async fn change_person(&mut self, person: PersonId, changes: PersonChanges) -> Result<()> {
        let saved = query! {
            r#"update people set name = case when $3 then $4 else people.name end,
                                 birth_date = case when $5 then $6 else people.birth_date end,
                                 hidden = coalesce($7, people.hidden),
                                 confirmed = people.confirmed or $4 is not null or $6 is not null
               from people before where (people.album_id, people.id) = ($1, $2) and (before.album_id, before.id) = ($1, $2)
               returning before.hidden as was_hidden, people.name is distinct from before.name as "is_renamed!",
                         (people.birth_date, people.hidden) is distinct from (before.birth_date, before.hidden) as "shows_in_records!""#,
            self.id, person.0, changes.name.is_some(), changes.name.clone().flatten(),
            changes.birth_date.is_some(), changes.birth_date.flatten().map(ToSqlx::to_sqlx), changes.hidden
        }
        .fetch_one(&mut *self.tx)
        .await?;
        if changes.hidden == Some(true) && !saved.was_hidden {
            self.take_person_out_of_files(person).await?;
            self.announce_people(Change::PersonHidden, &[person.0]).await?;
        } else if saved.is_renamed || saved.shows_in_records {
            self.announce_people(Change::PersonChanged, &[person.0]).await?;
        }
        if saved.shows_in_records {
            self.announce_media_of(person).await?;
        }
        Ok(())
    }

    pub(super) async fn remove_person(&mut self, person: PersonId) -> Result<()> {
        query!("delete from people where album_id = $1 and id = $2", self.id, person.0)
            .execute(&mut *self.tx)
            .await?;
        self.forget_earlier_people(Some(person)).await?;
        self.announce_people(Change::PersonDeleted, &[person.0]).await
    }

    /// Adds someone without a face.
    pub(super) async fn add_person(&mut self) -> Result<PersonId> {
        let new = PersonId::random();
        query!("insert into people (album_id, id) values ($1, $2)", self.id, new.0)
            .execute(&mut *self.tx)
            .await?;
        self.note_faces(new.0).await?;
        self.announce_people(Change::PersonChanged, &[new.0]).await?;
        Ok(new)
    }

    /// Before a user changes them.
    pub(super) async fn require_person(&mut self, person: PersonId) -> Result<()> {
        self.note_faces(person.0).await?;
        let query = query!("select from people where id = $1 and album_id = $2", person.0, self.id);
        query.fetch_optional(&mut *self.tx).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
