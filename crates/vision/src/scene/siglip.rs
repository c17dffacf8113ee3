//! Runs SigLIP 2, which gives pictures and words embeddings that can be compared.

use std::path::Path;

use mekiki_domain::findings::{Embedding, unit_vector};
use mekiki_domain::geometry::Size;
use mekiki_domain::pipeline::{ModelFile, SceneSettings};
use tokenizers::{EncodeOptions, Tokenizer};

use super::Glance;
use crate::convert::siglip::{SIDE, TEXT_TOKENS, TOKEN_TABLE, Tower, WIDTH, assemble};
use crate::convert::weights::Weights;
use crate::pixels::{Encoding, resized};
use crate::runtime::{Loaded, Model, Role, Runtime, Session, Sizes, Tensor, Values, open_converted, size};
use crate::{Device, ModelFolders, VisionError, convert};

pub(crate) const INPUT_SIZE: Size = size(SIDE, SIDE);
pub(crate) const PICTURES: Role = Role {
    encoding: Encoding::standardised([0.5; 3], [0.5; 3]),
    outputs: &[0],
    trial_size: INPUT_SIZE,
    trial_outputs: &[WIDTH],
    sizes: Sizes::One,
};

const MOST_FRAMES: usize = 8;
/// Frames are compared at this size. They differ if their colours are this far apart on average, of 255.
const THUMBNAIL: Size = Size { width: 8, height: 8 };
const LEAST_DIFFERENCE: f32 = 10.0;

const PADDING_TOKEN: u32 = 0;
const END_TOKEN: u32 = 1;

/// One copy serves the API and the worker where they share a process.
static TEXT_TOWERS: Loaded<(ModelFile, ModelFile), TextTower> = Loaded::new();

pub(crate) struct TextTower {
    tokenizer: Tokenizer,
    /// The token table is half of the file, and a text needs only its own rows.
    weights: Weights,
    session: Session,
}

pub(crate) fn load_pictures(
    runtime: &Runtime,
    folders: &ModelFolders,
    file: &ModelFile,
) -> Result<Model, VisionError> {
    let (name, convert) = conversion(runtime.device, file, Tower::Pictures);
    Model::load_converted(&runtime.with_tf32(), folders, file, &PICTURES, &Default::default(), &name, convert)
}

/// The middle frame, and then each time the one that is least like those taken.
pub(crate) fn embed_differing(model: &Model, glances: &mut [Glance]) -> Result<(), VisionError> {
    let inputs = Vec::from_iter(glances.iter_mut().filter_map(|glance| glance.input.take()));
    let thumbnails = Vec::from_iter(inputs.iter().map(|input| resized(input, THUMBNAIL)));
    let (mut chosen, mut distances) = (Vec::new(), vec![f32::MAX; inputs.len()]);
    let mut next = (!inputs.is_empty()).then_some(inputs.len() / 2);
    while let Some(index) = next.filter(|_| chosen.len() < MOST_FRAMES) {
        chosen.push(index);
        for (distance, other) in distances.iter_mut().zip(&thumbnails) {
            let gaps = other.rgb.iter().zip(&thumbnails[index].rgb).map(|(a, b)| f32::from(a.abs_diff(*b)));
            *distance = distance.min(gaps.sum::<f32>() / other.rgb.len() as f32);
        }
        let farthest = (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        next = farthest.filter(|&index| distances[index] >= LEAST_DIFFERENCE);
    }
    let outputs = model.run(chosen.iter().map(|&index| inputs[index].clone()))?;
    for (place, (index, mut outputs)) in chosen.into_iter().zip(outputs).enumerate() {
        glances[index].embedding = Some(unit_vector(outputs.swap_remove(0)));
        glances[index].view.embedding = Some(place as u8);
    }
    Ok(())
}

/// It runs on the CPU, and blocks. The first call loads the model, and downloads it if it is missing.
pub fn embed_text(
    folders: &ModelFolders,
    settings: &SceneSettings,
    text: &str,
) -> Result<Embedding, VisionError> {
    let file = &settings.classifier;
    let tokenizer =
        settings.tokenizer.as_ref().ok_or_else(|| VisionError::unusable(&file.file, "it reads no words"))?;
    let tower =
        TEXT_TOWERS.get((file.clone(), tokenizer.clone()), || TextTower::load(folders, file, tokenizer))?;
    tower.embed(text).map_err(|error| VisionError::unusable(&file.file, error))
}

impl TextTower {
    pub(crate) fn load(
        folders: &ModelFolders,
        file: &ModelFile,
        tokenizer: &ModelFile,
    ) -> Result<Self, VisionError> {
        let unreadable = |error| VisionError::unusable(&tokenizer.file, error);
        let (name, convert) = conversion(Device::Cpu, file, Tower::Text);
        Ok(Self {
            tokenizer: tokenizers::from_file(folders.path(tokenizer)?).map_err(unreadable)?,
            session: open_converted(&Runtime::start(Device::Cpu)?, folders, file, &name, convert)?,
            weights: Weights::open(&folders.path(file)?)
                .map_err(|error| VisionError::unusable(&file.file, error))?,
        })
    }

    /// As in its training: lower case, and of one length. A longer text is cut.
    pub(crate) fn tokens(&self, text: &str) -> convert::Result<Vec<u32>> {
        let plain = Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
        let encoded = self.tokenizer.encode(plain.as_str(), &EncodeOptions::default()).wait();
        let encoded = encoded.map_err(|_| "the text cannot be split into tokens")?;
        let own = encoded.iter().flat_map(|encoding| encoding.ids()).copied();
        let own = own.filter(|token| ![PADDING_TOKEN, END_TOKEN].contains(token)).take(TEXT_TOKENS - 1);
        Ok(own.chain([END_TOKEN]).chain([PADDING_TOKEN; TEXT_TOKENS]).take(TEXT_TOKENS).collect())
    }

    pub(crate) fn embed(&self, text: &str) -> convert::Result<Embedding> {
        let mut rows = Vec::with_capacity(TEXT_TOKENS * WIDTH);
        for start in self.tokens(text)?.into_iter().map(|token| token as usize * WIDTH) {
            rows.extend(self.weights.part(TOKEN_TABLE, start..start + WIDTH)?);
        }
        let input = Tensor { shape: vec![1, TEXT_TOKENS, WIDTH], values: Values::Float32(rows.into()) };
        let Session { inputs, outputs, .. } = &self.session;
        let output = self.session.run(&[(&inputs[0].name, &input)], &[&outputs[0].name])?.swap_remove(0);
        Ok(unit_vector(output.values.into_floats()))
    }
}

/// The name of a tower's cached graph, and how to make it. CUDA has no fast kernels for the runtime's
/// 8-bit operators, so it runs floats.
fn conversion(
    device: Device,
    file: &ModelFile,
    tower: Tower,
) -> (String, impl FnOnce(&Path) -> convert::Result<Vec<u8>>) {
    let in_integers = device != Device::Cuda;
    let name = format!(
        "{}.r{}.{tower:?}{}.onnx",
        file.sha256,
        convert::REVISION,
        if in_integers { ".int8" } else { "" }
    );
    (name, move |path: &Path| assemble(&Weights::open(path)?, tower, in_integers))
}
