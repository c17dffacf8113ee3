//! `mekiki pipeline evaluate`. Each pipeline analyses the media in a scratch album of its own, so people
//! are grouped and words are searched just as for a family.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use mekiki_api::albums::CreateAlbum;
use mekiki_api::verdicts::Evaluation;
use mekiki_domain::album::Album;
use mekiki_domain::comparison::Check;
use mekiki_domain::evaluation::{Case, SEARCH_DEPTH, evaluate, thresholds};
use mekiki_domain::monitoring::Status;
use mekiki_domain::people::Thresholds;
use mekiki_domain::pipeline::Pipeline;
use mekiki_domain::record::{self, Record};
use mekiki_domain::rollout::Rollout;
use mekiki_domain::search::SearchPage;
use reqwest::Method;
use serde::Serialize;

use super::compare::print_checks;
use crate::client::Client;
use crate::label_files::Labels;
use crate::terminal::{note, print_json_line, printable};
use crate::{WrongCall, import};

/// The cost is taken from so many media.
const MOST_TIMED: usize = 200;

#[derive(Args)]
pub struct Evaluate {
    pipeline: String,
    /// COCO JSON for boxes and keypoints; CSV or JSON Lines for people, labels, scores and captions
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    labels: Vec<PathBuf>,
    /// The folder of the media [default: that of each label file]
    #[arg(long, value_name = "FOLDER")]
    media: Option<PathBuf>,
    /// Another pipeline than the stable one
    #[arg(long, value_name = "PIPELINE")]
    against: Option<String>,
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    baseline: String,
    candidate: String,
    media: usize,
    checks: Vec<Check>,
    /// Of the workers' time, for the baseline and the candidate.
    cost_per_million: [f64; 2],
    /// Only where the embedders differ, and the labels name people.
    suggested_grouping: Option<Thresholds>,
}

/// What one pipeline made of the labelled media.
struct Run {
    records: Vec<Record>,
    places: Vec<Vec<Option<usize>>>,
    cost_per_million: f64,
}

impl Evaluate {
    pub async fn run(self, client: &Client, by: &str) -> anyhow::Result<()> {
        let (registered, rollout): (Vec<Pipeline>, Rollout) =
            (client.get("/v1/pipelines", &[]).await?, client.get("/v1/rollout", &[]).await?);
        let find = |name: &String| {
            registered
                .iter()
                .find(|it| it.name == *name)
                .ok_or_else(|| WrongCall(format!("no pipeline is called {name}")))
        };
        let (baseline, candidate) =
            (find(self.against.as_ref().unwrap_or(&rollout.stable))?, find(&self.pipeline)?);
        let mut labels = Labels::default();
        for file in &self.labels {
            labels
                .add_file(file, self.media.as_deref(), candidate)
                .map_err(|error| WrongCall(format!("{}: {error:#}", file.display())))?;
        }
        ensure!(
            labels.media.len() >= 10,
            WrongCall(format!("a figure needs 10 labelled media, and there are {}", labels.media.len()))
        );
        for column in &labels.ignored {
            note(format!(
                "The column {:?} is ignored: it is not person, caption, scene, quality or a step of {}.",
                printable(column),
                candidate.name
            ));
        }
        let (before, after) = (
            in_scratch_album(client, baseline, &labels).await?,
            in_scratch_album(client, candidate, &labels).await?,
        );
        let sides =
            before.records.into_iter().zip(after.records).zip(before.places.into_iter().zip(after.places));
        let cases = labels.media.into_values().zip(sides).map(|(truth, (records, places))| Case {
            truth,
            records: records.into(),
            places: places.into(),
        });
        let cases = Vec::from_iter(cases);
        let known = (baseline.faces.embedder != candidate.faces.embedder).then_some(baseline.faces.grouping);
        let report = Report {
            baseline: baseline.name.clone(),
            candidate: candidate.name.clone(),
            media: cases.len(),
            checks: evaluate(&cases),
            cost_per_million: [before.cost_per_million, after.cost_per_million],
            suggested_grouping: known.and_then(|known| thresholds(&cases, known)),
        };
        ensure!(
            !report.checks.is_empty(),
            WrongCall("no figure can be given: none of the labels is about ten media or more".into())
        );
        let evaluation = Evaluation { baseline: report.baseline.clone(), checks: report.checks.clone() };
        let path = format!("/v1/pipelines/{}/evaluation", candidate.name);
        client
            .send::<()>(|| Ok(client.request(Method::PUT, &path).query(&[("by", by)]).json(&evaluation)))
            .await?;
        if self.json { print_json_line(&report) } else { print(&report) }
    }
}

async fn in_scratch_album(client: &Client, pipeline: &Pipeline, labels: &Labels) -> anyhow::Result<Run> {
    note(format!("Analysing {} media with {}.", labels.media.len(), pipeline.name));
    let new = CreateAlbum { scratch: true, ..Default::default() };
    let album: Album = client.send(|| Ok(client.request(Method::POST, "/v1/albums").json(&new))).await?;
    let run = analyse(client, &album, &pipeline.name, labels).await;
    let deleted =
        client.send::<()>(|| Ok(client.request(Method::DELETE, &format!("/v1/albums/{}", album.id)))).await;
    run.and_then(|run| deleted.map(|()| run))
}

async fn analyse(client: &Client, album: &Album, pipeline: &str, labels: &Labels) -> anyhow::Result<Run> {
    let ids = import::add_copies(client, album, labels.media.keys().cloned().collect(), pipeline).await?;
    let Status { cost, .. } = client.get("/v1/status", &[]).await?;
    let mut run = Run { records: Vec::new(), places: Vec::new(), cost_per_million: 0.0 };
    for (file, truth) in &labels.media {
        let id = ids
            .get(file)
            .with_context(|| format!("{} is no photo or video that mekiki can take", file.display()))?;
        let record: Record =
            client.get(&format!("/v1/albums/{}/media/{id}", album.id), &[("embeddings", "true")]).await?;
        let cause = record.error.as_ref().map(ToString::to_string).unwrap_or_default();
        ensure!(
            record.status == record::Status::Analyzed && record.pipeline == pipeline,
            "{pipeline} did not analyse {}: {cause}",
            file.display()
        );
        let mut places = Vec::new();
        for caption in &truth.captions {
            let query = [("text", caption.as_str()), ("limit", &SEARCH_DEPTH.to_string())];
            let page: SearchPage = client.get(&format!("/v1/albums/{}/search", album.id), &query).await?;
            places.push(page.items.iter().position(|found| found.record.id == record.id));
        }
        if run.records.len() < MOST_TIMED {
            let times = client.record_by(pipeline, album.id, record.id).await?.milliseconds;
            let spent =
                times.iter().map(|(step, ms)| ms / 3.6e6 * cost.prices.worker_hour(step)).sum::<f64>();
            run.cost_per_million += spent * 1e6 / labels.media.len().min(MOST_TIMED) as f64;
        }
        run.records.push(record);
        run.places.push(places);
    }
    Ok(run)
}

fn print(report: &Report) -> anyhow::Result<()> {
    let (Report { baseline, candidate, media, cost_per_million: [before, after], .. }, mut out) =
        (report, io::stdout());
    writeln!(out, "{candidate} against {baseline}, on {media} labelled media")?;
    print_checks(&mut out, baseline, candidate, &report.checks)?;
    writeln!(out, "{:<32}{before:>12.2}{after:>12.2}", "Workers' cost per million media")?;
    if let Some(thresholds) = report.suggested_grouping {
        writeln!(
            out,
            "\nThese thresholds would confuse people as seldom as {baseline} does:\n\n[faces.grouping]"
        )?;
        for (name, value) in serde_json::json!(thresholds).as_object().into_iter().flatten() {
            writeln!(out, "{name} = {:.2}", value.as_f64().unwrap_or_default())?;
        }
    }
    Ok(writeln!(out, "\nThese figures now count in `mekiki pipeline compare {candidate}`.")?)
}
