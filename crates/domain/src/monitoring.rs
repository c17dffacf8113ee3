//! What an operator watches, worked out from the counts that every process keeps.

mod cost;
mod drift;
mod measure;
mod status;
mod tally;
#[cfg(test)]
mod tests;

pub use self::cost::{Cost, CostLine, OTHER_WORK, Prices};
pub use self::drift::{Drift, Shift};
pub use self::measure::Measure;
pub use self::status::{
    AlbumBacklog, Backlog, Database, Health, History, Observed, Queue, QueueDepth, State, Status, Unfinished,
    WebhookLoad,
};
pub use self::tally::{Percentiles, Tally};

/// The days of counts that drift and cost are worked out from.
pub const DAYS_READ: i32 = 30;
/// The length of the short rollups.
pub const INTERVAL_SECONDS: i64 = 300;
