//! Whether a pipeline's steps give what its `[decisions]` read.

use std::collections::BTreeMap;

use mekiki_domain::pipeline::Pipeline;
use mekiki_domain::results::searchable_label;

use crate::{Form, Step};

/// A misspelt label would keep nothing out, and nobody would notice.
pub(crate) fn check(pipeline: &Pipeline, steps: &BTreeMap<String, Step>) -> Result<(), String> {
    let form_of =
        |setting: &str, step: &str| match steps.get(step).filter(|_| pipeline.extra.contains_key(step)) {
            Some(step) => Ok(step.form()),
            None => {
                let own = Vec::from_iter(pipeline.extra.keys().cloned()).join(", ");
                let own = if own.is_empty() { "none".to_owned() } else { own };
                Err(format!("{setting} names {step}, which is no step of your own; this pipeline has {own}"))
            }
        };
    let decisions = &pipeline.decisions;
    if let Some(step) = &decisions.rating
        && !matches!(form_of("rating", step)?, Form::Any | Form::Number)
    {
        return Err(format!("rating needs one number for a medium, which {step} does not give"));
    }
    if let Some(step) = &decisions.best_second
        && form_of("best_second", step)? != Form::Any
    {
        return Err(format!(
            "best_second needs a list of seconds, which {step} does not give; an external step can"
        ));
    }
    for (step, label) in decisions.labels() {
        if label.trim().is_empty() {
            return Err(format!("keep_out takes labels as step:label, not {step:?}"));
        }
        let is_named = |known: &String| searchable_label(step, known) == searchable_label(step, label);
        match form_of("keep_out", step)? {
            Form::Labels(known) if !known.iter().any(is_named) => {
                return Err(format!(
                    "keep_out names {label}, which {step} never gives; it has {}",
                    known.join(", ")
                ));
            }
            Form::Number | Form::Other => {
                return Err(format!("keep_out needs labels, which {step} does not give"));
            }
            Form::Any | Form::Labels(_) => {}
        }
    }
    Ok(())
}
