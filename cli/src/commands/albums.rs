//! `mekiki album`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use mekiki_api::albums::{ChangeAlbum, CreateAlbum};
use mekiki_domain::access::BucketFolder;
use mekiki_domain::album::{Album, Movies};
use mekiki_domain::language::Language;
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::keepsakes::set_music;
use super::variant;
use crate::WrongCall;
use crate::client::Client;
use crate::import::check_paths;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line, printable};

/// ALBUM is a name, an external id or an id.
#[derive(Args)]
pub struct Albums {
    /// [default: list]
    #[command(subcommand)]
    action: Option<Action>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Subcommand)]
enum Action {
    /// List the albums
    List,
    /// Create an album
    Create(NewAlbum),
    /// Give an album another name
    Rename { album: String, name: String },
    /// Give an album a song for all its movies that have no music of their own
    Music {
        album: String,
        #[arg(required_unless_present = "remove")]
        file: Option<PathBuf>,
        /// Delete the song
        #[arg(long, conflicts_with = "file")]
        remove: bool,
    },
    /// Stop analysing an album's media; its uploads are still taken
    Pause { album: String },
    /// Continue analysing them
    Resume { album: String },
    /// Delete an album permanently, with all that mekiki stores of it
    Remove {
        album: String,
        /// Confirm it
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Args)]
struct NewAlbum {
    #[arg(required_unless_present = "external_id")]
    name: Option<String>,
    /// Your own id; creating it again gives the album that has it
    #[arg(long, value_name = "ID")]
    external_id: Option<String>,
    /// An IANA zone [default: UTC]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Whether faces are grouped into people [default: true]
    #[arg(long, value_name = "true|false")]
    recognition: Option<bool>,
    /// How often a movie is made automatically: monthly, quarterly, yearly or off [default: quarterly]
    #[arg(long, value_parser = variant::<Movies>, value_name = "WHEN")]
    movies: Option<Movies>,
    /// Whether a photobook is made automatically each month [default: true]
    #[arg(long, value_name = "true|false")]
    photobooks: Option<bool>,
    /// Of the dates and ages in movies and books [default: en]
    #[arg(long, value_parser = variant::<Language>, value_name = "en|ja")]
    language: Option<Language>,
    /// Where the album's own keys may register S3 objects
    #[arg(long, value_name = "BUCKET/FOLDER")]
    source_folder: Option<String>,
}

impl Albums {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let print = |album: Album| match self.json {
            true => print_json_line(&album),
            false => Ok(writeln!(io::stdout(), "{}", describe(&album))?),
        };
        // A worker checks the music.
        let parts = if matches!(self.action, Some(Action::Music { .. })) {
            Parts::Everything
        } else {
            Parts::Records
        };
        let work = async |client: Client| {
            let change = async |album: &str, changes: ChangeAlbum| {
                let path = format!("/v1/albums/{}", client.album(album).await?.id);
                print(client.send(|| Ok(client.request(Method::PATCH, &path).json(&changes))).await?)
            };
            let pausing = |paused| ChangeAlbum { paused: Some(paused), ..Default::default() };
            match self.action.unwrap_or(Action::List) {
                Action::List => client.for_each("/v1/albums", print).await?,
                Action::Create(new) => {
                    let request = client.request(Method::POST, "/v1/albums").json(&CreateAlbum::from(new));
                    print(client.send_once(request).await?)?
                }
                Action::Rename { album, name } => {
                    change(&album, ChangeAlbum { name: Some(name), ..Default::default() }).await?
                }
                Action::Music { album, file, .. } => {
                    check_paths(file.as_slice())?;
                    set_music(
                        &client,
                        &format!("/v1/albums/{}", client.album(&album).await?.id),
                        file.as_deref(),
                    )
                    .await?;
                    note("Its movies are rendered again while mekiki runs.");
                }
                Action::Pause { album } => change(&album, pausing(true)).await?,
                Action::Resume { album } => change(&album, pausing(false)).await?,
                Action::Remove { album, yes } => remove(&client, client.album(&album).await?, yes).await?,
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, parts, stop, work).await
    }
}

impl From<NewAlbum> for CreateAlbum {
    fn from(new: NewAlbum) -> Self {
        let NewAlbum {
            name,
            external_id,
            timezone,
            recognition,
            movies,
            photobooks,
            language,
            source_folder,
        } = new;
        Self {
            scratch: false,
            name,
            external_id,
            timezone,
            recognition,
            movies,
            photobooks,
            language,
            source_folder: source_folder.map(BucketFolder),
        }
    }
}

async fn remove(client: &Client, album: Album, is_confirmed: bool) -> anyhow::Result<()> {
    let name = printable(album.label());
    if !is_confirmed {
        return Err(WrongCall(format!(
            "this deletes {name} ({}) and all its media for good; add --yes",
            album.id
        ))
        .into());
    }
    client.send_once::<()>(client.request(Method::DELETE, &format!("/v1/albums/{}", album.id))).await?;
    note(format!("Removed {name}."));
    Ok(())
}

fn describe(album: &Album) -> String {
    let external_id =
        album.external_id.as_deref().filter(|id| *id != album.label()).map(|id| format!("({id})"));
    let words = [
        Some(album.label()),
        external_id.as_deref(),
        Some(&album.timezone),
        (!album.recognition).then_some("recognition off"),
        album.paused.then_some("PAUSED"),
    ];
    format!("{}  {}", album.id, printable(&Vec::from_iter(words.into_iter().flatten()).join("  ")))
}
