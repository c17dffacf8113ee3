//! `mekiki key`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use mekiki_api::keys::{ChangeKey, CreateKey, CreatedKey};
use mekiki_domain::access::{Access, AlbumKey};
use mekiki_domain::album::DEFAULT_ALBUM;
use mekiki_domain::ids::KeyId;
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::variant;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line, printable, variant_name};

#[derive(Args)]
pub struct Keys {
    /// [default: list]
    #[command(subcommand)]
    action: Option<Action>,
    /// The album's name, external id or id
    #[arg(long, global = true, default_value = DEFAULT_ALBUM)]
    album: String,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Subcommand)]
enum Action {
    /// List the album's keys
    List,
    /// Make a key, and print its secret this once
    Create {
        /// Whose it is, or what it is for
        name: Option<String>,
        #[arg(long, default_value = "read", value_parser = variant::<Access>, value_name = "read|write")]
        access: Access,
        /// Give a read key the originals, with their GPS tags, and exact positions
        #[arg(long)]
        originals: bool,
    },
    /// Give a key another name
    Rename { id: KeyId, name: String },
    /// Revoke a key, at once
    Remove { id: KeyId },
}

impl Keys {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let print = |key: &AlbumKey| match self.json {
            true => print_json_line(key),
            false => Ok(writeln!(io::stdout(), "{}", describe(key))?),
        };
        let work = async |client: Client| {
            let keys = format!("/v1/albums/{}/keys", client.album(&self.album).await?.id);
            match self.action.unwrap_or(Action::List) {
                Action::List => client.get::<Vec<AlbumKey>>(&keys, &[]).await?.iter().try_for_each(print)?,
                Action::Create { name, access, originals } => {
                    let request =
                        client.request(Method::POST, &keys).json(&CreateKey { access, originals, name });
                    let created: CreatedKey = client.send_once(request).await?;
                    if self.json {
                        print_json_line(&created)?;
                    } else {
                        note(describe(&created.key));
                        writeln!(io::stdout(), "{}", created.secret)?;
                    }
                }
                Action::Rename { id, name } => {
                    let request = client.request(Method::PATCH, &format!("{keys}/{id}"));
                    print(&client.send_once(request.json(&ChangeKey { name: Some(name) })).await?)?
                }
                Action::Remove { id } => {
                    client.send_once::<()>(client.request(Method::DELETE, &format!("{keys}/{id}"))).await?;
                    note(format!("Revoked {id}."));
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}

fn describe(key: &AlbumKey) -> String {
    let (access, name) = (variant_name(key.access), printable(key.name.as_deref().unwrap_or_default()));
    let gets = if key.originals { "originals" } else { "previews" };
    format!("{}  {access:<5}  {gets:<9}  {}  {name}", key.id, key.created_at.strftime("%F"))
        .trim_end()
        .to_owned()
}
