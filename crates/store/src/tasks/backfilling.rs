//! Feeding a backfill. It goes through the albums once, and keeps some open at a time.
//!
//! An open album gives its stale media a new generation. If its embedding model would change, its media
//! first get the new results, unpublished, and it switches when it has them all. No album waits for another.

use futures::{StreamExt, TryStreamExt};
use mekiki_domain::ids::{AlbumId, MediumId, TaskId};
use mekiki_domain::job::{Job, ShadowState};
use mekiki_domain::pipeline::Registered;
use mekiki_domain::task::Task;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::rollouts::Purpose;
use crate::{Result, Store, found};

/// Bounds what one feeding reads, to count media and to find albums with work.
const ALBUMS_READ: i64 = 2000;
const ALBUMS_FED: i64 = 500;
/// Leaves most of a worker's connections to uploads.
const CONCURRENT_ALBUMS: usize = 4;
/// When so many media fail and none succeeds, the fault is not theirs, and feeding more would not help.
const MOST_SUSPECTS: i64 = 100;

/// What feeding one album came to.
#[derive(PartialEq)]
enum Fed {
    /// There is more to do in this album.
    Partly,
    /// All that it lacks to switch is with the workers.
    Waiting,
    Wholly,
    /// A medium has failed on the new models, or they contradict the users, so the album keeps the old ones.
    HeldBack,
}

/// One album's part of a feeding.
struct Feeding<'a> {
    task: &'a Task,
    target: &'a Registered,
    latest_revision: i32,
    budget: u64,
    jobs: Vec<Job>,
}

impl Store {
    /// Returns the jobs to start, how much of the budget was spent, and whether nothing is left to feed.
    pub async fn feed_backfill(
        &self,
        task: &Task,
        target: &Registered,
        latest_revision: i32,
    ) -> Result<(Vec<Job>, u64, bool)> {
        self.count_more(task.id, latest_revision, ALBUMS_READ).await?;
        if self.suspects_of(task.id).await? >= MOST_SUSPECTS {
            return Ok((Vec::new(), 0, false));
        }
        self.open_more(task.id, latest_revision).await?;
        let (mut left, mut shares) = (task.budget(), Vec::new());
        for (album, stale) in self.ready_albums(task, latest_revision).await? {
            let share = left.min(stale.max(1) as u64);
            shares.extend((share > 0).then_some((AlbumId(album), share)));
            left -= share;
        }
        let feed = |(album, budget)| {
            self.feed_album(album, Feeding { task, target, latest_revision, budget, jobs: Vec::new() })
        };
        let fed: Vec<(Vec<Job>, u64)> =
            futures::stream::iter(shares).map(feed).buffer_unordered(CONCURRENT_ALBUMS).try_collect().await?;
        let exhausted = query_scalar! {
            r#"select not exists (select from backfill_albums where task_id = $1) and not exists (
                   select from tasks where id = $1 and album_position < coalesce(last_position, (select max(position) from albums))) as "exhausted!""#,
            task.id.0
        };
        let exhausted = exhausted.fetch_one(&self.pool).await?;
        let spent = fed.iter().map(|(_, spent)| spent).sum();
        Ok((fed.into_iter().flat_map(|(jobs, _)| jobs).collect(), spent, exhausted))
    }

    /// Adds the next so many albums to the total. Only those that are counted are opened.
    pub(super) async fn count_more(&self, task: TaskId, latest_revision: i32, albums: i64) -> Result<()> {
        let count = query! {
            "with span as (select pipeline, from_pipeline, counted_through as first,
                                  least(counted_through + $3, coalesce(last_position, (select max(position) from albums), 0)) as last
                           from tasks where id = $1),
                  counted as materialized (
                      select first, last, (select sum((select count(*) from media where album_id = albums.id
                                                       and needs_backfill(media, $1, span.pipeline, from_pipeline, $2)))
                                           from albums where position > first and position <= last) as stale
                      from span where last > first)
             update tasks set counted_through = last, total = total + coalesce(stale, 0)
             from counted where id = $1 and counted_through = first",
            task.0, latest_revision, albums
        };
        count.execute(&self.pool).await?;
        Ok(())
    }

    async fn open_more(&self, task: TaskId, latest_revision: i32) -> Result<()> {
        let open = query! {
            "with span as (select pipeline, from_pipeline, album_position as first, least(album_position + $3, counted_through) as last
                           from tasks where id = $1 and (select count(*) from backfill_albums where task_id = $1 and not waits) < $4),
                  found as (select next.* from span, lateral (
                                select id, position from albums where position > first and position <= last
                                  and (select true from media where album_id = albums.id
                                       and needs_backfill(media, $1, span.pipeline, from_pipeline, $2) limit 1)
                                order by position limit $4 for key share) next),
                  opened as (insert into backfill_albums select $1, id, position from found on conflict do nothing)
             update tasks set album_position = coalesce((select max(position) from found having count(*) = $4), last)
             from span where id = $1 and last > first",
            task.0, latest_revision, ALBUMS_READ, ALBUMS_FED
        };
        open.execute(&self.pool).await?;
        Ok(())
    }

    /// The open albums that are not waiting, each with its stale media, counted no further than the budget.
    async fn ready_albums(&self, task: &Task, latest_revision: i32) -> Result<Vec<(Uuid, i64)>> {
        let ready = query! {
            r#"select album_id, (select count(*) from (select from media where album_id = ready.album_id
                                                       and needs_backfill(media, $1, $2, $3, $4) limit $5) stale) as "stale!"
               from (select album_id from backfill_albums own
                     where task_id = $1 and not (waits and exists (
                         select from shadows where album_id = own.album_id and task_id = $1 and state = 'pending'))
                     order by position limit least($5, $6::bigint)) ready"#,
            task.id.0, task.pipeline, task.from_pipeline, latest_revision, task.budget() as i64, ALBUMS_FED
        };
        Ok(ready.map(|row| (row.album_id, row.stale)).fetch_all(&self.pool).await?)
    }

    /// Returns the jobs to start, and how much of its share it spent.
    async fn feed_album(&self, album: AlbumId, mut feeding: Feeding<'_>) -> Result<(Vec<Job>, u64)> {
        let Some(mut locked) = found(self.lock(album).await)? else { return Ok((Vec::new(), 0)) };
        let share = feeding.budget;
        let fed = locked.feed(&mut feeding).await?;
        let still_running = query! {
            "with closed as (delete from backfill_albums where album_id = $1 and task_id = $2 and $5),
                  kept as (update backfill_albums set waits = $6 where album_id = $1 and task_id = $2 and not $5)
             update tasks set started = started + $3, skipped = skipped + $4 where id = $2 and state = 'running' returning id",
            locked.id, feeding.task.id.0, feeding.jobs.len() as i64, i64::from(fed == Fed::HeldBack),
            matches!(fed, Fed::Wholly | Fed::HeldBack), fed == Fed::Waiting
        }
            .fetch_optional(&mut *locked.tx)
            .await?;
        if still_running.is_none() {
            return Ok((Vec::new(), 0));
        }
        locked.commit().await?;
        Ok((feeding.jobs, share - feeding.budget))
    }
}

impl LockedAlbum {
    async fn feed(&mut self, feeding: &mut Feeding<'_>) -> Result<Fed> {
        let (policy, target) = (self.policy().await?, feeding.target.name.as_str());
        let allowed = policy.choose(Some(target));
        // A rollback must not make an album wait: it goes to whatever the album may publish now.
        if allowed == target || feeding.task.from_pipeline.is_some() {
            return self.renew_stale_media(feeding, allowed).await;
        }
        // `tried` is null where this task has not tried the medium yet.
        let lacking = query! {
            r#"select medium_id as "id!", state as "tried?"
               from publications left join lateral (
                   select state from shadows where album_id = $1 and medium_id = publications.medium_id and task_id = $3
                     and state in ('pending', 'failed')) tried on true
               where album_id = $1 and cardinality($2::text[]) > (select count(*) from newest_results($1, medium_id, $2) where not redo)
               order by state nulls first limit $4"#,
            self.id,
            Vec::from_iter(feeding.target.required_steps().map(|step| feeding.target.versions[step].as_str())) as _,
            feeding.task.id.0, feeding.budget as i64 + 1
        }
        .fetch_all(&mut *self.tx)
        .await?;
        let untried: Vec<_> =
            lacking.iter().filter(|row| row.tried.is_none()).map(|row| MediumId(row.id)).collect();
        let queued = &untried[..untried.len().min(feeding.budget as usize)];
        self.queue_shadows(queued, target, Purpose::Backfill(feeding.task.id)).await?;
        feeding.budget -= queued.len() as u64;
        match lacking.first().map(|row| row.tried.map(|state| state.0)) {
            Some(Some(ShadowState::Failed)) => Ok(Fed::HeldBack),
            Some(_) if queued.len() == untried.len() => Ok(Fed::Waiting),
            Some(_) => Ok(Fed::Partly),
            None if self.is_contradicted_by(feeding.target).await? => {
                let what = format!(
                    "album {} keeps its embedder, since that of {target} contradicts its users",
                    self.album.id
                );
                crate::rollouts::log(&mut self.tx, "mekiki", &what).await.map(|()| Fed::HeldBack)
            }
            None => {
                self.adopt(target).await?;
                self.renew_stale_media(feeding, target).await
            }
        }
    }

    async fn renew_stale_media(&mut self, feeding: &mut Feeding<'_>, pipeline: &str) -> Result<Fed> {
        let jobs = query_as! {
            Job,
            r#"update media set pipeline = $2, generation = generation + 1, state = 'pending', bulk = true, task_id = $5,
                                failures = 0, error = null, queued_at = now(), due_at = now() + interval '1 minute',
                                revision = case when state <> 'rejected' then revision end
               where album_id = $1 and id = any(array(select id from media where album_id = $1 and needs_backfill(media, $5, $2, $3, $4)
                                    order by position desc limit $6))
               returning album_id, id as medium_id, pipeline, generation, bulk, false as "shadow!""#,
            self.id, pipeline, feeding.task.from_pipeline, feeding.latest_revision, feeding.task.id.0,
            feeding.budget as i64
        }
        .fetch_all(&mut *self.tx)
        .await?;
        feeding.budget -= jobs.len() as u64;
        feeding.jobs.extend(jobs);
        let more = query_scalar! {
            r#"select exists (select from media where album_id = $1 and needs_backfill(media, $2, $3, $4, $5)) as "more!""#,
            self.id, feeding.task.id.0, pipeline, feeding.task.from_pipeline, feeding.latest_revision
        };
        Ok(if feeding.budget == 0 && more.fetch_one(&mut *self.tx).await? {
            Fed::Partly
        } else {
            Fed::Wholly
        })
    }
}
