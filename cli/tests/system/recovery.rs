//! Each outage by itself: work is delayed, and nothing is lost or counted against a medium.

use rustix::process::Signal;
use serde_json::{Value, json};
use temporalio_client::UntypedWorkflow;

use crate::harness::media::{marked, sample};
use crate::harness::{Caller, Deployment, Part, eventually};

async fn assert_published_once(deployment: &Deployment, media: &[String]) {
    for medium in media {
        assert_eq!(deployment.admin.settled(medium).await["status"], "analyzed");
        assert_eq!(deployment.admin.changes_of(medium).await, ["published"]);
    }
    assert_eq!(deployment.count("select count(*) from media where generation > 1").await, 0);
}

/// Returns the workflow's id once it waits for a GPU worker.
async fn until_prepared(deployment: &Deployment, medium: &str) -> String {
    let workflow = format!("medium/{}/standard-1/1", medium.rsplit('/').next().unwrap());
    let on_gpu =
        |event: &Value| event["activityTaskScheduledEventAttributes"]["taskQueue"]["name"] == "mekiki-gpu";
    eventually("prepare", async || deployment.history(&workflow).await.iter().any(on_gpu).then_some(()))
        .await;
    workflow
}

#[tokio::test(flavor = "multi_thread")]
async fn work_that_temporal_never_had_or_lost_is_started_from_postgres() {
    let mut deployment = Deployment::start(&[]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let upload = async |mark| admin.upload(&album, "cat.jpg", &marked(&sample("cat"), mark)).await;
    assert_published_once(&deployment, &[upload("first").await]).await;

    deployment.kill(Part::GpuWorker).await;
    let terminated = upload("terminated").await;
    let (workflow, temporal) = (until_prepared(&deployment, &terminated).await, deployment.temporal.client());
    temporal
        .client()
        .await
        .unwrap()
        .get_workflow_handle::<UntypedWorkflow>(workflow)
        .terminate(Default::default())
        .await
        .unwrap();
    deployment.revive(Part::GpuWorker).await;
    assert_published_once(&deployment, &[terminated]).await;

    deployment.kill(Part::GpuWorker).await;
    let wiped = upload("wiped").await;
    until_prepared(&deployment, &wiped).await;
    deployment.kill(Part::Temporal).await;
    std::fs::remove_dir_all(deployment.folder.path().join("temporal")).unwrap();
    deployment.kill(Part::Api).await;
    deployment.revive(Part::Api).await;
    let never_started = upload("never started").await;
    deployment.kill(Part::Api).await;
    for part in [Part::Temporal, Part::GpuWorker, Part::Api] {
        deployment.revive(part).await;
    }
    assert_published_once(&deployment, &[wiped, never_started]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn outages_cost_no_attempts_and_a_real_failure_is_listed_and_retried() {
    let mut deployment = Deployment::start(&[]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    admin.settled(&admin.upload(&album, "first.jpg", &sample("rocket")).await).await;
    for part in [Part::S3, Part::Postgres] {
        deployment.kill(Part::CpuWorker).await;
        let medium = admin.upload(&album, "cat.jpg", &marked(&sample("cat"), format!("{part:?}"))).await;
        deployment.revive(Part::CpuWorker).await;
        deployment.kill(Part::GpuWorker).await;
        until_prepared(&deployment, &medium).await;
        deployment.kill(part).await;
        assert_eq!(admin.send(&album, &[], b"during the outage").await.expect(503)["code"], "unavailable");
        deployment.revive(Part::GpuWorker).await;
        let log = deployment.folder.path().join("gpu.log");
        let noticed = async || std::fs::read_to_string(&log).ok().filter(|log| log.contains("WARN"));
        eventually("the worker to run into the outage", noticed).await;
        deployment.revive(part).await;
        assert_published_once(&deployment, &[medium]).await;
    }

    let library = deployment.s3.objects("library", "x").await;
    library.put("a.jpg", sample("coffee").into()).await.unwrap();
    deployment.service(Part::CpuWorker).signal(Signal::TERM);
    assert!(deployment.service(Part::CpuWorker).wait().await.is_some_and(|status| status.success()));
    let accepted =
        admin.post(&format!("{album}/objects"), json!({"bucket": "library", "key": "x/a.jpg"})).await;
    library.delete("a.jpg").await.unwrap();
    deployment.revive(Part::CpuWorker).await;
    let medium = Caller::medium_of(&album, &accepted);
    let record = admin.settled(&medium).await;
    assert_eq!((&record["status"], &record["error"]["code"]), (&json!("failed"), &json!("source_missing")));
    let listed =
        String::from_utf8(deployment.command().arg("failures").output().await.unwrap().stdout).unwrap();
    assert!(
        listed.starts_with(record["id"].as_str().unwrap()) && listed.contains("a.jpg  retrying at"),
        "{listed}"
    );

    library.put("a.jpg", sample("coffee").into()).await.unwrap();
    assert!(deployment.command().arg("retry").output().await.unwrap().status.success());
    assert_eq!(admin.get(&medium).await.expect(200)["status"], "analyzed");
    assert_eq!(admin.all("/v1/failures").await, [Value::Null; 0]);
}
