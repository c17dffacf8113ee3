//! What the schedules do.

use futures::{StreamExt, TryStreamExt};
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::job::Job;
use mekiki_store::Store;
use mekiki_workflows::{Launch, Temporal};

use crate::canary;
use crate::trouble::Trouble;

const DUE_BATCH: usize = 200;
/// Ends a run while a large backlog keeps falling due; the next run goes on.
const MOST_BATCHES: usize = 50;
const CONCURRENT_STARTS: usize = 8;
/// Well past the time that the API gives an upload, and the life of a presigned address.
const BROKEN_OFF_AFTER: SignedDuration = SignedDuration::from_hours(24);
const EVENTS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Starts all that Postgres says should be running, which does nothing where it is, and judges the
/// canary. Returns how many media it looked at.
pub(crate) async fn start_due_media(store: &Store, temporal: &Temporal) -> Result<u64, Trouble> {
    let mut total = 0;
    for _ in 0..MOST_BATCHES {
        let jobs =
            [store.take_due_jobs(DUE_BATCH as i64).await?, store.take_due_shadows(DUE_BATCH as i64).await?]
                .concat();
        let albums = store.take_due_albums(DUE_BATCH as i64).await?;
        let (count, more) = (jobs.len(), jobs.len().max(albums.len()) >= DUE_BATCH);
        start_all(temporal, jobs, Launch::Again).await?;
        for album in albums {
            temporal.start_regrouping(album).await?;
        }
        total += count as u64;
        if !more {
            break;
        }
    }
    canary::watch(store).await?;
    for task in store.running_tasks().await? {
        temporal.start_task(task).await?;
    }
    Ok(total)
}

pub(crate) async fn start_all(temporal: &Temporal, jobs: Vec<Job>, launch: Launch) -> Result<(), Trouble> {
    let start = |job| async move { temporal.start(&job, launch).await };
    Ok(futures::stream::iter(jobs).map(Ok).try_for_each_concurrent(CONCURRENT_STARTS, start).await?)
}

pub(crate) async fn tidy(store: &Store) -> Result<(), Trouble> {
    let now = Timestamp::now();
    // One that fails must not hold up the others.
    let (trash, swept, pruned) = tokio::join!(
        store.empty_trash(),
        store.sweep(now - BROKEN_OFF_AFTER),
        store.prune_events(now - EVENTS_KEPT)
    );
    Ok(trash.and(swept).and(pruned)?)
}
