//! What can be asked of a frame, and the loaded models that answer.

use std::sync::Arc;
use std::time::Duration;

use mekiki_domain::findings::{Bodies, Embedding, Face};
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{
    FacesSettings, ModelFile, Pipeline, PoseSettings, SceneFamily, SceneSettings, Tables,
};

use crate::runtime::{Backend, Loaded, Model, Role, Runtime, Usage};
use crate::scene::{Glance, imagenet, siglip};
use crate::settings::{GraphSettings, Wiring};
use crate::{Device, GraphOutput, ModelFolders, VisionError, faces, graph, pose, scene, subjects};

/// Every call blocks, and works on its caller's thread: to use more cores, call from more threads.
pub struct Engine {
    pub folders: ModelFolders,
    runtime: Runtime,
    models: Loaded<(ModelFile, Role, Wiring), Model>,
}

impl Engine {
    pub fn new(folders: ModelFolders, device: Device) -> Result<Self, VisionError> {
        Ok(Self { folders, runtime: Runtime::start(device)?, models: Loaded::new() })
    }

    /// Runs models in the way that CUDA always does, so that a CPU can test it.
    pub fn with_fixed_shapes(self) -> Self {
        Self { runtime: self.runtime.with_fixed_shapes(), ..self }
    }

    pub fn usage(&self) -> Vec<Usage> {
        self.models.all().iter().map(|model| model.usage()).collect()
    }

    /// The bytes that ONNX Runtime has taken from its device, for all engines of this process.
    pub fn arena_size(&self) -> Option<u64> {
        self.runtime.onnx.arena_size()
    }

    /// Never `Auto` or `Cpu`.
    pub fn device(&self) -> Device {
        self.runtime.device()
    }

    /// What runs the models, and why nothing faster does.
    pub fn describe(&self) -> &str {
        &self.runtime.description
    }

    /// Whether the device still works. A CUDA context that has broken stays so until its process ends.
    pub fn probe(&self) -> Result<(), VisionError> {
        self.runtime.onnx.probe().map_err(VisionError::of_run)
    }

    /// Unloads the models that none of these pipelines has, once they have been idle for this long.
    pub fn unload_all_but(&self, pipelines: &[&Pipeline], idle: Duration) {
        let is_wanted = |(file, role, _): &(ModelFile, Role, Wiring)| {
            pipelines.iter().any(|&pipeline| match role.tower {
                Some(_) => (&pipeline.scene.classifier, siglip::role(&pipeline.scene)) == (file, *role),
                None => Tables::from(pipeline.clone()).models().any(|model| model == *file),
            })
        };
        for (model, ..) in self.models.unload(idle, is_wanted) {
            tracing::info!(file = model.file, "unloaded a model that the rollout does not need");
        }
    }

    /// Largest first.
    pub fn faces(
        &self,
        settings: &FacesSettings,
        frame: &Frame,
    ) -> Result<Vec<(Face, Embedding)>, VisionError> {
        faces::analyze(&self.face_models(settings)?, settings, checked(frame)?)
    }

    /// `faces` are this frame's, and show where someone may be lying down.
    pub fn pose(
        &self,
        settings: &PoseSettings,
        frame: &Frame,
        faces: &[Face],
    ) -> Result<Bodies, VisionError> {
        pose::analyze(&self.pose_models(settings)?, settings, checked(frame)?, faces)
    }

    /// Hand all of a medium's glances to [`Engine::finish_scene`].
    pub fn scene(&self, settings: &SceneSettings, frame: &Frame) -> Result<Glance, VisionError> {
        match settings.family {
            SceneFamily::ImageNet => {
                scene::classify(&*self.model(&settings.classifier, &imagenet::CLASSIFIER)?, checked(frame)?)
            }
            SceneFamily::Siglip => Ok(scene::glance(checked(frame)?)),
        }
    }

    /// Leaves an embedding in the few frames that represent the medium.
    pub fn finish_scene(&self, settings: &SceneSettings, glances: &mut [Glance]) -> Result<(), VisionError> {
        let (file, middle) = (&settings.classifier, glances.len() / 2);
        match settings.family {
            SceneFamily::ImageNet => {
                let others = glances.iter_mut().enumerate().filter(|(index, _)| *index != middle);
                others.for_each(|(_, glance)| glance.embedding = None);
                Ok(())
            }
            SceneFamily::Siglip => {
                siglip::embed_differing(&*self.model(file, &siglip::role(settings))?, glances)
            }
        }
    }

    pub fn graph(&self, settings: &GraphSettings, frame: &Frame) -> Result<GraphOutput, VisionError> {
        let model = self.wired_model(&settings.model, &graph::role(settings), &settings.wiring)?;
        graph::run(&model, settings, checked(frame)?)
    }

    pub fn graph_on_faces(
        &self,
        settings: &GraphSettings,
        frame: &Frame,
        faces: &[&Face],
        margin: f32,
    ) -> Result<Vec<GraphOutput>, VisionError> {
        let model = self.wired_model(&settings.model, &graph::role(settings), &settings.wiring)?;
        graph::run_on_faces(&model, settings, checked(frame)?, faces, margin)
    }

    fn face_models(&self, settings: &FacesSettings) -> Result<faces::Models, VisionError> {
        Ok(faces::Models {
            detector: self.model(&settings.detector, &faces::DETECTOR)?,
            embedder: self.model(&settings.embedder, &faces::EMBEDDER)?,
            mesh: self.model(&settings.mesh, &faces::MESH)?,
            subjects: settings
                .subjects
                .as_ref()
                .map(|file| self.model(file, &subjects::DETECTOR))
                .transpose()?,
        })
    }

    fn pose_models(&self, settings: &PoseSettings) -> Result<pose::Models, VisionError> {
        Ok(pose::Models {
            detector: self.model(&settings.detector, &subjects::DETECTOR)?,
            landmarks: self.model(&settings.landmarks, pose::role(settings.family))?,
        })
    }

    pub(crate) fn model(&self, file: &ModelFile, role: &Role) -> Result<Arc<Model>, VisionError> {
        self.wired_model(file, role, &Wiring::default())
    }

    fn wired_model(&self, file: &ModelFile, role: &Role, wiring: &Wiring) -> Result<Arc<Model>, VisionError> {
        let load = || Model::load(&self.runtime, &self.folders, file, role, wiring);
        self.models.get((file.clone(), *role, wiring.clone()), load)
    }
}

/// The steps rely on what this checks.
fn checked(frame: &Frame) -> Result<&Frame, VisionError> {
    let (size, bytes) = (frame.picture.size, frame.picture.rgb.len());
    if size.area() == 0.0 || frame.original.area() == 0.0 {
        return Err(VisionError::BadFrame("it has no pixels".into()));
    }
    if (3 * size.width as usize).checked_mul(size.height as usize) != Some(bytes) {
        return Err(VisionError::BadFrame(format!(
            "{bytes} bytes do not fill {}×{}",
            size.width, size.height
        )));
    }
    Ok(frame)
}
