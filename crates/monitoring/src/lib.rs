//! Metrics, rollups, readiness and the status. Other crates only record values, through `metrics`.

mod gauges;
mod health;
mod listener;
mod recorder;
mod trace;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::monitoring::{
    Health, History, INTERVAL_SECONDS, Measure, Observed, Prices, QueueDepth, State, Status,
};
use mekiki_store::{Store, StoreError};
use mekiki_workflows::Temporal;
use mekiki_workflows::queues::{QUEUES, short_name};
use tokio::sync::Mutex;

use crate::health::PATIENCE;
pub use crate::listener::{PROMETHEUS_TEXT, Readiness};
use crate::recorder::RECORDER;

/// The most that a killed process loses of its counts.
const FLUSH_INTERVAL: Duration = Duration::from_secs(10);
pub const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(24);

pub struct Monitor {
    store: Store,
    temporal: Temporal,
    /// Only the API has them, and only it reports on the whole system.
    prices: Option<Prices>,
    last_health: Mutex<Option<(Instant, Health)>>,
}

impl Monitor {
    /// From now on, what this process records is kept.
    pub fn new(store: Store, temporal: Temporal, prices: Option<Prices>) -> Arc<Self> {
        std::sync::LazyLock::force(&RECORDER);
        Arc::new(Self { store, temporal, prices, last_health: Mutex::default() })
    }

    /// Probes and flushes until it is dropped.
    pub async fn watch(&self) -> ! {
        loop {
            tokio::time::sleep(FLUSH_INTERVAL).await;
            self.health().await;
            self.flush().await;
            RECORDER.prometheus.run_upkeep();
        }
    }

    /// Adds this process's counts to the rollups. While Postgres is unavailable they wait.
    pub async fn flush(&self) {
        let store = self.store.clone();
        // A task of its own, so that a caller who stops waiting neither loses nor repeats them.
        let adding = tokio::spawn(async move {
            let tallies = RECORDER.take();
            if !tallies.is_empty() && store.add_to_rollups(&tallies).await.is_err() {
                RECORDER.put_back(tallies);
            }
        });
        tokio::time::timeout(PATIENCE, adding).await.ok();
    }

    /// The window begins with the five minutes that its start falls in.
    pub async fn status(&self, window: SignedDuration, prices: Prices) -> Result<Status, StoreError> {
        self.flush().await;
        let (now, health, store) = (Timestamp::now(), self.health().await, &self.store);
        let since =
            now - window - SignedDuration::from_secs((now - window).as_second() % INTERVAL_SECONDS + 1);
        let observed = Observed {
            now,
            window_seconds: now.duration_since(since).as_secs() as u64,
            seconds_running: store.seconds_running(since, FLUSH_INTERVAL.as_secs_f64()).await?,
            recent: store.recent_tallies(since).await?.into_iter().map(|(_, tally)| tally).collect(),
            daily: store.daily_tallies().await?,
            ever: store.tallies_of_all_time(&[Measure::StoredBytes, Measure::Latency]).await?,
            backlog: store.backlog().await?,
            queues: self.queues(health).await?,
            health,
            postgres: store.database().await?,
            webhook: store.webhook_load().await?,
        };
        Ok(Status::of(observed, prices))
    }

    /// mekiki's own, and those of external steps that are in use or still have work.
    async fn queues(&self, health: Health) -> Result<Vec<(String, Option<QueueDepth>)>, StoreError> {
        let (rollout, pipelines) = (self.store.rollout().await?, self.store.pipelines().await?);
        let mut external = BTreeMap::new();
        for pipeline in &pipelines {
            let is_candidate = rollout.candidate.as_ref().is_some_and(|it| it.pipeline == pipeline.name);
            for queue in pipeline.steps().filter_map(|step| Some(pipeline.external(step)?.queue.as_str())) {
                *external.entry(queue).or_default() |= is_candidate || rollout.stable == pipeline.name;
            }
        }
        let asked = QUEUES.map(|queue| (queue, true)).into_iter().chain(external);
        let mut depths = Vec::new();
        for (queue, is_in_use) in asked {
            depths.push(async move {
                let depth = if health.temporal == State::Up { self.depth(queue).await } else { None };
                (is_in_use || depth.is_some_and(|depth| depth.backlog > 0))
                    .then(|| (short_name(queue).to_owned(), depth))
            });
        }
        Ok(join_all(depths).await.into_iter().flatten().collect())
    }

    /// `None` without an answer. mekiki's own workers say that they are alive; of others there are only their polls.
    async fn depth(&self, queue: &str) -> Option<QueueDepth> {
        let depth = tokio::time::timeout(PATIENCE, self.temporal.depth(queue)).await.ok()?.ok()?;
        match QUEUES.contains(&queue) {
            true => {
                Some(QueueDepth { workers: self.store.live_workers(&[queue]).await.ok()?.count, ..depth })
            }
            false => Some(depth),
        }
    }

    pub async fn history(&self) -> Result<History, StoreError> {
        let now = Timestamp::now();
        Ok(History::of(
            self.store.recent_tallies(now - LONGEST_WINDOW).await?,
            &self.store.daily_tallies().await?,
            now,
        ))
    }

    /// In Prometheus's text format.
    pub async fn metrics(&self) -> String {
        let (health, mut text) = (self.health().await, String::new());
        if let Some(prices) = self.prices.filter(|_| health.postgres == State::Up) {
            match self.status(SignedDuration::ZERO, prices).await {
                Ok(status) => text = gauges::of_the_system(&status),
                Err(error) => tracing::warn!("the system's gauges are missing from this scrape: {error}"),
            }
        }
        text + &RECORDER.prometheus.render()
    }
}
