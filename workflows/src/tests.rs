//! Workflow code changes safely: recorded histories replay, payloads keep their form, a patch works, and an upgrade
//! ends what it cannot replay.

#![allow(dead_code, reason = "the SDK's macro makes a constant for each activity, which only callers use")]

mod patching;
mod replay;
mod server;
mod upgrade;
