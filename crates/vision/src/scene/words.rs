//! Runs SigLIP 2's text tower.

use mekiki_domain::findings::{Embedding, unit_vector};
use mekiki_domain::pipeline::{ModelFile, SceneSettings};

use super::vocabulary::Vocabulary;
use crate::convert::siglip::Tower;
use crate::runtime::{Loaded, Role, Runtime, Session, open_converted};
use crate::{Device, ModelFolders, VisionError, convert};

pub(crate) const TEXT: Role = Role { tower: Some(Tower::Text), ..Role::PLAIN };

/// One copy serves the API and the worker where they share a process.
static TEXT_TOWERS: Loaded<(ModelFile, ModelFile), TextTower> = Loaded::new();

struct TextTower {
    vocabulary: Vocabulary,
    session: Box<dyn Session>,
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
    fn load(folders: &ModelFolders, file: &ModelFile, tokenizer: &ModelFile) -> Result<Self, VisionError> {
        let runtime = Runtime::start(Device::OnnxRuntime)?;
        Ok(Self {
            vocabulary: Vocabulary::open(folders, file, tokenizer)?,
            session: open_converted(&runtime.onnx, folders, file, TEXT.recipe(file, false))?.0,
        })
    }

    fn embed(&self, text: &str) -> convert::Result<Embedding> {
        Ok(unit_vector(self.session.run_plain(&self.vocabulary.input(text)?)?))
    }
}
