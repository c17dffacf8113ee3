//! Keeping capture times true as uploads come and go and as the album's zone changes.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff_sqlx::ToSqlx;
use mekiki_domain::capture::{Captured, EmbeddedDates, UploadDates, capture_time};
use mekiki_domain::event::Change;
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::Kind;
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, unwrap_json};

const REDATE_BATCH: usize = 1000;

#[derive(Deserialize)]
struct UploadRow {
    name: String,
    sidecar_at: Option<Timestamp>,
    modified_at: Option<Timestamp>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Dated {
    medium_id: Uuid,
    kind: Kind,
    dates: EmbeddedDates,
    captured: Captured,
    uploads: Vec<UploadRow>,
}

pub(crate) fn burst_time(kind: Kind, captured: &Captured) -> Option<DateTime> {
    (kind == Kind::Photo && captured.is_exact()).then_some(captured.local)
}

fn upload_dates(uploads: Vec<UploadRow>) -> Vec<UploadDates> {
    let dates = |row: UploadRow| UploadDates {
        name: row.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        sidecar: row.sidecar_at,
        modified: row.modified_at,
        uploaded: row.created_at,
    };
    uploads.into_iter().map(dates).collect()
}

impl LockedAlbum {
    pub async fn capture_time(&mut self, medium: MediumId, embedded: &EmbeddedDates) -> Result<Captured> {
        let uploads =
            sqlx::query_scalar("select to_jsonb(uploads) from uploads where medium_id = $1 and not motion")
                .bind(medium.0)
                .fetch_all(&mut *self.tx)
                .await?;
        Ok(capture_time(embedded, &upload_dates(unwrap_json(uploads)), &self.album.zone()?))
    }

    pub async fn redate_album(&mut self) -> Result<()> {
        let media: Vec<Uuid> = sqlx::query_scalar("select medium_id from publications where album_id = $1")
            .bind(self.album.id.0)
            .fetch_all(&mut *self.tx)
            .await?;
        for batch in media.chunks(REDATE_BATCH) {
            self.redate(batch).await?;
        }
        Ok(())
    }

    /// Works out the capture time of those of `media` that are published, and mends their bursts.
    pub async fn redate(&mut self, media: &[Uuid]) -> Result<()> {
        let rows = sqlx::query_scalar(
            "select jsonb_build_object(
                 'medium_id', medium_id, 'kind', info -> 'kind', 'dates', info -> 'dates', 'captured', captured,
                 'uploads', array(select to_jsonb(uploads) from uploads
                                  where medium_id = publications.medium_id and not motion))
             from publications where medium_id = any($1)",
        )
        .bind(media)
        .fetch_all(&mut *self.tx)
        .await?;
        let zone = self.album.zone()?;
        let (mut changed, mut times, mut moved) = (Vec::new(), Vec::new(), Vec::new());
        for row in unwrap_json::<Dated>(rows) {
            let captured = capture_time(&row.dates, &upload_dates(row.uploads), &zone);
            let time = burst_time(row.kind, &captured);
            if time != burst_time(row.kind, &row.captured) {
                moved.push((MediumId(row.medium_id), time));
            }
            if captured != row.captured {
                changed.push(row.medium_id);
                times.push(Json(captured));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        sqlx::query(
            "with new as (select *, (captured ->> 'local')::timestamp as taken from unnest($1, $2) as given (id, captured)),
                  seen as (update faces set taken = new.taken from new where medium_id = new.id)
             update publications set captured = new.captured, taken = new.taken from new where medium_id = new.id",
        )
        .bind(&changed)
        .bind(times)
        .execute(&mut *self.tx)
        .await?;
        self.announce(Change::Republished, &changed).await?;
        self.people_changed().await?;
        for (medium, time) in moved {
            let left: Option<Uuid> = sqlx::query_scalar(
                "update publications set burst_time = $2, burst_id = null, best = false from publications before
                 where publications.medium_id = $1 and before.medium_id = $1 returning before.burst_id",
            )
            .bind(medium.0)
            .bind(time.map(ToSqlx::to_sqlx))
            .fetch_one(&mut *self.tx)
            .await?;
            self.mend_burst(left).await?;
            self.join_burst(medium).await?;
        }
        Ok(())
    }
}
