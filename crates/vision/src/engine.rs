//! What can be asked of a frame, and the loaded models that answer.

use std::sync::Arc;

use mekiki_domain::findings::{Bodies, Embedding, Face};
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{FacesSettings, ModelFile, PoseSettings, SceneFamily, SceneSettings};

use crate::runtime::{Loaded, Model, Role, Runtime, Usage};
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
    pub fn with_fixed_shapes(mut self) -> Self {
        self.runtime.fixed_shapes = true;
        self
    }

    pub fn usage(&self) -> Vec<Usage> {
        self.models.all().iter().map(|model| model.usage()).collect()
    }

    /// `Cpu` or `Cuda`.
    pub fn device(&self) -> Device {
        self.runtime.device
    }

    /// Whether the device still works. A CUDA context that has broken stays so until its process ends.
    pub fn probe(&self) -> Result<(), VisionError> {
        self.runtime.probe()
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
                let load = || siglip::load_pictures(&self.runtime, &self.folders, file);
                siglip::embed_differing(
                    &*self.models.get((file.clone(), siglip::PICTURES, Wiring::default()), load)?,
                    glances,
                )
            }
        }
    }

    pub fn graph(&self, settings: &GraphSettings, frame: &Frame) -> Result<GraphOutput, VisionError> {
        let model = self.wired_model(&settings.model, &graph::role(settings), &settings.wiring)?;
        graph::run(&model, settings, checked(frame)?)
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
