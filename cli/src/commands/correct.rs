//! `mekiki correct`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{ArgGroup, Args};
use mekiki_api::corrections::{CorrectMedia, MOST_CORRECTED};
use mekiki_domain::language::Language;
use mekiki_domain::places::namesakes;
use mekiki_domain::record::{Page, Record};
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::AlbumName;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, print_json_line};
use crate::{WrongCall, table};

#[derive(Args)]
#[command(group = ArgGroup::new("when").args(["time", "shift_hours", "reset_time"]))]
pub struct Correct {
    /// Ids, as `mekiki search` prints them, or your own as ext:ID
    #[arg(required = true)]
    media: Vec<String>,
    /// 2024-05-03T14:52:07, with or without an offset, or 2024-05-03, 2024-05 or 2024
    #[arg(long)]
    time: Option<String>,
    /// Move each one's time by so many hours, back if negative. The same shift again changes nothing
    #[arg(long, value_name = "HOURS", allow_negative_numbers = true)]
    shift_hours: Option<f64>,
    /// Any new text, to make the same shift once more
    #[arg(long, value_name = "TEXT", requires = "shift_hours")]
    request_id: Option<String>,
    /// A town, such as "Kyoto, Japan", or a position, such as 35.01,135.77
    #[arg(long, allow_hyphen_values = true)]
    place: Option<String>,
    /// Take back the correction of the time
    #[arg(long)]
    reset_time: bool,
    /// Take back the correction of the place
    #[arg(long, conflicts_with = "place")]
    reset_place: bool,
    /// Print one record a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

impl Correct {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        self.call(&[]).wanted().map_err(|problem| WrongCall(problem.to_string()))?;
        if let [taken, others @ ..] =
            &namesakes(self.place.as_deref().unwrap_or_default(), Language::English)[..]
        {
            let others = String::from_iter(others.iter().map(|other| format!("\n  not {other}")));
            note(format!("The place is {taken}{others}"));
        }
        let media = Vec::from_iter(BTreeSet::from_iter(self.media.iter().cloned()));
        let work = async |client: Client| {
            let path = format!("{}/corrections", self.album.path(&client).await?);
            if !self.json {
                writeln!(io::stdout(), "{}", table::heading())?;
            }
            for (number, batch) in media.chunks(MOST_CORRECTED).enumerate() {
                let sent =
                    client.send(|| Ok(client.request(Method::POST, &path).json(&self.call(batch)))).await;
                let page: Page<Record> = sent.with_context(|| {
                    format!(
                        "stopped after {} of {} media; the same command does the rest",
                        number * MOST_CORRECTED,
                        media.len()
                    )
                })?;
                for record in &page.items {
                    match self.json {
                        true => print_json_line(record)?,
                        false => writeln!(io::stdout(), "{}", table::row(record, &record.file))?,
                    }
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }

    fn call(&self, media: &[String]) -> CorrectMedia {
        let change = |value: &Option<String>, reset: bool| (reset || value.is_some()).then(|| value.clone());
        CorrectMedia {
            media: media.to_vec(),
            time: change(&self.time, self.reset_time),
            shift_hours: self.shift_hours,
            request_id: self.request_id.clone(),
            place: change(&self.place, self.reset_place),
        }
    }
}
