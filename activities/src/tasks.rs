//! One feeding of a backfill or an import.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::{TaskId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Cause, MAX_FILE_BYTES};
use mekiki_domain::task::{ManifestEntry, ManifestLine, Task, TaskState};
use mekiki_domain::upload::fingerprint;
use mekiki_store::{Admission, NewAlbum, NewUpload, Paging, Store, StoreError};
use mekiki_workflows::{Launch, Temporal};

use crate::reconcile::start_all;
use crate::runner::Runner;
use crate::step_error::StepError;

const CONCURRENT_LINES: usize = 8;

/// How long until the next feeding, if there is to be one.
pub(crate) async fn feed(
    runner: &Runner,
    temporal: &Temporal,
    id: TaskId,
) -> Result<Option<Duration>, StepError> {
    let store = &runner.store;
    let task = match store.task(id).await {
        Ok(task) if task.state == TaskState::Running => task,
        Ok(_) | Err(StoreError::NotFound) => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let (mut jobs, spent, exhausted) = match &task.pipeline {
        Some(name) => {
            let target = runner.pipeline(name).await?;
            store.feed_backfill(&task, &target, target.latest_revision()).await?
        }
        None => feed_import(store, &task).await?,
    };
    if spent > jobs.len() as u64 {
        jobs.extend(store.take_due_shadows(spent as i64).await?);
    }
    start_all(store, temporal, &jobs, Launch::First).await?;
    if exhausted && spent == 0 && task.in_flight == 0 {
        store.finish_task(id).await?;
        return Ok(None);
    }
    Ok(Some(task.pause_after(spent)))
}

async fn feed_import(store: &Store, task: &Task) -> Result<(Vec<Job>, u64, bool), StepError> {
    let lines =
        store.manifest_lines(task.id, false, Paging { after: 0, limit: task.budget() as i64 }).await?.items;
    let count = lines.len() as u64;
    let close = |ManifestLine { line, entry, .. }| async move {
        let (job, problem) = match add(store, task, entry).await {
            Ok(job) => (job, None),
            Err(StepError::Failed(cause) | StepError::Rejected(cause) | StepError::Suspect(cause)) => {
                (None, Some(cause))
            }
            Err(outage) => return Err(outage),
        };
        store.close_manifest_line(task.id, line, problem.as_ref()).await?;
        Ok(job)
    };
    let jobs: Vec<_> =
        futures::stream::iter(lines).map(close).buffer_unordered(CONCURRENT_LINES).try_collect().await?;
    Ok((jobs.into_iter().flatten().collect(), count, count < task.budget()))
}

async fn add(store: &Store, task: &Task, entry: ManifestEntry) -> Result<Option<Job>, StepError> {
    let (place, size) = store.objects.s3()?.describe(&entry.bucket, &entry.key).await?;
    if size > MAX_FILE_BYTES {
        return Err(StepError::Rejected(Cause::new("too_large", "the object is larger than a file may be")));
    }
    let known = Known::parse(entry.known_time.as_deref(), entry.known_place.as_deref())
        .map_err(|error| StepError::Rejected(Cause::new("invalid", error)))?;
    let timezone = entry.timezone.unwrap_or_else(|| "UTC".into());
    let (album, _) = store
        .create_album(NewAlbum { external_id: Some(entry.album), timezone, ..Default::default() })
        .await?;
    let new = NewUpload {
        id: UploadId::random(),
        external_id: entry.external_id,
        name: entry.key.rsplit('/').next().unwrap_or_default().to_owned(),
        size,
        modified: None,
        sidecar: entry.taken,
        fingerprint: Some(fingerprint(&place, entry.taken, &known)),
        folder: None,
        known,
        place,
        sha256: None,
        restores_deleted: false,
        pipeline: None,
        task: Some(task.id),
        bulk: true,
    };
    match store.admit(album.id, new).await {
        Ok(Admission::Accepted { job, .. }) => Ok(job),
        Ok(Admission::Deleted) => {
            Err(StepError::Rejected(Cause::new("deleted", "it was deleted from the album")))
        }
        Err(error @ StoreError::Conflict(_)) => Err(StepError::Rejected(Cause::new("conflict", error))),
        Err(error) => Err(error.into()),
    }
}
