//! A registered pipeline whose settings are read: what it has to run for a medium, and in which order.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use mekiki_domain::pipeline::{PREPARE, Pipeline, Registered};
use mekiki_domain::plan::{ExternalStep, Plan, Stage};
use mekiki_domain::results::{Outputs, Revisions, joint_revision, published_revision, searchable_label};

use crate::{Local, Step};

/// Raise it when a change to decoding alters frames or metadata. A backfill then decodes each medium again.
const PREPARE_REVISION: i32 = 3;
/// Those of its revisions that altered the frames. Only they make the other steps run again.
const REVISIONS_OF_FRAMES: &[i32] = &[1];
/// Bounds what a search has to look through for one medium and step.
const MOST_LABELS: usize = 64;

pub struct Runnable {
    pub pipeline: Registered,
    pub steps: BTreeMap<String, Step>,
    /// Each step is in the first wave after all that it needs.
    pub waves: Vec<Vec<String>>,
}

impl Runnable {
    /// Of a result that this process makes from the `stored` ones. It rises with the step's own code
    /// and with each of its inputs, so a result never passes for newer than what it was made from.
    pub fn revision(&self, step: &str, stored: &Revisions) -> i32 {
        let Some(own) = self.steps.get(step) else { return PREPARE_REVISION };
        let revision_of = |input: &str| stored.get(input).copied().unwrap_or(1);
        let frames = REVISIONS_OF_FRAMES.partition_point(|&revision| revision <= revision_of(PREPARE)) as i32;
        joint_revision(
            self.needs(step).iter().map(|input| revision_of(input)).chain([frames, own.revision()]),
        )
    }

    /// Whether running the step here would give a newer result than the one that is stored.
    pub fn is_due(&self, step: &str, stored: &Revisions) -> bool {
        stored.get(step).is_none_or(|&revision| revision < self.revision(step, stored))
    }

    /// What a medium's revision is once every step has run on this release.
    pub fn latest_revision(&self) -> i32 {
        published_revision(self.after_running(Revisions::new()).into_values())
    }

    /// The steps that are due. Unless it `waits_for_all`, it continues without an optional one that is late.
    pub fn plan(&self, stored: &Revisions, waits_for_all: bool) -> Plan {
        let after = self.after_running(stored.clone());
        let (mut plan, mut placed) = (Plan::new(), BTreeMap::<&str, (usize, bool)>::new());
        for (name, step) in self.in_order().filter(|&(name, _)| stored.get(name) != after.get(name)) {
            let is_local = matches!(step, Step::Local(_));
            // One activity can run local steps one after another, which costs less than a stage for each.
            let after_need =
                |&(stage, was_local): &(usize, bool)| stage + usize::from(!(was_local && is_local));
            let needed = self.needs(name).iter().filter_map(|need| placed.get(need.as_str()));
            let stage = needed.map(after_need).max().unwrap_or(0);
            placed.insert(name, (stage, is_local));
            plan.resize_with(plan.len().max(stage + 1), Stage::default);
            match step {
                Step::Local(_) => plan[stage].built_in.push(name.to_owned()),
                Step::External(step) => plan[stage].external.push(ExternalStep {
                    name: name.to_owned(),
                    queue: step.queue.clone(),
                    timeout_seconds: step.timeout_seconds,
                    wait_seconds: (self.is_optional(name) && !waits_for_all).then_some(step.wait_seconds),
                    heartbeat_seconds: (step.heartbeat_seconds > 0).then_some(step.heartbeat_seconds),
                }),
            }
        }
        plan
    }

    /// Each step after those that it needs.
    pub fn in_order(&self) -> impl Iterator<Item = (&str, &Step)> {
        self.waves.iter().flatten().map(|name| (name.as_str(), &self.steps[name]))
    }

    /// Those of them that mekiki's own workers run.
    pub fn local_steps(&self) -> impl Iterator<Item = (&str, &Arc<dyn Local>)> {
        self.in_order().filter_map(|(name, step)| match step {
            Step::Local(step) => Some((name, step)),
            Step::External(_) => None,
        })
    }

    /// Each as `step:label`.
    pub fn labels(&self, outputs: &Outputs) -> Vec<String> {
        let mut all = Vec::new();
        for (name, step) in &self.steps {
            let labels = outputs.0.get(name).map(|output| step.labels(output)).unwrap_or_default();
            all.extend(labels.iter().take(MOST_LABELS).map(|label| searchable_label(name, label)));
        }
        all.sort();
        all.dedup();
        all
    }

    fn after_running(&self, mut stored: Revisions) -> Revisions {
        for step in [PREPARE].into_iter().chain(self.in_order().map(|(name, _)| name)) {
            if self.is_due(step, &stored) {
                stored.insert(step.to_owned(), self.revision(step, &stored));
            }
        }
        stored
    }
}

impl Deref for Runnable {
    type Target = Registered;

    fn deref(&self) -> &Registered {
        &self.pipeline
    }
}

pub(crate) fn waves(pipeline: &Pipeline) -> Result<Vec<Vec<String>>, String> {
    let (mut waiting, mut waves) = (Vec::from_iter(pipeline.steps()), Vec::<Vec<String>>::new());
    for (name, needed) in
        waiting.iter().flat_map(|name| pipeline.needs(name).iter().map(move |it| (name, it)))
    {
        if !waiting.contains(&needed.as_str()) {
            return Err(format!("[{name}] needs {needed}, which is no step of this pipeline"));
        } else if pipeline.is_optional(needed) {
            return Err(format!("[{name}] cannot need {needed}, which is optional"));
        }
    }
    while !waiting.is_empty() {
        let earlier = waves.concat();
        let ready = waiting.extract_if(.., |name| pipeline.needs(name).iter().all(|it| earlier.contains(it)));
        let ready = Vec::from_iter(ready.map(str::to_owned));
        if ready.is_empty() {
            return Err(format!("these steps wait for each other: {}", waiting.join(", ")));
        }
        waves.push(ready);
    }
    Ok(waves)
}
