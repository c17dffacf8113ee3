//! Making an analysis the one that readers see.

use jiff_sqlx::ToSqlx;
use mekiki_domain::analysis::Analysis;
use mekiki_domain::event::Change;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo};
use mekiki_domain::pipeline::{Pipeline, Step};
use sqlx::types::Json;

use crate::dating::burst_time;
use crate::{Result, Store, layout};

pub struct Publication<'a> {
    pub pipeline: &'a Pipeline,
    pub info: MediaInfo,
    pub analysis: Analysis,
}

impl Store {
    /// Commits only if the medium still wants this generation, and says whether it did.
    pub async fn publish(&self, job: &Job, publication: Publication<'_>) -> Result<bool> {
        let Publication { pipeline, info, analysis } = publication;
        let medium = job.medium_id;
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(false) };
        let captured = locked.capture_time(medium, &info.dates).await?;
        let burst_time = burst_time(info.kind, &captured);
        let published_before = locked.withdraw(medium).await?;
        sqlx::query(
            "with finished as (update media set state = 'analyzed', error = null, failures = 0, due_at = null
                               where id = $1)
             insert into publications (medium_id, album_id, pipeline, prepare_version, faces_version, scene_version,
                                       info, analysis, quality, captured, burst_time, sha256)
             select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, min(sha256)
             from uploads where medium_id = $1 and not motion",
        )
        .bind(medium.0)
        .bind(job.album_id.0)
        .bind(&pipeline.name)
        .bind(pipeline.version(Step::Prepare))
        .bind(pipeline.version(Step::Faces))
        .bind(pipeline.version(Step::Scene))
        .bind(Json(&info))
        .bind(Json(&analysis))
        .bind(analysis.quality.score)
        .bind(Json(&captured))
        .bind(burst_time.map(ToSqlx::to_sqlx))
        .execute(&mut *locked.tx)
        .await?;
        let change = if published_before { Change::Republished } else { Change::Published };
        locked.announce(change, &[medium.0]).await?;
        if burst_time.is_some() {
            locked.join_burst(medium).await?;
        }
        if info.kind == Kind::Video {
            locked.discard(&[layout::video_frames(job)]).await?;
        }
        locked.commit().await?;
        Ok(true)
    }
}
