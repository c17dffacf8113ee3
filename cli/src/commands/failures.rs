//! `mekiki failures` and `mekiki retry`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use futures::StreamExt;
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::keepsake::{Keepsake, KeepsakeState};
use mekiki_domain::record::{Failure, FailureState, Record, Status};
use tokio_util::sync::CancellationToken;

use crate::WrongCall;
use crate::client::{Client, problem_code};
use crate::import::{self, in_flight};
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line, printable};

#[derive(Args)]
pub struct Failures {
    /// Only this album's [default: all albums']
    #[arg(long)]
    album: Option<String>,
    /// Print one JSON object a line: of media, or with --keepsakes of those
    #[arg(long)]
    json: bool,
    /// Only movies and photobooks
    #[arg(long)]
    keepsakes: bool,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args)]
pub struct Retry {
    /// Ids of unfinished, failed or rejected media [default: all that have failed]
    media: Vec<MediumId>,
    /// Only in this album [default: all albums]
    #[arg(long)]
    album: Option<String>,
    #[command(flatten)]
    server: ServerSettings,
}

impl Failures {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let album = self.album.as_deref();
            let failures = if self.keepsakes { Vec::new() } else { list(&client, album).await? };
            let keepsakes = list_keepsakes(&client, album).await?;
            if failures.is_empty() && keepsakes.is_empty() {
                note("Nothing has failed. `mekiki status` names media that are unfinished.");
            }
            for failure in failures {
                match self.json {
                    true => print_json_line(&failure)?,
                    false => writeln!(io::stdout(), "{}", describe(&failure))?,
                }
            }
            for keepsake in keepsakes {
                match (self.json, self.keepsakes) {
                    (true, true) => print_json_line(&keepsake)?,
                    // A program that reads these lines expects a medium in each.
                    (true, false) => note(describe_keepsake(&keepsake)),
                    (false, _) => writeln!(io::stdout(), "{}", describe_keepsake(&keepsake))?,
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}

impl Retry {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let chosen = self.choose(&client).await?;
            let again = |(album, medium)| import::run_again(&client, album, medium);
            let mut records = Vec::new();
            if let Some(&(album, _)) = chosen.first() {
                in_flight::run(&client, album, chosen.into_iter().map(again), |record| records.push(record))
                    .await?;
            }
            let unanalysed: Vec<_> =
                records.iter().flatten().filter(|record| record.status != Status::Analyzed).collect();
            for record in &unanalysed {
                let cause = record.error.as_ref().map_or("", |cause| &cause.message);
                note(format!("{}  {}: {}", record.id, printable(&record.file), printable(cause)));
            }
            note(format!("Ran {} again; {} analysed.", records.len(), records.len() - unanalysed.len()));
            Ok(if unanalysed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }

    async fn choose(&self, client: &Client) -> anyhow::Result<Vec<(AlbumId, MediumId)>> {
        let mut failed = list(client, self.album.as_deref()).await?;
        failed.retain(|failure| failure.state != FailureState::Waiting);
        if self.media.is_empty() {
            return Ok(failed.iter().map(|failure| (failure.album_id, failure.medium_id)).collect());
        }
        let (mut chosen, mut albums) = (Vec::new(), None);
        for &medium in &self.media {
            let album = match failed.iter().find(|failure| failure.medium_id == medium) {
                Some(failure) => failure.album_id,
                None => {
                    if albums.is_none() {
                        albums = Some(self.albums(client).await?);
                    }
                    album_of(client, medium, albums.as_deref().unwrap_or_default()).await?
                }
            };
            chosen.push((album, medium));
        }
        Ok(chosen)
    }

    async fn albums(&self, client: &Client) -> anyhow::Result<Vec<Album>> {
        match &self.album {
            Some(name) => Ok(vec![client.album(name).await?]),
            None => client.list("/v1/albums").await,
        }
    }
}

const ALBUMS_AT_ONCE: usize = 16;

/// A medium is only ever addressed within its album, so each is asked.
async fn album_of(client: &Client, medium: MediumId, albums: &[Album]) -> anyhow::Result<AlbumId> {
    let ask = async |album: AlbumId| {
        (album, client.get::<Record>(&format!("/v1/albums/{album}/media/{medium}"), &[]).await)
    };
    let mut answers =
        futures::stream::iter(albums).map(|album| ask(album.id)).buffer_unordered(ALBUMS_AT_ONCE);
    while let Some((album, answer)) = answers.next().await {
        match answer {
            Err(error) if problem_code(&error) == Some("not_found") => {}
            answer => return answer.map(|_| album),
        }
    }
    Err(WrongCall(format!("there is no medium {medium}")).into())
}

async fn list(client: &Client, album: Option<&str>) -> anyhow::Result<Vec<Failure>> {
    let path = match album {
        Some(name) => format!("/v1/albums/{}/failures", client.album(name).await?.id),
        None => "/v1/failures".to_owned(),
    };
    client.list(&path).await
}

async fn list_keepsakes(client: &Client, album: Option<&str>) -> anyhow::Result<Vec<Keepsake>> {
    let path = match album {
        Some(name) => format!("/v1/albums/{}/keepsakes", client.album(name).await?.id),
        None => "/v1/failed-keepsakes".to_owned(),
    };
    let keepsakes: Vec<Keepsake> = client.list(&path).await?;
    Ok(keepsakes.into_iter().filter(|keepsake| keepsake.state == KeepsakeState::Failed).collect())
}

fn describe_keepsake(Keepsake { id, album_id, kind, period, error, .. }: &Keepsake) -> String {
    let cause = error.as_ref().map_or("", |cause| &cause.message);
    format!("{id}  {kind} of {period} in album {album_id}  failed: {}", printable(cause))
}

fn describe(failure: &Failure) -> String {
    let state = match (failure.state, failure.retry_at) {
        (FailureState::Waiting, _) => "waiting".to_owned(),
        (_, Some(time)) => {
            format!("retrying at {}", time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R"))
        }
        (_, None) => format!("parked after {} failures", failure.failures),
    };
    let own_ids = failure.album_external_id.iter().chain(&failure.external_ids);
    let own_ids = String::from_iter(own_ids.map(|id| format!("  {}", printable(id))));
    format!(
        "{}{own_ids}  {}  {state}: {}",
        failure.medium_id,
        printable(&failure.file),
        printable(&failure.error.message)
    )
}
