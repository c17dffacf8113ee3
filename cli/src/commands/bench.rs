//! `mekiki bench`: what a folder of media costs on this machine.

mod steps_only;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;
use mekiki_vision::openvino_cpu_time;
use serde::Serialize;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio_util::sync::CancellationToken;

use super::DEFAULT_ALBUM;
use crate::WrongCall;
use crate::client::Client;
use crate::import::{self, ImportOptions};
use crate::settings::{EmbeddedSettings, Folders, cores};
use crate::shutdown::Interrupted;
use crate::stack::{DataFolder, Parts, Stack};
use crate::terminal::print_json_line;

const MEMORY_SAMPLING: Duration = Duration::from_secs(1);
const OWN: &str = "mekiki";
const DECODERS: &str = "decoders";

#[derive(Args)]
pub struct Bench {
    /// Photos and videos like yours; a few hundred give steady figures
    folder: PathBuf,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    steps: steps_only::StepsOnly,
    #[command(flatten)]
    options: ImportOptions,
    #[command(flatten)]
    embedded: EmbeddedSettings,
}

#[derive(Serialize)]
struct Report {
    files: usize,
    in_flight: usize,
    per_second: f64,
    /// The share of all cores that mekiki, Temporal and Postgres kept busy.
    cores_busy: f64,
    /// From handing a file over to its result, with the queue kept full.
    latency_seconds: BTreeMap<&'static str, f64>,
    cpu_ms_per_file: BTreeMap<&'static str, f64>,
    peak_memory_mb: BTreeMap<&'static str, u64>,
}

impl Bench {
    pub async fn run(self, folders: &Folders, stop: CancellationToken) -> anyhow::Result<()> {
        import::check_paths(std::slice::from_ref(&self.folder))?;
        if self.steps.steps_only {
            let report = stop.run_until_cancelled(steps_only::measure(&self, folders)).await;
            return report.ok_or(Interrupted)??.show(self.json);
        }
        let scratch = tempfile::tempdir()?;
        let data = DataFolder::at(scratch.path().to_owned())?;
        data.create()?;
        let ownership = data.try_own()?.context("the scratch folder is in use")?;
        let mut stack = Stack::start(ownership, folders, &self.embedded, Parts::Everything, None).await?;
        let client = stack.client()?;
        let report = stack.alongside(&stop, self.measure(&client, &data)).await;
        stack.stop().await;
        match report.ok_or(Interrupted)?? {
            report if self.json => print_json_line(&report),
            report => Ok(report.print()?),
        }
    }

    async fn measure(&self, client: &Client, data: &DataFolder) -> anyhow::Result<Report> {
        let found = import::find(vec![self.folder.clone()], data.path()).await?;
        let album = client.album_or_create(DEFAULT_ALBUM, "UTC".into()).await?;
        let (mut system, mut peak_memory_mb) = (System::new(), BTreeMap::new());
        let (before, openvino_before, began) = (usage(&mut system), openvino_cpu_time(), Instant::now());
        let sampling = async {
            loop {
                tokio::time::sleep(MEMORY_SAMPLING).await;
                for (part, (_, bytes)) in usage(&mut system) {
                    let peak = peak_memory_mb.entry(part).or_default();
                    *peak = (bytes / 1_000_000).max(*peak);
                }
            }
        };
        let mut latencies = tokio::select! {
            import = import::add(client, &album, found, &self.options) => import?.latencies,
            never = sampling => never,
        };
        let (seconds, files) = (began.elapsed().as_secs_f64(), latencies.len());
        ensure!(files > 0, WrongCall(format!("there are no photos or videos in {}", self.folder.display())));

        let spent = |(part, (ms, _)): (&'static str, (u64, u64))| {
            (part, ms.saturating_sub(before.get(part).map_or(0, |used| used.0)) as f64)
        };
        let mut cpu: BTreeMap<_, _> = usage(&mut system).into_iter().map(spent).collect();
        let cores_busy = cpu.values().sum::<f64>() / 1e3 / seconds / cores() as f64;
        let openvino = openvino_cpu_time().saturating_sub(openvino_before);
        let steps = mekiki_activities::cpu_by_part()
            .into_iter()
            .chain(Some(("models in OpenVINO", openvino)).filter(|_| !openvino.is_zero()))
            .map(|(part, time)| (part, time.as_secs_f64() * 1e3))
            .collect::<Vec<_>>();
        let rest = cpu.remove(OWN).unwrap_or(0.0) - steps.iter().map(|(_, ms)| ms).sum::<f64>();
        cpu.extend(steps.into_iter().chain([("the rest of mekiki", rest)]));
        cpu.values_mut().for_each(|ms| *ms /= files as f64);
        latencies.sort();
        let percentile = |share: f64| latencies[(files as f64 * share).ceil() as usize - 1].as_secs_f64();
        let latency_seconds =
            [("p50", percentile(0.5)), ("p95", percentile(0.95)), ("p99", percentile(0.99))].into();
        Ok(Report {
            files,
            in_flight: import::in_flight::limit(client, album.id).await?,
            per_second: files as f64 / seconds,
            cores_busy,
            latency_seconds,
            cpu_ms_per_file: cpu,
            peak_memory_mb,
        })
    }
}

/// The CPU milliseconds so far and the resident bytes of this process and of each kind of its children.
fn usage(system: &mut System) -> BTreeMap<&'static str, (u64, u64)> {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let own = Pid::from_u32(std::process::id());
    let mut usage = BTreeMap::<_, (u64, u64)>::new();
    for process in system.processes().values() {
        let mut lineage = std::iter::successors(Some(process), |process| system.process(process.parent()?));
        let part = match lineage.find(|process| process.parent() == Some(own)).map(Process::name) {
            _ if process.pid() == own => OWN,
            Some(name) if name == "postgres" => "postgres",
            Some(name) if name == "temporal" => "temporal",
            Some(_) => DECODERS,
            None => continue,
        };
        let (ms, bytes) = usage.entry(part).or_default();
        (*ms, *bytes) = (*ms + process.accumulated_cpu_time(), *bytes + process.memory());
    }
    usage
}

impl Report {
    fn print(&self) -> io::Result<()> {
        let mut out = io::stdout();
        let Report { files, per_second, cores_busy, .. } = self;
        writeln!(
            out,
            "{files} files, {per_second:.1} a second, with {} cores {:.0}% busy",
            cores(),
            cores_busy * 100.0
        )?;
        writeln!(out, "\nLatency, with {} files in flight", self.in_flight)?;
        self.latency_seconds
            .iter()
            .try_for_each(|(name, seconds)| writeln!(out, "  {name:<20}{seconds:>7.2} s"))?;
        writeln!(out, "\nCPU for each file")?;
        let total = ("total", self.cpu_ms_per_file.values().sum());
        let parts = self.cpu_ms_per_file.iter().map(|(part, ms)| (*part, *ms));
        parts.chain([total]).try_for_each(|(part, ms)| writeln!(out, "  {part:<20}{ms:>7.1} ms"))?;
        writeln!(out, "\nPeak resident memory")?;
        self.peak_memory_mb.iter().try_for_each(|(part, mb)| writeln!(out, "  {part:<20}{mb:>7} MB"))
    }
}
