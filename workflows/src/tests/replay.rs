//! What released code left in Temporal must stay readable.

use std::collections::BTreeSet;
use std::fs;

use mekiki_domain::ids::{AlbumId, KeepsakeId, MediumId, MusicId, TaskId};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, MusicDraft, RenderJob};
use mekiki_domain::pipeline::Tables;
use mekiki_domain::playback::PlaybackJob;
use serde_json::{Value, json};
use temporalio_client::{UntypedWorkflow, WorkflowStartOptions};

use super::server::{Server, eventually, histories, job, record, replays};
use crate::medium::{ExternalTask, Outcome, Prepared, StepsOfJob};
use crate::upkeep::{PlanKeepsakes, Reconcile, Tidy, WatchCanary};
use crate::{CPU_QUEUE, GPU_QUEUE, Launch, RENDER_QUEUE};

const TYPES: [&str; 11] = [
    "AnalyzeMedium",
    "CheckMusic",
    "CheckPipeline",
    "MakeKeepsake",
    "MakePlayback",
    "PlanKeepsakes",
    "Reconcile",
    "RegroupAlbum",
    "RunTask",
    "Tidy",
    "WatchCanary",
];

fn pipeline_payload() -> Value {
    let model = json!({"file": "model.onnx", "sha256": "0"});
    json!({
        "name": "p",
        "prepare": {"photo_pixels": 1, "video_pixels": 1, "sample_seconds": 2.0, "max_frames": 1},
        "faces": {"detector": model, "embedder": model, "mesh": model, "min_score": 0.5, "max_faces": 1},
        "pose": {"detector": model, "landmarks": model, "min_score": 0.5, "max_poses": 1},
        "scene": {"classifier": model},
    })
}

#[tokio::test]
async fn recorded_histories_of_every_workflow_type_replay() {
    let mut types = BTreeSet::new();
    for path in fs::read_dir(histories()).unwrap().map(|entry| entry.unwrap().path()) {
        assert!(replays(&fs::read_to_string(&path).unwrap()).await, "{} no longer replays", path.display());
        types
            .insert(path.file_name().unwrap().to_str().unwrap().split(['-', '.']).next().unwrap().to_owned());
    }
    assert_eq!(Vec::from_iter(types), TYPES);
}

/// Replay notices neither a changed payload nor a changed queue.
#[test]
fn payloads_and_queues_keep_their_form() {
    fn pinned<T: serde::Serialize + serde::de::DeserializeOwned>(payload: Value) -> T {
        let value: T = serde_json::from_value(payload.clone()).unwrap();
        assert_eq!(json!(value), payload);
        value
    }
    let id = "00000000-0000-0000-0000-000000000001";
    let job: Job = pinned(
        json!({"album_id": id, "medium_id": id, "pipeline": "p", "generation": 2, "bulk": true, "shadow": false}),
    );
    assert_eq!(job.workflow_id(), format!("medium/{id}/p/2"));
    let external = json!({"name": "text", "queue": "q", "timeout_seconds": 1, "wait_seconds": null, "heartbeat_seconds": 20});
    pinned::<Prepared>(json!({"plan": [{"built_in": ["faces"], "external": [external]}]}));
    pinned::<StepsOfJob>(json!({"job": job, "steps": ["faces"]}));
    assert_eq!(Job::of_workflow(job.album_id, &job.workflow_id()), Some(Job { bulk: false, ..job.clone() }));
    let path = format!("/v1/steps/p/text/{id}/{id}/run-2");
    let task: ExternalTask =
        pinned(json!({"path": path, "step": "text", "pipeline": "p", "album_id": id, "medium_id": id}));
    assert_eq!(task.path, job.step_path("text"));
    assert_eq!(pinned::<Prepared>(json!("superseded")), Prepared::Superseded);
    assert_eq!(
        pinned::<[Outcome; 3]>(json!(["published", "saved", "superseded"])),
        [Outcome::Published, Outcome::Saved, Outcome::Superseded]
    );
    pinned::<(AlbumId, TaskId)>(json!([id, id]));
    pinned::<Tables>(pipeline_payload());
    let render: RenderJob = pinned(json!({"album_id": id, "keepsake_id": id, "revision": 3}));
    assert_eq!(render.workflow_id(), format!("keepsake/{id}/3"));
    pinned::<PlaybackJob>(json!({"album_id": id, "medium_id": id}));
    pinned::<MusicDraft>(json!({"album_id": id, "keepsake_id": id, "music_id": id}));
    assert_eq!([CPU_QUEUE, GPU_QUEUE, RENDER_QUEUE], ["mekiki-cpu", "mekiki-gpu", "mekiki-render"]);
}

#[tokio::test]
async fn every_workflow_runs_to_its_end_and_replays() {
    let server = Server::start().await;
    let (temporal, album, task) = (&server.temporal, AlbumId::random(), TaskId::random());
    let run_all = async {
        let mut histories = Vec::new();
        for path in ["analysed", "stored", "superseded", "external", "late", "silent", "rejected", "broken"] {
            let job = job(path);
            eventually(async || temporal.start(&job, Launch::First).await.is_ok()).await;
            assert_eq!(server.succeeds(&job.workflow_id()).await, !["rejected", "broken"].contains(&path));
            histories.push((format!("AnalyzeMedium-{path}"), server.history(&job.workflow_id()).await));
        }
        let (client, pipeline) =
            (temporal.client().await.unwrap(), serde_json::from_value(pipeline_payload()).unwrap());
        client
            .start_workflow(Reconcile::run, (), WorkflowStartOptions::new(CPU_QUEUE, "reconcile").build())
            .await
            .unwrap();
        client
            .start_workflow(Tidy::run, (), WorkflowStartOptions::new(CPU_QUEUE, "tidy").build())
            .await
            .unwrap();
        let plan = WorkflowStartOptions::new(CPU_QUEUE, "keepsakes").build();
        let planned = client.start_workflow(PlanKeepsakes::run, (), plan).await.unwrap();
        assert_eq!(planned.get_result(Default::default()).await.unwrap(), 5, "one for each planner");
        let watch = WorkflowStartOptions::new(CPU_QUEUE, "canary").build();
        client.start_workflow(WatchCanary::run, (), watch).await.unwrap();
        let movie = Keepsake::new(KeepsakeId::random(), album, KeepsakeKind::Movie, "2024".parse().unwrap());
        temporal.start_render(&movie).await.unwrap();
        let playback = PlaybackJob { album_id: album, medium_id: MediumId::random() };
        temporal.start_playback(playback).await.unwrap();
        temporal.start_regrouping(album).await.unwrap();
        temporal.start_task(task).await.unwrap();
        assert_eq!(temporal.check_pipeline(&pipeline).await.unwrap(), None);
        let draft = MusicDraft { album_id: album, keepsake_id: Some(movie.id), music_id: MusicId::random() };
        assert_eq!(temporal.check_music(draft).await.unwrap(), None);
        for (name, id) in [
            ("CheckMusic", format!("music/{}", draft.music_id)),
            ("Reconcile", "reconcile".to_owned()),
            ("Tidy", "tidy".to_owned()),
            ("WatchCanary", "canary".to_owned()),
            ("PlanKeepsakes", "keepsakes".to_owned()),
            ("MakeKeepsake", movie.job().workflow_id()),
            ("MakePlayback", playback.workflow_id()),
            ("RegroupAlbum", format!("people/{album}")),
            ("RunTask", format!("task/{task}")),
            ("CheckPipeline", crate::client::check_id(&pipeline)),
        ] {
            assert!(server.succeeds(&id).await);
            histories.push((name.to_owned(), server.history(&id).await));
        }
        let last_run = client.get_workflow_handle::<UntypedWorkflow>(format!("task/{task}"));
        assert!(
            last_run.fetch_history(Default::default()).into_events().await.unwrap().len() < 100,
            "it continued as new"
        );
        histories
    };
    let with_two = Box::pin(server.with_worker(GPU_QUEUE, Box::pin(server.with_worker(CPU_QUEUE, run_all))));
    let histories = Box::pin(server.with_worker(RENDER_QUEUE, with_two)).await;
    for (name, history) in histories {
        assert!(replays(&history).await, "{name}");
        record(&name, &history);
    }
}
