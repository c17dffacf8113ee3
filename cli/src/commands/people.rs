//! `mekiki people`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::bail;
use clap::Args;
use mekiki_domain::ids::PersonId;
use mekiki_domain::person::Person;
use tokio_util::sync::CancellationToken;

use super::AlbumName;
use crate::WrongCall;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line, printable};

#[derive(Args)]
pub struct People {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

impl People {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let people: Vec<Person> =
                client.list(&format!("{}/people", self.album.path(&client).await?)).await?;
            if people.is_empty() {
                note("Nobody yet: it takes two photos of someone.");
            }
            for person in people {
                let name = printable(person.name.as_deref().unwrap_or("(no name)"));
                match self.json {
                    true => print_json_line(&person)?,
                    false => {
                        writeln!(io::stdout(), "{}  {:>6} media  {name}", person.id, person.media_count)?
                    }
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }
}

/// The people with these names or ids.
pub(super) async fn find(client: &Client, album: &str, wanted: &[String]) -> anyhow::Result<Vec<PersonId>> {
    let by_name = wanted.iter().any(|text| text.parse::<PersonId>().is_err());
    let people: Vec<Person> =
        if by_name { client.list(&format!("{album}/people")).await? } else { Vec::new() };
    let one = |text: &String| {
        let is_named = |person: &&Person| {
            person.name.as_ref().is_some_and(|name| name.to_lowercase() == text.trim().to_lowercase())
        };
        match (text.parse(), &people.iter().filter(is_named).collect::<Vec<_>>()[..]) {
            (Ok(id), _) => Ok(id),
            (_, [person]) => Ok(person.id),
            (_, []) => bail!(WrongCall(format!("nobody is called {text:?}; `mekiki people` lists everyone"))),
            _ => bail!(WrongCall(format!(
                "several people are called {text:?}; give an id from `mekiki people`"
            ))),
        }
    };
    wanted.iter().map(one).collect()
}

/// As a search takes them.
pub async fn as_filter(client: &Client, album: &str, people: &[String]) -> anyhow::Result<Option<String>> {
    let ids = Vec::from_iter(find(client, album, people).await?.iter().map(ToString::to_string));
    Ok((!ids.is_empty()).then(|| ids.join(",")))
}
