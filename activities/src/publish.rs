//! The last step: combine the results, and publish them.

use mekiki_domain::job::Job;
use mekiki_domain::media_info::Kind;
use mekiki_domain::pipeline::SCENE;
use mekiki_store::{Publication, Published};
use mekiki_workflows::medium::Outcome;

use crate::meter;
use crate::runner::Runner;
use crate::step_error::StepError;

pub(crate) async fn combine_and_publish(runner: &Runner, job: &Job) -> Result<Outcome, StepError> {
    let pipeline = runner.pipeline(&job.pipeline).await?;
    let Some(results) = runner.store.results(job, &pipeline).await? else { return Ok(Outcome::Superseded) };
    let outputs = &results.outputs;
    if let Some(missing) = pipeline.required_steps().find(|&step| !outputs.0.contains_key(step)) {
        return Err(StepError::no_result(missing));
    }
    if job.shadow {
        runner.store.end_shadow(job, None).await?;
        meter::ended(job, "shadow");
        return Ok(Outcome::Saved);
    }
    let prompts = runner.prompts(&pipeline).await?;
    if pipeline.scene.reads_words() && prompts.is_none() {
        return Err(StepError::no_result(SCENE));
    }
    let (info, analysis) = outputs.combine(&pipeline, &results.likenesses, prompts.as_deref())?;
    let labels = pipeline.labels(outputs);
    let decode_thumbnail = |jpeg: &[u8]| mekiki_media::decode_frame(jpeg).ok();
    let publication = Publication {
        pipeline: &pipeline,
        results: &results,
        info: &info,
        analysis: &analysis,
        labels,
        decode_thumbnail,
    };
    match runner.store.publish(job, publication).await? {
        None => return Ok(Outcome::Superseded),
        Some(Published::First(latency)) => {
            meter::first_published(job, latency);
            if info.kind == Kind::Photo {
                meter::new_photo(&pipeline, outputs, &analysis);
            }
        }
        Some(Published::Again) => {}
    }
    meter::ended(job, "analyzed");
    tracing::info!("published");
    Ok(Outcome::Published)
}
