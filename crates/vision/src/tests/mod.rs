//! Tests with the real models, on the sample photos and on pictures made from them.

mod engine;
mod faces;
mod fixed_shapes;
mod parity;
mod pose;
mod runtimes;
mod scene;
mod siglip;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use mekiki_domain::findings::{Embedding, View};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::{Frame, Picture};
use mekiki_domain::pipeline::{ModelFile, SceneSettings};

use crate::convert::{Numbers, Recipe, to_onnx};
use crate::runtime::{Backend, PictureGraph, Role, Runtime};
use crate::{Defaults, Device, Engine, ModelFolders, VisionError};

static DEFAULTS: LazyLock<Defaults> = LazyLock::new(|| Defaults::with(&folders()));
static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::new(folders(), Device::OnnxRuntime).unwrap());
static FIXED: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(folders(), Device::OnnxRuntime).unwrap().with_fixed_shapes());

/// Downloads stay in the target folder. Conversions do too, so a change to one raises its revision.
pub(crate) fn folders() -> ModelFolders {
    let program = std::env::current_exe().unwrap();
    let cache = program.ancestors().nth(3).unwrap().join("tmp/cache");
    ModelFolders { given: std::env::var_os("MEKIKI_MODELS_DIR").map(PathBuf::from), cache }
}

pub(crate) fn standard() -> &'static Defaults {
    &DEFAULTS
}

/// With all its outputs.
pub(crate) fn open(graph: &[u8]) -> PictureGraph {
    let session = Runtime::start(Device::OnnxRuntime).unwrap().onnx.open(graph).unwrap();
    PictureGraph::with_all_outputs(session, &Default::default()).unwrap()
}

/// The graph of a default model in these numbers.
fn converted(file: &ModelFile, role: &Role, numbers: Numbers) -> Vec<u8> {
    to_onnx(&file.file, &folders().path(file).unwrap(), Recipe { numbers, ..role.recipe(file, false) })
        .unwrap()
}

/// Libraries load once in a process, so a test of a missing one runs itself again. True in that second run.
fn is_run_with(variable: &str, value: &str) -> bool {
    if std::env::var(variable).is_ok_and(|set| set == value) {
        return true;
    }
    let (mut fresh, test) = (Command::new(std::env::current_exe().unwrap()), std::thread::current());
    let output = fresh.args(["--exact", test.name().unwrap()]).env(variable, value).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    false
}

pub(crate) fn sample(name: &str) -> Picture {
    let jpeg = std::fs::read(format!("{}/../../samples/{name}.jpg", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let image = turbojpeg::decompress(&jpeg, turbojpeg::PixelFormat::RGB).unwrap();
    Picture { size: Size { width: image.width as u32, height: image.height as u32 }, rgb: image.pixels }
}

pub(crate) fn painted(width: u32, height: u32, colour: impl Fn(u32, u32) -> [u8; 3]) -> Picture {
    let pixels: Vec<_> = (0..width * height).map(|index| colour(index % width, index / width)).collect();
    Picture { size: Size { width, height }, rgb: pixels.into_flattened() }
}

/// Smeared over seven steps, as by a shaken camera.
pub(crate) fn blurred(picture: &Picture, [right, down]: [u32; 2]) -> Picture {
    painted(picture.size.width, picture.size.height, |x, y| {
        let trail = [0, 1, 2, 3, 4, 5, 6].map(|step| pixel(picture, x + step * right, y + step * down));
        [0, 1, 2].map(|channel| (trail.iter().map(|pixel| u32::from(pixel[channel])).sum::<u32>() / 7) as u8)
    })
}

/// Past the edge, the nearest pixel.
fn pixel(picture: &Picture, x: u32, y: u32) -> [u8; 3] {
    let Size { width, height } = picture.size;
    picture.rgb.as_chunks().0[(y.min(height - 1) * width + x.min(width - 1)) as usize]
}

fn side_by_side(left: &Picture, right: &Picture) -> Picture {
    painted(left.size.width + right.size.width, left.size.height, |x, y| {
        match x.checked_sub(left.size.width) {
            None => pixel(left, x, y),
            Some(x) => pixel(right, x, y),
        }
    })
}

fn scene_of(settings: &SceneSettings, frame: &Frame) -> Result<(View, Embedding), VisionError> {
    scene_by(&ENGINE, settings, frame)
}

fn scene_by(
    engine: &Engine,
    settings: &SceneSettings,
    frame: &Frame,
) -> Result<(View, Embedding), VisionError> {
    let mut glances = [engine.scene(settings, frame)?];
    engine.finish_scene(settings, &mut glances)?;
    let [glance] = glances;
    Ok((glance.view, glance.embedding.unwrap()))
}

fn photo(picture: Picture) -> Frame {
    let size = picture.size;
    Frame::new(picture, None, size)
}
