//! Watching a canary, and rolling it back.

use mekiki_domain::rollout::RolloutChange;
use tokio::task::spawn_blocking;

use crate::runner::Runner;
use crate::step_error::StepError;

pub(crate) async fn watch(runner: &Runner) -> Result<(), StepError> {
    let store = &runner.store;
    let rollout = store.rollout().await?;
    let Some(canary) = rollout.candidate.as_ref().filter(|candidate| candidate.is_canary()) else {
        return Ok(());
    };
    let (stable, candidate) =
        (runner.pipeline(&rollout.stable).await?, runner.pipeline(&canary.pipeline).await?);
    // With the same settings both reject the same files, and one family's broken files are no verdict.
    let count_rejections = stable.prepare != candidate.prepare;
    let errors = async |pipeline: &str| store.errors(pipeline, canary.since, count_rejections).await;
    let (sample, labelled) =
        (store.sample(&stable, &candidate).await?, store.evaluation(&candidate.name, &stable.name).await?);
    let (old, new, min_media) = (stable.clone(), candidate.clone(), canary.bounds.min_media);
    let comparison = spawn_blocking(move || new.compare(&old, &sample, labelled, min_media)).await?;
    if let Some(reason) =
        canary.bounds.breach(errors(&candidate.name).await?, errors(&stable.name).await?, &comparison)
    {
        tracing::error!("rolling back {}: {reason}", candidate.name);
        store.set_failure(&candidate.name, Some(&reason)).await?;
        store
            .advance_rollout(
                &RolloutChange::RollBack { pipeline: None },
                &format!("mekiki, because {reason}"),
                Some(&rollout),
            )
            .await?;
    }
    Ok(())
}
