//! Holding one pipeline against another. Each kind brings its own checks, so this names no step of an operator.

use mekiki_domain::comparison::{
    Agreement, Check, Comparison, Difference, Pair, Sample, Share, Side, StepComparison, keepsakes, ranking,
};
use mekiki_domain::person::Anchor;
use mekiki_domain::pipeline::SCENE;

use crate::Runnable;
use crate::kind::share_not_in_both;

const MOST_DIFFERENT_LISTED: usize = 10;
const MOST_BEST_SHOTS_LISTED: usize = 20;

impl Runnable {
    /// `labelled` are the checks of an evaluation against the same baseline. This takes up to a second.
    pub fn compare(
        &self,
        baseline: &Runnable,
        sample: &Sample,
        labelled: Vec<Check>,
        min_media: u64,
    ) -> Comparison {
        let Sample { pairs, pending, errors } = sample;
        let (mut checks, mut unjudged) = (labelled, Vec::new());
        for (name, step) in self.in_order() {
            let Some(before) = baseline.steps.get(name).filter(|before| before.kind() == step.kind()) else {
                continue;
            };
            let has_changed =
                self.versions[name] != baseline.versions[name] || step.table() != before.table();
            // Scene labels can rest on other steps' results too.
            if has_changed || name == SCENE {
                let own = step.compare(&**before, name, pairs);
                unjudged.extend((has_changed && own.is_empty()).then_some(name));
                checks.extend(own);
            }
        }
        checks.extend(ranking::checks(pairs, self.decisions.rating != baseline.decisions.rating));
        checks.extend(keepsakes::allowed(pairs));
        let best_shots = ranking::best_shots_changed(pairs);
        let poses = |side: &Side| Vec::from_iter(side.analysis.poses.iter().map(Anchor::from));
        let names = baseline.versions.keys().chain(self.versions.keys());
        let mut comparison = Comparison {
            baseline: baseline.name.clone(),
            candidate: self.name.clone(),
            checks,
            media: pairs.len() as u64,
            pending: *pending,
            errors: errors.clone(),
            faces: agreement(pairs, |side| side.analysis.faces.iter().map(Anchor::from).collect()),
            poses: (baseline.pose.is_some() && self.pose.is_some()).then(|| agreement(pairs, poses)),
            bursts: ranking::bursts(pairs).len() as u64,
            best_shots_changed: best_shots.len() as u64,
            best_shots: best_shots.into_iter().take(MOST_BEST_SHOTS_LISTED).collect(),
            steps: names.map(|name| (name.clone(), self.step_comparison(name, pairs))).collect(),
            most_different: self.most_different(pairs),
            ..Default::default()
        };
        comparison.judge(min_media, &unjudged);
        comparison
    }

    fn step_comparison(&self, name: &str, pairs: &[Pair]) -> StepComparison {
        let mean =
            |value: &dyn Fn(&Pair) -> Option<f64>| Share::ratio([pairs.iter().filter_map(value).collect()]);
        StepComparison {
            baseline_ms: mean(&|pair| pair.sides[0].step_ms.get(name).copied()),
            candidate_ms: mean(&|pair| pair.sides[1].step_ms.get(name).copied()),
            difference: mean(&|pair| self.difference(name, pair)),
        }
    }

    fn difference(&self, name: &str, pair: &Pair) -> Option<f64> {
        let [before, after] = pair.sides.each_ref().map(|side| side.outputs.0.get(name));
        let own = self.steps.get(name)?.difference(before?, after?)?;
        // Scene labels are decided from its result, and are not in it.
        let [before, after] = pair.sides.each_ref().map(|side| side.analysis.scene_labels());
        Some(if name == SCENE { own.max(share_not_in_both(before, after)) } else { own })
    }

    fn most_different(&self, pairs: &[Pair]) -> Vec<Difference> {
        let mut all = Vec::from_iter(pairs.iter().map(|pair| {
            let steps = self.steps.keys().filter_map(|name| self.difference(name, pair)).sum::<f64>();
            let quality = ranking::quality(pair);
            let [before, after] = pair.sides.each_ref().map(|Side { analysis, .. }| {
                (analysis.decided.as_ref().is_some_and(|it| !it.kept_out.is_empty()), analysis.best_second)
            });
            let decided = f64::from(before.0 != after.0) + f64::from(before.1 != after.1);
            (steps + (quality[0] - quality[1]).abs() + decided, pair)
        }));
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let listed = all.into_iter().filter(|(difference, _)| *difference > 0.0).take(MOST_DIFFERENT_LISTED);
        Vec::from_iter(listed.map(|(difference, pair)| Difference {
            album_id: pair.medium.album_id,
            medium_id: pair.medium.medium_id,
            file: pair.medium.file.clone(),
            at: pair.differing_second(),
            difference,
        }))
    }
}

fn agreement(pairs: &[Pair], anchors: impl Fn(&Side) -> Vec<Anchor>) -> Agreement {
    let mut all = Agreement::default();
    pairs.iter().for_each(|Pair { sides: [before, after], .. }| all.add(&anchors(before), &anchors(after)));
    all
}
