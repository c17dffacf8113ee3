//! The move from SeaweedFS, in which release 0.1.0 kept its objects. No other test needs that server.

use std::fs;
use std::path::Path;

use bytes::Bytes;
use futures::stream;
use mekiki_servers::Service;
use mekiki_store::objects::Objects;
use rustix::process::Signal;
use tokio::process::Command;

use super::{keeps_the_promises_beside_a_neighbour, pattern};
use crate::harness::garage::{KEY_ID, SECRET, objects_at, succeeds};
use crate::harness::{Garage, eventually, free_port};

struct Seaweed {
    service: Service,
    endpoint: String,
}

impl Seaweed {
    /// A bucket comes into being at its first write.
    async fn start(folder: &Path) -> Self {
        let state = folder.join("s3");
        std::fs::create_dir_all(&state).unwrap();
        let identity = serde_json::json!({"identities": [{
            "name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"],
        }]});
        std::fs::write(state.join("s3.json"), identity.to_string()).unwrap();
        let port = free_port();
        let others = Self::flags_for_free_ports();
        let mut service = Service::new("weed", folder, Signal::KILL, move || {
            let mut command = Command::new("weed");
            command.current_dir(&state).args([
                "-logtostderr",
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
            ]);
            command.args([
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=64",
                "-master.electionTimeout=1s",
            ]);
            command.args(["-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"]);
            command.args([
                "-s3",
                "-s3.config=s3.json",
                "-s3.ip.bind=127.0.0.1",
                "-s3.port.iceberg=0",
                "-s3.localSocket=s3.sock",
            ]);
            // By default a bucket starts with seven volumes, and a young master takes ten seconds over that.
            command.env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1");
            command.arg(format!("-s3.port={port}")).args(&others);
            Ok(command)
        });
        service.spawn().await.unwrap();
        let seaweed = Self { service, endpoint: format!("http://127.0.0.1:{port}") };
        let probe = seaweed.objects("mekiki", "probe").await;
        eventually("S3 to take a write", async || probe.put("ready", "yes".into()).await.ok()).await;
        seaweed
    }

    /// For all but S3's own.
    fn flags_for_free_ports() -> [String; 7] {
        [
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc",
        ]
        .map(|flag| format!("-{flag}={}", free_port()))
    }

    async fn objects(&self, bucket: &str, prefix: &str) -> Objects {
        objects_at(&self.endpoint, bucket, prefix).await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn objects_in_the_old_volume_are_moved_before_garage_serves() {
    let folder = tempfile::tempdir().unwrap();
    let (mut garage, mut seaweed) = (Garage::new(folder.path()), Seaweed::start(folder.path()).await);
    keeps_the_promises_beside_a_neighbour(async |prefix| seaweed.objects("mekiki", prefix).await).await;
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

    let refusal = garage.script("serve.sh").output().await.unwrap();
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("move-objects"));
    for _ in 0..2 {
        let mut moving = garage.script("move-objects.sh");
        moving.args(Seaweed::flags_for_free_ports()).env("SEAWEEDFS_S3_PORT", free_port().to_string());
        assert!(succeeds(moving).await);
    }

    garage.restart().await;
    for (bucket, key, bytes) in kept {
        assert!(garage.objects(bucket, "mekiki").await.get(key).await.unwrap() == bytes, "{key}");
    }
    assert_eq!(reference(garage.objects("library", "mekiki").await).await, referenced);
}
