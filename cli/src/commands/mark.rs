//! `mekiki mark`.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use mekiki_domain::ids::MediumId;
use mekiki_domain::record::Record;
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::AlbumName;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;

#[derive(Args)]
pub struct Mark {
    mark: Which,
    /// Ids, as `mekiki search` prints them
    #[arg(required = true)]
    media: Vec<MediumId>,
    /// Take the mark away
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Clone, Copy, ValueEnum)]
enum Which {
    #[value(alias = "favourite")]
    Favorite,
    /// Left out of searches and the timeline
    Hidden,
    /// The best shot of its burst
    Pinned,
}

impl Mark {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let field = match self.mark {
            Which::Favorite => "favorite",
            Which::Hidden => "hidden",
            Which::Pinned => "pinned",
        };
        let work = async |client: Client| {
            let (album, change) = (self.album.path(&client).await?, serde_json::json!({field: !self.remove}));
            for medium in &self.media {
                let path = format!("{album}/media/{medium}");
                let _: Record =
                    client.send(|| Ok(client.request(Method::PATCH, &path).json(&change))).await?;
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}
