//! Dropping results that no pipeline in use needs.

use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::pipeline::Stamp;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::{Result, Store, layout};

const MEDIA_A_BATCH: i64 = 1000;

impl Store {
    /// Goes through one batch of media. Returns how many results were dropped, and the cursor of the next batch.
    ///
    /// In use are the stable pipeline, the one before it, the candidate, a backfill's target, and for
    /// each medium what it has published or is to publish. Of those, only the newest revision is.
    pub async fn prune(
        &self,
        after: Option<(AlbumId, MediumId)>,
    ) -> Result<(u64, Option<(AlbumId, MediumId)>)> {
        let mut tx = self.begin().await?;
        // Locked, so that none is published meanwhile. One that is being published waits for the next prune.
        let batch = query! {
            "select album_id, id from media where (album_id, id) > ($1, $2) order by album_id, id limit $3 for share skip locked",
            after.map_or(Uuid::nil(), |(album, _)| album.0),
            after.map_or(Uuid::nil(), |(_, medium)| medium.0), MEDIA_A_BATCH
        }
        .map(|row| (row.album_id, row.id))
        .fetch_all(&mut *tx)
        .await?;
        let (albums, media): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
        let dropped = query! {
            "with in_use (name) as (
                     select unnest(array[state ->> 'stable', state ->> 'previous', state #>> '{candidate,pipeline}']) from rollout
                     union select pipeline from tasks where state in ('running', 'paused')),
                  batch as (select album_id, medium_id, media.pipeline as wanted, own.pipeline as published, own.results
                            from unnest($1::uuid[], $2::uuid[]) as given (album_id, medium_id) join media using (album_id)
                            left join publications own using (album_id, medium_id) where media.id = medium_id),
                  forgotten as (delete from shadows using batch
                                where (shadows.album_id, shadows.medium_id) = (batch.album_id, batch.medium_id)
                                  and not (follows_up and state = 'pending')
                                  and not exists (select from in_use where name = pipeline)),
                  unremembered as (delete from earlier_ids old using batch
                                   where (old.album_id, old.medium_id) = (batch.album_id, batch.medium_id)
                                     and not exists (select from in_use where name = pipeline))
             delete from results old using batch, step_revisions made
             where (old.album_id, old.medium_id) = (batch.album_id, batch.medium_id) and made.id = step_id
               and step_id <> all(coalesce(batch.results, '{}'))
               and (not exists (select from pipelines where versions ->> step = version
                                  and (name in (wanted, published) or name in (table in_use)))
                    or exists (select from step_results newer
                               where (newer.album_id, newer.medium_id, newer.version) = (old.album_id, old.medium_id, made.version)
                                 and newer.revision > made.revision and not newer.redo))
             returning old.album_id, old.medium_id, step, version, revision",
            &albums, &media
        }
        .fetch_all(&mut *tx)
        .await?;
        let count = dropped.len() as u64;
        let pictures = dropped.into_iter().flat_map(|row| {
            layout::pictures(
                row.album_id.into(),
                row.medium_id.into(),
                &row.step,
                &Stamp { version: row.version, revision: row.revision },
            )
        });
        let trashed = query_scalar! {
            "insert into trash (path, last_pass_at) select unnest($1::text[]), now() returning id",
            &Vec::from_iter(pictures)
        };
        let trashed = trashed.fetch_all(&mut *tx).await?;
        tx.commit().await?;
        self.clone().empty_trash_soon(trashed).await;
        let last = batch.last().filter(|_| batch.len() as i64 == MEDIA_A_BATCH);
        Ok((count, last.map(|&(album, medium)| (AlbumId(album), MediumId(medium)))))
    }
}
