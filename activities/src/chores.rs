//! What the schedules do.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::album::Album;
use mekiki_store::Store;
use mekiki_workflows::{CPU_QUEUE, Temporal};

use crate::step_error::StepError;

const PLANNING_BATCH: u64 = 100;
/// Leaves most of a worker's connections to uploads.
const CONCURRENT_PLANS: usize = 4;
const MOST_PLANNERS: u64 = 64;
/// Then a planner gives its slot back, and any upload that waits goes first.
const LONGEST_PLANNING: Duration = Duration::from_secs(5);
/// Well past the time that the API gives an upload, and the life of a presigned address.
const BROKEN_OFF_AFTER: SignedDuration = SignedDuration::from_hours(24);
const EVENTS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const SHORT_ROLLUPS_KEPT: SignedDuration = SignedDuration::from_hours(48);

/// One for each CPU worker, as far as there are albums for them.
pub(crate) async fn count_planners(store: &Store) -> Result<u64, StepError> {
    let workers = store.live_workers(&[CPU_QUEUE]).await?.count.clamp(1, MOST_PLANNERS);
    Ok(store.albums_due_for_keepsakes(workers * PLANNING_BATCH).await?.div_ceil(PLANNING_BATCH))
}

/// Returns how many it made.
pub(crate) async fn start_due_keepsakes(store: &Store, temporal: &Temporal) -> Result<u64, StepError> {
    let (began, mut total) = (Instant::now(), 0);
    while began.elapsed() < LONGEST_PLANNING {
        let albums = store.take_albums_due_for_keepsakes(PLANNING_BATCH as i64).await?;
        if albums.is_empty() {
            break;
        }
        let plan = |album: Album| async move {
            let made = match store.make_due_keepsakes(&album, Timestamp::now()).await {
                // One album's fault must not hold up the others.
                Err(error) if !error.is_outage() => {
                    tracing::error!(album = %album.id, "no keepsake could be planned: {error}");
                    Vec::new()
                }
                made => made?,
            };
            for keepsake in &made {
                temporal.start_render(keepsake).await?;
            }
            Ok::<_, StepError>(made.len() as u64)
        };
        let counts: Vec<_> =
            futures::stream::iter(albums).map(plan).buffer_unordered(CONCURRENT_PLANS).try_collect().await?;
        total += counts.iter().sum::<u64>();
    }
    Ok(total)
}

pub(crate) async fn tidy(store: &Store) -> Result<(), StepError> {
    let now = Timestamp::now();
    // One that fails must not hold up the others.
    let (trash, swept, pruned, rolled_up, scratch, notes) = tokio::join!(
        store.empty_trash(),
        store.sweep(now - BROKEN_OFF_AFTER),
        store.rotate_events(now - EVENTS_KEPT),
        store.prune_rollups(now - SHORT_ROLLUPS_KEPT),
        store.delete_scratch_albums(now - BROKEN_OFF_AFTER),
        store.drop_old_undo_notes()
    );
    Ok(trash.and(swept).and(pruned).and(rolled_up).and(scratch).and(notes)?)
}
