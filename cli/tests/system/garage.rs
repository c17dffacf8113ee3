//! Compose's object store: Garage, with the configuration and the scripts of its container.

mod seaweedfs;

use std::fs;

use bytes::Bytes;
use futures::stream;
use mekiki_store::Store;
use mekiki_store::objects::{ObjectError, Objects};
use reqwest::Method;
use tokio::process::Command;

use crate::harness::garage::{objects_at, succeeds};
use crate::harness::objects::{stores_streams_and_deletes, sweeps_only_what_was_broken_off};
use crate::harness::{Answer, Deployment, Garage, Stored, eventually, http};

fn pattern(size: usize) -> Bytes {
    (0..size).map(|index| (index % 251) as u8).collect()
}

async fn keeps_the_promises_beside_a_neighbour(under: impl AsyncFn(&str) -> Objects) {
    let (stored, objects, neighbour) = (Stored::start().await, under("own").await, under("own-other").await);
    let lookalike = "incoming/00000000-0000-0000-0000-000000000001/00000000-0000-0000-0000-000000000002";
    neighbour.put(lookalike, "theirs".into()).await.unwrap();
    stores_streams_and_deletes(&objects).await;
    sweeps_only_what_was_broken_off(&stored, Store::new(stored.database.clone(), objects)).await;
    assert_eq!(neighbour.get(lookalike).await.unwrap(), "theirs");
}

#[tokio::test(flavor = "multi_thread")]
async fn garage_keeps_the_promises_of_an_object_store() {
    let deployment = Deployment::shared().await;
    keeps_the_promises_beside_a_neighbour(async |prefix| deployment.s3.objects("promises", prefix).await)
        .await;
    let missing = objects_at(&deployment.s3.endpoint, "none", "mekiki").await;
    assert!(matches!(missing.ping().await, Err(ObjectError::Unavailable(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_of_any_origin_may_write_but_only_with_a_signature() {
    let object = format!("{}/mekiki/mekiki/a", Deployment::shared().await.s3.endpoint);
    let preflight = http().request(Method::OPTIONS, &object).header("origin", "https://album.example");
    let allowed = Answer::of(preflight.header("access-control-request-method", "PUT")).await;
    assert_eq!(allowed.headers["access-control-allow-origin"], "*");
    assert_eq!(Answer::of(http().put(&object).body("unsigned")).await.status, 403);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_key_opens_every_bucket_and_the_old_one_none() {
    let folder = tempfile::tempdir().unwrap();
    let mut garage = Garage::start(folder.path()).await;
    let with_another_key = |garage: &Garage, bucket| {
        let mut command = garage.bucket(bucket);
        command.env("AWS_ACCESS_KEY_ID", format!("GK{}", "f".repeat(24)));
        command
    };
    garage.objects("library", "mekiki").await.put("a.jpg", pattern(9)).await.unwrap();
    let old = garage.objects("mekiki", "mekiki").await;
    let (place, _) = old.s3().unwrap().describe("library", "mekiki/a.jpg").await.unwrap();
    assert!(succeeds(with_another_key(&garage, "library")).await);
    assert!(old.ping().await.is_err());
    // Garage says of a wrong key what S3 says of one object.
    assert!(old.read(&place, None).await.is_err_and(|error| error.is_outage()));
    assert!(
        old.s3().unwrap().describe("library", "mekiki/a.jpg").await.is_err_and(|error| error.is_outage())
    );

    garage.service.kill().await;
    garage.service.spawn().await.unwrap();
    let mut wrong_secret = with_another_key(&garage, "library");
    wrong_secret.env("AWS_SECRET_ACCESS_KEY", "f".repeat(64));
    eventually("Garage", async || succeeds(with_another_key(&garage, "mekiki")).await.then_some(())).await;
    assert!(!succeeds(wrong_secret).await, "a secret that Garage does not hold is unhealthy");
}

/// Garage syncs the record of a commit only with the next one. So an original is safe once a later
/// write is answered, and the removal of its marker is that write.
#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn an_original_is_synced_to_disk_before_it_is_acknowledged() {
    let stored = Stored::start().await;
    let garage = Garage::start(stored.folder.path()).await;
    let (store, album) =
        (Store::new(stored.database.clone(), garage.objects("mekiki", "mekiki").await), stored.album().await);
    let (trace, id) = (stored.folder.path().join("trace"), garage.service.id().unwrap().to_string());
    let mut strace = Command::new("strace");
    strace.args(["-qfy", "--trace=fsync,fdatasync,writev", "--status=successful", "-p", &id, "-o"]);
    let _strace = strace.arg(&trace).kill_on_drop(true).spawn().unwrap();
    let traced_up_to = |status: &str| fs::read_to_string(&trace).ok().filter(|calls| calls.contains(status));
    eventually("strace", async || store.objects.ping().await.ok().and(traced_up_to("HTTP/1.1 404"))).await;

    let received = store.receive(album, stream::iter([Ok(pattern(500_000))])).await.unwrap();
    store.admit(album, stored.upload("a", received.place())).await.unwrap();
    store.settle(received, mekiki_domain::ids::UploadId::random()).await.unwrap();

    let calls = eventually("the last answer", async || traced_up_to("HTTP/1.1 204")).await;
    let (calls, _) = calls.split_once("HTTP/1.1 204").unwrap();
    let [_marker, original, removal] = calls.split("HTTP/1.1 200").collect::<Vec<_>>()[..] else {
        panic!("{calls}")
    };
    let synced = |calls: &str| -> String {
        calls.lines().filter(|call| call.contains("sync(")).map(|call| format!("{call}\n")).collect()
    };
    let (original, removal) = (synced(original), synced(removal));
    let [_, _after_file, after_folder] = original.split("/blocks/").collect::<Vec<_>>()[..] else {
        panic!("the block is synced, and then its folder: {original}")
    };
    assert!(after_folder.contains("/metadata/"), "{original}");
    assert!(removal.contains("/metadata/"), "{removal}");
}
