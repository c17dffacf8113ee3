//! The events of people whom a change to media has given another cover, or has brought into a list or out of one.

use mekiki_domain::event::Change;
use mekiki_domain::ids::PersonId;
use sqlx::query_scalar;
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

/// What a transaction has changed, as far as that may change a person's leading face.
#[derive(Default)]
pub(crate) struct Touched {
    pub media: Vec<Uuid>,
    pub people: Vec<Uuid>,
    pub everyone: bool,
    /// People who have their event already.
    pub announced: Vec<Uuid>,
}

impl LockedAlbum {
    /// Just before the commit. Whoever loses a face matters only if that was their leading one.
    pub async fn announce_leading_faces(&mut self) -> Result<()> {
        let Touched { media, people, everyone, announced } = std::mem::take(&mut self.touched);
        let people = [people, announced.clone()].concat();
        if media.is_empty() && people.is_empty() && !everyone {
            return Ok(());
        }
        let changed = query_scalar! {
            "with touched (id) as (
                     select unnest($2::uuid[])
                     union select person_id from faces where album_id = $1 and medium_id = any($3)
                     union select id from people where album_id = $1 and ($4 or cardinality($3) > 0)
                             and ($4 or (announced_face ->> 'medium_id')::uuid in (select unnest($3)))),
                  leading_now as materialized (select id, leading_face($1, id) as face from touched where id is not null)
             update people set announced_face = face from leading_now
             where album_id = $1 and people.id = leading_now.id and announced_face is distinct from face returning people.id",
            self.id, &people, &media, everyone
        };
        let mut changed: Vec<Uuid> = changed.fetch_all(&mut *self.tx).await?;
        changed.retain(|person| !announced.contains(person));
        self.announce_people(Change::PersonChanged, &changed).await
    }

    /// For a change to a person that shows in the records of their media.
    pub(super) async fn announce_media_of(&mut self, person: PersonId) -> Result<()> {
        let media = query_scalar! {
            "select distinct medium_id from faces where album_id = $1 and person_id = $2",
            self.id, person.0
        };
        let media: Vec<Uuid> = media.fetch_all(&mut *self.tx).await?;
        self.announce(Change::Regrouped, &media).await
    }
}
