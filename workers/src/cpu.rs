//! The CPU worker: workflows, decoding, publishing, schedules and the webhook.

use std::path::PathBuf;
use std::time::Duration;

use mekiki_activities::CpuActivities;
use mekiki_media::{DecoderLimits, DecoderPool};

use mekiki_workflows::{CPU_QUEUE, Temporal, register_workflows};
use temporalio_sdk::WorkerOptions;

use crate::serve::{serve, until_it_works};
use crate::{Setup, Webhook};

/// How soon a wiped Temporal gets its schedules back.
const NAMESPACE_CHECK: Duration = Duration::from_secs(15);

pub struct CpuOptions {
    /// The `mekiki` binary, whose `decoder` command the pool runs.
    pub program: PathBuf,
    pub decoder_limits: DecoderLimits,
    pub webhook: Option<Webhook>,
}

pub async fn run_cpu(setup: Setup, options: CpuOptions) -> anyhow::Result<()> {
    let Setup { store, temporal, stop, .. } = &setup;
    if options.webhook.is_some() {
        until_it_works(stop, || store.enable_webhook()).await;
    }
    let decoders = DecoderPool::new(options.program, vec!["decoder".into()], options.decoder_limits);
    let activities = CpuActivities::new(store.clone(), temporal.clone(), decoders);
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
        outcome = serve(&setup, CPU_QUEUE, register) => outcome,
        never = keep_namespace(temporal) => never,
        never = deliveries => never,
    }
}

async fn keep_namespace(temporal: &Temporal) -> ! {
    // Replaced at every start, which also brings their definitions up to this release's.
    temporal.drop_schedules().await.ok();
    loop {
        let kept = async { temporal.ensure_search_attributes().await.and(temporal.ensure_schedules().await) };
        if let Err(error) = kept.await {
            tracing::warn!("could not check search attributes and schedules: {error}");
        }
        tokio::time::sleep(NAMESPACE_CHECK).await;
    }
}
