//! Workflow code changes safely: recorded histories replay, payloads keep their form, and a patch works.

mod patching;
mod replay;
mod server;

pub(crate) use self::patching::added_step;
