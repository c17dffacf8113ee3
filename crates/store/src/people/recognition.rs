//! Switching an album's recognition off and on. What users said is kept, and holds again afterwards.

use mekiki_domain::event::Change;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use super::former::Leaving;
use crate::Result;
use crate::lock::LockedAlbum;

impl LockedAlbum {
    pub async fn forget_faces(&mut self) -> Result<()> {
        self.begin_action().await?;
        self.note_owners(Leaving::All).await?;
        let cleared: Vec<Uuid> = query_scalar! {
            "with erased as (update results set embeddings = null from step_revisions
                             where album_id = $1 and id = step_id and step = 'faces' and embeddings is not null),
                  untypical as (delete from exemplars where album_id = $1),
                  reset as (update albums set grouped_faces = 0, new_faces = 0, unmatched_faces = 0, regroup_at = null,
                                              people_edits = people_edits + 1 where id = $1),
                  cleared as (update faces set person_id = null where album_id = $1 and person_id is not null
                              returning medium_id)
             select distinct medium_id from cleared",
            self.id
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.forget_earlier_people(None).await?;
        self.drop_empty_people(None).await?;
        self.announce(Change::Regrouped, &cleared).await
    }

    /// Those with a name are listed without any face, but only while recognition is on.
    pub async fn announce_named_people(&mut self) -> Result<()> {
        let named = query_scalar! {
            "select id from people where album_id = $1 and (name is not null or birth_date is not null)",
            self.id
        };
        let named: Vec<Uuid> = named.fetch_all(&mut *self.tx).await?;
        self.announce_people(Change::PersonChanged, &named).await
    }

    /// Gives every medium with a face a new generation, in which only the faces step runs.
    pub async fn find_faces_again(&mut self) -> Result<()> {
        query! {
            "with stale as (update results set redo = true from step_revisions
                            where album_id = $1 and id = step_id and step = 'faces'
                              and (output::text <> '[]'
                                   or medium_id in (select medium_id from statements where album_id = $1 and drawn))
                            returning medium_id)
             update media set state = 'pending', generation = generation + 1, bulk = true, failures = 0, error = null,
                              queued_at = now(), due_at = now()
             where album_id = $1 and id in (select medium_id from stale)",
            self.id
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
