//! The last step: combine the results, and publish them.

use mekiki_domain::job::Job;
use mekiki_domain::media_info::Kind;
use mekiki_store::{Publication, Published};
use mekiki_workflows::medium::Outcome;

use crate::meter;
use crate::runner::Runner;
use crate::trouble::Trouble;

pub(crate) async fn combine_and_publish(runner: &Runner, job: &Job) -> Result<Outcome, Trouble> {
    if job.shadow {
        runner.store.end_shadow(job, None).await?;
        meter::ended(job, "shadow");
        return Ok(Outcome::Saved);
    }
    let pipeline = runner.pipeline(job).await?;
    let Some(outputs) = runner.store.outputs(job, &pipeline).await? else { return Ok(Outcome::Superseded) };
    let (info, analysis) = outputs.combine(&pipeline)?;
    match runner
        .store
        .publish(job, Publication { pipeline: &pipeline, info: &info, analysis: &analysis })
        .await?
    {
        None => return Ok(Outcome::Superseded),
        Some(Published::First(latency)) => {
            meter::first_published(job, latency, (info.kind == Kind::Photo).then_some(&analysis))
        }
        Some(Published::Again) => {}
    }
    meter::ended(job, "analyzed");
    tracing::info!("published");
    Ok(Outcome::Published)
}
