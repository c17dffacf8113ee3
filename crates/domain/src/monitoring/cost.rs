//! Measured worker time, stored bytes and Temporal actions, times the operator's prices.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Measure, Tally};

const DAYS_A_MONTH: f64 = 30.0;
/// What is booked beside a pipeline's steps, which may not take these names. None of it runs on a GPU worker.
pub const OTHER_WORK: [&str; 7] =
    ["upload", "prepare", "best_shot", "regroup", "render", "upkeep", "postgres"];

/// In any one currency.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Prices {
    pub cpu_worker_hour: f64,
    pub gpu_worker_hour: f64,
    pub objects_gb_month: f64,
    pub postgres_gb_month: f64,
    pub million_actions: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cost {
    pub prices: Prices,
    /// Those that were first published in the last 30 days.
    pub media: u64,
    /// All the work of those days and a month of its storage, for a million of them; null before the first.
    pub per_million: Option<f64>,
    /// At the pace of the last 30 days, with all that is stored so far.
    pub per_month: f64,
    pub lines: Vec<CostLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CostLine {
    /// Empty for what all pipelines share.
    pub pipeline: String,
    pub step: String,
    /// Its part of the whole cost for a million new media. The lines' parts add up to that.
    #[serde(default)]
    #[schema(required)]
    pub part_of_million: f64,
    /// For a million runs of this step, or new media. A result that is reused is no run. It is the sum of the next three.
    pub per_million: f64,
    pub workers: f64,
    pub storage: f64,
    pub temporal: f64,
    pub per_month: f64,
}

impl Prices {
    pub fn worker_hour(&self, step: &str) -> f64 {
        if OTHER_WORK.contains(&step) { self.cpu_worker_hour } else { self.gpu_worker_hour }
    }
}

impl Cost {
    /// `ever` holds the stored bytes and the latencies of all time; `database_bytes` is what the tables take now.
    pub fn of(
        daily: &[(Date, Tally)],
        ever: &[Tally],
        database_bytes: u64,
        prices: Prices,
        now: Timestamp,
    ) -> Self {
        let tallies = || daily.iter().map(|(_, tally)| tally);
        let media = Tally::total(Measure::Latency, tallies()).count() as f64;
        let runs_of = |pipeline: &str, step: &str| {
            let own = |measure| {
                Tally::total(measure, tallies().filter(|it| it.pipeline == pipeline && it.label == step))
            };
            let ended =
                tallies().filter(|it| !["failed", "shadow"].contains(&&*it.label) && it.pipeline == pipeline);
            match (pipeline, step) {
                ("", _) => media,
                (_, "upload") => Tally::total(Measure::Media, ended).sum,
                _ => own(Measure::StepTime).count() as f64 - own(Measure::StepErrors).sum,
            }
        };
        let first_day = daily.iter().map(|(day, _)| *day).min().map(|day| day.at(0, 0, 0, 0));
        let elapsed =
            first_day.map(|first| TimeZone::UTC.to_datetime(now).duration_since(first).as_secs_f64());
        let months = (elapsed.unwrap_or(0.0) / 86_400.0).max(1.0) / DAYS_A_MONTH;

        let mut spent = BTreeMap::<(&str, &str), CostLine>::new();
        for (_, tally) in daily {
            let Tally { pipeline, label: step, sum, .. } = tally;
            let line = spent.entry((pipeline, step));
            match tally.measure {
                Measure::WorkerTime => line.or_default().workers += sum / 3.6e9 * prices.worker_hour(step),
                Measure::StoredBytes => line.or_default().storage += sum / 1e9 * prices.objects_gb_month,
                Measure::Actions => line.or_default().temporal += sum / 1e6 * prices.million_actions,
                _ => {}
            }
        }
        for tally in ever.iter().filter(|tally| tally.measure == Measure::StoredBytes) {
            spent.entry((&tally.pipeline, &tally.label)).or_default().per_month +=
                tally.sum / 1e9 * prices.objects_gb_month;
        }
        // The database's growth is not metered, so each recent medium is taken to have added the average.
        let published = Tally::total(Measure::Latency, ever).count();
        let database = spent.entry(("", "postgres")).or_default();
        database.per_month = database_bytes as f64 / 1e9 * prices.postgres_gb_month;
        database.storage = database.per_month / published.max(1) as f64 * media;

        let total: f64 = spent.values().map(|line| line.workers + line.storage + line.temporal).sum();
        let lines = Vec::from_iter(spent.into_iter().map(|((pipeline, step), line)| {
            let spent = line.workers + line.storage + line.temporal;
            let part_of_million = if media > 0.0 { spent / media * 1e6 } else { 0.0 };
            let runs = runs_of(pipeline, step);
            let [workers, storage, temporal] = [line.workers, line.storage, line.temporal]
                .map(|cost| if runs > 0.0 { cost / runs * 1e6 } else { 0.0 });
            CostLine {
                pipeline: pipeline.to_owned(),
                step: step.to_owned(),
                part_of_million,
                per_million: workers + storage + temporal,
                workers,
                storage,
                temporal,
                per_month: line.per_month + (line.workers + line.temporal) / months,
            }
        }));
        Self {
            prices,
            media: media as u64,
            per_million: (media > 0.0).then(|| total / media * 1e6),
            per_month: lines.iter().map(|line| line.per_month).sum(),
            lines,
        }
    }
}
