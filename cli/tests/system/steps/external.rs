//! External steps whose workers are missing, late or wrong.

use reqwest::Method;
use serde_json::{Value, json};

use super::{example_worker, named, plain, promote, status};
use crate::harness::media::{marked, sample};
use crate::harness::{Album, Answer, Caller, Deployment, eventually, id_of};
use crate::rollouts::{succeeds, until_pipelines_exist};

const EXTERNAL: &str = "[text]\nkind = 'external'\nqueue = 'ocr'\nversion = '1'\n";

async fn with_step_key(deployment: &Deployment, queue: &str) -> Caller {
    Caller::new(&deployment.admin.base, succeeds(deployment, &format!("pipeline key {queue}")).await.trim())
}

async fn until_backlog(deployment: &Deployment, length: u64) {
    let queue = async || Some(named(&status(deployment).await["queues"], "name", "ocr")?["now"].clone());
    let now = eventually("the backlog", async || {
        queue().await.filter(|now| now["backlog"].as_u64() >= Some(length))
    })
    .await;
    assert_eq!(now["workers"], 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_worker_is_a_backlog_and_a_bad_result_fails_its_medium_alone() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    until_pipelines_exist(&deployment).await;
    promote(&deployment, &format!("name = 'p'\n{EXTERNAL}needs = ['faces']")).await;
    let mut media = Vec::new();
    for index in 0..6 {
        media.push(admin.upload(&album.path, "a.jpg", &marked(&sample("astronaut"), index)).await);
    }
    until_backlog(&deployment, 6).await;
    assert!(succeeds(&deployment, "status").await.contains("ALERT: no worker polls the ocr queue"));
    let gauges = String::from_utf8(admin.get("/metrics").await.bytes.into()).unwrap();
    assert!(gauges.contains(r#"mekiki_queue_workers{queue="ocr"} 0"#), "{gauges}");

    let path = |medium: &str| format!("/v1/steps/p/text/{}/{}/run-1", id_of(&album.path), id_of(medium));
    let worker = with_step_key(&deployment, "ocr").await;
    let work = worker.get(&path(&media[0])).await.expect(200);
    assert_eq!((work["needs"]["faces"].as_array().unwrap().len(), &work["width"]), (1, &json!(512)));
    let frame = work["frames"][0]["path"].as_str().unwrap();
    assert!(worker.get(frame).await.bytes.starts_with(b"\xff\xd8"));
    with_step_key(&deployment, "another").await.get(frame).await.expect(403);
    worker.get(&frame.replace("/text/", "/faces/")).await.expect(403);
    worker.get(&frame.replace("run-1", "run-2")).await.expect(410);

    let put = async |medium: &str, body: String| {
        Answer::of(worker.request(Method::PUT, &format!("{}/result", path(medium))).body(body)).await
    };
    let own = json!({"lines": ["<b>'; --", null], "page": null, "text": "Gate 7, Wexcombe"});
    put(&media[0], own.to_string()).await.expect(204);
    put(&media[0], "1".into()).await.expect(410);
    worker.get(frame).await.expect(410);
    for (medium, body, status, code) in [
        (&media[1], format!("\"{}\"", "a".repeat(300_000)), 413, "result_too_large"),
        (&media[2], "{'python': NaN}".into(), 422, "result_not_json"),
        (&media[3], r#""\u0000""#.into(), 422, "result_not_json"),
        (&media[4], "[".repeat(100) + &"]".repeat(100), 422, "result_not_json"),
    ] {
        put(medium, body).await.expect(status);
        assert_eq!(admin.get(medium).await.expect(200)["error"]["code"], code);
    }
    let _worker = example_worker(&deployment, "ocr").await;
    assert_eq!(admin.settled(&media[0]).await["outputs"]["text"], own);
    assert_eq!(album.search("text=wexcombe").await, [media[0].as_str()]);
    assert!(admin.settled(&media[5]).await["outputs"]["text"][0]["label"].is_string());

    let first_key = admin.get("/v1/step-keys").await.expect(200)[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(
        succeeds(&deployment, &format!("pipeline keys --revoke {first_key}")).await.lines().count(),
        2
    );
    worker.get(frame).await.expect(401);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_medium_is_published_without_an_optional_step_and_again_with_it() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    until_pipelines_exist(&deployment).await;
    promote(&deployment, &format!("name = 'p'\n{EXTERNAL}optional = true\nwait_seconds = 1")).await;
    let photo = album.add_bytes("a.jpg", &plain("0x00ff00")).await;
    let video = album.add_bytes("b.mov", &crate::harness::media::clip("rocket", 5, "title=a")).await;
    let outputs = async |medium: &str| -> Value { admin.get(medium).await.expect(200)["outputs"].clone() };
    assert_eq!(
        (outputs(&photo).await, admin.changes_of(&photo).await),
        (json!({}), vec!["published".into()])
    );
    until_backlog(&deployment, 1).await;
    succeeds(&deployment, "prune").await;

    let _worker = example_worker(&deployment, "ocr").await;
    for (medium, colour) in [(&photo, "green"), (&video, "blue")] {
        eventually("the late result", async || {
            (outputs(medium).await["text"][0]["label"] == colour).then_some(())
        })
        .await;
        assert_eq!(admin.changes_of(medium).await, ["published", "republished"]);
    }
    let has_frames =
        async || deployment.keys_under("albums/").await.iter().any(|key| key.contains("frames-"));
    eventually("the frames to go", async || (!has_frames().await).then_some(())).await;
}
