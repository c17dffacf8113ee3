//! The last step: combine the results, and publish them.

use mekiki_domain::analysis::combine;
use mekiki_domain::findings::{Bodies, View};
use mekiki_domain::job::Job;
use mekiki_domain::pipeline::Step;
use mekiki_store::Publication;
use mekiki_workflows::medium::Outcome;

use crate::runner::Runner;
use crate::trouble::Trouble;

pub(crate) async fn combine_and_publish(runner: &Runner, job: &Job) -> Result<Outcome, Trouble> {
    let pipeline = runner.pipeline(job).await?;
    let Some(mut outputs) = runner.store.outputs(job, &pipeline).await? else {
        return Ok(Outcome::Superseded);
    };
    let info = outputs.take(Step::Prepare)?;
    let bodies = if pipeline.pose.is_some() { outputs.take(Step::Pose)? } else { Bodies::default() };
    let views: Vec<View> = outputs.take(Step::Scene)?;
    let analysis = combine(&info, outputs.take(Step::Faces)?, bodies, &views);
    if !runner.store.publish(job, Publication { pipeline: &pipeline, info, analysis }).await? {
        return Ok(Outcome::Superseded);
    }
    tracing::info!("published");
    Ok(Outcome::Published)
}
