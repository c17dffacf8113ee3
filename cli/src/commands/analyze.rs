//! `mekiki analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use mekiki_api::albums::known_zone;
use tokio_util::sync::CancellationToken;

use super::AlbumName;
use crate::import::report::{self, Format};
use crate::import::{self, ImportOptions};
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::note;

#[derive(Args)]
pub struct Analyze {
    /// Files and folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    album: AlbumName,
    /// The time zone of the album, which is made if it is new [default: this machine's]
    #[arg(long, value_name = "ZONE", value_parser = known_zone)]
    timezone: Option<String>,
    /// Print one record a line, for every media file given
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ImportOptions,
    #[command(flatten)]
    server: ServerSettings,
}

impl Analyze {
    pub async fn run(mut self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        import::check_paths(&self.paths)?;
        // Another machine cannot read this one's files.
        self.options.copy |= !self.server.is_embedded();
        let data = folders.data()?;
        let work = async |client: crate::client::Client| {
            let found = import::find(self.paths, data.path()).await?;
            let zone = self.timezone.clone().unwrap_or_else(import::machine_zone);
            let album = client.album_or_create(&self.album.album, zone).await?;
            if self.timezone.is_some_and(|zone| zone != album.timezone) {
                note(format!("The album exists, and keeps its time zone, {}.", album.timezone));
            }
            let import = import::add(&client, &album, found, &self.options).await?;
            let all_analyzed =
                report::print(&client, import, if self.json { Format::Json } else { Format::Table }).await?;
            Ok(if all_analyzed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }
}
