//! The last step: combine the results, and publish them.

use mekiki_domain::job::Job;

use mekiki_store::Publication;
use mekiki_workflows::medium::Outcome;

use crate::runner::Runner;
use crate::trouble::Trouble;

pub(crate) async fn combine_and_publish(runner: &Runner, job: &Job) -> Result<Outcome, Trouble> {
    if job.shadow {
        runner.store.end_shadow(job, None).await?;
        return Ok(Outcome::Saved);
    }
    let pipeline = runner.pipeline(job).await?;
    let Some(outputs) = runner.store.outputs(job, &pipeline).await? else { return Ok(Outcome::Superseded) };
    let (info, analysis) = outputs.combine(&pipeline)?;
    if !runner.store.publish(job, Publication { pipeline: &pipeline, info, analysis }).await? {
        return Ok(Outcome::Superseded);
    }
    tracing::info!("published");
    Ok(Outcome::Published)
}
