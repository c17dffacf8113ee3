//! `mekiki models`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, Subcommand};
use mekiki_domain::pipeline::Tables;
use mekiki_steps::built_in_pipelines;
use mekiki_vision::{ModelFolders, SOURCES};
use tokio_util::sync::CancellationToken;

use crate::settings::{FirstPipeline, Folders};
use crate::shutdown::Interrupted;

#[derive(Args)]
pub struct Models {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Put every file that the first pipeline needs in a folder, for MEKIKI_MODELS_DIR
    Fetch {
        folder: PathBuf,
        #[command(flatten)]
        first: FirstPipeline,
    },
}

impl Models {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<()> {
        let folders = folders.models()?;
        let work = tokio::task::spawn_blocking(move || match self.action {
            None => list(&folders),
            Some(Action::Fetch { folder, first }) => fetch(&folders, &first.first_pipeline, &folder),
        });
        stop.run_until_cancelled(work).await.ok_or(Interrupted)??
    }
}

fn list(folders: &ModelFolders) -> anyhow::Result<()> {
    let pipelines =
        Vec::from_iter(built_in_pipelines(folders).into_iter().map(|it| Tables::from(it.definition)));
    let mut out = io::stdout();
    writeln!(out, "{:42}  {:>6}  {:10}  {:7}  PIPELINES", "FILE", "MB", "LICENCE", "STATE")?;
    for source in SOURCES {
        let state = if folders.copy_of(source).is_some() { "present" } else { "missing" };
        let users =
            pipelines.iter().filter(|pipeline| pipeline.models().any(|model| model.file == source.file));
        let users = Vec::from_iter(users.map(|pipeline| pipeline.name.as_str())).join(", ");
        writeln!(
            out,
            "{:42}  {:6.1}  {:10}  {state}  {users}",
            source.file, source.megabytes, source.licence
        )?;
    }
    Ok(())
}

fn fetch(folders: &ModelFolders, pipeline: &str, target: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(target).with_context(|| format!("making {}", target.display()))?;
    let pipelines = built_in_pipelines(folders)
        .into_iter()
        .filter(|it| it.name == pipeline)
        .map(|it| Tables::from(it.definition));
    let there = ModelFolders { given: Some(target.to_owned()), cache: folders.cache.clone() };
    let is_there = |name: &str| {
        SOURCES.iter().any(|source| source.file == name && there.copy_of(source) == Some(target.join(name)))
    };
    let wanted =
        pipelines.flat_map(|tables| Vec::from_iter(tables.models())).filter(|it| !is_there(&it.file));
    for (name, path) in folders.gather(wanted)? {
        copy(&path, &target.join(&name))
            .with_context(|| format!("copying {name} to {}", target.display()))?;
    }
    let target = target.canonicalize()?;
    Ok(writeln!(
        io::stdout(),
        "{} has every model of {pipeline}. Set MEKIKI_MODELS_DIR to it.",
        target.display()
    )?)
}

/// The file appears whole, or not at all.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_added_extension("part");
    io::copy(&mut File::open(from)?, &mut File::create(&partial)?)?;
    fs::rename(partial, to)
}
