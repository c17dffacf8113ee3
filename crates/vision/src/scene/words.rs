//! Runs SigLIP 2's text tower.

use std::sync::OnceLock;

use mekiki_domain::findings::{Embedding, similarity, unit_vector};
use mekiki_domain::pipeline::{ModelFile, SceneSettings};
use mekiki_domain::search::Words;

use super::vocabulary::Vocabulary;
use crate::convert::siglip::{Tower, WIDTH};
use crate::runtime::{Loaded, Role, Runtime, Session, open_converted};
use crate::{Device, ModelFolders, VisionError, convert};

pub(crate) const TEXT: Role = Role { tower: Some(Tower::Text), ..Role::PLAIN };

/// One copy serves the API and the worker where they share a process.
static TEXT_TOWERS: Loaded<(ModelFile, ModelFile), TextTower> = Loaded::new();

/// The model puts texts that mean nothing close together, and these show where.
const GIBBERISH: [&str; 4] = ["qzvkt", "brolmit", "ksdjfh wjeh", "ぬへぽぞ"];
/// A text that is this like gibberish means nothing: if its words are in the vocabulary, and if they are not.
const MEANINGLESS: [f32; 2] = [0.91, 0.855];
/// Made-up words are up to this much more like some picture than a match has to be.
const DOUBT: f64 = 0.03;

struct TextTower {
    vocabulary: Vocabulary,
    session: Box<dyn Session>,
    gibberish: OnceLock<Embedding>,
}

/// It runs on the CPU, and blocks. The first call loads the model, and downloads it if it is missing.
pub fn embed_text(
    folders: &ModelFolders,
    settings: &SceneSettings,
    text: &str,
) -> Result<Embedding, VisionError> {
    with_tower(folders, settings, |tower| tower.embed(text))
}

/// The same for a search. `None` if the text means nothing to the model.
pub fn read_words(
    folders: &ModelFolders,
    settings: &SceneSettings,
    text: &str,
) -> Result<Option<Words>, VisionError> {
    with_tower(folders, settings, |tower| {
        let (embedding, is_familiar) = (tower.embed(text)?, tower.vocabulary.is_familiar(text)?);
        let means_something =
            similarity(&embedding, tower.gibberish()?) < MEANINGLESS[usize::from(!is_familiar)];
        let mut thresholds = settings.search;
        thresholds.least_similarity += if is_familiar { 0.0 } else { DOUBT };
        Ok(means_something.then(|| Words {
            model: settings.classifier.sha256.clone(),
            embedding,
            thresholds,
        }))
    })
}

/// Whether the vocabulary has most of its words. That runs no model.
pub fn is_familiar(
    folders: &ModelFolders,
    settings: &SceneSettings,
    text: &str,
) -> Result<bool, VisionError> {
    with_tower(folders, settings, |tower| tower.vocabulary.is_familiar(text))
}

fn with_tower<T>(
    folders: &ModelFolders,
    settings: &SceneSettings,
    work: impl FnOnce(&TextTower) -> convert::Result<T>,
) -> Result<T, VisionError> {
    let file = &settings.classifier;
    let tokenizer =
        settings.tokenizer.as_ref().ok_or_else(|| VisionError::unusable(&file.file, "it reads no words"))?;
    let tower =
        TEXT_TOWERS.get((file.clone(), tokenizer.clone()), || TextTower::load(folders, file, tokenizer))?;
    work(&tower).map_err(|error| VisionError::unusable(&file.file, error))
}

impl TextTower {
    fn load(folders: &ModelFolders, file: &ModelFile, tokenizer: &ModelFile) -> Result<Self, VisionError> {
        let runtime = Runtime::start(Device::OnnxRuntime)?;
        Ok(Self {
            vocabulary: Vocabulary::open(folders, file, tokenizer)?,
            session: open_converted(&runtime.onnx, folders, file, TEXT.recipe(file, false))?.0,
            gibberish: OnceLock::new(),
        })
    }

    fn gibberish(&self) -> convert::Result<&Embedding> {
        if let Some(known) = self.gibberish.get() {
            return Ok(known);
        }
        let all = GIBBERISH.iter().map(|text| self.embed(text)).collect::<convert::Result<Vec<_>>>()?;
        Ok(self
            .gibberish
            .get_or_init(|| unit_vector((0..WIDTH).map(|at| all.iter().map(|one| one[at]).sum()).collect())))
    }

    fn embed(&self, text: &str) -> convert::Result<Embedding> {
        Ok(unit_vector(self.session.run_plain(&self.vocabulary.input(text)?)?))
    }
}
