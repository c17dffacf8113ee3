//! Any JSON, from a worker of the operator's own.

use mekiki_domain::comparison::{Basis, Check, Pair, Rule, Share, ranking};
use mekiki_domain::pipeline::{EXTERNAL, External, check_name};
use serde_json::{Value, json};

use super::Score;
use super::classifier::LONGEST_LABEL;
use crate::kind::{within, without};
use crate::{Kind, Observation, checks};

impl Kind for External {
    const NAME: &str = EXTERNAL;
    const REVISION: i32 = 1;

    type Output = Value;

    fn check(&self) -> Result<(), String> {
        check_name("queue", &self.queue)?;
        // The status shows mekiki's own queues by the short names.
        if ["cpu", "gpu", "render"].contains(&self.queue.trim_start_matches("mekiki-")) {
            return Err(format!("queue may not be {}, which is one of mekiki's own", self.queue));
        } else if self.version.is_empty() || self.version.contains(char::is_control) {
            return Err("version must be one line of text".into());
        }
        within("timeout_seconds", self.timeout_seconds, 1.0..=21_600.0)?;
        within("heartbeat_seconds", self.heartbeat_seconds, 0.0..=21_600.0)?;
        within("wait_seconds", self.wait_seconds, 1.0..=86_400.0)
    }

    fn versioned(&self) -> Value {
        let unread = self.reads.is_empty().then_some("reads");
        without(
            self,
            &Vec::from_iter(
                ["timeout_seconds", "wait_seconds", "heartbeat_seconds"].into_iter().chain(unread),
            ),
        )
    }

    /// Where the output is a list of objects with a `label`, as a classifier's is.
    fn labels(output: Value) -> Vec<String> {
        let labels = output.as_array().into_iter().flatten().filter_map(|item| item["label"].as_str());
        labels.filter(|label| label.len() <= LONGEST_LABEL).map(str::to_owned).collect()
    }

    /// Its text may be private, so only a number or its size is watched.
    fn observe(output: Value) -> Vec<Observation> {
        match output {
            Value::Number(number) => number.as_f64().map(Score::observe).unwrap_or_default(),
            Value::Bool(_) | Value::Null => vec![Observation::Category(output.to_string())],
            _ => vec![Observation::Category(format!(
                "≤{} bytes",
                output.to_string().len().next_power_of_two()
            ))],
        }
    }

    fn difference(before: Value, after: Value) -> f64 {
        match before.as_f64().zip(after.as_f64()) {
            Some((before, after)) => Score::difference(before, after),
            None => f64::from(before != after),
        }
    }

    /// Numbers and labels are judged as a score's and a classifier's are. Of other JSON, only whether there is any.
    fn compare(&self, _: &Self, step: &str, pairs: &[Pair]) -> Vec<Check> {
        let outputs = || pairs.iter().filter_map(|pair| pair.outputs::<Value>(step));
        let labels = outputs().map(|sides| sides.map(|output| Self::labels(output).into_iter().collect()));
        let mut checks = checks::labels::kept(step, &Vec::from_iter(labels));
        checks.extend(ranking::order(
            step,
            &Vec::from_iter(pairs.iter().filter_map(|pair| pair.outputs(step))),
        ));
        let is_empty = |output: &Value| [json!(null), json!([]), json!({}), json!("")].contains(output);
        let meaning = "the share of media whose result is not empty";
        let rule = Rule { topic: step, name: "results", meaning, basis: Basis::Agreement, tolerance: 0.25 };
        checks.extend(
            rule.of_shares(outputs().map(|sides| sides.map(|output| Share::from_iter([!is_empty(&output)])))),
        );
        checks
    }
}
