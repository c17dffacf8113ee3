//! `mekiki backfill`, `mekiki import` and `mekiki task`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use mekiki_api::tasks::{ChangeTask, CreateTask, USUAL_RATE, check_entry};
use mekiki_domain::ids::TaskId;
use mekiki_domain::task::{ManifestLine, Task, TaskState};
use reqwest::Method;
use tokio_util::sync::CancellationToken;

use super::Operator;
use super::trace::print_waiting;
use crate::WrongCall;
use crate::client::Client;
use crate::session::ServerSettings;
use crate::settings::Folders;
use crate::stack::Parts;
use crate::terminal::{note, printable, progress_bar};

/// Lines of the longest kind still fit the API's limit on a body.
const LINES_A_REQUEST: usize = 50;

#[derive(Args)]
struct Pace {
    /// The most media a second
    #[arg(long, default_value_t = USUAL_RATE)]
    rate: f64,
    /// Show progress, and return when it has ended
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    operator: Operator,
}

#[derive(Args)]
pub struct Backfill {
    /// The pipeline to bring stored media to
    #[arg(long)]
    pipeline: String,
    /// Only this album's [default: all albums']
    #[arg(long)]
    album: Option<String>,
    /// Even if the pipeline has failed its comparison
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args)]
pub struct Import {
    /// JSON Lines: album, bucket and key, and optionally external_id, taken, known_time, known_place and timezone
    manifest: PathBuf,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args)]
pub struct Tasks {
    /// What to do with a task [default: list all]
    #[arg(requires = "task")]
    action: Option<Action>,
    task: Option<TaskId>,
    /// A new rate, with resume
    #[arg(long, requires = "task")]
    rate: Option<f64>,
    #[command(flatten)]
    operator: Operator,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    Pause,
    Resume,
    Cancel,
    /// Show progress until it has ended, and then what it could not do
    Wait,
}

impl Backfill {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let album_id = match &self.album {
                Some(name) => Some(client.album(name).await?.id),
                None => None,
            };
            let new = CreateTask::Backfill {
                pipeline: self.pipeline,
                album_id,
                rate: Some(self.pace.rate),
                force: self.force,
            };
            self.pace.follow(&client, self.pace.create(&client, &new).await?).await
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }
}

impl Import {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        // A mistake on the last line is found before anything is sent.
        manifest(&self.manifest)?.try_for_each(|line| line.map(drop))?;
        let work = async |client: Client| {
            let task = self.pace.create(&client, &CreateTask::Import { rate: Some(self.pace.rate) }).await?;
            let (path, mut lines) =
                (format!("/v1/tasks/{}/lines", task.id), manifest(&self.manifest)?.peekable());
            while lines.peek().is_some() {
                let batch = lines.by_ref().take(LINES_A_REQUEST).collect::<Result<Vec<_>, _>>()?;
                let _: Task = client.send(|| Ok(client.request(Method::POST, &path).json(&batch))).await?;
            }
            self.pace
                .follow(
                    &client,
                    change(&client, task.id, TaskState::Running, None, &self.pace.operator).await?,
                )
                .await
        };
        self.server.run(folders, Parts::Everything, stop, work).await
    }
}

impl Tasks {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<ExitCode> {
        let work = async |client: Client| {
            let Some((action, id)) = self.action.zip(self.task) else {
                return client.for_each("/v1/tasks", |task| print(&task)).await.map(|()| ExitCode::SUCCESS);
            };
            let state = match action {
                Action::Wait => return wait(&client, id).await,
                Action::Pause => TaskState::Paused,
                Action::Resume => TaskState::Running,
                Action::Cancel => TaskState::Cancelled,
            };
            print(&change(&client, id, state, self.rate, &self.operator).await?).map(|()| ExitCode::SUCCESS)
        };
        let parts = if let Some(Action::Wait) = self.action { Parts::Everything } else { Parts::Records };
        self.server.run(folders, parts, stop, work).await
    }
}

impl Pace {
    async fn create(&self, client: &Client, new: &CreateTask) -> anyhow::Result<Task> {
        client
            .send(|| {
                Ok(client.request(Method::POST, "/v1/tasks").query(&[("by", &self.operator.by)]).json(new))
            })
            .await
    }

    async fn follow(&self, client: &Client, task: Task) -> anyhow::Result<ExitCode> {
        if self.wait {
            return wait(client, task.id).await;
        }
        note("It goes on for as long as mekiki runs; `mekiki task` shows how far it is.");
        print(&task).map(|()| ExitCode::SUCCESS)
    }
}

fn manifest(path: &Path) -> Result<impl Iterator<Item = Result<ManifestLine, WrongCall>>, WrongCall> {
    let file = File::open(path).map_err(|error| WrongCall(format!("{}: {error}", path.display())))?;
    let parse = |line: u64, text: io::Result<String>| {
        let text = text?;
        let text = text.trim_start_matches('\u{feff}').trim();
        let Some(mut entry) = (!text.is_empty()).then(|| serde_json::from_str(text)).transpose()? else {
            return Ok(None);
        };
        check_entry(line, &mut entry)?;
        anyhow::Ok(Some(ManifestLine { line, entry, problem: None }))
    };
    Ok((1..).zip(BufReader::new(file).lines()).filter_map(move |(line, text)| {
        let wrong = |error| {
            WrongCall(format!(
                "{}, line {line}: {error}. Each line is one JSON object, in UTF-8",
                path.display()
            ))
        };
        parse(line, text).map_err(wrong).transpose()
    }))
}

async fn change(
    client: &Client,
    id: TaskId,
    state: TaskState,
    rate: Option<f64>,
    operator: &Operator,
) -> anyhow::Result<Task> {
    let (path, change) = (format!("/v1/tasks/{id}"), ChangeTask { state: Some(state), rate });
    client
        .send(|| Ok(client.request(Method::PATCH, &path).query(&[("by", &operator.by)]).json(&change)))
        .await
}

async fn wait(client: &Client, id: TaskId) -> anyhow::Result<ExitCode> {
    let bar = progress_bar(0);
    let task = loop {
        let task: Task = client.get(&format!("/v1/tasks/{id}"), &[]).await?;
        bar.set_length(task.total);
        bar.set_position(task.started.saturating_sub(task.in_flight) + task.skipped);
        if task.state != TaskState::Running {
            break task;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    };
    bar.finish_and_clear();
    if let Some(album) = task.album_id {
        client.settle_people(album).await?;
    }
    let report = |ManifestLine { line, entry, problem }| {
        let cause = problem.map(|cause| format!("{}: {cause}", cause.code)).unwrap_or_default();
        Ok(writeln!(
            io::stdout(),
            "line {line}  {}  {cause}",
            printable(&format!("{}/{}", entry.bucket, entry.key))
        )?)
    };
    client.for_each(&format!("/v1/tasks/{id}/lines"), report).await?;
    print(&task)?;
    Ok(if task.state == TaskState::Done && task.failed + task.skipped == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn print(task: &Task) -> anyhow::Result<()> {
    let Task { id, total, started, in_flight, failed, skipped, .. } = task;
    let what =
        task.pipeline.as_ref().map_or("import".to_owned(), |pipeline| format!("backfill to {pipeline}"));
    let state = format!("{:?}", task.state).to_lowercase();
    writeln!(
        io::stdout(),
        "{id}  {what}  {state}: {started} of {total} started, {in_flight} in flight, {failed} failed, {skipped} skipped"
    )?;
    Ok(print_waiting(&mut io::stdout(), &task.oldest)?)
}
