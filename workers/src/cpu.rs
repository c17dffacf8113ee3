//! The CPU worker: workflows, decoding, publishing, schedules, rendering and the webhook.

use std::path::PathBuf;
use std::time::Duration;

use futures::future::{join_all, try_join};
use mekiki_activities::{CpuActivities, RenderActivities};
use mekiki_media::render::Renderer;
use mekiki_media::{DecoderLimits, DecoderPool};
use mekiki_store::Store;
use mekiki_workflows::{CPU_QUEUE, RENDER_QUEUE, Temporal, register_workflows};
use temporalio_sdk::WorkerOptions;

use crate::serve::{DRAIN, serve, until_it_works};
use crate::{Setup, Webhook};

/// How soon a wiped Temporal gets its schedules back.
const NAMESPACE_CHECK: Duration = Duration::from_secs(15);

/// How often Postgres is asked whether a schedule has work.
const CHORE_CHECK: Duration = Duration::from_secs(3);

pub struct CpuOptions {
    /// The `mekiki` binary, whose `decoder` command the pool runs.
    pub program: PathBuf,
    pub decoder_limits: DecoderLimits,
    pub webhook: Option<Webhook>,
    /// Movies and photobooks that are rendered at once.
    pub render_slots: usize,
    /// Whether to keep the schedule that makes them automatically.
    pub automatic_keepsakes: bool,
}

pub async fn run_cpu(setup: Setup, options: CpuOptions) -> anyhow::Result<()> {
    let Setup { store, temporal, stop, .. } = &setup;
    if options.webhook.is_some() {
        until_it_works(stop, || store.enable_webhook()).await;
    }
    let renderer = Renderer::new(options.program.clone(), vec!["decoder".into()], options.decoder_limits);
    let renders = RenderActivities::new(store.clone(), renderer, setup.slots);
    let render_setup = Setup { slots: options.render_slots, ..setup.clone() };
    // A render takes longer than any drain, so it starts again elsewhere at once.
    let rendering = serve(&render_setup, RENDER_QUEUE, Duration::ZERO, |options| {
        options.register_activities(renders);
        Ok(())
    });
    let decoders = DecoderPool::new(options.program, vec!["decoder".into()], options.decoder_limits);
    let activities =
        CpuActivities::new(store.clone(), temporal.clone(), decoders, setup.kinds.clone(), setup.slots);
    let register = |options: &mut WorkerOptions| {
        options.register_activities(activities);
        Ok(register_workflows(options)?)
    };
    let deliveries = async {
        match &options.webhook {
            Some(webhook) => webhook.deliver_for_ever(store).await,
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        outcome = try_join(serve(&setup, CPU_QUEUE, DRAIN, register), rendering) => outcome.map(drop),
        never = keep_namespace(temporal, options.automatic_keepsakes) => never,
        never = end_unreplayable(store, temporal) => never,
        never = wake_schedules(store, temporal) => never,
        never = deliveries => never,
    }
}

/// Once, since the last migration was the last upgrade with a stop. The reconciler starts their work again.
async fn end_unreplayable(store: &Store, temporal: &Temporal) -> ! {
    let end = async || anyhow::Ok(temporal.end_unreplayable(store.migrated_at().await?).await?);
    loop {
        match end().await {
            Ok(0) => break,
            Ok(ended) => break tracing::info!(ended, "ended workflows that this release cannot replay"),
            Err(error) => tracing::warn!("could not check the workflows of an earlier release: {error}"),
        }
        tokio::time::sleep(NAMESPACE_CHECK).await;
    }
    std::future::pending().await
}

async fn wake_schedules(store: &Store, temporal: &Temporal) -> ! {
    loop {
        tokio::time::sleep(CHORE_CHECK).await;
        // An outage is in the log already, and the chores stay due.
        let chores = store.take_due_chores().await.unwrap_or_else(|error| {
            if !error.is_unreachable() {
                tracing::warn!("could not look for due chores: {error}");
            }
            Vec::new()
        });
        let wake = |chore| async move {
            if let Ok(Err(error)) = tokio::time::timeout(NAMESPACE_CHECK, temporal.wake(chore)).await {
                tracing::warn!("could not wake a schedule: {error}");
            }
        };
        join_all(chores.into_iter().map(wake)).await;
    }
}

async fn keep_namespace(temporal: &Temporal, keepsakes: bool) -> ! {
    let mut is_cleared = false;
    loop {
        let kept = async {
            let attributes = temporal.ensure_search_attributes().await;
            let cleared = if is_cleared { Ok(()) } else { temporal.clear_old_schedules().await };
            is_cleared = cleared.is_ok();
            attributes.and(cleared).and(temporal.ensure_schedules(keepsakes).await)
        };
        if let Err(error) = kept.await {
            tracing::warn!("could not check search attributes and schedules: {error}");
        }
        tokio::time::sleep(NAMESPACE_CHECK).await;
    }
}
