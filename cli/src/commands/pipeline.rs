//! `mekiki pipeline` and `mekiki prune`.

mod compare;
mod evaluate;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Subcommand};
use mekiki_api::rollouts::Pruned;
use mekiki_api::step_keys::{CreateStepKey, CreatedStepKey};
use mekiki_domain::access::StepKey;
use mekiki_domain::ids::{KeyId, MediumId};
use mekiki_domain::pipeline::Tables;
use mekiki_domain::rollout::{Bounds, LogEntry, Rollout, RolloutChange, percent};
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use self::evaluate::Evaluate;
use super::{AlbumName, Operator};
use crate::client::Client;
use crate::pipeline_file::PipelineFile;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line, printable};
use crate::{WrongCall, pipeline_file};

#[derive(Args)]
pub struct Pipelines {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    operator: Operator,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Subcommand)]
enum Action {
    /// Show the registered pipelines, and which is at what stage
    List,
    /// Try the pipeline of a TOML file on a worker, and register it
    Add { file: PathBuf },
    /// Also run a pipeline, unpublished and at low priority
    #[command(group = clap::ArgGroup::new("media").required(true).multiple(true))]
    Shadow {
        pipeline: String,
        /// Of uploads from now on, such as 10% or 0.1
        #[arg(long, group = "media", value_parser = share)]
        share: Option<f64>,
        /// How many stored media to run it on now
        #[arg(long, group = "media")]
        sample: Option<u32>,
    },
    /// Judge a pipeline against the stable one, on the media that both have seen
    Compare {
        pipeline: String,
        /// Another pipeline than the stable one
        #[arg(long, value_name = "PIPELINE")]
        against: Option<String>,
        /// Wait until no medium is pending
        #[arg(long)]
        wait: bool,
        #[arg(long)]
        json: bool,
    },
    /// Score a pipeline and the stable one on your own labelled media, and publish nothing
    Evaluate(Evaluate),
    /// Print the record that a pipeline would publish for a medium that it has analysed
    Show {
        pipeline: String,
        medium: MediumId,
        #[command(flatten)]
        album: AlbumName,
    },
    /// Publish a pipeline in some albums, and roll it back if its verdict is `fail` or it exceeds these limits
    #[command(group = clap::ArgGroup::new("albums").required(true).multiple(true))]
    Canary {
        pipeline: String,
        /// Of albums, such as 5% or 0.05
        #[arg(long, group = "albums", value_parser = share)]
        share: Option<f64>,
        /// In this album too; give it again for more
        #[arg(long, group = "albums")]
        album: Vec<String>,
        /// Judge it on no fewer media
        #[arg(long, default_value_t = Bounds::default().min_media)]
        min_media: u64,
        #[arg(long, value_parser = share, default_value_t = Bounds::default().max_error_increase)]
        max_error_increase: f64,
        #[arg(long, value_parser = share, default_value_t = Bounds::default().max_faces_changed)]
        max_faces_changed: f64,
        #[arg(long, value_parser = share, default_value_t = Bounds::default().max_poses_changed)]
        max_poses_changed: f64,
    },
    /// Make a pipeline the one that uploads get
    Promote {
        pipeline: String,
        /// Even if it has failed its comparison
        #[arg(long)]
        force: bool,
    },
    /// Withdraw the candidate or, with none, the last promotion, and republish its media
    Rollback {
        /// The one that you mean. If another would be withdrawn, nothing happens
        pipeline: Option<String>,
    },
    /// Show who did what, and when
    Log,
    /// Print a new key for the workers of an external step's task queue
    Key { queue: String },
    /// Show those keys
    Keys {
        /// End this one first
        #[arg(long, value_name = "ID")]
        revoke: Option<KeyId>,
    },
}

#[derive(Args)]
pub struct Prune {
    #[command(flatten)]
    server: ServerSettings,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share as 10% or as 0.1")
}

impl Pipelines {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let parts = if let Action::Log | Action::Key { .. } | Action::Keys { .. } = self.action {
            Parts::Records
        } else {
            Parts::Everything
        };
        let work = async |client: Client| {
            self.action.run(&client, &self.operator.by).await.map(|()| ExitCode::SUCCESS)
        };
        self.server.run(folders, parts, stop, work).await
    }
}

impl Action {
    async fn run(self, client: &Client, by: &str) -> anyhow::Result<()> {
        let stage = match self {
            Action::List => return list(client).await,
            Action::Add { file } => return add(client, &file, by).await,
            Action::Compare { pipeline, against, wait, json } => {
                return compare::run(client, &pipeline, against.as_deref(), wait, json).await;
            }
            Action::Evaluate(evaluate) => return evaluate.run(client, by).await,
            Action::Show { pipeline, medium, album } => {
                let album = client.album(&album.album).await?.id;
                return print_json_line(&client.record_by(&pipeline, album, medium).await?);
            }
            Action::Log => return client.for_each("/v1/rollout/log", print_entry).await,
            Action::Key { queue } => {
                let request = client.request(Method::POST, "/v1/step-keys").json(&CreateStepKey { queue });
                return Ok(writeln!(
                    io::stdout(),
                    "{}",
                    client.send_once::<CreatedStepKey>(request).await?.secret
                )?);
            }
            Action::Keys { revoke } => return keys(client, revoke).await,
            Action::Shadow { pipeline, share, sample } => {
                RolloutChange::Shadow { pipeline, share: share.unwrap_or(0.0), sample: sample.unwrap_or(0) }
            }
            Action::Canary {
                pipeline,
                share,
                album: names,
                min_media,
                max_error_increase,
                max_faces_changed,
                max_poses_changed,
            } => {
                let mut albums = Vec::new();
                for name in names {
                    albums.push(client.album(&name).await?.id);
                }
                let bounds = Bounds { min_media, max_error_increase, max_faces_changed, max_poses_changed };
                RolloutChange::Canary { pipeline, share: share.unwrap_or(0.0), albums, bounds }
            }
            Action::Promote { pipeline, force } => RolloutChange::Promote { pipeline, force },
            Action::Rollback { pipeline } => RolloutChange::RollBack { pipeline },
        };
        // Sent once: a rollback that is repeated goes back further.
        let Rollout { stable, withdrawn, .. } = client
            .send_once(client.request(Method::POST, "/v1/rollout").query(&[("by", by)]).json(&stage))
            .await?;
        if let Some(withdrawn) = withdrawn {
            writeln!(io::stdout(), "Withdrew {}. Uploads get {stable}.", withdrawn.pipeline)?;
            note("Its media are being republished; `mekiki task` shows how far that is.");
        }
        list(client).await
    }
}

impl Prune {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let mut all = Pruned { results: 0, next: None };
            loop {
                let batch: Pruned = client
                    .send(|| Ok(client.request(Method::POST, "/v1/prune").query(&[("cursor", &all.next)])))
                    .await?;
                all = Pruned { results: all.results + batch.results, ..batch };
                if all.next.is_none() {
                    writeln!(io::stdout(), "Dropped {} results.", all.results)?;
                    return Ok(ExitCode::SUCCESS);
                }
            }
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}

async fn list(client: &Client) -> anyhow::Result<()> {
    let rollout: Rollout = client.get("/v1/rollout", &[]).await?;
    for pipeline in client.get::<Vec<Tables>>("/v1/pipelines", &[]).await? {
        let name = pipeline.name.clone();
        let stage = match &rollout.candidate {
            Some(candidate) if candidate.pipeline == name => {
                format!(
                    "candidate: shadows {} of uploads, canary in {} of albums and {} named ones",
                    percent(candidate.shadow_share),
                    percent(candidate.canary_share),
                    candidate.canary_albums.len()
                )
            }
            _ if rollout.stable == name => "stable".to_owned(),
            _ if rollout.previous.as_ref() == Some(&name) => "previous".to_owned(),
            _ => String::new(),
        };
        let steps = Vec::from_iter(pipeline.steps().map(|(step, _)| step)).join(", ");
        writeln!(io::stdout(), "{}", format!("{name:<16}  {steps:<36}  {stage}").trim_end())?;
    }
    Ok(())
}

async fn keys(client: &Client, revoke: Option<KeyId>) -> anyhow::Result<()> {
    if let Some(key) = revoke {
        client.send_once::<()>(client.request(Method::DELETE, &format!("/v1/step-keys/{key}"))).await?;
    }
    for StepKey { id, queue, created_at } in client.get::<Vec<StepKey>>("/v1/step-keys", &[]).await? {
        writeln!(io::stdout(), "{id}  {}  {queue}", created_at.strftime("%F"))?;
    }
    Ok(())
}

async fn add(client: &Client, file: &Path, by: &str) -> anyhow::Result<()> {
    let registered: Vec<Tables> = client.get("/v1/pipelines", &[]).await?;
    let Rollout { stable, .. } = client.get("/v1/rollout", &[]).await?;
    let PipelineFile { pipeline, base, differences, own_files } =
        pipeline_file::read(file, &registered, &stable)
            .map_err(|error| WrongCall(format!("{}: {error:#}", file.display())))?;
    for (sha256, path) in own_files {
        let put =
            || Ok(client.request(Method::PUT, &format!("/v1/models/{sha256}")).body(std::fs::read(&path)?));
        client.send::<()>(put).await.with_context(|| format!("storing {}", path.display()))?;
    }
    let register = || Ok(client.request(Method::POST, "/v1/pipelines").query(&[("by", by)]).json(&pipeline));
    let _: Tables =
        client.send(register).await.with_context(|| format!("{} was not registered", pipeline.name))?;
    let how = if differences.is_empty() { "and changes nothing." } else { "and changes:" };
    writeln!(io::stdout(), "Registered {}.\nIt builds on {base}, {how}", pipeline.name)?;
    Ok(differences.iter().try_for_each(|line| writeln!(io::stdout(), "  {}", printable(line)))?)
}

fn print_entry(entry: LogEntry) -> anyhow::Result<()> {
    let at = entry.at.to_zoned(jiff::tz::TimeZone::system());
    Ok(writeln!(
        io::stdout(),
        "{}  {}  (by {})",
        at.strftime("%F %T"),
        printable(&entry.what),
        printable(&entry.by)
    )?)
}
