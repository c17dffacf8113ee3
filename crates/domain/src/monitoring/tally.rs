//! The values of one series over some time, in a form that adds up across processes and times.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Measure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub measure: Measure,
    /// Empty where there is none, as is `label`.
    pub pipeline: String,
    pub label: String,
    /// For each of the measure's buckets.
    pub counts: Vec<u64>,
    pub sum: f64,
}

/// In seconds, and null where there was nothing to time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Percentiles {
    pub count: u64,
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
}

impl Tally {
    pub fn new(measure: Measure, pipeline: &str, label: &str) -> Self {
        let counts = vec![0; measure.bounds().len() + 1];
        Self { measure, pipeline: pipeline.to_owned(), label: label.to_owned(), counts, sum: 0.0 }
    }

    pub fn record(&mut self, value: f64) {
        self.counts[self.measure.bounds().partition_point(|&bound| bound < value)] += 1;
        self.sum += value;
    }

    pub fn add(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(own, other)| *own += other);
        self.sum += other.sum;
    }

    /// Those of one measure, added up.
    pub(super) fn total<'a>(measure: Measure, tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::new(measure, "", "");
        tallies.into_iter().filter(|tally| tally.measure == measure).for_each(|tally| total.add(tally));
        total
    }

    /// The same, for each label.
    pub(super) fn by_label<'a>(
        measure: Measure,
        tallies: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeMap<String, Self> {
        let mut totals = BTreeMap::new();
        for tally in tallies.into_iter().filter(|tally| tally.measure == measure) {
            totals
                .entry(tally.label.clone())
                .or_insert_with(|| Self::new(measure, "", &tally.label))
                .add(tally);
        }
        totals
    }

    pub(super) fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub(super) fn mean(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.sum / self.count() as f64)
    }

    pub(super) fn percentiles(&self) -> Percentiles {
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| self.percentile(share));
        Percentiles { count: self.count(), p50, p95, p99 }
    }

    /// Takes a bucket's values to be spread evenly, as Prometheus does.
    fn percentile(&self, share: f64) -> Option<f64> {
        let (bounds, mut rank) = (self.measure.bounds(), share * self.count() as f64);
        for (index, &count) in self.counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            if rank <= count as f64 {
                let low = index.checked_sub(1).map_or(0.0, |below| bounds[below]);
                return Some(low + (bounds.get(index).unwrap_or(&low) - low) * rank / count as f64);
            }
            rank -= count as f64;
        }
        None
    }
}
