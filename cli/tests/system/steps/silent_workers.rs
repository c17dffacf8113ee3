//! External workers that die, hang, or send no heartbeats.

use serde_json::json;

use super::{example_worker, plain, promote, python_worker, status};
use crate::harness::{Album, Deployment, eventually, id_of};
use crate::rollouts::{succeeds, until_pipelines_exist};

const STEP: &str = "name = 'p'\n[text]\nkind = 'external'\nqueue = 'ocr'\nversion = '1'\n";

/// The example, with a model that says when it has begun and then takes so many seconds.
fn slow_worker(deployment: &Deployment, seconds: u32, sends_heartbeats: bool) -> String {
    let begun = deployment.folder.path().join("begun");
    let silence = if sends_heartbeats { "" } else { "worker.send_heartbeats = lambda: asyncio.sleep(0)" };
    format!(
        "import asyncio, worker\n{silence}\nasync def slow(work, fetch):
            await asyncio.sleep(1); open({begun:?}, 'w').close(); await asyncio.sleep({seconds}); return 'slow'\n\
         asyncio.run(worker.serve('ocr', slow))"
    )
}

async fn until_begun(deployment: &Deployment) {
    let begun = deployment.folder.path().join("begun");
    eventually("the step to begin", async || std::fs::remove_file(&begun).ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_medium_of_a_killed_worker_runs_again_and_one_that_hangs_is_named_and_restarted() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    promote(&deployment, STEP).await;
    let hanging = slow_worker(&deployment, 3600, true);
    let mut killed = python_worker(&deployment, "ocr", &["-c", &hanging]).await;
    let medium = admin.upload(&album.path, "a.jpg", &plain("0x00ff00")).await;
    until_begun(&deployment).await;
    killed.kill().await.unwrap();
    let mut hung = python_worker(&deployment, "ocr", &["-c", &hanging]).await;
    // Without heartbeats that would take ten minutes, which is longer than a test waits.
    until_begun(&deployment).await;

    let is_alone = async || {
        (status(&deployment).await["backlog"]["oldest"][0]["steps"] == json!(["text"])).then_some(())
    };
    eventually("the built-in steps", is_alone).await;
    let printed = succeeds(&deployment, "status").await;
    assert!(
        printed.lines().any(|line| line.contains(id_of(&medium)) && line.ends_with("waits for text of p")),
        "{printed}"
    );
    hung.kill().await.unwrap();
    admin.post(&format!("{medium}/retry"), json!({})).await.expect(202);
    assert_eq!(deployment.count("select generation::bigint from media").await, 2);
    let _worker = example_worker(&deployment, "ocr").await;
    succeeds(&deployment, &format!("retry {}", id_of(&medium))).await;
    assert_eq!(admin.settled(&medium).await["outputs"]["text"][0]["label"], "green");
    assert_eq!(status(&deployment).await["backlog"]["oldest"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_worker_without_heartbeats_finishes_and_its_task_names_what_waits() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let album = Album::new(&deployment.admin).await;
    let medium = album.add_bytes("a.jpg", &plain("0x00ff00")).await;
    promote(&deployment, &format!("{STEP}heartbeat_seconds = 1")).await;
    succeeds(&deployment, "backfill --pipeline p").await;
    let is_named = |line: &str| line.contains(id_of(&medium)) && line.ends_with("waits for text of p");
    eventually("the task to name it", async || {
        succeeds(&deployment, "task").await.lines().any(is_named).then_some(())
    })
    .await;
    let _worker = python_worker(&deployment, "ocr", &["-c", &slow_worker(&deployment, 3, false)]).await;
    let output =
        async || (deployment.admin.get(&medium).await.expect(200)["outputs"]["text"] == "slow").then_some(());
    eventually("its result", output).await;
    assert_eq!(deployment.count("select failures::bigint from media").await, 0);
}
