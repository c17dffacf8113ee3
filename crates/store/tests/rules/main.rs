//! The store's rules, against a real Postgres. One binary, so that they link once.

mod backfills;
mod comparing;
mod due_work;
mod feed;
mod harness;
mod keepsakes;
mod objects;
mod pipelines;
mod plans;
mod publishing;
mod schema;
