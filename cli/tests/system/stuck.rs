//! Work that keeps failing: it counts against its medium only while other media succeed.

use std::fs;

use serde_json::{Value, json};

use crate::harness::media::{clip, filtered, marked, sample};
use crate::harness::{Album, Deployment, eventually, id_of, onnx};
use crate::rollouts::{add_own_embedder, add_pipeline, pipelines_of, succeeds, until_tasks_end};

/// An ONNX classifier that sees cats everywhere. It reads a column that a tall picture lacks, and so fails on one.
fn classifier_of_wide_pictures() -> Vec<u8> {
    onnx(
        "wide (float[N, 3, H, W] picture) => (float[N, 1000] logits, float[N, 3] features)
            <int64[1] place = {180}, int64[4] around_cats = {0, 281, 0, 716}> {
            column = Gather <axis = 3> (picture, place)
            features = ReduceMean <axes = [2, 3], keepdims = 0> (column)
            cats = Exp (features)
            logits = Pad (cats, around_cats)
        }",
    )
}

/// What `/v1/failures` says of a medium: its state, its cause's code and how many attempts it has used.
async fn listed(deployment: &Deployment, medium: &str) -> Option<Value> {
    let failures = deployment.admin.all("/v1/failures").await;
    let failure = failures.iter().find(|failure| failure["medium_id"] == id_of(medium))?;
    Some(json!([failure["state"], failure["error"]["code"], failure["failures"]]))
}

async fn until_listed(deployment: &Deployment, medium: &str, expected: Value) {
    let is_so = async || listed(deployment, medium).await.filter(|found| *found == expected);
    eventually(&expected.to_string(), is_so).await;
}

/// Waits until the medium is listed, and then for one more failed attempt, which must cost it nothing.
async fn assert_only_waits(deployment: &Deployment, role: &str, medium: &str, code: &str) {
    let waiting = json!(["waiting", code, 0]);
    until_listed(deployment, medium, waiting.clone()).await;
    let attempts = || {
        let log = deployment.log(role);
        log.lines().filter(|line| line.contains(id_of(medium)) && line.contains("will retry")).count()
    };
    eventually("a fourth attempt", async || (attempts() >= 4).then_some(())).await;
    assert_eq!(listed(deployment, medium).await, Some(waiting));
}

async fn execute(deployment: &Deployment, statement: &'static str) {
    sqlx::query(statement).execute(&deployment.database).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_picture_that_a_model_cannot_take_parks_and_holds_up_no_backfill() {
    let deployment = Deployment::start(&[("MEKIKI_FIRST_PIPELINE", "standard-1")]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let tall_picture = filtered("rocket", "scale=300:900");
    let stored = [album.add_bytes("tall.jpg", &tall_picture).await, album.add("astronaut", "20240501").await];
    fs::write(deployment.folder.path().join("wide.onnx"), classifier_of_wide_pictures()).unwrap();
    let added = add_pipeline(&deployment, "name = 'wide-1'\n[scene]\nclassifier = 'wide.onnx'").await;
    assert_eq!(added.0, 0, "{}", added.1);
    succeeds(&deployment, "pipeline promote wide-1").await;

    let tall = admin.upload(&album.path, "new.jpg", &marked(&tall_picture, "new")).await;
    // So far, this is a model that no medium can use.
    assert_only_waits(&deployment, "gpu", &tall, "model_failed").await;

    succeeds(&deployment, "backfill --pipeline wide-1").await;
    until_tasks_end(&deployment).await;
    assert_eq!(admin.get(&stored[1]).await.expect(200)["pipeline"], "wide-1");
    for medium in [&stored[0], &tall] {
        until_listed(&deployment, medium, json!(["retrying", "model_failed", 1])).await;
    }

    execute(&deployment, "update media set failures = 4, due_at = now() where state = 'failed'").await;
    until_listed(&deployment, &tall, json!(["parked", "model_failed", 5])).await;
    assert_eq!(admin.changes_of(&tall).await, ["parked"]);
    assert!(succeeds(&deployment, "failures").await.contains("new.jpg  parked after 5 failures"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_constraint_counts_against_a_medium_only_while_others_pass_it() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    album.add("cat", "20240501").await;
    execute(&deployment, "alter table publications add constraint none_passes check (false) not valid").await;
    execute(&deployment, "alter table publications add check (taken::date <> '2024-05-02')").await;
    let refused = admin.upload(&album.path, "IMG_20240502_120000.jpg", &sample("rocket")).await;
    let innocent = admin.upload(&album.path, "IMG_20240503_120000.jpg", &sample("coffee")).await;
    for medium in [&refused, &innocent] {
        assert_only_waits(&deployment, "cpu", medium, "not_storable").await;
    }

    execute(&deployment, "alter table publications drop constraint none_passes").await;
    until_listed(&deployment, &refused, json!(["retrying", "not_storable", 1])).await;
    assert_eq!(admin.settled(&innocent).await["status"], "analyzed");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unmounted_folder_keeps_only_its_own_album_on_the_old_embedder() {
    let deployment = Deployment::start(&[]).await;
    let (away, other) = (Album::new(&deployment.admin).await, Album::new(&deployment.admin).await);
    let video = away.add_bytes("a.mov", &clip("astronaut", 1, "comment=a")).await;
    other.add("astronaut", "20240501").await;
    let path = deployment.folder.path().join("unmounted/a.mov");
    let place = json!({"in": "file", "path": path, "size": 1, "modified": "2024-05-01T00:00:00Z"});
    let unmount = sqlx::query("update uploads set place = $1 where medium_id = $2::uuid");
    unmount.bind(place).bind(id_of(&video)).execute(&deployment.database).await.unwrap();

    add_own_embedder(&deployment).await;
    succeeds(&deployment, "backfill --pipeline own-1").await;
    until_tasks_end(&deployment).await;
    assert_eq!(
        [pipelines_of(&deployment, &away).await, pipelines_of(&deployment, &other).await],
        [["lite-2"], ["own-1"]]
    );
    let task = deployment.admin.all("/v1/tasks").await.remove(0);
    assert_eq!(json!([task["state"], task["skipped"]]), json!(["done", 1]));
    assert_eq!(listed(&deployment, &video).await, None);
}

#[cfg(target_os = "linux")]
mod on_linux {
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::process::Command;

    use super::*;
    use crate::harness::Part;

    /// Does what the kernel does in a container that has little memory.
    fn kill_large_children(parent: u32) {
        const MOST_KILOBYTES: u64 = 150_000;
        let threads = fs::read_dir(format!("/proc/{parent}/task")).unwrap().flatten();
        let children = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        for child in children.collect::<String>().split_whitespace() {
            let status = fs::read_to_string(format!("/proc/{child}/status")).unwrap_or_default();
            let used =
                status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
            if used.is_some_and(|used| used.parse::<u64>().unwrap() > MOST_KILOBYTES) {
                kill_process(Pid::from_raw(child.parse().unwrap()).unwrap(), Signal::KILL).ok();
            }
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_file_that_is_killed_for_memory_counts_once_another_is_decoded() {
        let mut deployment = Deployment::start(&[]).await;
        let worker = deployment.service(Part::CpuWorker).id().unwrap();
        let (album, huge) = (Album::new(&deployment.admin).await, deployment.folder.path().join("huge.png"));
        let make = "-v error -f lavfi -i color=s=16000x16000,format=rgb24 -frames:v 1 -compression_level 1";
        assert!(Command::new("ffmpeg").args(make.split(' ')).arg(&huge).status().await.unwrap().success());
        let killer = tokio::spawn(async move {
            loop {
                kill_large_children(worker);
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        });
        let medium = deployment.admin.upload(&album.path, "huge.png", &fs::read(huge).unwrap()).await;
        assert_only_waits(&deployment, "cpu", &medium, "decoder_killed").await;
        album.add("cat", "20240501").await;
        until_listed(&deployment, &medium, json!(["retrying", "decoder_killed", 1])).await;
        killer.abort();
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_worker_whose_device_breaks_exits_and_no_medium_is_blamed() {
        let folder = tempfile::tempdir().unwrap();
        let (library, broken) = (folder.path().join("breakable.so"), folder.path().join("broken"));
        let runtime = mekiki_media::environment_prefix().unwrap().join("lib/libonnxruntime.so");
        let mut compile = Command::new("rustc");
        compile.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(&library);
        compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/system/breakable_device.rs"));
        assert!(compile.status().await.unwrap().success());
        let paths = [("ORT_DYLIB_PATH", &library), ("REAL_RUNTIME", &runtime), ("DEVICE_BROKEN", &broken)];
        let mut deployment =
            Deployment::start(&paths.map(|(name, path)| (name, path.to_str().unwrap()))).await;
        let admin = deployment.admin.clone();
        let album = Album::new(&admin).await;
        album.add("cat", "20240501").await;

        fs::write(&broken, "").unwrap();
        let medium = admin.upload(&album.path, "a.jpg", &sample("rocket")).await;
        let gave_up = async || Some(deployment.log("gpu")).filter(|log| log.contains("has failed its probe"));
        assert!(eventually("the worker to give up", gave_up).await.contains("will retry"));
        assert_eq!(deployment.service(Part::GpuWorker).wait().await.unwrap().code(), Some(1));

        fs::remove_file(&broken).unwrap();
        deployment.revive(Part::GpuWorker).await;
        assert_eq!(admin.settled(&medium).await["status"], "analyzed");
        assert_eq!(deployment.count("select count(*) from media where generation > 1").await, 0);
    }
}
