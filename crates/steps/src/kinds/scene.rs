//! Each frame as a whole: what it shows, what it is like, and how well it was taken.

use std::ops::RangeInclusive;

use mekiki_domain::comparison::{Check, Pair};
use mekiki_domain::findings::View;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{SCENE, SceneFamily, SceneSettings};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, Glance, VisionError};
use serde_json::{Value, json};

use crate::kind::{share_not_in_both, within};
use crate::{Kind, LocalKind, Observation, Samples, checks};

const MOST_SENTENCES: usize = 1000;
const LONGEST_TEXT: usize = 200;
/// ImageNet's classes.
const CATS: RangeInclusive<u16> = 281..=285;
const COFFEE_CUPS: RangeInclusive<u16> = 967..=968;

impl LocalKind for SceneSettings {
    const MODELS: &[&str] = &["classifier", "tokenizer"];

    type Finding = Glance;

    fn run(&self, engine: &Engine, frame: &Frame, _: &Outputs) -> Result<Glance, VisionError> {
        engine.scene(self, frame)
    }

    fn finish(&self, engine: &Engine, glances: &mut [Glance]) -> Result<(), VisionError> {
        engine.finish_scene(self, glances)
    }

    fn combine(&self, mut glances: Vec<Glance>) -> StepResult {
        let views = StepResult::of(&Vec::from_iter(glances.iter().map(|glance| &glance.view)));
        glances.sort_by_key(|glance| glance.view.embedding);
        views.with_embeddings(
            &self.classifier.sha256,
            glances.into_iter().filter_map(|glance| glance.embedding).collect(),
        )
    }

    fn judge_trial(&self, samples: &Samples<Glance>) -> Result<(), String> {
        match self.family == SceneFamily::ImageNet && chance_of(&samples.cat, CATS) == 0.0 {
            true => Err("its classifier sees no cat in a sample picture of one".into()),
            false => Ok(()),
        }
    }

    fn trial_mark(&self, samples: &Samples<Glance>) -> Option<f32> {
        let mark = (chance_of(&samples.cat, CATS) + chance_of(&samples.coffee, COFFEE_CUPS)) / 2.0;
        (self.family == SceneFamily::ImageNet).then_some(mark)
    }
}

impl Kind for SceneSettings {
    const NAME: &str = SCENE;
    const REVISION: i32 = 1;

    type Output = Vec<View>;

    fn check(&self) -> Result<(), String> {
        let SceneSettings { family, tokenizer, labels, burst_similarity, duplicates, search, .. } = self;
        if *family == SceneFamily::Siglip && tokenizer.is_none() {
            return Err("family \"siglip\" needs a tokenizer; try base = \"standard-3\"".into());
        } else if *family != SceneFamily::Siglip && tokenizer.is_some() {
            return Err("family \"imagenet\" takes no tokenizer, and a base with SigLIP has one; try base = \"lite-2\"".into());
        } else if tokenizer.is_none() && !labels.is_empty() {
            return Err("labels need family \"siglip\"; try base = \"standard-3\"".into());
        } else if self.merge_tokens && *family != SceneFamily::Siglip {
            return Err("only family \"siglip\" takes merge_tokens".into());
        } else if labels.values().map(|label| label.shows.len()).sum::<usize>() > MOST_SENTENCES {
            return Err(format!("labels may show {MOST_SENTENCES} things at most"));
        }
        let is_plain =
            |text: &String| (1..=LONGEST_TEXT).contains(&text.len()) && !text.contains(char::is_control);
        for (name, label) in labels {
            if !is_plain(name) || *name != name.trim().to_lowercase() || !label.shows.iter().all(is_plain) {
                return Err(format!(
                    "labels.{name} needs a name in lower case; that and each of `shows` have 1 to {LONGEST_TEXT} bytes"
                ));
            }
            within(&format!("labels.{name}.threshold"), label.threshold, -1.0..=1.0)?;
        }
        let similarities = [duplicates.same_picture, duplicates.rescaled, duplicates.same_scene];
        similarities.into_iter().try_for_each(|similarity| within("duplicates", similarity, 0.0..=1.0))?;
        within("search.least_similarity", search.least_similarity, -1.0..=1.0)?;
        within("search.furthest_behind", search.furthest_behind, 0.0..=2.0)?;
        within("burst_similarity", *burst_similarity, 0.0..=1.0)
    }

    /// Labels come from stored embeddings, so new ones run no model on pictures.
    fn versioned(&self) -> Value {
        match self.family {
            SceneFamily::ImageNet => json!({"classifier": self.classifier}),
            family if self.merge_tokens => {
                json!({"classifier": self.classifier, "family": family, "merge_tokens": true})
            }
            family => json!({"classifier": self.classifier, "family": family}),
        }
    }

    fn compare(&self, baseline: &Self, _: &str, pairs: &[Pair]) -> Vec<Check> {
        checks::scene::checks([baseline, self], pairs)
    }

    /// Drift watches the published scenes and quality, which all core steps decide together.
    fn observe(_: Vec<View>) -> Vec<Observation> {
        Vec::new()
    }

    fn difference(before: Vec<View>, after: Vec<View>) -> f64 {
        let [before, after] = [before, after]
            .map(|views| Vec::from_iter(views.iter().filter_map(|view| Some(view.classes.first()?.0))));
        if before.is_empty() || after.is_empty() { 0.0 } else { share_not_in_both(before, after) }
    }
}

fn chance_of(glance: &Glance, classes: RangeInclusive<u16>) -> f32 {
    glance
        .view
        .classes
        .iter()
        .filter(|(class, _)| classes.contains(class))
        .map(|(_, chance)| *chance)
        .fold(0.0, f32::max)
}
