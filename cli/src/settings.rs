//! Settings, each a flag and an environment variable.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args};
use mekiki_domain::event::Change;
use mekiki_domain::monitoring::Prices;
use mekiki_domain::pipeline::{BUILT_IN_PIPELINES, DEFAULT_PIPELINE};
use mekiki_media::DecoderLimits;
use mekiki_monitoring::Monitor;
use mekiki_store::objects::{Objects, S3, S3Config};
use mekiki_store::{PgPool, StoreError};
use mekiki_vision::{Device, ModelFolders};
use mekiki_workers::{CpuOptions, Webhook};
use mekiki_workflows::{Temporal, TemporalConfig};
use reqwest::Url;
use temporalio_client::{ClientTlsOptions, TlsOptions};
use tokio::net::TcpListener;

use crate::WrongCall;
use crate::data_folder::DataFolder;

#[derive(Args)]
#[command(next_help_heading = "Folders")]
pub struct Folders {
    /// The embedded stack's folder [default: mekiki in your data directory]
    #[arg(long, env = "MEKIKI_DATA_DIR", global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Model files, read before any download and never written
    #[arg(long, env = "MEKIKI_MODELS_DIR", global = true, value_name = "DIR")]
    models_dir: Option<PathBuf>,
    /// Downloaded and converted models [default: mekiki in your cache directory]
    #[arg(long, env = "MEKIKI_CACHE_DIR", global = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl Folders {
    pub fn data(&self) -> anyhow::Result<DataFolder> {
        let default = || dirs::data_local_dir().map(|folder| folder.join("mekiki"));
        DataFolder::at(
            self.data_dir.clone().or_else(default).context("there is no home folder; set MEKIKI_DATA_DIR")?,
        )
    }

    pub fn models(&self) -> anyhow::Result<ModelFolders> {
        let default = || dirs::cache_dir().map(|folder| folder.join("mekiki"));
        let cache = self
            .cache_dir
            .clone()
            .or_else(default)
            .context("there is no home folder; set MEKIKI_CACHE_DIR")?;
        Ok(ModelFolders { given: self.models_dir.clone(), cache })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Workers")]
pub struct WorkerSettings {
    /// Where the models run: auto, cpu, onnxruntime, openvino or cuda
    #[arg(long, env = "MEKIKI_DEVICE", default_value = "auto")]
    pub device: Device,
    /// Activities that a worker runs at once [default: one more than there are cores; on CUDA, four for each core]
    #[arg(long, env = "MEKIKI_SLOTS")]
    slots: Option<NonZeroUsize>,
    /// The most memory that one decoder process may take; keep it under the container's limit
    #[arg(long, env = "MEKIKI_DECODER_MEMORY_MB", default_value_t = DecoderLimits::default().memory_bytes >> 20, value_name = "MB")]
    decoder_memory_mb: u64,
    /// Movies and photobooks that a CPU worker renders at once
    #[arg(long, env = "MEKIKI_RENDER_SLOTS", default_value = "1", value_name = "N")]
    render_slots: NonZeroUsize,
    /// Whether `up` and CPU workers make movies and photobooks when a period ends
    #[arg(long, env = "MEKIKI_AUTOMATIC_KEEPSAKES", default_value = "true", action = ArgAction::Set,
          value_parser = BoolishValueParser::new(), value_name = "true|false")]
    automatic_keepsakes: bool,
    /// Where to send every change
    #[arg(
        long,
        env = "MEKIKI_WEBHOOK_URL",
        requires = "webhook_secret",
        hide_env_values = true,
        value_name = "URL"
    )]
    webhook_url: Option<Url>,
    /// What to sign them with: whsec_ and then Base64
    #[arg(long, env = "MEKIKI_WEBHOOK_SECRET", hide_env_values = true, value_name = "SECRET")]
    webhook_secret: Option<String>,
    /// The types of event to send [default: all]
    #[arg(long, env = "MEKIKI_WEBHOOK_EVENTS", value_delimiter = ',', value_name = "TYPE,...")]
    webhook_events: Vec<String>,
}

impl WorkerSettings {
    pub fn slots(&self) -> usize {
        // The spare one waits for Postgres and Temporal while the others compute.
        self.slots.map_or_else(|| cores() + 1, NonZeroUsize::get)
    }

    pub fn gpu_slots(&self, device: Device) -> usize {
        match (self.slots, device) {
            // Most of them wait for the device, and so fill its batches.
            (None, Device::Cuda) => 4 * cores(),
            _ => self.slots(),
        }
    }

    pub fn cpu_options(&self) -> anyhow::Result<CpuOptions> {
        let webhook = self.webhook_url.clone().zip(self.webhook_secret.as_deref());
        let wanted = self.webhook_events.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        let wanted: Vec<Change> = serde_json::from_value(wanted.collect())
            .map_err(|error| WrongCall(format!("MEKIKI_WEBHOOK_EVENTS: {error}")))?;
        let webhook = webhook.map(|(url, secret)| Webhook::new(url, secret, wanted)).transpose();
        Ok(CpuOptions {
            program: std::env::current_exe()?,
            decoder_limits: DecoderLimits {
                memory_bytes: self.decoder_memory_mb.saturating_mul(1 << 20),
                ..Default::default()
            },
            webhook: webhook.map_err(|error| WrongCall(error.to_string()))?,
            render_slots: self.render_slots.get(),
            automatic_keepsakes: self.automatic_keepsakes,
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

#[derive(Args)]
pub struct FirstPipeline {
    /// The stable pipeline of a new installation; lite-2 spares a 1.5 GB download, and cannot search by words
    #[arg(long, env = "MEKIKI_FIRST_PIPELINE", default_value = DEFAULT_PIPELINE, value_parser = BUILT_IN_PIPELINES)]
    pub first_pipeline: String,
}

impl FirstPipeline {
    pub async fn migrate(&self, pool: &PgPool) -> Result<(), StoreError> {
        mekiki_store::migrate(pool).await?;
        mekiki_store::start_with(pool, &self.first_pipeline).await
    }
}

#[derive(Args)]
pub struct EmbeddedSettings {
    #[command(flatten)]
    pub first: FirstPipeline,
    /// Refuse new media once the data folder's disk has less free than this
    #[arg(
        long,
        env = "MEKIKI_MIN_FREE_MB",
        default_value_t = 1000,
        value_name = "MB",
        help_heading = "Folders"
    )]
    pub min_free_mb: u64,
    /// The embedded Temporal's port, for the workers of external steps [default: any free one]
    #[arg(long, env = "MEKIKI_TEMPORAL_PORT", value_name = "PORT")]
    pub temporal_port: Option<u16>,
    #[command(flatten)]
    pub workers: WorkerSettings,
    #[command(flatten)]
    pub prices: PriceSettings,
}

/// The defaults are round figures in dollars, to be replaced with your own.
#[derive(Args)]
#[command(next_help_heading = "Prices, for the status")]
pub struct PriceSettings {
    /// An hour of one CPU worker
    #[arg(long, env = "MEKIKI_PRICE_CPU_WORKER_HOUR", default_value = "0.1", value_parser = price, value_name = "PRICE")]
    price_cpu_worker_hour: f64,
    /// An hour of one GPU worker, with or without a GPU
    #[arg(long, env = "MEKIKI_PRICE_GPU_WORKER_HOUR", default_value = "0.1", value_parser = price, value_name = "PRICE")]
    price_gpu_worker_hour: f64,
    /// A gigabyte in the object store for a month
    #[arg(long, env = "MEKIKI_PRICE_OBJECTS_GB_MONTH", default_value = "0.02", value_parser = price, value_name = "PRICE")]
    price_objects_gb_month: f64,
    /// A gigabyte in Postgres for a month
    #[arg(long, env = "MEKIKI_PRICE_POSTGRES_GB_MONTH", default_value = "0.1", value_parser = price, value_name = "PRICE")]
    price_postgres_gb_month: f64,
    /// A million of Temporal's actions
    #[arg(long, env = "MEKIKI_PRICE_MILLION_ACTIONS", default_value = "1", value_parser = price, value_name = "PRICE")]
    price_million_actions: f64,
}

impl PriceSettings {
    pub fn get(&self) -> Prices {
        Prices {
            cpu_worker_hour: self.price_cpu_worker_hour,
            gpu_worker_hour: self.price_gpu_worker_hour,
            objects_gb_month: self.price_objects_gb_month,
            postgres_gb_month: self.price_postgres_gb_month,
            million_actions: self.price_million_actions,
        }
    }
}

fn price(text: &str) -> Result<f64, &'static str> {
    let price = text.trim().parse().ok().filter(|price: &f64| price.is_finite() && *price >= 0.0);
    price.ok_or("give a number such as 0.25, with a point and no currency")
}

#[derive(Args)]
pub struct MetricsSettings {
    /// Where to serve /metrics, /live and /ready, which need no key there [default: nowhere]
    #[arg(long, env = "MEKIKI_METRICS_LISTEN", value_name = "IP:PORT")]
    metrics_listen: Option<SocketAddr>,
}

impl MetricsSettings {
    /// Serves from now on, until the process ends.
    pub async fn serve(&self, monitor: &Arc<Monitor>) -> anyhow::Result<()> {
        if let Some(address) = self.metrics_listen {
            let listener =
                TcpListener::bind(address).await.with_context(|| format!("listening on {address}"))?;
            tokio::spawn(monitor.clone().serve(listener));
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Postgres")]
pub struct Database {
    /// postgres://USER:PASSWORD@HOST/DATABASE, with pgvector available
    #[arg(long, env = "MEKIKI_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,
    /// The most connections that this process holds
    #[arg(long, env = "MEKIKI_DATABASE_CONNECTIONS", default_value_t = 10, value_name = "N")]
    pub database_connections: u32,
}

#[derive(Args)]
#[command(next_help_heading = "Temporal")]
pub struct TemporalSettings {
    /// HOST:PORT, or https://HOST:PORT for TLS
    #[arg(long, env = "MEKIKI_TEMPORAL_ADDRESS", value_name = "ADDRESS")]
    temporal_address: String,
    #[arg(long, env = "MEKIKI_TEMPORAL_NAMESPACE", default_value = "default", value_name = "NAME")]
    temporal_namespace: String,
    /// Implies TLS unless the address says http://
    #[arg(long, env = "MEKIKI_TEMPORAL_API_KEY", hide_env_values = true, value_name = "KEY")]
    temporal_api_key: Option<String>,
    /// A PEM certificate authority to trust in place of the system's; implies TLS
    #[arg(long, env = "MEKIKI_TEMPORAL_TLS_CA", value_name = "FILE")]
    temporal_tls_ca: Option<PathBuf>,
    /// A PEM client certificate; implies TLS
    #[arg(long, env = "MEKIKI_TEMPORAL_TLS_CERT", requires = "temporal_tls_key", value_name = "FILE")]
    temporal_tls_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, env = "MEKIKI_TEMPORAL_TLS_KEY", requires = "temporal_tls_cert", value_name = "FILE")]
    temporal_tls_key: Option<PathBuf>,
}

impl TemporalSettings {
    pub fn connect(&self) -> anyhow::Result<Temporal> {
        let read = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| std::fs::read(path).with_context(|| format!("reading {}", path.display())))
                .transpose()
        };
        let (authority, certificate) = (read(&self.temporal_tls_ca)?, read(&self.temporal_tls_cert)?);
        let secure = self.temporal_api_key.is_some() || authority.is_some() || certificate.is_some();
        let address = match self.temporal_address.contains("://") {
            true => self.temporal_address.clone(),
            false => format!("{}://{}", if secure { "https" } else { "http" }, self.temporal_address),
        };
        let identity = certificate.zip(read(&self.temporal_tls_key)?).map(|(certificate, key)| {
            ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build()
        });
        Ok(Temporal::new(TemporalConfig {
            address: address.parse().map_err(|error| WrongCall(format!("Temporal's address: {error}")))?,
            namespace: self.temporal_namespace.clone(),
            api_key: self.temporal_api_key.clone(),
            tls: TlsOptions::builder()
                .maybe_server_root_ca_cert(authority)
                .maybe_client_tls_options(identity)
                .build(),
        }))
    }
}

/// Credentials and the region come from the AWS SDK's usual variables, files and roles.
#[derive(Args)]
#[command(next_help_heading = "S3")]
pub struct S3Settings {
    /// The bucket that mekiki writes to
    #[arg(long, env = "MEKIKI_S3_BUCKET", value_name = "BUCKET")]
    s3_bucket: String,
    /// The folder in it that is mekiki's alone
    #[arg(long, env = "MEKIKI_S3_PREFIX", default_value = "mekiki", value_name = "FOLDER", value_parser = folder_name)]
    s3_prefix: String,
    /// For a server other than AWS's
    #[arg(long, env = "MEKIKI_S3_ENDPOINT", value_name = "URL")]
    s3_endpoint: Option<String>,
    /// Where clients reach that server with presigned addresses, if elsewhere
    #[arg(long, env = "MEKIKI_S3_PUBLIC_ENDPOINT", value_name = "URL")]
    s3_public_endpoint: Option<String>,
}

impl S3Settings {
    pub async fn connect(&self) -> Objects {
        let config = S3Config {
            bucket: self.s3_bucket.clone(),
            prefix: self.s3_prefix.clone(),
            endpoint: self.s3_endpoint.clone(),
            public_endpoint: self.s3_public_endpoint.clone(),
            credentials: None,
        };
        Objects::S3(Arc::new(S3::connect(config).await))
    }
}

fn folder_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim_matches('/');
    let plain =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    name.split('/')
        .all(plain)
        .then(|| name.to_owned())
        .ok_or("use letters, digits, - and _, with / between folders")
}
