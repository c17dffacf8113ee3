//! A model's queue of pictures, with the sessions that serve it.
//!
//! On CUDA, ONNX Runtime plans each convolution again whenever a session's input changes shape. So with
//! fixed shapes, a model has a lane for each size of picture, and a lane has a session for each size of batch.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mekiki_domain::geometry::Size;
use mekiki_domain::monitoring::Measure;
use mekiki_domain::picture::Picture;

use super::batcher::Batcher;
use super::{Outputs, PictureGraph, cores, lock};
use crate::VisionError;
use crate::pixels::Encoding;

/// Not tuned on a GPU.
const FIXED_BATCHES: [usize; 3] = [1, 4, 16];

/// A device's memory grows with a batch's pixels: by about 100 bytes for each in the face detector.
const MOST_PIXELS_IN_A_BATCH: f32 = 1e6;

pub(super) struct Lane {
    /// Empty if it takes any.
    pub sizes: Vec<Size>,
    encoding: Encoding,
    batcher: Batcher,
    /// The smallest batch first.
    sessions: Vec<CountedSession>,
}

struct CountedSession {
    graph: PictureGraph,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    sizes: BTreeSet<[u32; 2]>,
    runs: u64,
    pictures: u64,
    time: Duration,
}

/// What one model has done since it was loaded.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub file: String,
    pub sessions: usize,
    /// The most input shapes that any one of its sessions has seen.
    pub most_shapes: usize,
    pub runs: u64,
    pub pictures: u64,
    /// How many pictures those runs had room for.
    pub places: u64,
    /// Of all runs, by the clock.
    pub time: Duration,
}

impl Lane {
    /// Each core runs one picture. Batches outgrow a core's cache: even SFace, with the most weights
    /// to share, was slower in them.
    pub fn on_each_core(sizes: &[Size], graph: PictureGraph, encoding: Encoding) -> Self {
        Self::new(sizes, vec![graph], encoding, cores())
    }

    /// Each session runs once here, so that no medium waits for its planning.
    pub fn for_size(
        size: Size,
        encoding: Encoding,
        open: impl Fn() -> Result<PictureGraph, String>,
    ) -> Result<Self, String> {
        let mut graphs = Vec::new();
        let fits = |&batch: &usize| batch == 1 || batch as f32 * size.area() <= MOST_PIXELS_IN_A_BATCH;
        for batch in FIXED_BATCHES.into_iter().filter(fits) {
            let mut graph = open()?;
            let declares_batch = graph.fixed_batch().is_some();
            graph.fix_batch(batch);
            match graph.run_pictures(&[&blank(size)], encoding) {
                Ok(_) => graphs.push(graph),
                Err(error) if graphs.is_empty() || matches!(error, VisionError::OutOfMemory(_)) => {
                    return Err(error.to_string());
                }
                // An export for one picture need not declare that.
                Err(error) => {
                    tracing::warn!("a model runs without batches of {batch} or more: {error}");
                    break;
                }
            }
            if declares_batch {
                break;
            }
        }
        Ok(Self::new(&[size], graphs, encoding, 1))
    }

    fn new(sizes: &[Size], graphs: Vec<PictureGraph>, encoding: Encoding, at_once: usize) -> Self {
        let sessions = Vec::from_iter(
            graphs.into_iter().map(|graph| CountedSession { graph, counts: Mutex::default() }),
        );
        let batcher = Batcher::new(at_once, sessions.iter().map(CountedSession::places).collect());
        Self { sizes: sizes.to_vec(), encoding, batcher, sessions }
    }

    pub fn takes(&self, size: Size) -> bool {
        self.sizes.is_empty() || self.sizes.contains(&size)
    }

    pub fn run(&self, file: &str, pictures: Vec<Picture>) -> Result<Vec<Outputs>, VisionError> {
        self.batcher.run(pictures, |batch| {
            metrics::histogram!(Measure::BatchSize.name(), "model" => file.to_owned())
                .record(batch.len() as f64);
            let session = &self.sessions[self.sessions.partition_point(|it| it.places() < batch.len())];
            let (began, outputs) = (Instant::now(), session.graph.run_pictures(batch, self.encoding));
            let mut counts = lock(&session.counts);
            counts.sizes.extend(batch.iter().map(|picture| [picture.size.width, picture.size.height]));
            counts.runs += 1;
            counts.pictures += batch.len() as u64;
            counts.time += began.elapsed();
            outputs
        })
    }

    pub fn add_to(&self, usage: &mut Usage) {
        for session in &self.sessions {
            let counts = lock(&session.counts);
            usage.sessions += 1;
            usage.most_shapes = usage.most_shapes.max(counts.sizes.len());
            usage.runs += counts.runs;
            usage.pictures += counts.pictures;
            usage.places += counts.runs * session.places() as u64;
            usage.time += counts.time;
        }
    }
}

impl CountedSession {
    fn places(&self) -> usize {
        self.graph.fixed_batch().unwrap_or(1)
    }
}

pub(super) fn blank(size: Size) -> Picture {
    Picture { size, rgb: vec![0; 3 * size.width as usize * size.height as usize] }
}
