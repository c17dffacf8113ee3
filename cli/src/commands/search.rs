//! `mekiki search`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::str::FromStr;

use clap::Args;
use mekiki_api::search::SearchQuery;
use mekiki_domain::media_info::Kind;
use mekiki_domain::period::Period;
use mekiki_domain::pipeline::DEFAULT_PIPELINE;
use mekiki_domain::search::{Found, SearchPage};
use mekiki_domain::understanding::{Ages, Understood};
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::{AlbumName, people};
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::table;
use crate::terminal::{note, print_json_line, printable};

const PAGE: usize = 200;

#[derive(Args)]
pub struct Search {
    /// Names, a date, an age, a place, and what the media show or their captions say
    text: Vec<String>,
    /// Showing this person, by name or id; give it again for any of several
    #[arg(long, value_name = "PERSON")]
    person: Vec<String>,
    /// Showing all of those people
    #[arg(long, requires = "person")]
    together: bool,
    /// Taken in 2024, 2024-Q2, 2024-04, 2024-04-06, or a span such as 2020..2022
    #[arg(long, value_parser = checked::<Period>)]
    period: Option<String>,
    /// Of that person, or of anyone: 2 for years, 3m for months, or a span such as 6m..2
    #[arg(long, value_parser = checked::<Ages>)]
    age: Option<String>,
    /// Such as beach or birthday
    #[arg(long)]
    scene: Option<String>,
    /// Such as dog or cake
    #[arg(long)]
    subject: Option<String>,
    /// With this label from a step of your own, such as safety:bath; STEP is its name in the pipeline file.
    /// Give it again for all of several
    #[arg(long, value_name = "STEP:LABEL")]
    label: Vec<String>,
    /// Without this label
    #[arg(long, value_name = "STEP:LABEL")]
    without_label: Vec<String>,
    /// With at least this score: aesthetic:0.7, safety:bath:0.9, or a number alone for each --label
    #[arg(long, value_name = "STEP:SCORE")]
    min_score: Vec<String>,
    /// Taken in a town, city, region or country, such as "Kyoto, Japan"
    #[arg(long)]
    place: Option<String>,
    /// In which someone smiles
    #[arg(long)]
    smiling: bool,
    #[arg(long, value_parser = ["photo", "video"])]
    kind: Option<String>,
    /// Without the lesser shots of bursts
    #[arg(long)]
    best: bool,
    /// Marked as a favourite
    #[arg(long)]
    favorite: bool,
    /// Only hidden media, which are otherwise left out
    #[arg(long)]
    hidden: bool,
    /// Only media whose files are gone from their folders, which are otherwise left out
    #[arg(long)]
    missing: bool,
    /// Like this medium, the most alike first
    #[arg(long, value_name = "ID")]
    like: Option<String>,
    /// The most to print [default: all]
    #[arg(long)]
    limit: Option<usize>,
    /// Print one record a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    album: AlbumName,
    #[command(flatten)]
    server: ServerSettings,
}

fn checked<T: FromStr>(text: &str) -> Result<String, T::Err> {
    text.parse::<T>().map(|_| text.to_owned())
}

impl Search {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let album = self.album.path(&client).await?;
            let (mut query, mut printed) = (self.query(&client, &album).await?, 0);
            while let wanted @ 1.. = self.limit.map_or(PAGE, |limit| PAGE.min(limit - printed)) {
                query.limit = Some(wanted);
                let path = format!("{album}/search?{}", query.to_query());
                let request = || Ok(client.request(Method::GET, &path));
                let page: SearchPage = client.send(request).await?;
                if let Some(count @ 1..) = page.unsearched.filter(|_| printed == 0) {
                    note(format!(
                        "{count} media were not searched, since their pipeline cannot read words. `mekiki backfill --pipeline {DEFAULT_PIPELINE}` changes that."
                    ));
                }
                if printed == 0 && !page.understood.is_empty() {
                    let kind = |part: &Understood| format!("{:?}", part.kind).to_lowercase();
                    let parts = page
                        .understood
                        .iter()
                        .map(|part| format!("{} ({})", printable(&part.label), kind(part)));
                    note(format!(
                        "Understood: {}. Words in \"quotes\" stay literal.",
                        Vec::from_iter(parts).join(", ")
                    ));
                }
                for record in &page.items {
                    self.print(record, printed == 0)?;
                    printed += 1;
                }
                query.cursor = page.next;
                if query.cursor.is_none() {
                    break;
                }
            }
            if printed == 0 {
                note("Nothing matches.");
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Records, stop, work).await
    }

    async fn query(&self, client: &Client, album: &str) -> anyhow::Result<SearchQuery> {
        Ok(SearchQuery {
            text: (!self.text.is_empty()).then(|| self.text.join(" ")),
            people: people::as_filter(client, album, &self.person).await?,
            together: self.together,
            period: self.period.clone(),
            age: self.age.clone(),
            scene: self.scene.clone(),
            subject: self.subject.clone(),
            label: self.label.clone(),
            without_label: self.without_label.clone(),
            min_score: self.min_score.clone(),
            place: self.place.clone(),
            smiling: self.smiling,
            kind: self.kind.as_ref().map(|kind| if kind == "video" { Kind::Video } else { Kind::Photo }),
            best: self.best,
            favorite: self.favorite,
            hidden: self.hidden,
            missing: self.missing,
            like: self.like.clone(),
            ..Default::default()
        })
    }

    fn print(&self, found: &Found, first: bool) -> anyhow::Result<()> {
        if self.json {
            return print_json_line(found);
        }
        if first {
            writeln!(io::stdout(), "{:<36}  {}", "Id", table::heading())?;
        }
        let Found { record, matched_at } = found;
        let at = matched_at.map(|second| format!(" at {second:.0} s")).unwrap_or_default();
        Ok(writeln!(io::stdout(), "{}  {}{at}", record.id, table::row(record, &record.file))?)
    }
}
