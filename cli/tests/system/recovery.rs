//! Each outage by itself: work is delayed, and nothing is lost or counted against a medium.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use temporalio_client::schedules::ScheduleSpec;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

use crate::harness::media::{marked, sample};
use crate::harness::{Caller, Deployment, LITE, Part, eventually, id_of};

pub async fn assert_published_once(deployment: &Deployment, media: &[String]) {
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
    deployment.wipe_temporal().await;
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
    let mut deployment = Deployment::as_shipped(&[LITE]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    admin.settled(&admin.upload(&album, "first.jpg", &sample("rocket")).await).await;
    for part in [Part::S3, Part::Postgres] {
        deployment.kill(Part::GpuWorker).await;
        let medium = admin.upload(&album, "cat.jpg", &marked(&sample("cat"), format!("{part:?}"))).await;
        until_prepared(&deployment, &medium).await;
        deployment.kill(part).await;
        assert_eq!(admin.send(&album, &[], b"during the outage").await.expect(503)["code"], "unavailable");
        deployment.revive(Part::GpuWorker).await;
        let noticed = async || deployment.log("gpu").contains("WARN").then_some(());
        eventually("the worker to run into the outage", noticed).await;
        deployment.revive(part).await;
        // A pooler goes on refusing for a moment.
        eventually("the API to answer", async || (admin.get(&medium).await.status == 200).then_some(()))
            .await;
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
async fn a_rejected_medium_is_retried_in_whichever_album_has_it() {
    let deployment = Deployment::start(&[]).await;
    let admin = &deployment.admin;
    admin.post("/v1/albums", json!({"name": "other"})).await.expect(201);
    let album = admin.new_album().await;
    let medium = admin.upload(&album, "broken.jpg", b"no picture").await;
    assert_eq!(admin.settled(&medium).await["status"], "rejected");
    let retry = async |arguments: &[&str]| {
        let output =
            deployment.command().args(["retry", id_of(&medium)]).args(arguments).output().await.unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };

    let (code, said) = retry(&["--album", "other"]).await;
    assert!(code == Some(2) && said.contains("there is no medium"), "{said}");
    let (code, said) = retry(&[]).await;
    assert!(code == Some(1) && said.contains("Ran 1 again; 0 analysed"), "{said}");
    assert_eq!(deployment.count("select count(*) from media where generation = 2").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restart_renews_the_schedules_and_leaves_a_paused_one_paused() {
    let mut deployment = Deployment::start(&[]).await;
    let temporal = deployment.temporal.client();
    let client = temporal.client().await.unwrap();
    let describe = async |id: &str| client.get_schedule_handle(id).describe(Default::default()).await.ok();
    let has_interval = async |id: &str, seconds: i64| {
        let described = describe(id).await?;
        let interval = described.raw().schedule.as_ref()?.spec.as_ref()?.interval.first()?.interval?;
        (interval.seconds == seconds).then_some(described)
    };
    let schedules = [
        ("mekiki-canary", 3600, false),
        ("mekiki-keepsakes", 3600, true),
        ("mekiki-reconcile", 3600, true),
        ("mekiki-tidy", 600, false),
    ];
    for (id, _, paused) in schedules {
        let mut earlier = eventually(id, async || describe(id).await).await.into_update();
        earlier.set_spec(ScheduleSpec::from_interval(Duration::from_secs(999)));
        let schedule = client.get_schedule_handle(id);
        schedule.send_update(earlier, Default::default()).await.unwrap();
        eventually("an earlier release's definition", async || has_interval(id, 999).await).await;
        if paused {
            schedule.pause(Some("for the move"), Default::default()).await.unwrap();
        }
    }

    deployment.kill(Part::CpuWorker).await;
    deployment.revive(Part::CpuWorker).await;
    for (id, seconds, paused) in schedules {
        let renewed = eventually(id, async || has_interval(id, seconds).await).await;
        assert_eq!((renewed.paused(), renewed.note()), (paused, paused.then_some("for the move")), "{id}");
    }
}
