//! A step's settings, whatever their kind. This is all that other crates see of one.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use mekiki_domain::comparison::{Check, Pair};
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{External, Table};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, VisionError};
use serde::Deserialize;
use serde_json::Value;

use crate::trial::Trial;
use crate::{Form, Kind, LocalKind, Observation, Samples};

pub enum Step {
    Local(Arc<dyn Local>),
    External(External),
}

/// See [`Kind`] for each.
pub trait Configured: Send + Sync {
    fn kind(&self) -> &'static str;
    fn revision(&self) -> i32;
    /// With every default filled in.
    fn table(&self) -> Table;
    fn check(&self) -> Result<(), String>;
    fn versioned(&self) -> Value;
    fn form(&self) -> Form<'_>;
    fn labels(&self, output: &Value) -> Vec<String>;
    fn observe(&self, output: &Value) -> Vec<Observation>;
    /// `None` if an output is not of this kind.
    fn difference(&self, before: &Value, after: &Value) -> Option<f64>;
    /// Empty if `baseline` is of another kind.
    fn compare(&self, baseline: &dyn Configured, step: &str, pairs: &[Pair]) -> Vec<Check>;
}

/// See [`LocalKind`].
pub trait Local: Configured {
    fn start(self: Arc<Self>) -> Arc<dyn Run>;
    /// Returns its outputs, for the steps that need it.
    fn try_out(
        &self,
        trial: &Trial,
        needed: &Samples<Outputs>,
        is_new: bool,
    ) -> Result<Samples<Value>, String>;
}

/// A step on its way through a medium's frames.
pub trait Run: Send + Sync {
    /// Frames may come in any order, and from several threads.
    fn add(&self, engine: &Engine, index: usize, frame: &Frame, needed: &Outputs) -> Result<(), VisionError>;
    /// Call it once, after all frames.
    fn finish(&self, engine: &Engine) -> Result<StepResult, VisionError>;
}

struct Findings<K: LocalKind>(Arc<K>, Mutex<BTreeMap<usize, K::Finding>>);

impl Deref for Step {
    type Target = dyn Configured;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Local(step) => &**step,
            Self::External(step) => step,
        }
    }
}

impl<K: Kind> Configured for K {
    fn kind(&self) -> &'static str {
        K::NAME
    }

    fn revision(&self) -> i32 {
        K::REVISION
    }

    fn table(&self) -> Table {
        Table::of(self)
    }

    fn check(&self) -> Result<(), String> {
        Kind::check(self)
    }

    fn versioned(&self) -> Value {
        Kind::versioned(self)
    }

    fn form(&self) -> Form<'_> {
        Kind::form(self)
    }

    fn labels(&self, output: &Value) -> Vec<String> {
        K::Output::deserialize(output).map(<K as Kind>::labels).unwrap_or_default()
    }

    fn observe(&self, output: &Value) -> Vec<Observation> {
        K::Output::deserialize(output).map(<K as Kind>::observe).unwrap_or_default()
    }

    fn difference(&self, before: &Value, after: &Value) -> Option<f64> {
        let [before, after] = [before, after].map(|output| K::Output::deserialize(output).ok());
        Some(<K as Kind>::difference(before?, after?))
    }

    fn compare(&self, baseline: &dyn Configured, step: &str, pairs: &[Pair]) -> Vec<Check> {
        let baseline = K::deserialize(baseline.table().settings).ok().filter(|_| baseline.kind() == K::NAME);
        baseline.map(|baseline| Kind::compare(self, &baseline, step, pairs)).unwrap_or_default()
    }
}

impl<K: LocalKind> Local for K {
    fn start(self: Arc<Self>) -> Arc<dyn Run> {
        Arc::new(Findings(self, Mutex::default()))
    }

    fn try_out(
        &self,
        trial: &Trial,
        needed: &Samples<Outputs>,
        is_new: bool,
    ) -> Result<Samples<Value>, String> {
        trial.run(self, needed, is_new)
    }
}

impl<K: LocalKind> Run for Findings<K> {
    fn add(&self, engine: &Engine, index: usize, frame: &Frame, needed: &Outputs) -> Result<(), VisionError> {
        let finding = self.0.run(engine, frame, needed)?;
        self.1.lock().unwrap_or_else(PoisonError::into_inner).insert(index, finding);
        Ok(())
    }

    fn finish(&self, engine: &Engine) -> Result<StepResult, VisionError> {
        let by_frame = std::mem::take(&mut *self.1.lock().unwrap_or_else(PoisonError::into_inner));
        let mut findings = Vec::from_iter(by_frame.into_values());
        self.0.finish(engine, &mut findings)?;
        Ok(self.0.combine(findings))
    }
}
