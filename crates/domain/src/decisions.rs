//! The outputs of an operator's steps that ranking and keepsakes read. They are part of no step's version.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::results::{Outputs, labels_in, searchable_label};

/// The name of their table in a pipeline.
pub const DECISIONS: &str = "decisions";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    /// A step that gives a number from 0 to 1.
    pub rating: Option<String>,
    /// Each as `step:label`.
    pub keep_out: Vec<String>,
    /// A step that gives a list of `{at, score}`.
    pub best_second: Option<String>,
}

/// What a pipeline's `[decisions]` made of one medium.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Decided {
    /// The step that gave `quality.rating`.
    pub rating: Option<String>,
    /// The step that gave `best_second`.
    pub best_second: Option<String>,
    /// The labels of `keep_out` that it does not have.
    pub passed: Vec<String>,
    /// Those that it has. No movie or book picks it.
    pub kept_out: Vec<String>,
    /// Those whose step has given no list of labels. No movie or book picks it either.
    pub unchecked: Vec<String>,
}

/// What takes the place of mekiki's own choices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Given {
    pub rating: Option<f32>,
    pub best_second: Option<f64>,
}

impl Decisions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Those that it reads.
    pub fn steps(&self) -> impl Iterator<Item = &str> {
        let named = [&self.rating, &self.best_second].into_iter().flatten().map(String::as_str);
        named.chain(self.labels().map(|(step, _)| step))
    }

    /// Each step and label of `keep_out`.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.keep_out.iter().map(|entry| entry.split_once(':').unwrap_or((entry, "")))
    }

    /// A rating or a second that is missing, or has another form, leaves mekiki's own in place.
    /// `duration` is a video's.
    pub fn apply(&self, outputs: &Outputs, duration: Option<f64>) -> (Given, Decided) {
        let output = |step: &Option<String>| outputs.0.get(step.as_ref()?);
        let given = Given {
            rating: output(&self.rating).and_then(Value::as_f64).map(|rating| rating.clamp(0.0, 1.0) as f32),
            best_second: output(&self.best_second).and_then(|seconds| best_of(seconds, duration?)),
        };
        let mut decided = Decided {
            rating: given.rating.and(self.rating.clone()),
            best_second: given.best_second.and(self.best_second.clone()),
            ..Decided::default()
        };
        for (step, label) in self.labels() {
            let wanted = searchable_label(step, label);
            let is_wanted = |label: &&str| searchable_label(step, label) == wanted;
            match outputs.0.get(step).and_then(labels_in) {
                None => decided.unchecked.push(wanted),
                Some(labels) if labels.iter().any(is_wanted) => decided.kept_out.push(wanted),
                Some(_) => decided.passed.push(wanted),
            }
        }
        (given, decided)
    }
}

impl Decided {
    /// For a medium that is on its way to another pipeline, or has failed on it.
    pub fn awaiting(mut self, next: &Decisions) -> Self {
        let wanted = next.labels().map(|(step, label)| searchable_label(step, label));
        self.unchecked.extend(wanted.filter(|label| !self.passed.contains(label)));
        self
    }

    pub fn may_be_picked(&self) -> bool {
        self.kept_out.is_empty() && self.unchecked.is_empty()
    }

    /// For an item of a keepsake.
    pub fn reasons(&self) -> Vec<String> {
        let rated = self.rating.iter().map(|step| format!("rated_by:{step}"));
        let timed = self.best_second.iter().map(|step| format!("second_by:{step}"));
        let steps = self.passed.iter().filter_map(|label| Some(label.split_once(':')?.0));
        let mut reasons =
            Vec::from_iter(rated.chain(timed).chain(steps.map(|step| format!("passed:{step}"))));
        reasons.sort();
        reasons.dedup();
        reasons
    }
}

/// The earliest of those with the highest score.
fn best_of(seconds: &Value, duration: f64) -> Option<f64> {
    let scored = seconds.as_array()?.iter().filter_map(|it| it["at"].as_f64().zip(it["score"].as_f64()));
    let within = scored.filter(|(at, _)| (0.0..=duration).contains(at));
    within.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.total_cmp(&a.0))).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn apply(output: Value, duration: Option<f64>) -> (Given, Decided) {
        let own = || Some("own".to_owned());
        let decisions = Decisions { rating: own(), keep_out: vec!["own:Bath".into()], best_second: own() };
        decisions.apply(&Outputs([("own".to_owned(), output)].into()), duration)
    }

    #[test]
    fn only_a_list_of_other_labels_passes() {
        for (output, passes) in [
            (json!([]), true),
            (json!([{"label": "fine"}]), true),
            (json!([[], [{"label": "fine"}]]), true),
            (json!([{"label": "fine"}, {"label": " BATH"}]), false),
            (json!([[], [{"label": "bath"}]]), false),
            (json!(["bath"]), false),
            (json!({"error": "no model"}), false),
            (json!(null), false),
        ] {
            assert_eq!(apply(output.clone(), None).1.may_be_picked(), passes, "{output}");
        }
        let decisions = Decisions { keep_out: vec!["own:bath".into()], ..Decisions::default() };
        assert_eq!(decisions.apply(&Outputs::default(), None).1.unchecked, ["own:bath"]);
        assert!(!Decided::default().awaiting(&decisions).may_be_picked());
        assert!(apply(json!([]), None).1.awaiting(&decisions).may_be_picked());
    }

    #[test]
    fn a_rating_is_a_number_from_0_to_1() {
        let ratings = [json!(0.25), json!(7), json!("good")].map(|output| apply(output, None).0.rating);
        assert_eq!(ratings, [Some(0.25), Some(1.0), None]);
        assert_eq!(apply(json!(0.25), None).1.reasons(), ["rated_by:own"]);
    }

    #[test]
    fn the_best_second_is_the_earliest_of_the_best_within_the_video() {
        let seconds =
            json!([{"at": 4, "score": 0.8}, {"at": 2, "score": 0.8}, {"at": 9, "score": 1}, {"at": 1}]);
        assert_eq!(apply(seconds.clone(), Some(5.0)).0.best_second, Some(2.0));
        assert_eq!(apply(seconds, None).1.best_second, None);
    }
}
