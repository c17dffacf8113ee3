//! How two pipelines differ on the same media, and whether the new one is worse.

pub mod boxes;
mod check;
pub mod identities;
pub mod keepsakes;
pub mod neighbours;
pub mod ranking;
mod sample;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::boxes::Agreement;
pub use self::check::{Basis, Check, Rule, Share, Verdict};
use self::keepsakes::{KeepsakeChange, Named};
pub use self::sample::{Pair, Published, Said, Sample, Side, abridged};
use crate::ids::{AlbumId, MediumId};

const ERRORS: Rule = Rule {
    topic: "errors",
    name: "analysed",
    meaning: "the share of media that are analysed without an error",
    basis: Basis::Truth,
    tolerance: 0.05,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    pub baseline: String,
    pub candidate: String,
    pub verdict: Verdict,
    /// For the verdict, in plain words.
    pub reasons: Vec<String>,
    /// Of the steps that differ, and from the last evaluation on labelled media.
    pub checks: Vec<Check>,
    /// Those that both pipelines have analysed.
    pub media: u64,
    /// Those that still wait for one of them.
    pub pending: u64,
    /// Media on which the candidate failed, by error code.
    pub errors: BTreeMap<String, u64>,
    pub faces: Agreement,
    /// Null unless both pipelines have the pose step.
    pub poses: Option<Agreement>,
    /// Bursts with at least two of these media.
    pub bursts: u64,
    pub best_shots_changed: u64,
    /// The first 20 of those.
    pub best_shots: Vec<BestShotChange>,
    /// Of the five movies and books that have the most of these media, those whose items would change.
    pub keepsakes: Vec<KeepsakeChange>,
    pub steps: BTreeMap<String, StepComparison>,
    pub most_different: Vec<Difference>,
}

/// Each is a mean over the media, and null where a pipeline has no such step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepComparison {
    /// Milliseconds on a worker.
    pub baseline_ms: Option<f64>,
    pub candidate_ms: Option<f64>,
    /// How much the two results differ, from 0 to 1.
    pub difference: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    pub album_id: AlbumId,
    pub medium_id: MediumId,
    pub file: String,
    /// In a video, the second at which the results differ most.
    pub at: Option<f64>,
    /// The sum of its steps' differences, plus the changes in quality, in the best second and in `keep_out`.
    pub difference: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BestShotChange {
    pub album_id: AlbumId,
    pub baseline: Named,
    pub candidate: Named,
}

impl Comparison {
    /// Gives the verdict. `unjudged` are the steps that differ and have no check.
    pub fn judge(&mut self, min_media: u64, unjudged: &[&str]) {
        let failed = self.errors.values().sum::<u64>();
        if failed > 0 {
            let analysed = (0..self.media + failed).map(|index| Share::from_iter([index < self.media]));
            self.checks.extend(ERRORS.of_agreement(analysed));
        }
        let is_enough = self.media + failed >= min_media;
        let mut findings = Vec::new();
        if !is_enough {
            let reason =
                format!("both pipelines have analysed {} media, and a verdict needs {min_media}", self.media);
            findings.push((Verdict::Undecided, reason));
        }
        for step in unjudged.iter().filter(|_| is_enough) {
            findings
                .push((Verdict::Undecided, format!("{step}: these media show too little to judge it by")));
        }
        let wins = Vec::from_iter(self.checks.iter().filter(|check| check.is_win()));
        for check in self.checks.iter().filter(|check| is_enough || check.basis == Basis::Labels) {
            let is_outweighed = check.basis == Basis::Agreement
                && wins.iter().any(|win| win.basis == Basis::Labels && win.topic == check.topic);
            match check.verdict {
                Verdict::Pass => {}
                _ if is_outweighed => findings
                    .push((Verdict::Pass, format!("{}, but it is better on your labels", check.in_words()))),
                Verdict::Undecided => findings
                    .push((Verdict::Undecided, format!("{}. More media would tell", check.in_words()))),
                Verdict::Fail => findings.push((Verdict::Fail, check.in_words())),
            }
        }
        self.verdict = findings.iter().map(|(verdict, _)| *verdict).max().unwrap_or(Verdict::Pass);
        self.reasons =
            findings.into_iter().filter(|it| it.0 == self.verdict).map(|(_, reason)| reason).collect();
        if self.verdict == Verdict::Pass {
            let better = wins.iter().map(|win| {
                format!(
                    "{}: {} is better, at {:.2} against {:.2}",
                    win.topic, win.name, win.candidate, win.baseline
                )
            });
            self.reasons
                .extend(["nothing is worse by more than its tolerance".to_owned()].into_iter().chain(better));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The baseline is right in half of 200 media.
    fn check(topic: &str, basis: Basis, right: usize) -> Check {
        let shares = (0..200).map(|index| [100, right].map(|right| Share::from_iter([index < right])));
        Rule { topic, basis, ..ERRORS }.of_shares(shares).unwrap()
    }

    fn verdict(media: u64, checks: &[&Check], unjudged: &[&str]) -> Verdict {
        let mut comparison =
            Comparison { media, checks: checks.iter().copied().cloned().collect(), ..Default::default() };
        comparison.judge(50, unjudged);
        assert!(!comparison.reasons.is_empty());
        comparison.verdict
    }

    #[test]
    fn a_labelled_win_outweighs_a_shift_in_its_own_topic_and_nothing_else() {
        let (shift, loss) = (check("scenes", Basis::Agreement, 20), check("scenes", Basis::Truth, 20));
        let (win, other_win) = (check("scenes", Basis::Labels, 180), check("faces", Basis::Labels, 180));
        let verdicts = [&[&shift][..], &[&shift, &win], &[&shift, &other_win], &[&loss, &win]];
        assert_eq!(
            verdicts.map(|checks| verdict(200, checks, &[])),
            [Verdict::Fail, Verdict::Pass, Verdict::Fail, Verdict::Fail]
        );
    }

    #[test]
    fn too_little_evidence_decides_nothing_unless_labels_show_a_loss() {
        assert_eq!(verdict(49, &[&check("faces", Basis::Agreement, 20)], &[]), Verdict::Undecided);
        assert_eq!(verdict(0, &[&check("faces", Basis::Labels, 20)], &[]), Verdict::Fail);
        assert_eq!([verdict(50, &[], &["pose"]), verdict(50, &[], &[])], [Verdict::Undecided, Verdict::Pass]);
    }

    #[test]
    fn a_candidate_that_cannot_analyse_anything_fails() {
        let mut comparison = Comparison { errors: [("step_failed".into(), 60)].into(), ..Default::default() };
        comparison.judge(50, &[]);
        assert_eq!(comparison.verdict, Verdict::Fail);
    }
}
