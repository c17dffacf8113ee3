//! Compose's object store: Garage, with the configuration and the scripts of its container.

use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::stream;
use mekiki_servers::Service;
use mekiki_store::Store;
use mekiki_store::objects::{ObjectError, Objects};
use reqwest::Method;
use rustix::process::Signal;
use tokio::process::Command;

use crate::harness::seaweed::{KEY_ID, SECRET, objects_at};
use crate::harness::{Answer, Deployment, Part, Seaweed, Stored, eventually, free_port, http};
use crate::{api, checkout, objects};

/// What the container sees: its volume as the working folder, with the old volume beside it.
#[derive(Clone)]
struct Container {
    folder: PathBuf,
    endpoint: String,
}

impl Container {
    fn new(folder: &Path) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let config = checkout::read("deploy/s3/garage.toml")
            .replace("127.0.0.1:3901", &format!("127.0.0.1:{}", free_port()))
            .replace("0.0.0.0:8333", &address);
        fs::write(folder.join("garage.toml"), config).unwrap();
        fs::create_dir(folder.join("volume")).unwrap();
        Self { folder: folder.to_owned(), endpoint: format!("http://{address}") }
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new(checkout::path("deploy/s3").join(name));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).kill_on_drop(true);
        command.current_dir(self.folder.join("volume"));
        command.env("GARAGE_CONFIG_FILE", self.folder.join("garage.toml"));
        command.env("AWS_ACCESS_KEY_ID", KEY_ID).env("AWS_SECRET_ACCESS_KEY", SECRET);
        command.env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    async fn start(&self) -> Service {
        let this = self.clone();
        let mut garage =
            Service::new("garage", &self.folder, Signal::KILL, move || Ok(this.script("serve.sh")));
        garage.spawn().await.unwrap();
        eventually("Garage to be healthy", async || succeeds(self.bucket("mekiki")).await.then_some(()))
            .await;
        garage
    }

    fn bucket(&self, name: &str) -> Command {
        let mut command = self.script("bucket.sh");
        command.arg(name);
        command
    }

    async fn objects(&self, bucket: &str) -> Objects {
        objects_at(&self.endpoint, bucket, "mekiki").await
    }
}

async fn succeeds(mut command: Command) -> bool {
    let output = command.output().await.unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

fn pattern(size: usize) -> Bytes {
    (0..size).map(|index| (index % 251) as u8).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn garage_keeps_the_promises_of_an_object_store() {
    let stored = Stored::start().await;
    let container = Container::new(stored.folder.path());
    let _garage = container.start().await;
    let objects = container.objects("mekiki").await;
    objects::stores_streams_and_deletes(&objects).await;
    objects::sweeps_only_what_was_broken_off(&stored, Store::new(stored.database.clone(), objects)).await;
    assert!(matches!(container.objects("none").await.ping().await, Err(ObjectError::Unavailable(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn presigned_uploads_and_referenced_buckets_work_on_garage() {
    let folder = tempfile::tempdir().unwrap();
    let container = Container::new(folder.path());
    let _garage = container.start().await;
    assert!(succeeds(container.bucket("library")).await);
    let mut deployment = Deployment::start(&[("MEKIKI_S3_ENDPOINT", &container.endpoint)]).await;
    deployment.kill(Part::S3).await;
    deployment.s3.endpoint = container.endpoint.clone();
    deployment.objects = container.objects("mekiki").await;

    api::a_client_writes_straight_to_s3(&deployment).await;
    api::an_object_in_s3_is_read_where_it_is(&deployment).await;

    let object = format!("{}/mekiki/mekiki/a", container.endpoint);
    let preflight = http().request(Method::OPTIONS, &object).header("origin", "https://album.example");
    let allowed = Answer::of(preflight.header("access-control-request-method", "PUT")).await;
    assert_eq!(allowed.headers["access-control-allow-origin"], "*");
    assert_eq!(Answer::of(http().put(&object).body("unsigned")).await.status, 403);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_key_opens_every_bucket_and_the_old_one_none() {
    let folder = tempfile::tempdir().unwrap();
    let container = Container::new(folder.path());
    let mut garage = container.start().await;
    let with_another_key = |bucket| {
        let mut command = container.bucket(bucket);
        command.env("AWS_ACCESS_KEY_ID", format!("GK{}", "f".repeat(24)));
        command
    };
    assert!(succeeds(container.bucket("library")).await);
    container.objects("library").await.put("a.jpg", pattern(9)).await.unwrap();
    let old = container.objects("mekiki").await;
    let (place, _) = old.s3().unwrap().describe("library", "mekiki/a.jpg").await.unwrap();
    assert!(succeeds(with_another_key("library")).await);
    assert!(old.ping().await.is_err());
    // Garage says of a wrong key what S3 says of one object.
    assert!(old.read(&place, None).await.is_err_and(|error| error.is_outage()));
    assert!(
        old.s3().unwrap().describe("library", "mekiki/a.jpg").await.is_err_and(|error| error.is_outage())
    );

    garage.kill().await;
    garage.spawn().await.unwrap();
    let mut wrong_secret = with_another_key("library");
    wrong_secret.env("AWS_SECRET_ACCESS_KEY", "f".repeat(64));
    eventually("Garage", async || succeeds(with_another_key("mekiki")).await.then_some(())).await;
    assert!(!succeeds(wrong_secret).await, "a secret that Garage does not hold is unhealthy");
}

/// Garage syncs the record of a commit only with the next one. So an original is safe once a later
/// write is answered, and the removal of its marker is that write.
#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn an_original_is_synced_to_disk_before_it_is_acknowledged() {
    let stored = Stored::start().await;
    let container = Container::new(stored.folder.path());
    let garage = container.start().await;
    let (store, album) =
        (Store::new(stored.database.clone(), container.objects("mekiki").await), stored.album().await);
    let (trace, id) = (stored.folder.path().join("trace"), garage.id().unwrap().to_string());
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

#[tokio::test(flavor = "multi_thread")]
async fn objects_in_the_old_volume_are_moved_before_garage_serves() {
    let folder = tempfile::tempdir().unwrap();
    let (container, mut seaweed) = (Container::new(folder.path()), Seaweed::start(folder.path()).await);
    let kept = [
        ("mekiki", "incoming/empty", Bytes::new()),
        ("mekiki", "albums/in-parts", pattern(9 << 20)),
        ("library", "猫 + 1.jpg", pattern(100_000)),
    ];
    for (bucket, key, bytes) in &kept {
        let objects = seaweed.objects(bucket, "mekiki").await;
        objects.put_stream(key, stream::iter([Ok(bytes.clone())])).await.unwrap();
    }
    let reference = async |objects: Objects| {
        objects.s3().unwrap().describe("library", "mekiki/猫 + 1.jpg").await.unwrap()
    };
    let referenced = reference(seaweed.objects("library", "").await).await;
    seaweed.service.kill().await;
    fs::rename(folder.path().join("s3"), folder.path().join("seaweedfs")).unwrap();

    let refusal = container.script("serve.sh").output().await.unwrap();
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("move-objects"));
    for _ in 0..2 {
        let mut moving = container.script("move-objects.sh");
        moving.args(Seaweed::flags_for_free_ports()).env("SEAWEEDFS_S3_PORT", free_port().to_string());
        assert!(succeeds(moving).await);
    }

    let _garage = container.start().await;
    for (bucket, key, bytes) in kept {
        assert!(container.objects(bucket).await.get(key).await.unwrap() == bytes, "{key}");
    }
    assert_eq!(reference(container.objects("library").await).await, referenced);
}
