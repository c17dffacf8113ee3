//! "Where is this photo?", and pausing the album that holds up the others.

use serde_json::{Value, json};

use crate::checkout::items;
use crate::harness::media::sample;
use crate::harness::{Caller, Deployment, Part, eventually};

const ALBUM: &str = "/v1/albums/ext:family-1";

async fn trace(admin: &Caller, id: &str) -> Value {
    admin.get(&format!("/v1/trace?id={id}")).await.expect(200)[0].take()
}

fn step<'a>(trace: &'a Value, name: &str) -> &'a Value {
    items(&trace["steps"]).find(|step| step["name"] == name).unwrap_or(&Value::Null)
}

async fn once(admin: &Caller, id: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    eventually(what, async || Some(trace(admin, id).await).filter(&holds)).await
}

async fn start() -> (Deployment, Caller) {
    let deployment = Deployment::start(&[("MEKIKI_TEMPORAL_UI", "https://temporal.example/")]).await;
    let admin = deployment.admin.clone();
    admin.post("/v1/albums", json!({"external_id": "family-1"})).await.expect(201);
    let has_gpu_worker = async || {
        let status = admin.get("/v1/status").await.expect(200);
        items(&status["queues"])
            .any(|queue| queue["name"] == "gpu" && queue["now"]["workers"] == 1)
            .then_some(())
    };
    eventually("the GPU worker", has_gpu_worker).await;
    (deployment, admin)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trace_names_a_rejection_and_a_deletion() {
    let (_deployment, admin) = start().await;
    admin.send(ALBUM, &[("external_id", "broken")], b"no picture").await.expect(202);
    // A trace reads Postgres first, and so may see the end in Temporal alone.
    let has_ended = |it: &Value| it["error"].is_object() && step(it, "prepare")["ended_at"].is_string();
    let rejected = once(&admin, "broken", "a rejection", has_ended).await;
    assert_eq!(
        (&step(&rejected, "prepare")["state"], &step(&rejected, "prepare")["cause"]),
        (&json!("failed"), &rejected["error"]["code"])
    );
    admin.delete(&format!("{ALBUM}/media/ext:broken")).await.expect(204);
    assert_eq!(admin.get("/v1/trace?id=broken").await.expect(410)["code"], "deleted");
    admin.get("/v1/trace?id=unknown").await.expect(404);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trace_names_the_queue_whose_worker_is_dead() {
    let (mut deployment, admin) = start().await;
    let slots = async || admin.get(&format!("{ALBUM}/capacity")).await.expect(200)["slots"].as_u64().unwrap();
    deployment.kill(Part::GpuWorker).await;
    let upload = admin.send(ALBUM, &[("external_id", "photo-1")], &sample("cat")).await.expect(202);
    let is_stranded =
        |it: &Value| step(it, "faces")["queue_now"]["workers"] == 0 && step(it, "faces")["state"] == "queued";
    let stranded = once(&admin, "photo-1", "a queue without a worker", is_stranded).await;
    assert_eq!(
        slots().await as usize,
        std::thread::available_parallelism().unwrap().get() + 1,
        "the CPU worker's"
    );
    let (prepare, faces) = (step(&stranded, "prepare"), step(&stranded, "faces"));
    assert_eq!(
        (&prepare["state"], &prepare["attempts"], &faces["queue"]),
        (&json!("done"), &json!(1), &json!("gpu"))
    );
    assert!(
        prepare["ended_at"].is_string() && faces["queued_at"].is_string() && faces["started_at"].is_null()
    );
    assert_eq!(step(&stranded, "best_shot")["state"], "not_started");
    let workflow = &stranded["workflow"];
    assert!(
        workflow["url"]
            .as_str()
            .unwrap()
            .starts_with("https://temporal.example/namespaces/default/workflows/medium%2F")
    );
    for id in [&upload["id"], &upload["medium_id"], &workflow["id"], &json!("ext:photo-1&album=family-1")] {
        assert_eq!(trace(&admin, id.as_str().unwrap()).await["medium_id"], upload["medium_id"]);
    }
    assert!(deployment.run(&["trace", "photo-1"]).await.contains("gpu: NO LIVE WORKER"));
    for mut doctor in [deployment.command(), deployment.role_command()] {
        let report = String::from_utf8(doctor.arg("doctor").output().await.unwrap().stdout).unwrap();
        assert!(report.contains("FAIL  gpu queue") && report.contains("ok    cpu queue"), "{report}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_paused_album_waits_while_others_are_analysed() {
    let (mut deployment, admin) = start().await;
    deployment.kill(Part::GpuWorker).await;
    admin.send(ALBUM, &[("external_id", "photo-1")], &sample("cat")).await.expect(202);
    once(&admin, "photo-1", "its steps to be queued", |it| step(it, "faces")["state"] == "queued").await;
    assert!(deployment.run(&["status"]).await.contains("1 in family-1"));
    deployment.run(&["album", "pause", "family-1"]).await;
    admin.send(ALBUM, &[("external_id", "photo-2")], &sample("astronaut")).await.expect(202);
    deployment.revive(Part::GpuWorker).await;
    let other = admin.upload(&admin.new_album().await, "cat.jpg", &sample("cat")).await;
    assert_eq!(admin.settled(&other).await["status"], "analyzed");
    for id in ["photo-1", "photo-2"] {
        let held = once(&admin, id, "its workflow to end", |it| it["workflow"]["state"] == "ended").await;
        assert_eq!(
            json!([held["status"], held["album_paused"], held["failures"], step(&held, "faces")["state"]]),
            json!(["pending", true, 0, "not_started"])
        );
    }
    let backlog = admin.get("/v1/status").await.expect(200)["backlog"].take();
    assert_eq!(
        json!([
            backlog["albums"][0]["paused"],
            backlog["albums"][0]["count"],
            backlog["unfinished"]["upload"]["count"]
        ]),
        json!([true, 2, 0])
    );
    deployment.run(&["album", "resume", "family-1"]).await;
    for id in ["photo-1", "photo-2"] {
        once(&admin, id, "its analysis", |it| it["status"] == "analyzed").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trace_shows_retries_and_answers_without_temporal() {
    let (mut deployment, admin) = start().await;
    deployment.kill(Part::CpuWorker).await;
    admin.send(ALBUM, &[("external_id", "photo-1")], &sample("cat")).await.expect(202);
    deployment.kill(Part::S3).await;
    deployment.revive(Part::CpuWorker).await;
    let failing = once(&admin, "photo-1", "a retry", |it| step(it, "prepare")["state"] == "retrying").await;
    let prepare = step(&failing, "prepare");
    assert!(prepare["cause"] == "object_store" && prepare["attempts"].as_u64() >= Some(1), "{prepare}");
    deployment.revive(Part::S3).await;
    let done = once(&admin, "photo-1", "its analysis", |it| it["status"] == "analyzed").await;
    assert!(items(&done["steps"]).all(|step| step["state"] == "done"), "{done}");
    deployment.kill(Part::Temporal).await;
    let blind = trace(&admin, "photo-1").await;
    assert_eq!(
        (&blind["workflow"]["state"], &step(&blind, "faces")["state"]),
        (&json!("unknown"), &json!("done"))
    );
}
