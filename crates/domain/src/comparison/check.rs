//! One figure for two pipelines, with an interval and a verdict.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A figure from fewer media is left out.
const FEWEST_CASES: usize = 10;
const RESAMPLES: usize = 100;
/// For 99%, since there are many figures and a canary is looked at many times.
const DEVIATIONS: f64 = 2.58;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    #[default]
    Undecided,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The pipelines are held against each other, so a better model can also score low.
    Agreement,
    /// What must be true, or what users said.
    Truth,
    /// The operator's labelled media.
    Labels,
}

/// Higher is better, and 1 is best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Check {
    /// Such as `identities`, or the name of an operator's step.
    pub topic: String,
    pub name: String,
    /// What the figure is, in plain words.
    pub meaning: String,
    pub basis: Basis,
    pub baseline: f64,
    pub candidate: f64,
    /// The candidate's figure lies within this with 99% confidence, given the baseline's.
    #[schema(min_items = 2, max_items = 2)]
    pub interval: [f64; 2],
    /// It passes from here up, and fails once its whole interval is lower.
    pub least: f64,
    /// How many media it rests on.
    pub cases: u64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    pub meaning: &'a str,
    pub basis: Basis,
    /// How far the candidate may fall below the baseline.
    pub tolerance: f64,
}

/// One medium's part in a figure: so much right, out of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub right: f64,
    pub of: f64,
}

impl<T: Into<f64>> FromIterator<T> for Share {
    fn from_iter<I: IntoIterator<Item = T>>(marks: I) -> Self {
        marks
            .into_iter()
            .fold(Self::default(), |sum, mark| Self { right: sum.right + mark.into(), of: sum.of + 1.0 })
    }
}

impl Share {
    pub fn ratio(shares: impl IntoIterator<Item = Self>) -> Option<f64> {
        let (right, of) =
            shares.into_iter().fold((0.0, 0.0), |(right, of), it| (right + it.right, of + it.of));
        (of > 0.0).then(|| right / of)
    }
}

impl Rule<'_> {
    /// From each medium's share for the baseline and for the candidate.
    pub fn of_shares(&self, media: impl IntoIterator<Item = [Share; 2]>) -> Option<Check> {
        let media =
            Vec::from_iter(media.into_iter().filter(|sides| sides.iter().any(|share| share.of > 0.0)));
        self.of_figure(media.len(), |side, chosen| {
            Share::ratio(chosen.iter().map(|&index| media[index][side]))
        })
    }

    /// From how much of each medium the candidate has as the baseline does.
    pub fn of_agreement(&self, media: impl IntoIterator<Item = Share>) -> Option<Check> {
        self.of_shares(media.into_iter().map(|share| [Share { right: share.of, ..share }, share]))
    }

    /// `figure` gets a side, 0 for the baseline, and the indexes of some of the media.
    pub fn of_figure(&self, cases: usize, figure: impl Fn(usize, &[usize]) -> Option<f64>) -> Option<Check> {
        let all = Vec::from_iter(0..cases);
        let (baseline, candidate) = (figure(0, &all)?, figure(1, &all)?);
        // A figure varies between random halves as much as between whole samples. Unlike the usual
        // bootstrap, that takes no medium twice, which would spoil figures over pairs.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let squares = (0..RESAMPLES).filter_map(|round| {
            let half = Vec::from_iter((0..cases).filter(|index| hasher.hash_one((round, index)) % 2 == 0));
            Some((figure(1, &half)? - figure(0, &half)? - (candidate - baseline)).powi(2))
        });
        // Media that all agree show no spread, though the next one might differ.
        let variance = Share::ratio([squares.collect()])? + (cases as f64).powi(-2);
        let (margin, least) = (DEVIATIONS * variance.sqrt(), baseline - self.tolerance);
        (cases >= FEWEST_CASES).then(|| Check {
            topic: self.topic.into(),
            name: self.name.into(),
            meaning: self.meaning.into(),
            basis: self.basis,
            baseline,
            candidate,
            interval: [(candidate - margin).max(candidate.min(0.0)), (candidate + margin).min(1.0)],
            least,
            cases: cases as u64,
            verdict: match least - candidate {
                ..=0.0 => Verdict::Pass,
                shortfall if shortfall > margin => Verdict::Fail,
                _ => Verdict::Undecided,
            },
        })
    }
}

impl Check {
    /// Agreement cannot show that.
    pub fn is_win(&self) -> bool {
        self.basis != Basis::Agreement && self.interval[0] > self.baseline
    }

    pub fn in_words(&self) -> String {
        let Self { topic, meaning, baseline, candidate, interval: [low, high], least, .. } = self;
        format!(
            "{topic}: {meaning} is {candidate:.2} ({low:.2} to {high:.2}), against {baseline:.2}; it needs {least:.2}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULE: Rule = Rule { topic: "", name: "", meaning: "", basis: Basis::Truth, tolerance: 0.05 };

    /// The baseline is always right, and the candidate wrong in one of every `period`.
    fn check(media: usize, period: usize) -> Option<Check> {
        RULE.of_agreement((0..media).map(|index| Share::from_iter([index % period != 0])))
    }

    #[test]
    fn a_loss_fails_only_once_noise_cannot_explain_it() {
        let verdicts =
            [(9, 2), (20, 5), (200, 5), (200, 40)].map(|(media, period)| Some(check(media, period)?.verdict));
        assert_eq!(verdicts, [None, Some(Verdict::Undecided), Some(Verdict::Fail), Some(Verdict::Pass)]);
    }

    #[test]
    fn the_interval_of_a_share_is_the_binomial_one() {
        let Check { interval: [low, high], .. } = check(1000, 2).unwrap();
        let expected = 2.0 * DEVIATIONS * (0.25_f64 / 1000.0).sqrt();
        assert!(((high - low) / expected - 1.0).abs() < 0.2, "{low} {high}");
    }
}
