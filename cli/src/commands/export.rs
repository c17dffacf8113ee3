//! `mekiki export`.

use std::process::ExitCode;

use clap::Args;
use tokio_util::sync::CancellationToken;

use super::AlbumName;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::print_json_line;

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

impl Export {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let path = format!("{}/media", self.album.path(&client).await?);
            client.for_each(&path, |record: mekiki_domain::record::Record| print_json_line(&record)).await?;
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}
