//! Each outage by itself: work is delayed, and nothing is lost or counted against a medium.

use mekiki_store::Store;
use rustix::process::Signal;
use serde_json::{Value, json};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use tokio::process::Command;

use crate::harness::media::{marked, sample};
use crate::harness::{Caller, Deployment, Part, eventually};

async fn assert_published_once(deployment: &Deployment, media: &[String]) {
    for medium in media {
        assert_eq!(deployment.admin.settled(medium).await["status"], "analyzed");
        assert_eq!(deployment.admin.changes_of(medium).await, ["published"]);
    }
    assert_eq!(deployment.count("select count(*) from media where generation > 1").await, 0);
}

async fn until_prepared(deployment: &Deployment, medium: &str) {
    let is_step_done =
        |event: &Attributes| matches!(event, Attributes::ActivityTaskCompletedEventAttributes(_));
    eventually("prepare", async || deployment.history(medium).await.iter().any(is_step_done).then_some(()))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn work_that_temporal_never_had_or_lost_is_started_from_postgres() {
    let mut deployment = Deployment::start(&[]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let upload = async |mark| admin.upload(&album, "cat.jpg", &marked(&sample("cat"), mark)).await;
    assert_published_once(&deployment, &[upload("first").await]).await;

    deployment.kill(Part::GpuWorker).await;
    let terminated = upload("terminated").await;
    until_prepared(&deployment, &terminated).await;
    deployment.workflow(&terminated).await.terminate(Default::default()).await.unwrap();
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
        deployment.kill(Part::GpuWorker).await;
        let medium = admin.upload(&album, "cat.jpg", &marked(&sample("cat"), format!("{part:?}"))).await;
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

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_database_finishes_what_was_unfinished_and_harms_no_original() {
    let mut deployment = Deployment::start(&[]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let finished = admin.upload(&album, "finished.jpg", &sample("astronaut")).await;
    let record = admin.settled(&finished).await;
    deployment.kill(Part::GpuWorker).await;
    let unfinished = admin.upload(&album, "unfinished.jpg", &sample("cat")).await;
    let (url, dump) = (deployment.postgres.url(), deployment.folder.path().join("mekiki.dump"));
    let succeeds = async |command: &mut Command| assert!(command.status().await.unwrap().success());
    succeeds(Command::new("pg_dump").args(["--format=custom", &url, "--file"]).arg(&dump)).await;

    deployment.revive(Part::GpuWorker).await;
    succeeds(deployment.command().arg("migrate").env("MEKIKI_DATABASE_URL", &url)).await;
    let later = admin.upload(&album, "later.jpg", &sample("rocket")).await;
    assert_published_once(&deployment, &[unfinished.clone(), later.clone()]).await;

    let roles = [Part::Api, Part::CpuWorker, Part::GpuWorker];
    for role in roles {
        deployment.kill(role).await;
    }
    succeeds(
        Command::new("pg_restore")
            .args(["--clean", "--if-exists", "--single-transaction", "--dbname", &url])
            .arg(&dump),
    )
    .await;
    for role in roles {
        deployment.revive(role).await;
    }
    assert_published_once(&deployment, &[unfinished]).await;
    assert_eq!(admin.get(&finished).await.expect(200), record);
    admin.get(&later).await.expect(404);
    Store::new(deployment.database.clone(), deployment.objects.clone())
        .sweep(jiff::Timestamp::MAX)
        .await
        .unwrap();
    assert_eq!(
        deployment.keys_under("albums/").await.iter().filter(|key| key.contains("/originals/")).count(),
        3
    );
}
