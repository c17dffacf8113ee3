//! The `mekiki` command: its subcommands, their settings, and the embedded stack.

// The commands' futures nest deeply.
#![recursion_limit = "256"]

mod client;
mod commands;
mod data_folder;
mod export;
mod import;
pub mod label_files;
mod pipeline_file;
mod session;
mod settings;
mod shutdown;
pub mod stack;
mod table;
mod telemetry;
mod terminal;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    albums, analyze, bench, correct, doctor, failures, keepsakes, keys, mark, models, people, pipeline,
    roles, search, status, tasks, trace, up,
};
use crate::settings::Folders;

/// Finds the faces, poses, scenes and best shots in a family's photos and videos.
#[derive(Parser)]
#[command(name = "mekiki", version)]
pub struct Cli {
    #[command(flatten)]
    folders: Folders,
    /// How log lines are written
    #[arg(
        long,
        env = "MEKIKI_LOG_FORMAT",
        global = true,
        default_value = "text",
        help_heading = "Logs",
        value_name = "FORMAT"
    )]
    log_format: terminal::LogFormat,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the embedded stack, the API and both workers, until Ctrl-C
    Up(up::Up),
    /// Add files and folders, wait for their analysis, and print it
    Analyze(analyze::Analyze),
    /// Print an album's records, or write every album's to files for a warehouse
    Export(commands::export::Export),
    /// Create, list, rename, pause and remove albums
    Album(albums::Albums),
    /// Create, list, rename and remove an album's keys
    Key(keys::Keys),
    /// Show where a medium is: each step's state, times, attempts and cause
    Trace(trace::ShowTrace),
    /// Find media by who and what they show, and when
    Search(search::Search),
    /// List an album's people
    People(people::People),
    /// Mark media as favourites or hidden, or pin a burst's best shot
    Mark(mark::Mark),
    /// Correct when or where media were taken
    Correct(correct::Correct),
    /// Make the one-second movie of a period
    Movie(keepsakes::Movie),
    /// Make the photobook of a period, as a PDF for printing
    Photobook(keepsakes::Photobook),
    /// List the media that are waiting, retrying or parked, with their causes
    Failures(failures::Failures),
    /// Run failed media again
    Retry(failures::Retry),
    /// Register pipelines and roll them out
    Pipeline(pipeline::Pipelines),
    /// Bring stored media to a pipeline, running only the steps that differ
    Backfill(tasks::Backfill),
    /// Take in the S3 objects that a manifest lists
    Import(tasks::Import),
    /// List, pause, resume, cancel or wait for backfills and imports
    Task(tasks::Tasks),
    /// Drop results that no pipeline in use needs
    Prune(pipeline::Prune),
    /// Show latency, errors, queues, drift and cost
    Status(status::ShowStatus),
    /// Check libraries, programs, models and connections, and say how to fix each
    Doctor(doctor::Doctor),
    /// List the model files with their licences, or gather them for a machine without internet
    Models(models::Models),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Measure speed, CPU and memory on a folder, in a scratch stack
    Bench(bench::Bench),
    /// Serve the API, against outside Temporal, Postgres and S3
    Api(roles::Api),
    /// Run one worker, against outside Temporal, Postgres and S3
    Worker(roles::Worker),
    /// Bring an outside database up to this release; safe while it is serving
    Migrate(roles::Migrate),
    /// A child of the CPU worker, which decodes files for it
    #[command(hide = true)]
    Decoder,
}

/// A mistake in the command line, and not a failure while running it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(code) => code,
        // Whoever read the output, such as `head`, has seen enough.
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) if error.is::<shutdown::Interrupted>() => ExitCode::from(shutdown::INTERRUPTED),
        Err(error) => {
            eprintln!("mekiki: {error:#}");
            let is_refused = matches!(client::problem_code(&error), Some("invalid" | "unknown_pipeline"));
            ExitCode::from(if error.is::<WrongCall>() || is_refused { 2 } else { 1 })
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // Into memory first, since `generate` panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mekiki", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// ring, which the Temporal client is built on, serves every other connection too.
pub fn install_tls_provider() {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().ok();
}

/// glibc's default of eight arenas for each core keeps freed frames apart, at a cost of 200 MB on two cores.
/// It also hands a frame's memory back at once, only to have it paged in again for the next.
fn tune_malloc() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, settings::cores() as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
}

/// A shell's usual limit on open files, 256 or 1,024, is too low for a large import.
fn allow_many_connections() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    // macOS refuses more.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(WANTED).min(WANTED);
    setrlimit(Resource::Nofile, Rlimit { current: current.map(|current| current.max(wanted)), maximum }).ok();
}

fn run(Cli { folders, log_format, command }: Cli) -> anyhow::Result<ExitCode> {
    if let Command::Decoder = command {
        mekiki_media::serve_decoder()?;
        return Ok(ExitCode::SUCCESS);
    }
    terminal::start_logging(
        log_format,
        matches!(command, Command::Api(_) | Command::Worker(_) | Command::Migrate(_)),
    );
    install_tls_provider();
    tune_malloc();
    allow_many_connections();
    let traces = telemetry::start(matches!(command, Command::Api(_) | Command::Worker(_) | Command::Up(_)))?;
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let stop = shutdown::on_signal()?;
        let done = |()| ExitCode::SUCCESS;
        match command {
            Command::Up(command) => command.run(&folders, stop).await.map(done),
            Command::Analyze(command) => command.run(&folders, stop).await,
            Command::Export(command) => command.run(&folders, stop).await,
            Command::Album(command) => command.run(&folders, stop).await,
            Command::Key(command) => command.run(&folders, stop).await,
            Command::Trace(command) => command.run(&folders, stop).await,
            Command::Search(command) => command.run(&folders, stop).await,
            Command::People(command) => command.run(&folders, stop).await,
            Command::Mark(command) => command.run(&folders, stop).await,
            Command::Correct(command) => command.run(&folders, stop).await,
            Command::Movie(command) => command.run(&folders, stop).await,
            Command::Photobook(command) => command.run(&folders, stop).await,
            Command::Failures(command) => command.run(&folders, stop).await,
            Command::Retry(command) => command.run(&folders, stop).await,
            Command::Pipeline(command) => command.run(&folders, stop).await,
            Command::Backfill(command) => command.run(&folders, stop).await,
            Command::Import(command) => command.run(&folders, stop).await,
            Command::Task(command) => command.run(&folders, stop).await,
            Command::Prune(command) => command.run(&folders, stop).await,
            Command::Status(command) => command.run(&folders, stop).await,
            Command::Doctor(command) => command.run(&folders, stop).await,
            Command::Models(command) => command.run(&folders, stop).await.map(done),
            Command::Completions { shell } => print_completions(shell).map(done),
            Command::Bench(command) => command.run(&folders, stop).await.map(done),
            Command::Api(command) => command.run(&folders, stop).await.map(done),
            Command::Worker(command) => command.run(&folders, stop).await.map(done),
            Command::Migrate(command) => roles::migrate(&command, stop).await.map(done),
            Command::Decoder => unreachable!("handled before the runtime starts"),
        }
    });
    // A thread stuck on a dead mount must not keep the process alive.
    runtime.shutdown_timeout(Duration::from_secs(1));
    telemetry::finish(traces);
    outcome
}
