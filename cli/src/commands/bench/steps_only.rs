//! `mekiki bench --steps-only`: the GPU worker's steps on frames in memory, checked against ONNX Runtime on the CPU.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use mekiki_activities::WaveRunner;
use mekiki_domain::findings::similarity;
use mekiki_domain::media_info::{MediaInfo, PrepareSettings};
use mekiki_domain::pipeline::BUILT_IN_PIPELINES;
use mekiki_domain::results::StepResult;
use mekiki_media::{DecoderPool, Output};
use mekiki_steps::{Configured, Kinds, Runnable, Step, built_in_pipelines};
use mekiki_vision::{Device, Engine, Usage};
use serde::Serialize;
use tokio::task::spawn_blocking;

use super::Bench;
use crate::settings::{Folders, cores};
use crate::terminal::{note, print_json_line, printable};
use crate::{WrongCall, import};

/// Files past this many frames are left out. A photo's frame takes about 0.3 MB.
const MOST_FRAMES: usize = 2000;
const MOST_CHECKED: usize = 50;
/// The devices round to other numbers, and CUDA pads pictures more, so results differ a little.
const LARGEST_DIFFERENCE: f64 = 0.2;
const LEAST_COSINE: f64 = 0.97;

#[derive(Args)]
pub struct StepsOnly {
    /// Time only the GPU worker's steps, without Temporal or Postgres, and check them against the CPU
    #[arg(long)]
    pub steps_only: bool,
    /// Run the models on the CPU in the way that CUDA does
    #[arg(long, requires = "steps_only")]
    fixed_shapes: bool,
    /// Repeat the files until this time has passed
    #[arg(long, requires = "steps_only", default_value_t = 10, value_name = "N")]
    seconds: u64,
}

struct Medium {
    info: MediaInfo,
    jpegs: Vec<Bytes>,
}

type Results = BTreeMap<String, StepResult>;

#[derive(Serialize)]
pub struct Report {
    pipeline: String,
    device: String,
    slots: usize,
    files: usize,
    per_second: f64,
    /// What ONNX Runtime has taken from the device.
    arena_mb: Option<u64>,
    models: Vec<ModelReport>,
    against_cpu: BTreeMap<String, Agreement>,
    agrees_with_cpu: bool,
}

#[derive(Serialize)]
struct ModelReport {
    file: String,
    /// By the clock.
    ms_per_file: f64,
    pictures_per_run: f64,
    /// The share of the batches' places that held a picture.
    batches_full: f64,
    sessions: usize,
    most_shapes_in_a_session: usize,
}

/// Means over the checked media.
#[derive(Serialize)]
struct Agreement {
    /// From 0, the same, to 1.
    difference: f64,
    /// Of each of the CPU's embeddings with the closest of the device's.
    cosine: Option<f64>,
}

pub async fn measure(bench: &Bench, folders: &Folders) -> anyhow::Result<Report> {
    let (workers, models, fixed_shapes) =
        (&bench.embedded.workers, folders.models()?, bench.steps.fixed_shapes);
    let name = bench.options.pipeline.as_ref().unwrap_or(&bench.embedded.first.first_pipeline).clone();
    let device = workers.device;
    let (engine, reference, pipeline) = spawn_blocking(move || {
        let unknown = || WrongCall(format!("--steps-only takes one of {}", BUILT_IN_PIPELINES.join(", ")));
        let pipeline =
            built_in_pipelines(&models).into_iter().find(|it| it.name == name).ok_or_else(unknown)?;
        let engine = Engine::new(models.clone(), device)?;
        let engine = if fixed_shapes { engine.with_fixed_shapes() } else { engine };
        let pipeline = Kinds::default().load(pipeline).map_err(anyhow::Error::msg)?;
        anyhow::Ok((engine, Engine::new(models, Device::OnnxRuntime)?, pipeline))
    })
    .await??;
    let (slots, options) = (workers.gpu_slots(engine.device()), workers.cpu_options()?);
    let decoders = DecoderPool::new(options.program, vec!["decoder".into()], options.decoder_limits);
    let paths = import::find(vec![bench.folder.clone()], Path::new("")).await?.into_paths();
    let media = decode_all(Arc::new(decoders), paths, &pipeline.prepare).await?;
    ensure!(
        !media.is_empty(),
        WrongCall(format!("there are no photos or videos in {}", bench.folder.display()))
    );

    // This round also loads the models.
    let (measured, checked) =
        (WaveRunner::new(Arc::new(engine), slots), &media[..media.len().min(MOST_CHECKED)]);
    let found = run_all(&measured, &pipeline, checked.iter(), slots, |results| results).await?;
    let (before, began, time) =
        (measured.engine.usage(), Instant::now(), Duration::from_secs(bench.steps.seconds));
    let repeats = media.iter().cycle().take_while(|_| began.elapsed() < time);
    let runs = run_all(&measured, &pipeline, media.iter().chain(repeats), slots, drop).await?.len();
    let (per_second, usage) =
        (runs as f64 / began.elapsed().as_secs_f64(), before.iter().zip(measured.engine.usage()));
    // Before the reference adds its own to the CPU's arena.
    let arena_mb = measured.engine.arena_size().map(|bytes| bytes / 1_000_000);

    let reference = WaveRunner::new(Arc::new(reference), cores());
    let expected = run_all(&reference, &pipeline, checked.iter(), cores(), |results| results).await?;
    let agreement = |(name, step): (&String, &Step)| {
        let pairs = Vec::from_iter(expected.iter().zip(&found).map(|(a, b)| [&a[name], &b[name]]));
        (name.clone(), Agreement::of(&**step, &pairs))
    };
    let against_cpu = BTreeMap::from_iter(pipeline.steps.iter().map(agreement));
    Ok(Report {
        pipeline: pipeline.name.clone(),
        device: measured.engine.device().to_string(),
        slots,
        files: media.len(),
        per_second,
        arena_mb,
        models: usage.map(|(before, after)| ModelReport::of(before, after, runs)).collect(),
        agrees_with_cpu: against_cpu.values().all(Agreement::is_close),
        against_cpu,
    })
}

async fn decode_all(
    decoders: Arc<DecoderPool>,
    paths: Vec<PathBuf>,
    settings: &PrepareSettings,
) -> anyhow::Result<Vec<Medium>> {
    let decoding = stream::iter(paths).map(|path| {
        let (decoders, settings) = (decoders.clone(), settings.clone());
        spawn_blocking(move || {
            decode(&decoders, &path, &settings).with_context(|| path.display().to_string())
        })
    });
    let (mut decoded, mut media, mut frames) = (decoding.buffered(cores()), Vec::new(), 0);
    while frames < MOST_FRAMES
        && let Some(outcome) = decoded.try_next().await?
    {
        match outcome {
            Ok(medium) => {
                frames += medium.jpegs.len();
                media.push(medium);
            }
            Err(error) => note(format!("Left out {}", printable(&format!("{error:#}")))),
        }
    }
    Ok(media)
}

fn decode(decoders: &DecoderPool, path: &Path, settings: &PrepareSettings) -> anyhow::Result<Medium> {
    let mut frames = BTreeMap::new();
    let info = decoders.prepare(&File::open(path)?, settings, None, &mut |output| {
        if let Output::Frame { index, jpeg } = output {
            frames.insert(index, Bytes::from(jpeg));
        }
        ControlFlow::Continue(())
    })?;
    Ok(Medium { info, jpegs: frames.into_values().collect() })
}

/// What `keep` makes of each medium's results, in order.
async fn run_all<T>(
    runner: &WaveRunner,
    pipeline: &Runnable,
    media: impl Iterator<Item = &Medium>,
    at_once: usize,
    keep: impl Fn(Results) -> T,
) -> anyhow::Result<Vec<T>> {
    let run = async |(index, Medium { info, jpegs }): (usize, &Medium)| {
        let results = runner.run_in_memory(pipeline, info, jpegs).await;
        anyhow::Ok((index, keep(results.map_err(|cause| anyhow!(cause.message))?)))
    };
    let kept: BTreeMap<_, _> =
        stream::iter(media.enumerate()).map(run).buffer_unordered(at_once).try_collect().await?;
    Ok(kept.into_values().collect())
}

impl Agreement {
    fn of(step: &dyn Configured, pairs: &[[&StepResult; 2]]) -> Self {
        let mean =
            |values: Vec<f64>| (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
        let (mut differences, mut cosines) = (Vec::new(), Vec::new());
        for pair in pairs {
            let [expected, found] =
                pair.map(|result| serde_json::from_str(&result.output).unwrap_or_default());
            differences.push(step.difference(&expected, &found).unwrap_or(1.0));
            let [expected, found] = pair.map(|result| result.embeddings.iter().flat_map(|it| &it.vectors));
            // A face that only one of them found counts as a difference instead.
            if expected.clone().count() == found.clone().count() {
                let closest = |one| found.clone().map(|other| similarity(one, other)).fold(-1.0, f32::max);
                cosines.extend(expected.map(|one| f64::from(closest(one))));
            }
        }
        Self { difference: mean(differences).unwrap_or(0.0), cosine: mean(cosines) }
    }

    fn is_close(&self) -> bool {
        self.difference <= LARGEST_DIFFERENCE && self.cosine.is_none_or(|cosine| cosine >= LEAST_COSINE)
    }
}

impl ModelReport {
    fn of(before: &Usage, after: Usage, files: usize) -> Self {
        let pictures = (after.pictures - before.pictures) as f64;
        Self {
            ms_per_file: (after.time - before.time).as_secs_f64() * 1e3 / files as f64,
            pictures_per_run: pictures / (after.runs - before.runs).max(1) as f64,
            batches_full: pictures / (after.places - before.places).max(1) as f64,
            sessions: after.sessions,
            most_shapes_in_a_session: after.most_shapes,
            file: after.file,
        }
    }
}

impl Report {
    pub fn show(&self, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            print_json_line(self)?
        } else {
            self.print()?
        };
        ensure!(self.agrees_with_cpu, "the results on {} are not those of the CPU", self.device);
        Ok(())
    }

    fn print(&self) -> io::Result<()> {
        let (mut out, Self { pipeline, device, slots, files, per_second, .. }) = (io::stdout(), self);
        writeln!(
            out,
            "{files} files, {per_second:.1} a second, with {pipeline} on {device} and {slots} slots"
        )?;
        if let Some(megabytes) = self.arena_mb {
            writeln!(out, "ONNX Runtime's arena has {megabytes} MB")?;
        }
        writeln!(out, "\nms a file  Batch  Full  Sessions  Most shapes  Model")?;
        for model in &self.models {
            let ModelReport { ms_per_file: ms, pictures_per_run: batch, sessions, file, .. } = model;
            let (full, shapes) = (model.batches_full * 100.0, model.most_shapes_in_a_session);
            writeln!(out, "{ms:>9.1}  {batch:>5.1}  {full:>3.0}%  {sessions:>8}  {shapes:>11}  {file}")?;
        }
        writeln!(out, "\nAgainst the CPU  Difference  Cosine")?;
        for (step, agreement) in &self.against_cpu {
            let cosine = agreement.cosine.map(|cosine| format!("{cosine:.4}")).unwrap_or_default();
            let verdict = if agreement.is_close() { "ok" } else { "FAIL" };
            writeln!(out, "  {step:<15}{:>10.3}  {cosine:>6}  {verdict}", agreement.difference)?;
        }
        Ok(())
    }
}
