//! The store alone, on a real Postgres, fed with chosen results in place of the models'.

pub mod database;
pub mod objects;
mod pooler;
pub mod ports;
pub mod shared;
pub mod waiting;

use std::sync::Arc;

use mekiki_domain::findings::{Bodies, Face, LAYOUT_SIDE, View};
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::ids::{AlbumId, UploadId, sha256_hex};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo};
use mekiki_domain::pipeline::{FACES, POSE, PREPARE, Registered, SCENE};
use mekiki_domain::results::StepResult;
use mekiki_domain::upload::Place;
use mekiki_steps::built_in_pipelines;
use mekiki_store::objects::{Folder, Objects};
use mekiki_store::{Admission, NewAlbum, NewResult, NewUpload, Publication, Store};
use mekiki_vision::ModelFolders;
use sqlx::{AssertSqlSafe, PgPool};
use tempfile::TempDir;

use self::database::Database;

pub struct Stored {
    pub store: Store,
    pub database: PgPool,
    pub pipeline: Registered,
    pub postgres: Database,
    pub folder: TempDir,
}

impl Stored {
    pub async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::on(Database::cloned(folder.path()).await, folder).await
    }

    pub async fn on_own_server() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::on(Database::on_own_server(folder.path()).await, folder).await
    }

    async fn on(postgres: Database, folder: TempDir) -> Self {
        let database = mekiki_store::connect(&postgres.pooler.url, 8).unwrap();
        let objects = Objects::Folder(Arc::new(Folder::create(folder.path().join("objects"), 0).unwrap()));
        let pipeline = built_in().await.remove(0);
        let store = Store::new(database.clone(), objects);
        store.register_pipeline(&pipeline, None).await.unwrap();
        Self { store, database, pipeline, postgres, folder }
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&self.database).await.unwrap();
    }

    pub async fn album(&self) -> AlbumId {
        let new = NewAlbum { timezone: "Asia/Tokyo".into(), ..Default::default() };
        self.store.create_album(new).await.unwrap().0.id
    }

    pub fn upload(&self, name: &str, place: Place) -> NewUpload {
        NewUpload {
            id: UploadId::random(),
            external_id: None,
            name: name.into(),
            size: 1,
            modified: None,
            sidecar: None,
            known: Default::default(),
            folder: None,
            place,
            sha256: Some(sha256_hex(name)),
            fingerprint: None,
            restores_deleted: true,
            pipeline: None,
            task: None,
            bulk: false,
        }
    }

    pub async fn admit(&self, album: AlbumId, name: &str) -> Job {
        match self.store.admit(album, self.upload(name, Place::Store { key: name.into() })).await.unwrap() {
            Admission::Accepted { job: Some(job), .. } => job,
            _ => panic!("{name} is not a new medium"),
        }
    }

    /// Publishes a photo whose likeness points at an angle. Returns whether that took effect.
    pub async fn publish(&self, job: &Job, degrees: f32, quality: f32) -> bool {
        self.publish_with_faces(job, degrees, quality, 0).await
    }

    pub async fn publish_with_faces(&self, job: &Job, degrees: f32, quality: f32, count: usize) -> bool {
        let face = Face {
            rect: Rect([0.0, 0.0, 150.0, 150.0]),
            score: 0.9,
            eyes_open: 1.0,
            smile: 1.0,
            sharpness: 1.0,
            turn: 0.0,
            roll: None,
            at: None,
        };
        let (faces, embedding) = (vec![face; count], vec![128f32.sqrt().recip(); 128]);
        let info = MediaInfo {
            kind: Kind::Photo,
            mime_type: "image/jpeg".into(),
            size: Size { width: 400, height: 300 },
            duration: None,
            dates: Default::default(),
            location: None,
            camera: None,
            origin: Default::default(),
            pair_id: None,
            damaged: false,
            plays_as_is: false,
            notes: Default::default(),
            orientation: None,
            pixels: vec![job.medium_id.to_string()],
            frames: vec![None],
        };
        let (views, (sin, cos)) = ([View::default()], degrees.to_radians().sin_cos());
        // It ends with a layout, which is blank.
        let likeness = [&[cos, sin][..], &[0.0; LAYOUT_SIDE * LAYOUT_SIDE]].concat();
        let embedder = &self.pipeline.faces.embedder.sha256;
        for (step, result) in [
            (PREPARE, StepResult::of(&info)),
            (FACES, StepResult::of(&faces).with_embeddings(embedder, vec![embedding; count])),
            (POSE, StepResult::of(&Bodies::default())),
            (SCENE, StepResult::of(&views).with_embeddings("scene", vec![likeness])),
        ] {
            let new = NewResult { step, revision: 1, took: Default::default(), result };
            self.store.save_result(job, &self.pipeline, new).await.unwrap();
        }
        let Some(results) = self.store.results(job, &self.pipeline).await.unwrap() else { return false };
        let (info, mut analysis) = results.outputs.combine(&self.pipeline, &[], None).unwrap();
        analysis.quality.score = quality;
        let (pipeline, results, labels) = (&self.pipeline, &results, Vec::new());
        let publication = Publication {
            pipeline,
            results,
            info: &info,
            analysis: &analysis,
            labels,
            decode_thumbnail: |_| None,
        };
        self.store.publish(job, publication).await.unwrap().is_some()
    }
}

/// The built-in pipelines, with the digests of the model files at hand.
pub async fn built_in() -> Vec<Registered> {
    tokio::task::spawn_blocking(|| built_in_pipelines(&model_folders())).await.unwrap()
}

pub fn model_folders() -> ModelFolders {
    ModelFolders {
        given: std::env::var_os("MEKIKI_MODELS_DIR").map(Into::into),
        cache: [env!("CARGO_TARGET_TMPDIR"), "cache"].iter().collect(),
    }
}
