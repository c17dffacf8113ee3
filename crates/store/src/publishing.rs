//! Making an analysis the one that readers see.

use std::time::Duration;

use jiff_sqlx::ToSqlx;
use mekiki_domain::analysis::{Analysis, Quality, Scene};
use mekiki_domain::circumstances::Circumstances;
use mekiki_domain::decisions::Decided;
use mekiki_domain::event::Change;
use mekiki_domain::findings::View;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo};
use mekiki_domain::picture::Picture;
use mekiki_domain::pipeline::{FACES, PREPARE, Registered, SCENE};
use mekiki_domain::record::Status;
use mekiki_domain::results::published_revision;
use mekiki_domain::search::scene_signature;
use serde::{Deserialize, Serialize};
use sqlx::query;
use sqlx::types::Json;

use crate::Variant;
use crate::dating::place_columns;
use crate::identity::Recognized;
use crate::lock::LockedAlbum;
use crate::rollouts::Purpose;
use crate::{Result, Results, Store, StoreError, layout, variant_name};

pub struct Publication<'a> {
    pub pipeline: &'a Registered,
    /// With one for each required step.
    pub results: &'a Results,
    pub info: &'a MediaInfo,
    pub analysis: &'a Analysis,
    pub labels: Vec<String>,
    /// For comparing the picture with an earlier one at its path.
    pub decode_thumbnail: fn(&[u8]) -> Option<Picture>,
}

/// The part of an analysis that is in no step's result.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub scenes: Vec<Scene>,
    pub quality: Quality,
    pub best_second: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided: Option<Decided>,
    /// The steps whose outputs belong to the faces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub face_steps: Vec<String>,
}

pub enum Published {
    /// So long after its upload.
    First(Duration),
    Again,
}

impl Store {
    /// Commits only if the medium still wants this generation and its album may have this pipeline.
    pub async fn publish(&self, job: &Job, publication: Publication<'_>) -> Result<Option<Published>> {
        let Publication { pipeline, results, info, analysis, ref labels, .. } = publication;
        let views: Vec<View> = results.outputs.read(SCENE).unwrap_or_default();
        let signature = scene_signature(&views, results.likenesses.first().ok_or(StoreError::NotFound)?);
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(None) };
        let policy = locked.policy().await?;
        let allowed = policy.choose(Some(&pipeline.name));
        if allowed != pipeline.name {
            locked.redirect(job, allowed).await?;
            locked.commit().await?;
            return Ok(None);
        }
        let (job, mut earlier_faces) = match locked.recognize_picture(job, &publication).await? {
            Recognized::Itself => (job.clone(), None),
            Recognized::Earlier { job, faces } => (job, Some(faces)),
            Recognized::Gone => return locked.commit().await.map(|()| None),
        };
        let (job, medium) = (&job, job.medium_id);
        if policy.last_published.as_ref() != Some(&pipeline.name) {
            locked.adopt(&pipeline.name).await?;
        }
        let (Circumstances { captured, location, place }, taken_before) =
            locked.circumstances(medium, info).await?;
        let ids = Vec::from_iter(results.stored.values().map(|(id, _)| *id));
        let id_of = |step: &str| results.stored.get(step).map(|(id, _)| *id).ok_or(StoreError::NotFound);
        // A step that is late counts as 0, so that a backfill tries it again.
        let revision_of = |step: &String| results.stored.get(step).map_or(0, |(_, revision)| *revision);
        if job.generation > 1 && earlier_faces.is_none() {
            earlier_faces = Some(locked.assigned_faces(medium).await?);
            locked.remember_ids(medium, &pipeline.name).await?;
        }
        let published_before = job.generation > 1 && locked.withdraw(medium).await?;
        let Analysis { scenes, quality, best_second, decided, .. } = analysis.clone();
        let is_kept_out = decided.as_ref().is_some_and(|decided| !decided.kept_out.is_empty());
        let summary = Summary { scenes, quality, best_second, decided, face_steps: pipeline.face_steps() };
        let summary = serde_json::to_string(&summary).unwrap_or_default();
        let finished = query! {
            r#"update media set state = 'analyzed', error = null, failures = 0, due_at = null, revision = $3, pixels = coalesce($4, pixels)
               where album_id = $1 and id = $2
               returning hidden,
                   (select extract(epoch from clock_timestamp() - min(created_at))::float8 from uploads
                    where album_id = $1 and medium_id = $2) as "seconds_since_upload!",
                   array(select step_id from results where album_id = $1 and medium_id = $2) @> $5 as "has_results!""#,
            locked.id, medium.0, published_revision(pipeline.versions.keys().map(revision_of)),
            info.pixels.first(), &ids
        };
        let finished = finished.fetch_one(&mut *locked.tx).await?;
        // One may have been replaced and pruned before the medium was locked.
        if !finished.has_results {
            return Err(StoreError::Conflict("a newer result replaced one that was about to be published"));
        }
        let (town, city, region, country) = place_columns(place);
        let brought = locked.brought_with(medium).await?;
        let words = brought.words(info, pipeline.extra.keys().filter_map(|step| results.outputs.0.get(step)));
        let insert = query! {
            "insert into publications (album_id, medium_id, pipeline, results, prepare_result, faces_result, scene_result,
                                       summary, quality, kind, smiling,
                                       scenes, subjects, labels, signature,
                                       taken, utc_offset, date_source, date_precision,
                                       location, town, region, country, city, words, tiebreak, sketches)
             values ($1, $2, $3, $4, $5, $6, $7,
                     json_strip_nulls($8::text::json), $9, $10, $11,
                     $12, $13, nullif($14::text[], '{}'), $15::text::bit(256),
                     $16, $17, $18, $19,
                     $20, $21, $22, $23, $25, $26,
                     (select ('x' || left(min(sha256), 15))::bit(60)::bigint from uploads where album_id = $1 and medium_id = $2 and not motion),
                     (select array_agg(binary_quantize(embedding)) from results, unnest(embeddings) embedding
                      where $24 and album_id = $1 and medium_id = $2 and step_id = $7))
             returning burst_time(publications) as burst, clock_time(publications) as clock",
            locked.id, medium.0, pipeline.name, &ids, id_of(PREPARE)?, id_of(FACES)?, id_of(SCENE)?, summary,
            analysis.quality.score, Variant(info.kind), analysis.shows_a_smile(),
            analysis.scene_labels() as _, analysis.subject_labels() as _, labels, signature,
            captured.local.to_sqlx(), captured.offset, variant_name(captured.source),
            variant_name(captured.precision), location.map(Json) as _, town, region, country,
            views.iter().any(|view| view.embedding.is_some()), city, words
        };
        let times = insert.fetch_one(&mut *locked.tx).await?;
        let change = if published_before { Change::Republished } else { Change::Published };
        locked.announce(change, &[medium.0]).await?;
        locked.recognize(job, id_of(FACES)?, &analysis.faces, &earlier_faces.unwrap_or_default()).await?;
        if published_before {
            locked.place_drawn_faces(medium, info.size, &analysis.faces).await?;
        }
        if times.burst.is_some() {
            locked.join_burst(medium).await?;
        }
        locked.apply_notes(medium, &brought, info).await?;
        // Only now can its copies be known, and another scene model may find other ones.
        if finished.hidden {
            locked.clear_keepsakes_of_hidden().await?;
        } else if published_before {
            locked.leave_keepsakes_if_unfit(medium).await?;
        }
        let has_moved = taken_before.is_some_and(|before| before != captured.local);
        if has_moved || (published_before && is_kept_out) {
            locked.remake_keepsakes_with(&[medium]).await?;
        }
        if has_moved {
            locked.people_changed().await?;
        }
        if published_before {
            locked.drop_follow_up(medium).await?;
        } else if let Some(other) = policy.shadow_for(medium, &pipeline.name) {
            locked.queue_shadows(&[medium], other, Purpose::Comparison).await?;
        }
        if results.stored.len() < pipeline.versions.len() {
            locked.queue_shadows(&[medium], &pipeline.name, Purpose::FollowUp).await?;
        }
        if info.kind == Kind::Video {
            locked.discard(&[layout::video_frames(job)]).await?;
        }
        if let Some(pair_id) = info.pair_id.as_ref().filter(|_| info.kind == Kind::Photo) {
            locked.pair_by_identifier(pair_id).await?;
        }
        if let Some(clock) = times.clock {
            locked.pair_by_name(medium, info, clock).await?;
        }
        let is_upload = !published_before && !locked.album.scratch;
        locked.commit().await?;
        Ok(Some(match is_upload {
            false => Published::Again,
            true => Published::First(Duration::from_secs_f64(finished.seconds_since_upload.max(0.0))),
        }))
    }
}

impl LockedAlbum {
    /// The job's pipeline was rolled back, or the album changed its embedding model, while it ran.
    async fn redirect(&mut self, job: &Job, pipeline: &str) -> Result<()> {
        let redirect = query! {
            "update media set pipeline = $3 where album_id = $1 and id = $2",
            self.id, job.medium_id.0, pipeline
        };
        redirect.execute(&mut *self.tx).await?;
        self.run_again(job.medium_id, &[Status::Pending]).await?;
        self.discard(&[layout::video_frames(job)]).await
    }
}
