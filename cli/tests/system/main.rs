//! Tests against real Temporal, Postgres, S3 and models. One binary, so that they link once.

mod access;
mod api;
mod chaos;
mod compose;
mod embedded;
mod harness;
mod keepsakes;
mod monitoring;
mod objects;
mod people;
mod publishing;
mod recovery;
mod rollouts;
mod webhook;
