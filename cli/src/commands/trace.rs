//! `mekiki trace`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::anyhow;
use clap::Args;
use jiff::Timestamp;
use mekiki_domain::trace::{StepState, StepTrace, Trace, Waiting};
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use crate::client::{Client, problem_code};
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{duration, print_json_line, printable, variant_name};

#[derive(Args)]
pub struct ShowTrace {
    /// Of a medium, an upload or a medium's workflow, or your own id of an upload
    id: String,
    /// Look only in this album, which is quicker among many [default: all albums]
    #[arg(long)]
    album: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerSettings,
}

impl ShowTrace {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let mut request = client.request(Method::GET, "/v1/trace").query(&[("id", &self.id)]);
            if let Some(album) = &self.album {
                request = request.query(&[("album", client.album(album).await?.id)]);
            }
            let traces: Vec<Trace> =
                client.send_once(request).await.map_err(|error| match problem_code(&error) {
                    Some("not_found") => anyhow!("no medium or upload has the id {:?}", self.id),
                    _ => error,
                })?;
            for trace in &traces {
                match self.json {
                    true => print_json_line(trace)?,
                    false => print(&mut io::stdout(), trace)?,
                }
            }
            Ok(ExitCode::SUCCESS)
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }
}

fn print(out: &mut impl Write, trace: &Trace) -> io::Result<()> {
    let also =
        |id: &Option<String>| id.as_deref().map(|id| format!("  {}", printable(id))).unwrap_or_default();
    writeln!(out, "Medium    {}", trace.medium_id)?;
    let paused = if trace.album_paused { "  PAUSED" } else { "" };
    writeln!(out, "Album     {}{}{paused}", trace.album_id, also(&trace.album_external_id))?;
    for upload in &trace.uploads {
        writeln!(out, "Upload    {}{}", upload.id, also(&upload.external_id))?;
    }
    writeln!(out, "Uploaded  {}", moment(trace.uploaded_at))?;
    let cause =
        trace.error.as_ref().map(|cause| format!(": {}", printable(&cause.message))).unwrap_or_default();
    writeln!(
        out,
        "Status    {} in run {} of {}{cause}",
        variant_name(trace.status),
        trace.generation,
        trace.pipeline
    )?;
    if let Some(time) = trace.retry_at {
        writeln!(out, "Next run  {}", moment(time))?;
    }
    writeln!(out, "Workflow  {} ({})", trace.workflow.id, variant_name(trace.workflow.state))?;
    if let Some(url) = &trace.workflow.url {
        writeln!(out, "          {}", printable(url))?;
    }
    writeln!(out, "\nStep            State        Queued               Waited      Took  Attempts  Queue")?;
    trace.steps.iter().try_for_each(|step| writeln!(out, "{}", row(step).trim_end()))?;
    writeln!(out)
}

pub fn print_waiting(out: &mut impl Write, media: &[Waiting]) -> io::Result<()> {
    if !media.is_empty() {
        writeln!(out, "  The oldest, for `mekiki trace ID` or `mekiki retry ID`:")?;
    }
    media.iter().try_for_each(|Waiting { medium_id, pipeline, seconds, steps, .. }| {
        writeln!(
            out,
            "    {medium_id}  {:>8}  waits for {} of {pipeline}",
            duration(*seconds),
            steps.join(", ")
        )
    })
}

fn row(step: &StepTrace) -> String {
    let now = step.state.is_under_way().then(Timestamp::now);
    let between = |from: Option<Timestamp>, to: Option<Timestamp>| {
        Some(to?.duration_since(from?).as_secs_f64().max(0.0))
    };
    let waited = between(step.queued_at, step.started_at.or(now));
    let ran = between(step.started_at, step.ended_at.or(now.filter(|_| step.state == StepState::Running)));
    let took = step.milliseconds.map(|own| f64::from(own) / 1e3).or(ran);
    let [waited, took] = [waited, took].map(|seconds| seconds.map(duration).unwrap_or_default());
    let queue = step.queue.as_deref().unwrap_or_default();
    let load = match step.queue_now {
        Some(depth) if depth.workers == 0 => ": NO LIVE WORKER".to_owned(),
        Some(depth) => format!(": {} waiting, live workers: {}", depth.backlog, depth.workers),
        None => String::new(),
    };
    let cause = step
        .cause
        .as_deref()
        .map(|cause| format!("  last failure: {}", printable(cause)))
        .unwrap_or_default();
    let (state, queued) = (variant_name(step.state), step.queued_at.map(moment).unwrap_or_default());
    let attempts = step.attempts.map(|count| count.to_string()).unwrap_or_default();
    format!(
        "{:<15} {state:<12} {queued:<19}{waited:>8}{took:>10}{attempts:>10}  {queue}{load}{cause}",
        step.name
    )
}

fn moment(time: Timestamp) -> String {
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}
