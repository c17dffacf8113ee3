//! `mekiki movie` and `mekiki photobook`.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use mekiki_api::keepsakes::{ChangeKeepsake, MakeKeepsake, Swap};
use mekiki_api::search::SearchQuery;
use mekiki_domain::ids::MediumId;
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, KeepsakeState, Shape};
use mekiki_domain::language::Language;
use mekiki_domain::period::Period;
use reqwest::Method;
use tempfile::NamedTempFile;
use tokio_util::sync::CancellationToken;

use super::{AlbumName, people};
use crate::WrongCall;
use crate::client::Client;
use crate::import::check_paths;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, printable};

#[derive(Args)]
pub struct Photobook {
    /// 2024, 2024-Q2, 2024-04, 2024-04-06, or a span such as 2020..2022 [default: all that the other filters find]
    #[arg(long, required_unless_present_any = ["person", "place", "search"])]
    period: Option<Period>,
    /// Only media that show this person, by name or id; give it again for any of several
    #[arg(long, value_name = "PERSON")]
    person: Vec<String>,
    /// Only those that show all of them
    #[arg(long, requires = "person")]
    together: bool,
    /// Only media from this town, city, region or country
    #[arg(long)]
    place: Option<String>,
    /// Only what `mekiki search` finds with this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// [default: the one given before, else the album's name]
    #[arg(long)]
    title: Option<String>,
    /// Take this item out of the earlier choice
    #[arg(long, value_name = "ID")]
    drop: Vec<MediumId>,
    /// Replace this item of the earlier choice with the next best, or with NEW
    #[arg(long, value_name = "ID[=NEW]", value_parser = swap)]
    swap: Vec<(MediumId, Option<MediumId>)>,
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args)]
pub struct Movie {
    /// [default: the one given before, else landscape]
    #[arg(long)]
    shape: Option<Frame>,
    /// A sound file to play under the movie; it is kept for later renders
    #[arg(long, value_name = "FILE")]
    music: Option<PathBuf>,
    /// Play no music, not even the album's song
    #[arg(long, conflicts_with = "music")]
    no_music: bool,
    #[command(flatten)]
    common: Photobook,
}

#[derive(Clone, Copy, ValueEnum)]
enum Frame {
    Landscape,
    Portrait,
}

fn swap(text: &str) -> anyhow::Result<(MediumId, Option<MediumId>)> {
    Ok(match text.split_once('=') {
        Some((old, new)) => (old.parse()?, Some(new.parse()?)),
        None => (text.parse()?, None),
    })
}

impl Movie {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        check_paths(self.music.as_slice())?;
        let shape = self.shape.map(|frame| match frame {
            Frame::Landscape => Shape::Landscape,
            Frame::Portrait => Shape::Portrait,
        });
        let change_music = async |client: &Client, path: &str| {
            if self.music.is_some() || self.no_music {
                set_music(client, path, self.music.as_deref())
                    .await
                    .context("the movie's music was not changed")?;
            }
            Ok(())
        };
        self.common.make(KeepsakeKind::Movie, shape, change_music, folders, stop).await
    }
}

impl Photobook {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        self.make(KeepsakeKind::Photobook, None, async |_, _| Ok(()), folders, stop).await
    }

    async fn make(
        &self,
        kind: KeepsakeKind,
        shape: Option<Shape>,
        adjust: impl AsyncFnOnce(&Client, &str) -> anyhow::Result<()>,
        folders: &Folders,
        stop: CancellationToken,
    ) -> anyhow::Result<ExitCode> {
        // A link keeps pointing at the file.
        let output = self.output.canonicalize().unwrap_or_else(|_| self.output.clone());
        // Tried before the render, and made only after it, so that a kill leaves nothing beside the output.
        draft_of(&output)?;
        let work = async |client: Client| {
            let album = self.album.path(&client).await?;
            let Keepsake { id, period, .. } = self.choose(&client, &album, kind, shape).await?;
            let path = format!("{album}/keepsakes/{id}");
            self.edit(&client, &path).await?;
            adjust(&client, &path).await?;
            note(format!("Rendering the {kind} of {}…", Language::English.period(period)));
            let keepsake = rendered(&client, &path).await?;
            let mut draft = draft_of(&output)?;
            client.download(&format!("{path}/file"), &mut draft).await?;
            draft.as_file().sync_all()?;
            draft.persist(&output).with_context(|| format!("writing {}", self.output.display()))?;
            print_items(&client, &keepsake).await?;
            let unreadable = keepsake.file.as_ref().map_or(&[][..], |file| &file.unreadable);
            for record in client.records(keepsake.album_id, unreadable).await? {
                note(format!("Left out, since it could not be read: {}", printable(&record.file)));
            }
            note(format!("\nWrote {}, with {} items.", self.output.display(), keepsake.items.len()));
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }

    /// An edit is about the items that the user has seen, so it does not choose again.
    async fn choose(
        &self,
        client: &Client,
        album: &str,
        kind: KeepsakeKind,
        shape: Option<Shape>,
    ) -> anyhow::Result<Keepsake> {
        let (keepsakes, period, title) = (&format!("{album}/keepsakes"), self.period, self.title.clone());
        let query = SearchQuery {
            people: people::as_filter(client, album, &self.person).await?,
            together: self.together,
            place: self.place.clone(),
            text: self.search.clone(),
            ..SearchQuery::default()
        };
        let search = Some(query.to_query()).filter(|search| !search.is_empty());
        // The server may have taken a time out of the text.
        let is_meant = |it: &&Keepsake, edited: &MediumId| {
            let has_it = it.items.iter().any(|item| item.medium_id == *edited);
            it.kind == kind
                && period.is_none_or(|period| period == it.period)
                && (it.search == search || (has_it && self.search.is_some()))
        };
        if let Some(edited) = self.drop.first().or(self.swap.first().map(|(old, _)| old))
            && let all = client.list::<Keepsake>(keepsakes).await?
            && let Some(earlier) =
                all.iter().filter(|it| is_meant(it, edited)).max_by_key(|it| it.search == search)
        {
            let (path, changes) =
                (format!("{keepsakes}/{}", earlier.id), ChangeKeepsake { title, shape, album_music: None });
            return client.send(|| Ok(client.request(Method::PATCH, &path).json(&changes))).await;
        }
        let wanted = MakeKeepsake { kind, period, search, title, shape };
        client.send(|| Ok(client.request(Method::POST, keepsakes).json(&wanted))).await
    }

    async fn edit(&self, client: &Client, path: &str) -> anyhow::Result<()> {
        let item = |method, id| client.request(method, &format!("{path}/items/{id}"));
        let drops = self.drop.iter().map(|id| (id, item(Method::DELETE, id)));
        let swaps = self.swap.iter().map(|(id, new)| (id, item(Method::PUT, id).json(&Swap { with: *new })));
        for (id, request) in drops.chain(swaps) {
            client.send_once::<Keepsake>(request).await.with_context(|| format!("item {id}"))?;
        }
        Ok(())
    }
}

/// Of the movie or the album at `path`. `None` removes it.
pub(super) async fn set_music(client: &Client, path: &str, music: Option<&Path>) -> anyhow::Result<()> {
    let path = format!("{path}/music");
    let request = || match music {
        Some(music) => {
            let file = File::open(music)?;
            let put = client.request(Method::PUT, &path).header("content-length", file.metadata()?.len());
            Ok(put.body(tokio::fs::File::from_std(file)))
        }
        None => Ok(client.request(Method::DELETE, &path)),
    };
    client.send::<serde::de::IgnoredAny>(request).await.map(drop)
}

/// A file beside `output`, to be renamed once it is whole.
fn draft_of(output: &Path) -> anyhow::Result<NamedTempFile> {
    let refusal =
        |why: &dyn std::fmt::Display| WrongCall(format!("cannot write {}: {why}", output.display()));
    let names_a_folder = output.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(
        !names_a_folder && (output.is_file() || !output.exists()),
        refusal(&"it is not an ordinary file")
    );
    let folder = std::path::absolute(output)?.with_file_name("");
    ensure!(folder.is_dir(), refusal(&"its folder does not exist"));
    // As any new file, after the umask.
    let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    Ok(draft.map_err(|error| refusal(&error.kind()))?)
}

async fn rendered(client: &Client, path: &str) -> anyhow::Result<Keepsake> {
    loop {
        let keepsake: Keepsake = client.get(path, &[("wait", "30")]).await?;
        match (keepsake.state, &keepsake.error) {
            (KeepsakeState::Ready, _) => return Ok(keepsake),
            (KeepsakeState::Failed, Some(cause)) => bail!("{}", printable(&cause.message)),
            _ => {}
        }
    }
}

async fn print_items(client: &Client, keepsake: &Keepsake) -> anyhow::Result<()> {
    let ids = Vec::from_iter(keepsake.items.iter().map(|item| item.medium_id));
    let records = client.records(keepsake.album_id, &ids).await?;
    writeln!(io::stdout(), "{:<36}  {:<16}  {:<48}  File", "Id", "Taken", "Why")?;
    for (item, record) in keepsake.items.iter().zip(records) {
        let taken = record.content.captured.map(|captured| captured.local.strftime("%F %R").to_string());
        let reasons: Vec<String> = serde_json::from_value(serde_json::json!(item.reasons))?;
        let (taken, why) = (taken.unwrap_or_default(), reasons.join(", ").replace('_', " "));
        writeln!(io::stdout(), "{}  {taken:<16}  {why:<48}  {}", record.id, printable(&record.file))?;
    }
    Ok(())
}
