//! `mekiki status`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use mekiki_domain::album::label;
use mekiki_domain::monitoring::{Cost, Percentiles, State, Status, WebhookLoad};
use mekiki_domain::pipeline::{DEFAULT_PIPELINE, Pipeline, Tables};
use mekiki_domain::rollout::Rollout;
use tokio_util::sync::CancellationToken;

use super::trace::print_waiting;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{duration as time, print_json_line, printable};

#[derive(Args)]
pub struct ShowStatus {
    /// How far back to look; drift is by the day, and cost by the month
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=1440))]
    minutes: u32,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerSettings,
}

impl ShowStatus {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            // Not repeated: that Postgres is down is an answer.
            let request =
                client.request(reqwest::Method::GET, "/v1/status").query(&[("minutes", self.minutes)]);
            let status: Status = client.send_once(request).await?;
            if self.json {
                print_json_line(&status)?;
            } else {
                let mut out = io::stdout();
                writeln!(out, "The last {} minutes", self.minutes)?;
                print_pipeline(&mut out, &status)?;
                print_dependencies(&mut out, &status)?;
                print_drift(&mut out, &status)?;
                print_cost(&mut out, &status.cost)?;
                let Rollout { stable, .. } = client.get("/v1/rollout", &[]).await?;
                let pipelines: Vec<Tables> = client.get("/v1/pipelines", &[]).await?;
                let in_use = pipelines.into_iter().find(|it| it.name == stable).map(Pipeline::try_from);
                // What the second generation has, and its descendants inherit.
                if matches!(in_use, Some(Ok(pipeline)) if pipeline.faces.subjects.is_none()) {
                    writeln!(
                        out,
                        "\n{DEFAULT_PIPELINE} is available, with search by words and better scenes and poses. Uploads get {stable}; see docs/rollouts.md."
                    )?;
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }
}

fn print_pipeline(out: &mut impl Write, status: &Status) -> io::Result<()> {
    let [analyzed, rejected, failed] =
        ["analyzed", "rejected", "failed"].map(|how| status.media.get(how).unwrap_or(&0));
    let error_rate = 100.0 * status.error_rate;
    writeln!(
        out,
        "  {analyzed} analysed, {rejected} rejected, {failed} failed: an error rate of {error_rate:.1}%"
    )?;
    let unfinished: u64 = status.backlog.unfinished.values().map(|it| it.count).sum();
    let oldest =
        |age: Option<f64>| age.map(|age| format!(", the oldest for {}", time(age))).unwrap_or_default();
    writeln!(
        out,
        "  {unfinished} unfinished{}; {} parked",
        oldest(status.oldest_unfinished_seconds),
        status.backlog.parked
    )?;
    for album in &status.backlog.albums {
        let name = printable(label(album.album_id, &album.name, album.external_id.as_deref()));
        let oldest = oldest(album.oldest_seconds);
        writeln!(
            out,
            "  {:>7} in {name}{oldest}{}",
            album.count,
            if album.paused { "; PAUSED" } else { "" }
        )?;
    }
    print_waiting(out, &status.backlog.oldest)?;
    if status.webhook.enabled {
        let WebhookLoad { backlog, oldest_seconds, delivered, failed, .. } = status.webhook;
        let oldest = oldest(oldest_seconds);
        writeln!(
            out,
            "  Webhook: {delivered} delivered, {failed} failed attempts; {backlog} waiting{oldest}"
        )?;
    }

    heading(out, "Upload to result", "")?;
    for (priority, latency) in &status.latency_by_priority {
        row(out, priority, latency, "")?;
    }
    heading(out, "Wait in queue", "Backlog    Oldest   Workers")?;
    for queue in &status.queues {
        let now = queue
            .now
            .map(|now| format!("{:>7}{:>10}{:>10}", now.backlog, time(now.oldest_seconds), now.workers));
        row(out, &queue.name, &queue.wait, now.as_deref().unwrap_or("Temporal does not answer"))?;
    }
    for queue in status.queues.iter().filter(|queue| queue.now.is_some_and(|now| now.workers == 0)) {
        writeln!(out, "  ALERT: no worker polls the {} queue", queue.name)?;
    }
    heading(out, "Step", " Errors  A second")?;
    for step in &status.steps {
        row(out, &step.name, &step.time, &format!("{:>7}{:>10.2}", step.errors, step.per_second))?;
    }
    writeln!(out, "\nMean batch size")?;
    status
        .batch_sizes
        .iter()
        .try_for_each(|(model, size)| writeln!(out, "  {size:>5.2}  {}", printable(model)))
}

fn print_dependencies(out: &mut impl Write, status: &Status) -> io::Result<()> {
    heading(out, "Calls to", " Errors       Now")?;
    for dependency in &status.dependencies {
        let state = if dependency.state == State::Up { "up" } else { "DOWN" };
        row(out, &dependency.name, &dependency.time, &format!("{:>7}{state:>10}", dependency.errors))?;
    }
    let (postgres, gigabytes) = (status.postgres, status.postgres.size_bytes as f64 / 1e9);
    writeln!(
        out,
        "  Postgres holds {gigabytes:.2} GB, and {} of {} connections",
        postgres.connections, postgres.max_connections
    )
}

fn print_drift(out: &mut impl Write, status: &Status) -> io::Result<()> {
    writeln!(
        out,
        "\nDrift{}",
        if status.drift.is_empty() { "\n  no new photos today or yesterday" } else { "" }
    )?;
    for drift in &status.drift {
        let alerts = Vec::from_iter(drift.shifts.iter().filter_map(|shift| shift.alert.as_ref()));
        let verdict = match (drift.shifts.is_empty(), alerts.is_empty()) {
            (true, _) => "too few to judge",
            (_, true) => "nothing moved",
            _ => "ALERT",
        };
        let (photos, before) = (drift.photos, drift.reference_photos);
        writeln!(
            out,
            "  {} on {}, {photos} photos against {before} before: {verdict}",
            drift.pipeline, drift.day
        )?;
        alerts.iter().try_for_each(|alert| writeln!(out, "    {alert}"))?;
    }
    Ok(())
}

fn print_cost(out: &mut impl Write, cost: &Cost) -> io::Result<()> {
    writeln!(
        out,
        "\n{:<26}  A million   1M runs   Workers   Storage  Temporal   A month",
        "Cost, at MEKIKI_PRICE_…"
    )?;
    for line in &cost.lines {
        let figures = [
            line.part_of_million,
            line.per_million,
            line.workers,
            line.storage,
            line.temporal,
            line.per_month,
        ];
        let name = format!("{} {}", line.pipeline, line.step);
        writeln!(out, "  {:<25}{}", name.trim(), figures.map(|figure| format!("{figure:>10.2}")).concat())?;
    }
    let per_million = cost.per_million.map_or("-".to_owned(), |cost| format!("{cost:.2}"));
    writeln!(out, "  {:<25}{per_million:>10}{:>50.2}", "in all", cost.per_month)
}

fn heading(out: &mut impl Write, name: &str, more: &str) -> io::Result<()> {
    writeln!(out, "\n{}", format!("{name:<18}    Count       p50       p95       p99   {more}").trim_end())
}

fn row(out: &mut impl Write, name: &str, times: &Percentiles, more: &str) -> io::Result<()> {
    let [p50, p95, p99] =
        [times.p50, times.p95, times.p99].map(|seconds| seconds.map_or("-".to_owned(), time));
    writeln!(
        out,
        "{}",
        format!("  {name:<16}{:>9}{p50:>10}{p95:>10}{p99:>10}   {more}", times.count).trim_end()
    )
}
