//! Timing the calls to Postgres and the object store, and counting those that fail.

use std::time::Instant;

use mekiki_domain::monitoring::Measure;

pub(crate) const POSTGRES: &str = "postgres";
pub(crate) const OBJECTS: &str = "objects";

pub(crate) async fn timed<T>(dependency: &'static str, call: impl Future<Output = T>) -> T {
    let (began, outcome) = (Instant::now(), call.await);
    metrics::histogram!(Measure::CallTime.name(), "dependency" => dependency).record(began.elapsed());
    outcome
}

pub(crate) fn count_error(dependency: &'static str) {
    metrics::counter!(Measure::CallErrors.name(), "dependency" => dependency).increment(1);
}
