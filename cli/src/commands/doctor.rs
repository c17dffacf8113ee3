//! `mekiki doctor`: what is missing or out of reach, and how to fix it.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::{Args, Command, FromArgMatches};
use mekiki_domain::monitoring::Status;
use mekiki_servers::programs;
use mekiki_store::Store;
use mekiki_vision::{Device, Engine};
use mekiki_workers::Models;
use mekiki_workflows::queues::{QUEUES, short_name};
use reqwest::Url;
use tokio_util::sync::CancellationToken;

use crate::client::Client;
use crate::settings::{Database, FirstPipeline, Folders, S3Settings, TemporalSettings};
use crate::shutdown::Interrupted;
use crate::terminal::printable;

const PATIENCE: Duration = Duration::from_secs(8);
const INSTALL: &str = "install environment.yml's packages into the environment that mekiki was built in";

/// Outside services are checked where their variables are set, and the embedded stack's needs where they are not.
#[derive(Args)]
pub struct Doctor {
    /// Where the models should run: auto, cpu, onnxruntime, openvino or cuda
    #[arg(long, env = "MEKIKI_DEVICE", default_value = "auto")]
    device: Device,
    #[command(flatten)]
    first: FirstPipeline,
    /// A running API to check as well
    #[arg(long, env = "MEKIKI_SERVER", value_name = "URL")]
    server: Option<Url>,
    /// Its key
    #[arg(long, env = "MEKIKI_KEY", hide_env_values = true)]
    key: Option<String>,
}

#[derive(Default)]
struct Findings {
    faults: usize,
}

impl Findings {
    /// Returns whether all is well with it.
    fn add(&mut self, what: &str, found: anyhow::Result<String>, remedy: &str) -> io::Result<bool> {
        let mut out = io::stdout();
        match &found {
            Ok(found) => writeln!(out, "ok    {what:<14}{}", printable(found))?,
            Err(error) => writeln!(
                out,
                "FAIL  {what:<14}{}\n{:<20}To fix: {remedy}",
                printable(&format!("{error:#}")),
                ""
            )?,
        }
        self.faults += usize::from(found.is_err());
        Ok(found.is_ok())
    }
}

impl Doctor {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let mut findings = Findings::default();
        let check_all = async {
            self.check_libraries(folders, &mut findings).await?;
            let own_faults = findings.faults;
            match is_set("MEKIKI_DATABASE_URL")
                || is_set("MEKIKI_TEMPORAL_ADDRESS")
                || is_set("MEKIKI_S3_BUCKET")
            {
                true => check_services(&mut findings).await?,
                false => check_embedded_stack(folders, &mut findings).await?,
            }
            if let Some(server) = &self.server {
                let remedy = "check MEKIKI_SERVER and MEKIKI_KEY, and that the API is running";
                findings.add("API", patiently(self.reach_api(server, folders)).await, remedy)?;
            }
            // A service that is down would explain the workers too. An album's key may not ask.
            if findings.faults == own_faults
                && let Ok(Ok(queues)) = tokio::time::timeout(PATIENCE, self.queues(folders)).await
            {
                let remedy = "start a worker for it, or read the log of one that has stopped";
                for (queue, workers) in queues {
                    let alive = (workers > 0)
                        .then(|| format!("live workers: {workers}"))
                        .context("it has no live worker");
                    findings.add(&format!("{queue} queue"), alive, remedy)?;
                }
            }
            anyhow::Ok(())
        };
        stop.run_until_cancelled(check_all).await.ok_or(Interrupted)??;
        Ok(if findings.faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    async fn check_libraries(&self, folders: &Folders, findings: &mut Findings) -> anyhow::Result<()> {
        // The binary would not have started without these.
        let prefix = mekiki_media::environment_prefix().context("they were not loaded from an environment");
        let decoders = prefix.map(|prefix| {
            format!("FFmpeg, libheif, libjpeg-turbo, libjxl and LibRaw from {}", prefix.display())
        });
        findings.add("decoders", decoders, INSTALL)?;
        let fonts = mekiki_media::render::check_fonts().map(|()| "found, with Japanese".to_owned());
        findings.add("fonts", fonts.map_err(anyhow::Error::msg), INSTALL)?;
        #[cfg(target_os = "linux")]
        {
            let confined = mekiki_media::check_confinement()
                .map(|()| "decoders can open no file or socket, and reach no other process".to_owned())
                .map_err(|reason| anyhow!("decoders are not confined: {reason}"));
            let remedy =
                "use a kernel with CONFIG_SECCOMP_FILTER, and a container that allows the seccomp call";
            findings.add("confinement", confined, remedy)?;
        }
        #[cfg(not(target_os = "linux"))]
        writeln!(io::stdout(), "note  {:<14}decoders are confined only on Linux", "confinement")?;

        let (models, device, pipeline) = (folders.models()?, self.device, self.first.first_pipeline.clone());
        let runtime = Engine::new(models.clone(), device).map(|engine| engine.describe().to_owned());
        let remedy = format!(
            "{INSTALL}, or name the library that the error asks for; CUDA needs environment-cuda.yml and a driver"
        );
        if findings.add("runtime", runtime.map_err(Into::into), &remedy)? {
            let loaded =
                tokio::task::spawn_blocking(move || Models::load(models, device)?.try_built_in(&pipeline))
                    .await?;
            let remedy = "allow the download, or put the file in a folder and name that in MEKIKI_MODELS_DIR";
            findings.add("models", loaded.map(|_| "all are there, and run".to_owned()), remedy)?;
        }
        Ok(())
    }

    /// Each queue's live workers, as the API knows them, or else as an outside Postgres does.
    async fn queues(&self, folders: &Folders) -> anyhow::Result<Vec<(String, u64)>> {
        let Some(server) = &self.server else {
            let pool = mekiki_store::connect(&from_variables::<Database>()?.database_url, 1)?;
            let store = Store::new(pool, from_variables::<S3Settings>()?.connect().await);
            let count =
                async |queue| Ok((short_name(queue).to_owned(), store.live_workers(&[queue]).await?.count));
            return futures::future::try_join_all(QUEUES.map(count)).await;
        };
        let client = self.client(server, folders)?;
        let status: Status = client.send_once(client.request(reqwest::Method::GET, "/v1/status")).await?;
        Ok(status.queues.into_iter().filter_map(|queue| Some((queue.name, queue.now?.workers))).collect())
    }

    fn client(&self, server: &Url, folders: &Folders) -> anyhow::Result<Client> {
        Client::new(server.clone(), crate::session::key_for(self.key.as_deref(), server, folders)?)
    }

    async fn reach_api(&self, server: &Url, folders: &Folders) -> anyhow::Result<String> {
        let client = self.client(server, folders)?;
        client
            .send_once::<serde_json::Value>(client.request(reqwest::Method::GET, "/v1/albums?limit=1"))
            .await?;
        Ok("answers, and takes the key".to_owned())
    }
}

async fn check_embedded_stack(folders: &Folders, findings: &mut Findings) -> io::Result<()> {
    for program in ["temporal", "postgres", "initdb"] {
        findings.add(
            program,
            programs::output(program, "--version").await,
            &format!("{INSTALL}, or put it on PATH"),
        )?;
    }
    let pgvector = programs::output("pg_config", "--sharedir").await.and_then(|folder| {
        let control = std::path::Path::new(&folder).join("extension/vector.control");
        ensure!(control.exists(), "there is no {}", control.display());
        Ok("installed".to_owned())
    });
    findings.add("pgvector", pgvector, INSTALL)?;
    let data = folders.data().and_then(|data| {
        data.create()?;
        tempfile::tempfile_in(data.path())?;
        let disk = rustix::fs::statvfs(data.path())?;
        let free = disk.f_bavail as f64 * disk.f_frsize as f64 / 1e9;
        ensure!(free >= 1.0, "{} has {free:.1} GB free", data.path().display());
        Ok(format!("{}, with {free:.0} GB free", data.path().display()))
    });
    findings.add("data folder", data, "name a new, writable folder with room in MEKIKI_DATA_DIR").map(drop)
}

async fn check_services(findings: &mut Findings) -> io::Result<()> {
    let postgres = async {
        let pool = mekiki_store::connect(&from_variables::<Database>()?.database_url, 1)?;
        ensure!(mekiki_store::schema_is_current(&pool).await?, "the database is not up to this release");
        Ok("answers, and is up to date".to_owned())
    };
    let temporal = async {
        let temporal = from_variables::<TemporalSettings>()?.connect()?;
        temporal.ping().await?;
        Ok(format!("answers, and has the namespace {}", temporal.namespace()))
    };
    let objects = async {
        from_variables::<S3Settings>()?.connect().await.ping().await?;
        Ok("answers, and has the bucket".to_owned())
    };
    let (postgres, temporal, objects) =
        tokio::join!(patiently(postgres), patiently(temporal), patiently(objects));
    findings.add(
        "Postgres",
        postgres,
        "check MEKIKI_DATABASE_URL and the server, and run `mekiki migrate`",
    )?;
    findings.add(
        "Temporal",
        temporal,
        "check MEKIKI_TEMPORAL_ADDRESS and its TLS settings, and create the namespace",
    )?;
    findings
        .add("S3", objects, "check MEKIKI_S3_ENDPOINT and the AWS credentials, and create MEKIKI_S3_BUCKET")
        .map(drop)
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

/// The settings as a role would read them.
fn from_variables<T: Args + FromArgMatches>() -> anyhow::Result<T> {
    let matches = T::augment_args(Command::new("mekiki")).try_get_matches_from(["mekiki"]);
    let reason = |error: clap::Error| anyhow!("a setting is wrong: {}", error.kind());
    T::from_arg_matches(&matches.map_err(reason)?).map_err(reason)
}

async fn patiently(check: impl Future<Output = anyhow::Result<String>>) -> anyhow::Result<String> {
    tokio::time::timeout(PATIENCE, check).await.unwrap_or_else(|_| Err(anyhow!("no answer in {PATIENCE:?}")))
}
