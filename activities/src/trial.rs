//! Getting a pipeline's models onto this worker, and trying a new pipeline.

use mekiki_domain::findings::similarity;
use mekiki_domain::media_info::Cause;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::Pipeline;
use mekiki_store::layout;
use mekiki_store::objects::ObjectError;
use mekiki_vision::Engine;
use tokio::task::spawn_blocking;

use crate::GpuActivities;
use crate::trouble::Trouble;

/// Two people, each large and facing the camera.
const SAMPLES: [&[u8]; 2] =
    [include_bytes!("../../samples/astronaut.jpg"), include_bytes!("../../samples/grace-hopper.jpg")];
/// An embedder that puts two strangers closer than this would put them in one album.
const MOST_STRANGERS_SIMILARITY: f32 = 0.5;

impl GpuActivities {
    /// Fetches the operator's own models from the object store, where this worker lacks them.
    pub(crate) async fn fetch_models(&self, pipeline: &Pipeline) -> Result<(), Trouble> {
        for model in pipeline.models().into_iter().filter(|model| self.engine.lacks(model)) {
            let bytes =
                self.runner.store.objects.get(&layout::model(&model.sha256)).await.map_err(|error| {
                    match error {
                        ObjectError::Missing => Trouble::Outage(Cause::new(
                            "models",
                            format!("{} is not in the object store", model.file),
                        )),
                        error => error.into(),
                    }
                })?;
            let (engine, model) = (self.engine.clone(), model.clone());
            spawn_blocking(move || engine.install(&model, &bytes)).await??;
        }
        Ok(())
    }

    pub(crate) async fn find_fault(&self, pipeline: Pipeline) -> Result<Option<String>, Trouble> {
        match self.fetch_models(&pipeline).await {
            Err(Trouble::Outage(cause)) if cause.code == "models" => return Ok(Some(cause.message)),
            fetched => fetched?,
        }
        let engine = self.engine.clone();
        let tried =
            spawn_blocking(move || try_on_samples(&engine, &pipeline).err().map(|fault| fault.to_string()))
                .await;
        Ok(tried
            .unwrap_or_else(|_| Some("a model's outputs do not have the form that its step reads".into())))
    }
}

fn try_on_samples(engine: &Engine, pipeline: &Pipeline) -> Result<(), Box<dyn std::error::Error>> {
    engine.load(pipeline)?;
    let mut embeddings = Vec::new();
    for sample in SAMPLES {
        let picture = mekiki_media::decode_frame(sample)?;
        let size = picture.size;
        let frame = Frame::new(picture, None, size);
        let largest = engine.faces(&pipeline.faces, &frame)?.into_iter().next();
        embeddings.push(largest.ok_or("it finds no face in a sample portrait")?.1);
        if let Some(pose) = &pipeline.pose {
            engine.pose(pose, &frame)?.subjects.first().ok_or("it finds no subject in a sample portrait")?;
        }
        engine.scene(&pipeline.scene, &frame)?;
    }
    match similarity(&embeddings[0], &embeddings[1]) {
        alike if alike > MOST_STRANGERS_SIMILARITY => {
            Err(format!("its embedder takes two strangers for one person (cosine {alike:.2})").into())
        }
        _ => Ok(()),
    }
}
