//! Uploads as the store sees them, with feed readers and a backfill beside them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, TaskId, UploadId, sha256_hex};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::{PREPARE, Registered};
use mekiki_domain::results::StepResult;
use mekiki_domain::task::TaskState;
use mekiki_domain::upload::Place;
use mekiki_store::{Admission, NewBackfill, NewResult, NewUpload, Publication, Store};
use sqlx::PgPool;
use sqlx::types::Json;

use crate::cpu;

const CONCURRENT_UPLOADS: usize = 16;
const BACKFILL_RATE: f64 = 20.0;
const POLL_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Load {
    store: Store,
    database: PgPool,
    pipeline: Arc<Registered>,
    /// What the real models made of a photo: each step, its revision and its result.
    results: Arc<Vec<(String, i32, StepResult)>>,
    uploaded: Arc<AtomicUsize>,
}

impl Load {
    pub async fn of_first_photo(store: &Store, database: &PgPool) -> Self {
        type Row = (String, i32, String, Option<String>, Json<Vec<Vec<f32>>>);
        let rows = sqlx::query_as(
            "select step, revision, output::text, model, to_json(array(select to_json(one::real[]) from unnest(embeddings) one))
             from step_results order by step_id",
        );
        let rows: Vec<Row> = rows.fetch_all(database).await.unwrap();
        let result = |(step, revision, output, model, Json(vectors)): Row| {
            let result = match model {
                // Its own date would make one burst of all copies.
                _ if step == PREPARE => StepResult::of(&MediaInfo {
                    dates: Default::default(),
                    ..serde_json::from_str(&output).unwrap()
                }),
                Some(model) => StepResult { output, ..Default::default() }.with_embeddings(&model, vectors),
                None => StepResult { output, ..Default::default() },
            };
            (step, revision, result)
        };
        Self {
            pipeline: Arc::new(store.pipeline("standard-3").await.unwrap().unwrap()),
            results: Arc::new(rows.into_iter().map(result).collect()),
            store: store.clone(),
            database: database.clone(),
            uploaded: Arc::default(),
        }
    }

    /// Returns the uploads a second, until the feed has shown the last of them.
    pub async fn measure(&self, what: &str, albums: &[AlbumId], uploads: usize) -> f64 {
        let mut target = Registered::clone(&self.pipeline);
        target.definition.name = format!("backfill-{}", self.uploaded.load(Ordering::Relaxed));
        self.store.register_pipeline(&target, None).await.unwrap();
        let new = NewBackfill {
            pipeline: target.name.clone(),
            album: None,
            rate: BACKFILL_RATE,
            latest_revision: 0,
        };
        let task = self.store.create_backfill(&new, "bench").await.unwrap().id;
        let end =
            sqlx::query_scalar("select max(position) from events").fetch_one(&self.database).await.unwrap();

        let (began, before) = (Instant::now(), cpu::of_servers());
        let backfill = tokio::spawn(self.clone().backfill(task, target));
        let pollers = [0, 1, 2, 3].map(|_| tokio::spawn(self.clone().poll_albums(albums.to_vec(), end)));
        let followers = [0, 1].map(|_| tokio::spawn(self.clone().follow_feed(end, uploads)));
        let upload = |&album: &AlbumId| tokio::spawn(self.clone().upload(album));
        let uploading = stream::iter(albums.iter().cycle().take(uploads))
            .map(upload)
            .buffer_unordered(CONCURRENT_UPLOADS);
        uploading.for_each(async |done| done.unwrap()).await;
        futures::future::try_join_all(followers).await.unwrap();
        let rate = uploads as f64 / began.elapsed().as_secs_f64();

        pollers.iter().for_each(|poller| assert!(!poller.is_finished(), "a reader failed"));
        pollers.iter().for_each(|poller| poller.abort());
        let backfilled =
            self.store.change_task(task, Some(TaskState::Cancelled), None, "bench").await.unwrap().started;
        println!("{what}: {rate:.0} media a second, while a backfill republished {backfilled}");
        cpu::report(&before, uploads);
        backfill.await.unwrap();
        rate
    }

    pub async fn admit(&self, album: AlbumId) -> Job {
        let (count, id) = (self.uploaded.fetch_add(1, Ordering::Relaxed), UploadId::random());
        let taken = jiff::civil::date(2020, 1, 1).at(0, 0, 0, 0) + Duration::from_secs(600 * count as u64);
        let new = NewUpload {
            id,
            external_id: Some(format!("photo-{}", 900_000_000 + count)),
            name: taken.strftime("IMG_%Y%m%d_%H%M%S.jpg").to_string(),
            size: 3_000_000,
            modified: None,
            sidecar: None,
            known: Default::default(),
            folder: None,
            place: Place::Store { key: format!("albums/{album}/originals/{id}") },
            sha256: Some(sha256_hex(id.to_string())),
            fingerprint: None,
            restores_deleted: true,
            pipeline: None,
            task: None,
            bulk: false,
        };
        let Admission::Accepted { job, .. } = self.store.admit(album, new).await.unwrap() else {
            unreachable!()
        };
        job.unwrap()
    }

    /// With the reads that the activities make.
    async fn upload(self, album: AlbumId) {
        let job = self.admit(album).await;
        for stage in [&self.results[..1], &self.results[1..]] {
            self.store.job_facts(&job).await.unwrap();
            self.store.work(&job, &self.pipeline).await.unwrap();
            for (step, revision, result) in stage {
                let new =
                    NewResult { step, revision: *revision, took: Duration::ZERO, result: result.clone() };
                self.store.save_result(&job, &self.pipeline, new).await.unwrap();
            }
        }
        self.publish(&job, &self.pipeline).await;
    }

    /// The backfill may have taken the medium over, and then it publishes it.
    async fn publish(&self, job: &Job, pipeline: &Registered) {
        self.store.job_facts(job).await.unwrap();
        let Some(results) = self.store.results(job, pipeline).await.unwrap() else { return };
        let (info, analysis) = results.outputs.combine(pipeline, &results.likenesses, None).unwrap();
        let publication = Publication {
            pipeline,
            results: &results,
            info: &info,
            analysis: &analysis,
            labels: Vec::new(),
            decode_thumbnail: |_| None,
        };
        self.store.publish(job, publication).await.unwrap();
    }

    async fn backfill(self, task: TaskId, target: Registered) {
        while let task = self.store.task(task).await.unwrap()
            && task.state == TaskState::Running
        {
            let (jobs, spent, _) = self.store.feed_backfill(&task, &target, 0).await.unwrap();
            self.store.note_running(&jobs).await.unwrap();
            let pause = tokio::time::sleep(task.pause_after(spent));
            futures::future::join_all(jobs.iter().map(|job| self.catch_up(job, &target))).await;
            pause.await;
        }
    }

    async fn catch_up(&self, job: &Job, target: &Registered) {
        self.store.job_facts(job).await.unwrap();
        let work = self.store.work(job, target).await.unwrap().unwrap();
        for (step, revision, result) in
            self.results.iter().filter(|(step, ..)| !work.revisions.contains_key(step))
        {
            let new = NewResult { step, revision: *revision, took: Duration::ZERO, result: result.clone() };
            self.store.save_result(job, target, new).await.unwrap();
        }
        self.publish(job, target).await;
    }

    async fn follow_feed(self, mut cursor: i64, mut awaited: usize) {
        while awaited > 0 {
            tokio::time::sleep(POLL_PAUSE).await;
            let (events, next) = self.store.events(None, Some(cursor), 500).await.unwrap();
            awaited -=
                events.iter().filter(|event| event.change == mekiki_domain::event::Change::Published).count();
            cursor = next;
        }
    }

    async fn poll_albums(self, albums: Vec<AlbumId>, cursor: i64) {
        loop {
            let album = albums[rand::random_range(0..albums.len())];
            self.store.events(Some(AlbumView::whole(album)), Some(cursor), 100).await.unwrap();
            tokio::time::sleep(POLL_PAUSE).await;
        }
    }
}
