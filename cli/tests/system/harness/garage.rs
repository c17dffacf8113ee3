//! Garage as Compose runs it: with the configuration and the scripts of its container.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mekiki_servers::Service;
use mekiki_store::objects::{Objects, S3, S3Config};
use rustix::process::Signal;
use tokio::process::Command;

use super::manual::CHECKOUT;
use super::{eventually, free_port};

/// In the form that Garage asks for.
pub const KEY_ID: &str = "GK0123456789abcdef01234567";
pub const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

pub struct Garage {
    pub service: Service,
    pub endpoint: String,
    /// Holds what the container sees: its volume, with the volume of release 0.1.0 beside it.
    folder: PathBuf,
}

impl Garage {
    pub fn new(folder: &Path) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let config = fs::read_to_string(Path::new(CHECKOUT).join("deploy/s3/garage.toml"))
            .unwrap()
            .replace("127.0.0.1:3901", &format!("127.0.0.1:{}", free_port()))
            .replace("0.0.0.0:8333", &address);
        fs::write(folder.join("garage.toml"), config).unwrap();
        fs::create_dir(folder.join("volume")).unwrap();
        let own = folder.to_owned();
        let service = Service::new("garage", folder, Signal::KILL, move || Ok(script(&own, "serve.sh")));
        Self { service, endpoint: format!("http://{address}"), folder: folder.to_owned() }
    }

    pub async fn start(folder: &Path) -> Self {
        let mut garage = Self::new(folder);
        garage.restart().await;
        garage
    }

    pub async fn restart(&mut self) {
        self.service.spawn().await.unwrap();
        eventually("Garage to be healthy", async || succeeds(self.bucket("mekiki")).await.then_some(()))
            .await;
    }

    pub fn script(&self, name: &str) -> Command {
        script(&self.folder, name)
    }

    pub fn bucket(&self, name: &str) -> Command {
        let mut command = self.script("bucket.sh");
        command.arg(name);
        command
    }

    /// Makes the bucket if it is new.
    pub async fn objects(&self, bucket: &str, prefix: &str) -> Objects {
        assert!(succeeds(self.bucket(bucket)).await);
        objects_at(&self.endpoint, bucket, prefix).await
    }
}

fn script(folder: &Path, name: &str) -> Command {
    let mut command = Command::new(Path::new(CHECKOUT).join("deploy/s3").join(name));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).kill_on_drop(true);
    command.current_dir(folder.join("volume")).env("GARAGE_CONFIG_FILE", folder.join("garage.toml"));
    command.env("AWS_ACCESS_KEY_ID", KEY_ID).env("AWS_SECRET_ACCESS_KEY", SECRET);
    command.env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

pub async fn succeeds(mut command: Command) -> bool {
    let output = command.output().await.unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

pub async fn objects_at(endpoint: &str, bucket: &str, prefix: &str) -> Objects {
    let config = S3Config {
        bucket: bucket.into(),
        prefix: prefix.into(),
        endpoint: Some(endpoint.into()),
        public_endpoint: None,
        credentials: Some((KEY_ID.into(), SECRET.into())),
    };
    Objects::S3(Arc::new(S3::connect(config).await))
}
