//! A model that is ready to run, from any number of threads.

use std::fs;

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;
use mekiki_domain::pipeline::ModelFile;

use super::lane::{Lane, Usage, blank};
use super::{Backend, Outputs, PictureGraph, Role, Runtime, Session, Sizes, size};
use crate::convert::Recipe;
use crate::detection::LARGEST_STRIDE;
use crate::pixels::{Encoding, fit_within};
use crate::settings::{Layout, Wiring};
use crate::{ModelFolders, VisionError, convert, files};

pub(crate) struct Model {
    /// A picture goes to the first that takes its size.
    lanes: Vec<Lane>,
    pub source: ModelFile,
    /// Then no value of a pixel can make a run fail.
    is_converted: bool,
    trial_size: Size,
    /// The only size of input that it takes, if there is one.
    pub fixed_size: Option<Size>,
    /// In the trial.
    pub output_shapes: Vec<Vec<usize>>,
}

impl Model {
    pub fn load(
        runtime: &Runtime,
        folders: &ModelFolders,
        model: &ModelFile,
        role: &Role,
        wiring: &Wiring,
    ) -> Result<Self, VisionError> {
        let (recipe, faster) = (role.recipe(model, runtime.fixed_shapes), runtime.faster_for(model));
        let loaded = if convert::is_needed(model, recipe) {
            let backend = faster.filter(|_| role.sizes == Sizes::One).unwrap_or(&runtime.onnx);
            let (session, graph) = open_converted(backend, folders, model, recipe)?;
            Self::of_converted(runtime, session, &graph, model, role, wiring)
        } else {
            Self::as_it_is(runtime, &folders.read(model)?, model, role, wiring)
        };
        loaded.map_err(|reason| VisionError::unusable(&model.file, reason))
    }

    fn as_it_is(
        runtime: &Runtime,
        bytes: &[u8],
        model: &ModelFile,
        role: &Role,
        wiring: &Wiring,
    ) -> Result<Self, String> {
        let open = || PictureGraph::new(runtime.onnx.for_unknown_graphs().open(bytes)?, wiring, role.outputs);
        let graph = open()?;
        let encoding = if graph.element.is_float() { role.encoding } else { role.encoding.unscaled() };
        let tried = Self::tried(graph, model, role, encoding)?;
        if runtime.fixed_shapes { tried.with_fixed_shapes(role, encoding, open) } else { Ok(tried) }
    }

    fn of_converted(
        runtime: &Runtime,
        session: Box<dyn Session>,
        graph: &[u8],
        model: &ModelFile,
        role: &Role,
        wiring: &Wiring,
    ) -> Result<Self, String> {
        let mut tried =
            Self::tried(PictureGraph::with_all_outputs(session, wiring)?, model, role, role.encoding)?;
        tried.is_converted = true;
        if runtime.fixed_shapes {
            let graph =
                convert::for_device(graph, role.encoding, role.grids).map_err(|error| error.to_string())?;
            let wiring = Wiring { input: None, layout: Layout::Nhwc, ..wiring.clone() };
            let open = || PictureGraph::with_all_outputs(runtime.onnx.open(&graph)?, &wiring);
            return tried.with_fixed_shapes(role, Encoding::RGB_BYTES, open);
        }
        if let (Some(faster), Sizes::Grid { frequent, .. }) = (runtime.faster_for(model), role.sizes) {
            let graph = PictureGraph::with_all_outputs(faster.open(graph)?, wiring)?;
            tried.lanes.insert(0, Lane::on_each_core(frequent, graph, role.encoding));
        }
        Ok(tried)
    }

    fn tried(
        graph: PictureGraph,
        model: &ModelFile,
        role: &Role,
        encoding: Encoding,
    ) -> Result<Self, String> {
        let own_size = graph.fixed_size().filter(|_| role.sizes != Sizes::One);
        let trial_size = own_size.map_or(role.trial_size, |[height, width]| size(width, height));
        let output_shapes = role.check_fit(&graph, trial_size)?;
        let refuses_smaller = match role.sizes {
            Sizes::Grid { smaller: Some(smaller), .. } => role.check_fit(&graph, smaller).is_err(),
            _ => false,
        };
        let fixed_size = (own_size.is_some() || refuses_smaller).then_some(trial_size);
        let lanes = vec![Lane::on_each_core(&[], graph, encoding)];
        Ok(Self { lanes, source: model.clone(), is_converted: false, trial_size, fixed_size, output_shapes })
    }

    /// The session of the trial has seen other shapes, so it is dropped.
    fn with_fixed_shapes(
        mut self,
        role: &Role,
        encoding: Encoding,
        open: impl Fn() -> Result<PictureGraph, String>,
    ) -> Result<Self, String> {
        self.lanes.clear();
        for size in self.fixed_size.map_or_else(|| role.usual_sizes(), |size| vec![size]) {
            self.lanes.push(Lane::for_size(size, encoding, &open)?);
        }
        Ok(self)
    }

    /// For a detector: the size at which a picture is shown, and that of the padded input around it.
    pub fn place(&self, picture: Size) -> (Size, Size) {
        let must_pad = self.lanes.iter().all(|lane| !lane.sizes.is_empty());
        let padded_to = self.lanes.iter().filter(|_| must_pad).flat_map(|lane| lane.sizes.iter().copied());
        let inputs = self.fixed_size.into_iter().chain(padded_to);
        let placed =
            inputs.map(|input| match picture.width <= input.width && picture.height <= input.height {
                true => (picture, input),
                false => (fit_within(picture, input), input),
            });
        let merit = |(shown, input): &(Size, Size)| (shown.area() as i64, -(input.area() as i64));
        let [width, height] =
            [picture.width, picture.height].map(|side| side.next_multiple_of(LARGEST_STRIDE as u32));
        placed.max_by_key(merit).unwrap_or((picture, Size { width, height }))
    }

    /// Each picture's outputs, in order. All their values are finite.
    pub fn run(&self, pictures: impl IntoIterator<Item = Picture>) -> Result<Vec<Outputs>, VisionError> {
        let (mut pictures, mut results) = (pictures.into_iter().peekable(), Vec::new());
        while let Some(size) = pictures.peek().map(|picture| picture.size) {
            let lane = self.lanes.iter().find(|lane| lane.takes(size));
            let lane = lane
                .ok_or_else(|| VisionError::unusable(&self.source.file, format!("it takes no {size:?}")))?;
            let alike = std::iter::from_fn(|| pictures.next_if(|picture| picture.size == size));
            results.extend(
                lane.run(&self.source.file, alike.collect())
                    .map_err(|error| self.blame(lane, size, error))?,
            );
        }
        // Without an early exit, the loop over the values is vectorised.
        let finite = |values: &Vec<f32>| values.iter().fold(true, |finite, value| finite & value.is_finite());
        if !results.iter().flatten().all(finite) {
            return Err(VisionError::BadFrame("a model's result is not a number".into()));
        }
        Ok(results)
    }

    pub fn run_one(&self, picture: Picture) -> Result<Outputs, VisionError> {
        Ok(self.run([picture])?.swap_remove(0))
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage { file: self.source.file.clone(), ..Usage::default() };
        self.lanes.iter().for_each(|lane| lane.add_to(&mut usage));
        usage
    }

    /// A backend reports a picture that a graph cannot take just as it does a broken device. So the picture is
    /// at fault if its lane still runs a blank one. A lack of memory may be over by then, and is never its fault.
    fn blame(&self, lane: &Lane, size: Size, error: VisionError) -> VisionError {
        let takes_every_picture = self.is_converted && !lane.sizes.is_empty();
        if takes_every_picture || matches!(error, VisionError::OutOfMemory(_)) {
            return error;
        }
        let known_to_fit = if lane.sizes.is_empty() { self.trial_size } else { size };
        match (lane.run(&self.source.file, vec![blank(known_to_fit)]), error) {
            (Ok(_), VisionError::DeviceFault(reason)) => {
                VisionError::BadFrame(format!("{} failed on it: {reason}", self.source.file))
            }
            (Ok(_), error) | (Err(_), error @ VisionError::DeviceFault(_)) => error,
            (Err(_), error) => VisionError::DeviceFault(error.to_string()),
        }
    }
}

/// Opens the cached graph, converting the model first if there is none or it is damaged. Also gives the graph.
pub(crate) fn open_converted(
    backend: &dyn Backend,
    folders: &ModelFolders,
    model: &ModelFile,
    recipe: Recipe,
) -> Result<(Box<dyn Session>, Vec<u8>), VisionError> {
    files::check_name(model)?;
    let name = convert::cached_name(model, recipe);
    let open_cached = || {
        let graph = fs::read(folders.cache.join(&name)).ok()?;
        match backend.open(&graph).map_err(VisionError::of_run) {
            Ok(session) => Some(Ok((session, graph))),
            Err(error @ VisionError::OutOfMemory(_)) => Some(Err(error)),
            Err(_) => None,
        }
    };
    if let Some(opened) = open_cached() {
        return opened;
    }
    let entry = folders.lock_entry(&name)?;
    // Whoever held the entry before may have converted it.
    if let Some(opened) = open_cached() {
        return opened;
    }
    tracing::info!(file = model.file, "converting a model");
    let graph = convert::to_onnx(&model.file, &folders.path(model)?, recipe);
    let graph = graph.map_err(|reason| VisionError::unusable(&model.file, reason))?;
    entry.replace(&graph).map_err(VisionError::disk(&entry.path))?;
    Ok((backend.open(&graph).map_err(|reason| VisionError::unusable(&model.file, reason))?, graph))
}
