//! Ids, records, pipelines and pure decisions. No I/O and no async.

pub mod analysis;
pub mod bursts;
pub mod capture;
pub mod findings;
pub mod geometry;
pub mod ids;
pub mod media_info;
pub mod picture;
pub mod pipeline;
