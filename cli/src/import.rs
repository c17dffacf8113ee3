//! Adding local files to an album: only what is new, the newest first, a few at a time.

pub mod in_flight;
pub mod report;
mod revisiting;
mod sidecars;
mod takeout;
mod walk;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;
use mekiki_api::body::check_size;
use mekiki_api::references::{Known, LARGEST_LOOKUP, LocalFile, Lookup};
use mekiki_api::uploads::UploadOptions;
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::media_info::Cause;
use mekiki_domain::record::{Record, Status};
use mekiki_domain::upload::Upload;
use reqwest::Method;

use self::walk::{Found, FoundFile, Passed};
use crate::WrongCall;
use crate::client::{Client, problem_code};
use crate::terminal::{note, printable, progress_bar};

/// More files than this are an import, which waits behind other people's uploads.
const BULK_FROM: usize = 20;

#[derive(Args, Default)]
pub struct ImportOptions {
    /// The pipeline for media that are new to the album [default: the stable one]
    #[arg(long)]
    pub pipeline: Option<String>,
    /// Store a copy of each file, instead of reading it where it is
    #[arg(long)]
    pub copy: bool,
    /// Bring back media that were deleted from the album
    #[arg(long)]
    restore_deleted: bool,
}

pub struct Import {
    album: AlbumId,
    /// In the order in which they were given and found.
    files: Vec<(PathBuf, Added)>,
    unchanged: usize,
    /// Files that their sidecars call hidden or thrown away, and media whose files are gone.
    hidden: usize,
    trashed: usize,
    missing: u64,
    passed: Passed,
    /// Of each file that was new.
    pub latencies: Vec<Duration>,
}

enum Added {
    As(MediumId),
    /// It was deleted from the album, and stays so.
    Deleted,
    /// It never got as far as being a medium.
    Refused(Cause),
}

impl Added {
    fn medium(&self) -> Option<MediumId> {
        if let Added::As(id) = self { Some(*id) } else { None }
    }
}

pub fn check_paths(paths: &[PathBuf]) -> anyhow::Result<()> {
    for path in paths {
        let reason = path.metadata().err().map(|error| format!("{}: {error}", path.display()));
        ensure!(reason.is_none(), WrongCall(reason.unwrap_or_default()));
    }
    Ok(())
}

pub fn machine_zone() -> String {
    let zone = jiff::tz::TimeZone::system();
    zone.iana_name()
        .and_then(|name| mekiki_api::albums::known_zone(name).ok())
        .unwrap_or_else(|| "UTC".to_owned())
}

pub async fn find(paths: Vec<PathBuf>, data_folder: &Path) -> anyhow::Result<Found> {
    let data_folder = data_folder.to_owned();
    Ok(tokio::task::spawn_blocking(move || walk::find(&paths, &data_folder)).await?)
}

/// Returns once every file's medium has come to an end, and the album's people have settled.
pub async fn add(
    client: &Client,
    album: &Album,
    found: Found,
    options: &ImportOptions,
) -> anyhow::Result<Import> {
    let Found { files, trashed, folders, passed } = found;
    let fingerprints = Vec::from_iter(files.iter().map(|file| file.fingerprint(options.copy)));
    let mut added = look_up(client, album.id, &fingerprints, options).await?;
    let unchanged = added.iter().filter(|added| matches!(added, Some(Added::As(_)))).count();
    finish_earlier_run(client, album.id, &added).await?;
    let mut new: Vec<_> = (0..files.len()).filter(|&index| added[index].is_none()).collect();
    new.sort_by_key(|&index| std::cmp::Reverse(files[index].modified));

    let (bar, bulk) = (progress_bar(new.len()), new.len() > BULK_FROM);
    let add_one = async |index: usize| {
        let (began, outcome) =
            (Instant::now(), add_file(client, album.id, &files[index], options, bulk).await?);
        anyhow::Ok((index, outcome, began.elapsed()))
    };
    let mut latencies = Vec::new();
    // A copy refers to no folder.
    let folders = if options.copy { Vec::new() } else { folders };
    for round in revisiting::moved_first(client, album.id, &folders, &files, new).await? {
        in_flight::run(client, album.id, round.into_iter().map(add_one), |(index, outcome, latency)| {
            added[index] = Some(outcome);
            latencies.push(latency);
            bar.inc(1);
        })
        .await?;
    }
    bar.finish_and_clear();
    let hidden_as_trashed = revisiting::hide_trashed(client, album.id, &trashed, &added, options).await?;
    let missing = revisiting::check_folders(client, album.id, &folders, false).await?.missing;
    let hidden = files.iter().filter(|file| file.known.hidden).count() + hidden_as_trashed;
    let files: Vec<_> = files.into_iter().map(|file| file.given).zip(added.into_iter().flatten()).collect();

    client.settle_people(album.id).await?;
    Ok(Import {
        album: album.id,
        files,
        unchanged,
        hidden,
        trashed: trashed.len() - hidden_as_trashed,
        missing,
        passed,
        latencies,
    })
}

/// As [`add`], for a pipeline that is being tried. Returns each file's medium.
pub async fn add_copies(
    client: &Client,
    album: &Album,
    files: Vec<PathBuf>,
    pipeline: &str,
) -> anyhow::Result<HashMap<PathBuf, MediumId>> {
    let options = ImportOptions { pipeline: Some(pipeline.to_owned()), copy: true, restore_deleted: false };
    let import = add(client, album, find(files, Path::new("")).await?, &options).await?;
    Ok(import.files.into_iter().filter_map(|(file, added)| Some((file, added.medium()?))).collect())
}

/// The record once it is no longer pending, or has waited a minute for its file. `None` if the medium
/// is deleted meanwhile.
pub async fn wait(client: &Client, album: AlbumId, medium: MediumId) -> anyhow::Result<Option<Record>> {
    let mut explained = false;
    loop {
        let record: Record =
            match client.get(&format!("/v1/albums/{album}/media/{medium}"), &[("wait", "30")]).await {
                Err(error) if problem_code(&error) == Some("not_found") => return Ok(None),
                record => record?,
            };
        match &record.error {
            _ if record.status != Status::Pending => return Ok(Some(record)),
            Some(_) if explained => return Ok(Some(record)),
            Some(cause) => {
                note(format!("Waiting for {}: {}", printable(&record.file), printable(&cause.message)))
            }
            None => continue,
        }
        explained = true;
    }
}

/// Gives a failed or rejected medium fresh attempts, and waits for the outcome.
pub async fn run_again(client: &Client, album: AlbumId, medium: MediumId) -> anyhow::Result<Option<Record>> {
    let path = format!("/v1/albums/{album}/media/{medium}/retry");
    let _: Record = client.send(|| Ok(client.request(Method::POST, &path))).await?;
    wait(client, album, medium).await
}

/// An earlier run may have been interrupted, or have failed on a file that is back now.
async fn finish_earlier_run(client: &Client, album: AlbumId, added: &[Option<Added>]) -> anyhow::Result<()> {
    let known = HashSet::<_>::from_iter(added.iter().flatten().filter_map(Added::medium));
    if known.is_empty() {
        return Ok(());
    }
    let finish = async |record: Record| match record.status {
        Status::Failed => run_again(client, album, record.id).await,
        _ => wait(client, album, record.id).await,
    };
    let mut unfinished: Vec<Record> = Vec::new();
    for status in ["pending", "failed"] {
        unfinished.extend(client.list(&format!("/v1/albums/{album}/media?status={status}")).await?);
    }
    unfinished.retain(|record| known.contains(&record.id));
    in_flight::run(client, album, unfinished.into_iter().map(finish), drop).await
}

/// What the album already knows of each file.
async fn look_up(
    client: &Client,
    album: AlbumId,
    fingerprints: &[String],
    options: &ImportOptions,
) -> anyhow::Result<Vec<Option<Added>>> {
    let (path, mut added) = (format!("/v1/albums/{album}/lookup"), Vec::new());
    for batch in fingerprints.chunks(LARGEST_LOOKUP) {
        let lookup = Lookup { fingerprints: batch.to_vec() };
        let Known(known) = client.send(|| Ok(client.request(Method::POST, &path).json(&lookup))).await?;
        added.extend(lookup.fingerprints.iter().map(|fingerprint| match known.get(fingerprint)? {
            Some(medium) => Some(Added::As(*medium)),
            None => (!options.restore_deleted).then_some(Added::Deleted),
        }));
    }
    Ok(added)
}

async fn add_file(
    client: &Client,
    album: AlbumId,
    file: &FoundFile,
    options: &ImportOptions,
    bulk: bool,
) -> anyhow::Result<Added> {
    let notes = &file.known.notes;
    let query = UploadOptions {
        folder: file.folder(),
        caption: (!notes.caption.is_empty()).then(|| notes.caption.clone()),
        favorite: notes.favorite.then_some(true),
        stars: notes.stars,
        faces: (!notes.faces.is_empty()).then(|| serde_json::to_string(&notes.faces)).transpose()?,
        name: file.given.file_name().map(|name| name.to_string_lossy().into_owned()),
        modified: Some(file.modified),
        sidecar_time: None,
        known_time: file.known.time.map(|time| time.to_string()),
        known_place: file.known.location.map(|at| format!("{},{}", at.lat, at.lon)),
        orientation: file.known.orientation,
        hidden: file.known.hidden.then_some(true),
        pipeline: options.pipeline.clone(),
        bulk: Some(bulk),
        restore_deleted: Some(options.restore_deleted),
        fingerprint: Some(file.fingerprint(options.copy)),
        external_id: None,
    };
    let request = || {
        check_size(file.size)?;
        let opened = std::fs::File::open(&file.absolute)?;
        let post = |route| client.request(Method::POST, &format!("/v1/albums/{album}/{route}")).query(&query);
        Ok(match file.reference(options.copy) {
            Some(path) => post("files").json(&LocalFile { path: path.to_owned() }),
            None => post("uploads").body(tokio::fs::File::from_std(opened)),
        })
    };
    let error = match client.send::<Upload>(request).await {
        Ok(upload) => {
            let record = wait(client, album, upload.medium_id).await?;
            return Ok(record.map_or(Added::Deleted, |record| Added::As(record.id)));
        }
        Err(error) => error,
    };
    match problem_code(&error) {
        Some("deleted") => Ok(Added::Deleted),
        Some("unknown_pipeline") => Err(error),
        Some(code @ ("too_large" | "source_missing" | "invalid" | "conflict")) => {
            Ok(Added::Refused(Cause::new(code, &error)))
        }
        None if error.is::<io::Error>() => Ok(Added::Refused(Cause::new("unreadable", error))),
        _ => Err(error).with_context(|| format!("adding {}", file.given.display())),
    }
}
