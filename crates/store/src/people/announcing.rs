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
        let mut people = [people, announced.clone()].concat();
        if everyone || !media.is_empty() {
            let affected = query_scalar! {
                r#"select id as "id!" from people where album_id = $1 and ($3 or (announced_face ->> 'medium_id')::uuid in (select unnest($2::uuid[])))
                   union select person_id from faces where album_id = $1 and medium_id = any($2) and person_id is not null"#,
                self.id, &media, everyone
            };
            people.extend(affected.fetch_all(&mut *self.tx).await?);
        }
        if people.is_empty() {
            return Ok(());
        }
        let changed = query_scalar! {
            "update people set announced_face = leading_face($1, id)
             where album_id = $1 and id = any($2) and announced_face is distinct from leading_face($1, id) returning id",
            self.id, &people
        };
        let mut changed = changed.fetch_all(&mut *self.tx).await?;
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
