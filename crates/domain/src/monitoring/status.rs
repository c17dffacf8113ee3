//! The state of the whole system, as `mekiki status` and the admin page show it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Cost, Drift, INTERVAL_SECONDS, Measure, Percentiles, Prices, Tally};
use crate::ids::AlbumId;
use crate::trace::Waiting;

/// Figures of the past are over the window, but for `drift` and `cost`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = SystemStatus)]
pub struct Status {
    pub window_seconds: u64,
    /// From an upload to its first published result.
    pub latency: Percentiles,
    /// The same, for `upload` and `import` apart.
    pub latency_by_priority: BTreeMap<String, Percentiles>,
    /// The share of runs that were rejected or failed.
    pub error_rate: f64,
    /// Runs by how they ended: `analyzed`, `rejected`, `failed` or `shadow`.
    pub media: BTreeMap<String, u64>,
    pub oldest_unfinished_seconds: Option<f64>,
    pub backlog: Backlog,
    pub queues: Vec<Queue>,
    pub steps: Vec<StepLoad>,
    /// Each model's mean.
    pub batch_sizes: BTreeMap<String, f64>,
    pub dependencies: Vec<Dependency>,
    pub postgres: Database,
    pub webhook: WebhookLoad,
    pub drift: Vec<Drift>,
    pub cost_per_million: Option<f64>,
    pub cost: Cost,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = MediaBacklog)]
pub struct Backlog {
    /// For `upload` and `import`, without paused albums.
    pub unfinished: BTreeMap<String, Unfinished>,
    pub parked: u64,
    /// The ten with the most unfinished media, and those that are paused.
    pub albums: Vec<AlbumBacklog>,
    /// The five that have waited longest, without paused albums.
    pub oldest: Vec<Waiting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlbumBacklog {
    pub album_id: AlbumId,
    pub name: String,
    pub external_id: Option<String>,
    pub paused: bool,
    pub count: u64,
    pub oldest_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct WebhookLoad {
    /// Whether one was ever configured.
    pub enabled: bool,
    /// Events that wait to be delivered, and the age of the oldest.
    pub backlog: u64,
    pub oldest_seconds: Option<f64>,
    /// Attempts, by how they ended.
    pub delivered: u64,
    pub failed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Unfinished {
    pub count: u64,
    pub oldest_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Queue {
    pub name: String,
    /// Null while Temporal does not answer.
    pub now: Option<QueueDepth>,
    pub wait: Percentiles,
}

/// The backlog is as Temporal estimates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueueDepth {
    pub backlog: u64,
    pub oldest_seconds: f64,
    /// Those that are alive.
    pub workers: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepLoad {
    pub name: String,
    /// Of the time in the window in which mekiki ran.
    pub per_second: f64,
    pub errors: u64,
    pub time: Percentiles,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Dependency {
    pub name: String,
    pub state: State,
    pub errors: u64,
    pub time: Percentiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = DependencyState)]
pub enum State {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub postgres: State,
    pub temporal: State,
    pub objects: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Database {
    /// To the whole server.
    pub connections: u64,
    pub max_connections: u64,
    pub size_bytes: u64,
    /// Of mekiki's own tables and their indexes.
    pub table_bytes: u64,
}

/// All that a status is made from.
pub struct Observed {
    pub now: Timestamp,
    pub window_seconds: u64,
    /// The part of the window in which mekiki ran.
    pub seconds_running: f64,
    pub recent: Vec<Tally>,
    pub daily: Vec<(Date, Tally)>,
    /// See [`Cost::of`].
    pub ever: Vec<Tally>,
    pub backlog: Backlog,
    pub queues: Vec<(String, Option<QueueDepth>)>,
    pub health: Health,
    pub postgres: Database,
    /// Without its attempts.
    pub webhook: WebhookLoad,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct History {
    /// Each five minutes of the last day in which mekiki ran.
    pub points: Vec<Point>,
    /// Each pipeline's last 30 days.
    pub drift: Vec<Drift>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Point {
    /// Its start.
    pub at: Timestamp,
    pub media_per_second: f64,
    pub error_rate: f64,
    pub latency: Percentiles,
    /// By queue, step and dependency.
    pub wait_p95: BTreeMap<String, f64>,
    pub step_p95: BTreeMap<String, f64>,
    pub call_p95: BTreeMap<String, f64>,
}

impl Health {
    pub fn each(self) -> [(&'static str, State); 3] {
        [("postgres", self.postgres), ("temporal", self.temporal), ("objects", self.objects)]
    }
}

impl Status {
    pub fn of(observed: Observed, prices: Prices) -> Self {
        let Observed {
            now,
            window_seconds,
            seconds_running,
            recent,
            daily,
            ever,
            backlog,
            queues,
            health,
            postgres,
            webhook,
        } = observed;
        let by_label = |measure| Tally::by_label(measure, &recent);
        let time =
            |measure, name: &str| by_label(measure).get(name).map(Tally::percentiles).unwrap_or_default();
        let count = |measure, name: &str| by_label(measure).get(name).map_or(0, |tally| tally.sum as u64);
        let queue = |(name, now): (String, _)| Queue { wait: time(Measure::QueueWait, &name), name, now };
        let step = |(name, tally): (String, Tally)| StepLoad {
            per_second: tally.count() as f64 / seconds_running.max(1.0),
            errors: count(Measure::StepErrors, &name),
            time: tally.percentiles(),
            name,
        };
        let dependency = |(name, state): (&str, _)| Dependency {
            name: name.to_owned(),
            state,
            errors: count(Measure::CallErrors, name),
            time: time(Measure::CallTime, name),
        };
        let cost = Cost::of(&daily, &ever, postgres.table_bytes, prices, now);
        Self {
            window_seconds,
            latency: Tally::total(Measure::Latency, &recent).percentiles(),
            latency_by_priority: for_each_label(Measure::Latency, &recent, |tally| Some(tally.percentiles())),
            error_rate: runs_and_error_rate(&recent).1,
            media: for_each_label(Measure::Media, &recent, |tally| Some(tally.sum as u64)),
            oldest_unfinished_seconds: backlog
                .unfinished
                .values()
                .filter_map(|it| it.oldest_seconds)
                .reduce(f64::max),
            backlog,
            queues: queues.into_iter().map(queue).collect(),
            steps: by_label(Measure::StepTime).into_iter().map(step).collect(),
            batch_sizes: for_each_label(Measure::BatchSize, &recent, Tally::mean),
            dependencies: health.each().map(dependency).into(),
            postgres,
            webhook: WebhookLoad {
                delivered: count(Measure::WebhookAttempts, "delivered"),
                failed: count(Measure::WebhookAttempts, "failed"),
                ..webhook
            },
            drift: Drift::current(&daily, TimeZone::UTC.to_datetime(now).date()),
            cost_per_million: cost.per_million,
            cost,
        }
    }
}

impl History {
    pub fn of(recent: Vec<(Timestamp, Tally)>, daily: &[(Date, Tally)], now: Timestamp) -> Self {
        let mut intervals = BTreeMap::<_, Vec<_>>::new();
        recent.into_iter().for_each(|(at, tally)| intervals.entry(at).or_default().push(tally));
        let point = |(at, tallies): (Timestamp, Vec<Tally>)| {
            let p95 = |measure| for_each_label(measure, &tallies, |tally| tally.percentiles().p95);
            let (runs, error_rate) = runs_and_error_rate(&tallies);
            Point {
                at,
                media_per_second: runs / now.duration_since(at).as_secs().clamp(1, INTERVAL_SECONDS) as f64,
                error_rate,
                latency: Tally::total(Measure::Latency, &tallies).percentiles(),
                wait_p95: p95(Measure::QueueWait),
                step_p95: p95(Measure::StepTime),
                call_p95: p95(Measure::CallTime),
            }
        };
        Self { points: intervals.into_iter().map(point).collect(), drift: Drift::of_each_day(daily) }
    }
}

fn for_each_label<T>(
    measure: Measure,
    tallies: &[Tally],
    figure: impl Fn(&Tally) -> Option<T>,
) -> BTreeMap<String, T> {
    Tally::by_label(measure, tallies)
        .into_iter()
        .filter_map(|(label, tally)| Some((label, figure(&tally)?)))
        .collect()
}

/// No user waits for a shadow, so those do not count.
fn runs_and_error_rate(tallies: &[Tally]) -> (f64, f64) {
    let ended = Tally::by_label(Measure::Media, tallies);
    let [analyzed, rejected, failed] =
        ["analyzed", "rejected", "failed"].map(|how| ended.get(how).map_or(0.0, |it| it.sum));
    let runs = analyzed + rejected + failed;
    (runs, (rejected + failed) / runs.max(1.0))
}
