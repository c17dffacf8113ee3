//! Giving an earlier medium the file and the analysis of a new one. It keeps its id, and so all that was said of it.

use std::collections::BTreeSet;

use mekiki_domain::identity::Relation;
use mekiki_domain::ids::MediumId;
use mekiki_domain::job::Job;
use mekiki_domain::person::Anchor;
use sqlx::query;

use super::recognizing::Recognized;
use super::relating::Related;
use crate::lock::LockedAlbum;
use crate::objects::ObjectError;
use crate::results::{Stored, results_of};
use crate::{Result, layout};

impl LockedAlbum {
    /// The caller publishes the earlier medium in this transaction, so readers never see it without an analysis.
    pub(super) async fn hand_over(&mut self, job: &Job, to: Related) -> Result<Recognized> {
        let (new, earlier) = (job.medium_id, to.earlier.id);
        let mut faces = self.assigned_faces(earlier).await?;
        if let Some(placement) = to.placement {
            let moved = |anchor: Anchor| Anchor { rect: placement.moved(anchor.rect), ..anchor };
            faces.iter_mut().for_each(|(anchor, _)| *anchor = moved(*anchor));
            if to.relation == Relation::Edited {
                // A crop may remove the face that a name hangs on.
                let people = self.release_people(earlier).await?;
                self.update_people(&people).await?;
            }
            self.move_statements(earlier, moved).await?;
        }
        if to.placement.is_some() || to.relation == Relation::Edited {
            self.remake_keepsakes_with(&[earlier]).await?;
            self.drop_playback(earlier).await?;
        }
        self.replace_pictures(earlier, new).await?;
        let clear = query! {
            "with unshadowed as (update shadows set state = 'dropped', due_at = null where album_id = $1 and medium_id = $2),
                  forgotten as (delete from earlier_ids where album_id = $1 and medium_id = $2)
             delete from results where album_id = $1 and medium_id = $2",
            self.id, earlier.0
        };
        clear.execute(&mut *self.tx).await?;
        let take = query! {
            r#"with analysed as (update results set medium_id = $2 where album_id = $1 and medium_id = $3)
               update media set generation = media.generation + 1, pipeline = new.pipeline, pair_id = coalesce(new.pair_id, media.pair_id),
                                pair_half = coalesce(new.pair_half, media.pair_half), orientation = new.orientation
               from media new where (media.album_id, media.id) = ($1, $2) and (new.album_id, new.id) = ($1, $3)
               returning media.generation, array(
                   select id from uploads where album_id = $1 and medium_id = $2 and not motion and external_id is null
                     and ($4 or place ->> 'path' in (select place ->> 'path' from uploads where album_id = $1 and medium_id = $3))) as "overwritten!""#,
            self.id, earlier.0, new.0, to.relation == Relation::Edited
        };
        let taken = take.fetch_one(&mut *self.tx).await?;
        self.merge(new, earlier, false).await?;
        if to.relation == Relation::Edited {
            // If it is hidden or deleted, that holds for its unedited picture too.
            let remember = query! {
                "update aliases set pixels = $3 where album_id = $1 and id = $2",
                self.id, new.0, to.earlier.facts.pixels.first()
            };
            remember.execute(&mut *self.tx).await?;
        }
        // A picture that only its file's time dates stays where it was in the timeline.
        let forget = query! {
            "with gone as (delete from uploads where album_id = $1 and id = any($3) returning modified_at)
             update uploads set modified_at = least(modified_at, (select min(modified_at) from gone))
             where album_id = $1 and medium_id = $2 and id <> all($3)",
            self.id, earlier.0, &taken.overwritten
        };
        forget.execute(&mut *self.tx).await?;
        Ok(Recognized::Earlier {
            job: Job { medium_id: earlier, generation: taken.generation, ..job.clone() },
            faces,
        })
    }

    /// If the transaction then fails, the earlier medium shows the new pictures until the next attempt.
    async fn replace_pictures(&mut self, earlier: MediumId, new: MediumId) -> Result<()> {
        let (album, mut unused) = (self.album.id, BTreeSet::new());
        for Stored { step, stamp, .. } in results_of(&mut *self.tx, album, earlier).await? {
            unused.extend(layout::pictures(album, earlier, &step, &stamp));
        }
        for Stored { step, stamp, .. } in results_of(&mut *self.tx, album, new).await? {
            let [from, to] = [new, earlier].map(|medium| layout::pictures(album, medium, &step, &stamp));
            for (from, to) in from.into_iter().zip(to) {
                match self.store.objects.get(&from).await {
                    // A picture without faces has no thumbnails of them.
                    Err(ObjectError::Missing) => {}
                    bytes => {
                        self.store.objects.put(&to, bytes?).await?;
                        unused.remove(&to);
                    }
                }
            }
        }
        self.discard(&Vec::from_iter(unused)).await
    }
}
