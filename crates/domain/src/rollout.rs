//! Which pipeline each upload gets, and the stages by which that changes.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::comparison::{Comparison, Verdict};
use crate::ids::{AlbumId, MediumId};

/// For so long, an operator may not have noticed that mekiki rolled a canary back.
const UNNOTICED_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rollout {
    /// What uploads get, outside the canary.
    pub stable: String,
    /// What was stable before, and would be again after a rollback.
    pub previous: Option<String>,
    pub candidate: Option<Candidate>,
    /// Only where the last change was a rollback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<Withdrawal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Withdrawal {
    pub pipeline: String,
    pub at: Timestamp,
    /// Whether mekiki did it, since the canary failed.
    pub automatic: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no candidate, and no earlier pipeline to go back to")]
    NothingToWithdraw,
    #[error("{0} has been rolled back already")]
    AlreadyWithdrawn(String),
    #[error("a rollback would withdraw {withdrawn}, not {named}")]
    OtherPipeline { withdrawn: String, named: String },
    #[error(
        "mekiki has rolled back {canary} already. To also withdraw the stable pipeline from every album, name it: {stable}"
    )]
    JustRolledBack { canary: String, stable: String },
    #[error("this pipeline is the stable one already")]
    AlreadyStable,
    #[error("another pipeline is a canary; promote it or roll it back first")]
    OtherCanary,
    #[error("a share lies between 0 and 1")]
    NotAShare,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub pipeline: String,
    /// Of uploads, which also run the candidate, unpublished.
    pub shadow_share: f64,
    /// Of albums, which publish the candidate.
    pub canary_share: f64,
    /// These publish it too.
    #[serde(default)]
    #[schema(required)]
    pub canary_albums: Vec<AlbumId>,
    pub bounds: Bounds,
    pub since: Timestamp,
}

/// A canary is rolled back when its verdict is `fail`, or past any of these.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// Nothing is judged on fewer media.
    pub min_media: u64,
    /// How far its error rate may lie above the stable pipeline's.
    pub max_error_increase: f64,
    /// Faces gained and lost, as a share of those that either pipeline found in the same media.
    pub max_faces_changed: f64,
    /// The same for poses, where both pipelines have that step.
    pub max_poses_changed: f64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { min_media: 50, max_error_increase: 0.05, max_faces_changed: 0.25, max_poses_changed: 0.35 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "stage", rename_all = "snake_case", deny_unknown_fields)]
pub enum RolloutChange {
    Shadow {
        pipeline: String,
        /// Of uploads from now on, from 0 to 1.
        #[serde(default)]
        share: f64,
        /// How many stored media to run it on now, with the other shots of their bursts.
        #[serde(default)]
        sample: u32,
    },
    Canary {
        pipeline: String,
        /// Of albums, from 0 to 1.
        #[serde(default)]
        share: f64,
        /// Further albums, at most 1,000.
        #[serde(default)]
        albums: Vec<AlbumId>,
        #[serde(default)]
        bounds: Bounds,
    },
    Promote {
        pipeline: String,
        /// Even if it has failed its comparison. That is logged.
        #[serde(default)]
        force: bool,
    },
    /// Withdraws the candidate or, with none, the stable pipeline.
    RollBack {
        /// If another one would be withdrawn, nothing happens. For a day after an automatic rollback it is needed.
        #[serde(default)]
        pipeline: Option<String>,
    },
}

/// One line of the rollouts' log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LogEntry {
    pub at: Timestamp,
    pub by: String,
    pub what: String,
}

/// What choosing needs to know of a registered pipeline.
#[derive(Clone, Debug)]
pub struct PipelineState {
    /// The digest of its face embedder.
    pub embedder: String,
    /// It was rolled back, and publishes nothing.
    pub withdrawn: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Errors {
    pub media: u64,
    pub failed: u64,
}

/// Without the digits that binary fractions add.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}

impl RolloutChange {
    pub fn pipeline(&self) -> Option<&str> {
        match self {
            RolloutChange::Shadow { pipeline, .. }
            | RolloutChange::Canary { pipeline, .. }
            | RolloutChange::Promote { pipeline, .. } => Some(pipeline),
            RolloutChange::RollBack { pipeline } => pipeline.as_deref(),
        }
    }
}

impl Rollout {
    pub fn advance(&mut self, stage: &RolloutChange, now: Timestamp) -> Result<(), Refusal> {
        let pipeline = match stage {
            RolloutChange::RollBack { pipeline } => return self.roll_back(pipeline.as_deref(), now),
            RolloutChange::Shadow { pipeline, .. }
            | RolloutChange::Canary { pipeline, .. }
            | RolloutChange::Promote { pipeline, .. } => pipeline.as_str(),
        };
        if pipeline == self.stable {
            return Err(Refusal::AlreadyStable);
        }
        let mut candidate = match self.candidate.clone() {
            Some(candidate) if candidate.pipeline == pipeline => candidate,
            Some(other) if other.is_canary() => {
                return Err(Refusal::OtherCanary);
            }
            _ => Candidate {
                pipeline: pipeline.into(),
                shadow_share: 0.0,
                canary_share: 0.0,
                canary_albums: Vec::new(),
                bounds: Bounds::default(),
                since: now,
            },
        };
        match *stage {
            RolloutChange::Shadow { share, .. } | RolloutChange::Canary { share, .. }
                if !(0.0..=1.0).contains(&share) =>
            {
                return Err(Refusal::NotAShare);
            }
            RolloutChange::Shadow { share, .. } => candidate.shadow_share = share,
            RolloutChange::Canary { share, ref albums, bounds, .. } => {
                (candidate.canary_share, candidate.canary_albums, candidate.bounds) =
                    (share, albums.clone(), bounds)
            }
            RolloutChange::Promote { .. } | RolloutChange::RollBack { .. } => {
                self.previous = Some(std::mem::replace(&mut self.stable, candidate.pipeline));
                (self.candidate, self.withdrawn) = (None, None);
                return Ok(());
            }
        }
        (self.candidate, self.withdrawn) = (Some(candidate), None);
        Ok(())
    }

    fn roll_back(&mut self, named: Option<&str>, now: Timestamp) -> Result<(), Refusal> {
        let pipeline = self.candidate.as_ref().map_or(&self.stable, |candidate| &candidate.pipeline).clone();
        match (named, self.withdrawn.clone()) {
            (Some(named), Some(last)) if named == last.pipeline => {
                return Err(Refusal::AlreadyWithdrawn(last.pipeline));
            }
            _ if self.candidate.is_none() && self.previous.is_none() => {
                return Err(Refusal::NothingToWithdraw);
            }
            (Some(named), _) if named != pipeline => {
                return Err(Refusal::OtherPipeline { withdrawn: pipeline, named: named.to_owned() });
            }
            (None, Some(last)) if last.automatic && now.duration_since(last.at) < UNNOTICED_FOR => {
                return Err(Refusal::JustRolledBack { canary: last.pipeline, stable: pipeline });
            }
            _ => {}
        }
        if self.candidate.take().is_none() {
            self.stable = self.previous.take().ok_or(Refusal::NothingToWithdraw)?;
        }
        self.withdrawn = Some(Withdrawal { pipeline, at: now, automatic: false });
        Ok(())
    }

    /// What a medium may publish: `wanted` unless that is withdrawn, else what its album gets by
    /// default. An album keeps its embedding model, and so the pipeline that it last published, until a
    /// backfill or a rollback moves it.
    pub fn choose<'a>(
        &'a self,
        album: AlbumId,
        last_published: Option<&'a str>,
        wanted: Option<&'a str>,
        states: &HashMap<String, PipelineState>,
    ) -> &'a str {
        let in_use = |name: &&str| states.get(*name).is_none_or(|state| !state.withdrawn);
        let canary = self
            .candidate
            .as_ref()
            .filter(|it| it.covers(album.0, it.canary_share) || it.canary_albums.contains(&album));
        let chosen =
            wanted.filter(in_use).or(canary.map(|canary| canary.pipeline.as_str())).unwrap_or(&self.stable);
        let embedder = |name: &str| states.get(name).map(|state| &state.embedder);
        let differs =
            |last: &&str| embedder(last).zip(embedder(chosen)).is_some_and(|(last, chosen)| last != chosen);
        last_published.filter(in_use).filter(differs).unwrap_or(chosen)
    }

    /// What a newly published medium also runs, unpublished. A canary's media run the stable pipeline,
    /// so that the two are judged on the same media, and not on different families.
    pub fn shadow_for(&self, medium: MediumId, published: &str) -> Option<&str> {
        let candidate = self.candidate.as_ref()?;
        if published == candidate.pipeline {
            return Some(&self.stable);
        }
        (published == self.stable && candidate.covers(medium.0, candidate.shadow_share))
            .then_some(&candidate.pipeline)
    }
}

impl Candidate {
    pub fn is_canary(&self) -> bool {
        self.canary_share > 0.0 || !self.canary_albums.is_empty()
    }

    /// Stable for one candidate, so a larger share only adds; different for the next, so that the
    /// same families are not always first.
    fn covers(&self, id: Uuid, share: f64) -> bool {
        let digest = Sha256::new().chain_update(&self.pipeline).chain_update(id).finalize();
        f64::from(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])) < share * 2f64.powi(32)
    }
}

impl Bounds {
    /// Why the canary has to go, if it has.
    pub fn breach(&self, canary: Errors, stable: Errors, comparison: &Comparison) -> Option<String> {
        let rate = |errors: Errors| errors.failed as f64 / errors.media.max(1) as f64;
        if canary.media >= self.min_media && rate(canary) > rate(stable) + self.max_error_increase {
            return Some(format!(
                "its error rate is {:.1}%, against {:.1}%",
                100.0 * rate(canary),
                100.0 * rate(stable)
            ));
        }
        if comparison.verdict == Verdict::Fail {
            return Some(comparison.reasons.join("; "));
        }
        let shifts = [
            ("faces", Some(&comparison.faces), self.max_faces_changed),
            ("poses", comparison.poses.as_ref(), self.max_poses_changed),
        ];
        shifts.into_iter().filter(|_| comparison.media >= self.min_media).find_map(
            |(what, agreement, bound)| {
                let changed = agreement?.share_changed();
                (changed > bound).then(|| {
                    format!(
                        "{:.0}% of {what} changed, and the bound is {:.0}%",
                        100.0 * changed,
                        100.0 * bound
                    )
                })
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rollout(stages: &[RolloutChange]) -> Rollout {
        let mut rollout = Rollout { stable: "old".into(), previous: None, candidate: None, withdrawn: None };
        for stage in stages {
            rollout.advance(stage, Timestamp::UNIX_EPOCH).unwrap();
        }
        rollout
    }

    fn canary(share: f64) -> RolloutChange {
        RolloutChange::Canary { pipeline: "new".into(), share, albums: Vec::new(), bounds: Bounds::default() }
    }

    #[test]
    fn a_canary_is_a_stable_share_that_only_grows() {
        let albums_of = |share| {
            let (rollout, states) = (rollout(&[canary(share)]), HashMap::new());
            Vec::from_iter(
                (0..2000)
                    .filter(|&n| rollout.choose(AlbumId(Uuid::from_u128(n)), None, None, &states) == "new"),
            )
        };
        let (few, more) = (albums_of(0.1), albums_of(0.5));
        assert!((160..240).contains(&few.len()) && few.iter().all(|album| more.contains(album)));
        assert_eq!((albums_of(0.0).len(), albums_of(1.0).len()), (0, 2000));
    }

    #[test]
    fn a_canary_can_name_its_albums() {
        let [named, other] = [AlbumId::random(), AlbumId::random()];
        let rollout = rollout(&[RolloutChange::Canary {
            pipeline: "new".into(),
            share: 0.0,
            albums: vec![named],
            bounds: Bounds::default(),
        }]);
        assert_eq!(
            [named, other].map(|album| rollout.choose(album, None, None, &HashMap::new())),
            ["new", "old"]
        );
    }

    #[test]
    fn rolling_back_withdraws_the_candidate_and_else_the_promotion() {
        let mut promoted =
            rollout(&[canary(0.1), RolloutChange::Promote { pipeline: "new".into(), force: false }]);
        for mut rollout in [rollout(&[canary(0.1)]), promoted.clone()] {
            assert!(rollout.roll_back(Some("old"), Timestamp::UNIX_EPOCH).is_err());
            rollout.roll_back(None, Timestamp::UNIX_EPOCH).unwrap();
            assert_eq!(rollout.withdrawn.take().unwrap().pipeline, "new");
            assert_eq!(rollout, self::rollout(&[]));
            assert_eq!(rollout.roll_back(None, Timestamp::UNIX_EPOCH), Err(Refusal::NothingToWithdraw));
        }
        assert!(promoted.advance(&canary(0.1), Timestamp::UNIX_EPOCH).is_err());
    }

    #[test]
    fn just_after_an_automatic_rollback_the_stable_pipeline_goes_only_by_name() {
        let mut rollout = rollout(&[RolloutChange::Promote { pipeline: "good".into(), force: false }]);
        let at = Timestamp::UNIX_EPOCH;
        rollout.withdrawn = Some(Withdrawal { pipeline: "new".into(), at, automatic: true });
        let asked = [(None, at), (Some("new"), at), (Some("good"), at), (None, at + UNNOTICED_FOR)];
        assert_eq!(
            asked.map(|(named, now)| rollout.clone().roll_back(named, now).is_ok()),
            [false, false, true, true]
        );
    }

    #[test]
    fn a_share_prints_as_it_was_typed() {
        assert_eq!([0.07, 0.00015, 1.0].map(percent), ["7%", "0.015%", "100%"]);
    }

    #[test]
    fn an_album_keeps_its_embedding_model_unless_that_pipeline_is_withdrawn() {
        let state = |name: &str, embedder: &str, withdrawn| {
            (name.to_owned(), PipelineState { embedder: embedder.into(), withdrawn })
        };
        let states = [
            state("old", "a", false),
            state("same", "a", false),
            state("other", "b", false),
            state("bad", "c", true),
        ]
        .into();
        for (last, wanted, expected) in [
            (None, Some("other"), "other"),
            (Some("old"), Some("same"), "same"),
            (Some("same"), Some("other"), "same"),
            (Some("other"), None, "other"),
            (Some("bad"), Some("bad"), "old"),
        ] {
            assert_eq!(
                rollout(&[]).choose(AlbumId::random(), last, wanted, &states),
                expected,
                "{last:?} {wanted:?}"
            );
        }
    }

    #[test]
    fn errors_count_against_a_canary_only_beyond_the_stable_pipelines() {
        let breach = |media, failed, stable_failed| {
            let stable = Errors { media: 1000, failed: stable_failed };
            Bounds::default().breach(Errors { media, failed }, stable, &Comparison::default()).is_some()
        };
        assert_eq!(
            [breach(100, 10, 0), breach(100, 10, 100), breach(100, 2, 0), breach(10, 10, 0)],
            [true, false, false, false]
        );
    }
}
