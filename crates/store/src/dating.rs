//! Keeping times and places true as uploads and corrections come and go, and as the album's zone changes.

use jiff::Timestamp;
use jiff::civil::DateTime;
use mekiki_domain::capture::{Captured, EmbeddedDates, UploadDates};
use mekiki_domain::circumstances::{Circumstances, Correction, Known};
use mekiki_domain::event::Change;
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::{Kind, Location, MediaInfo};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, unwrap_json};

const REDATE_BATCH: usize = 1000;

#[derive(Deserialize)]
struct UploadRow {
    name: String,
    known: Option<Known>,
    sidecar_at: Option<Timestamp>,
    modified_at: Option<Timestamp>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Dated {
    medium_id: Uuid,
    kind: Kind,
    dates: EmbeddedDates,
    in_file: Option<Location>,
    published: Circumstances,
    correction: Option<Correction>,
    uploads: Vec<UploadRow>,
}

pub(crate) fn burst_time(kind: Kind, captured: &Captured) -> Option<DateTime> {
    (kind == Kind::Photo && captured.is_exact()).then_some(captured.local)
}

fn upload_dates(uploads: Vec<UploadRow>) -> Vec<UploadDates> {
    let dates = |row: UploadRow| UploadDates {
        name: row.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        known: row.known.unwrap_or_default(),
        sidecar: row.sidecar_at,
        modified: row.modified_at,
        uploaded: row.created_at,
    };
    uploads.into_iter().map(dates).collect()
}

impl LockedAlbum {
    /// Of a medium that is about to be published, and the time that it was published with before.
    pub async fn circumstances(
        &mut self,
        medium: MediumId,
        info: &MediaInfo,
    ) -> Result<(Circumstances, Option<DateTime>)> {
        let Json((uploads, correction, before)): Json<(_, Option<Correction>, _)> = self
            .scalar(
                "select json_build_array(
                     array(select to_json(uploads) from uploads where album_id = $1 and medium_id = $2 and not motion),
                     correction, (select taken from publications where album_id = $1 and medium_id = $2))
                 from media where album_id = $1 and id = $2",
            )
            .bind(medium.0)
            .fetch_one(&mut *self.tx)
            .await?;
        let (uploads, correction, zone) =
            (upload_dates(uploads), correction.unwrap_or_default(), self.album.zone()?);
        Ok((Circumstances::of(info.dates.clone(), info.location, &uploads, correction, &zone), before))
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

    /// Works out when and where those of `media` that are published were taken, and fixes their bursts and keepsakes.
    pub async fn redate(&mut self, media: &[Uuid]) -> Result<()> {
        let rows = self
            .scalar(
                "select json_build_object(
                 'medium_id', medium_id, 'kind', kind, 'dates', output -> 'dates', 'in_file', output -> 'location',
                 'published', json_build_object('captured', captured(own), 'location', location, 'place', place_name(own)),
                 'correction', (select correction from media where album_id = $1 and id = own.medium_id),
                 'uploads', array(select to_json(uploads) from uploads
                                  where album_id = $1 and medium_id = own.medium_id and not motion))
             from publications own join results using (album_id, medium_id)
             where album_id = $1 and medium_id = any($2) and step_id = prepare_result",
            )
            .bind(media)
            .fetch_all(&mut *self.tx)
            .await?;
        let zone = self.album.zone()?;
        let (mut changed, mut values, mut retimed, mut moved) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Dated { medium_id, kind, dates, in_file, published, correction, uploads } in unwrap_json(rows) {
            let now = Circumstances::of(
                dates,
                in_file,
                &upload_dates(uploads),
                correction.unwrap_or_default(),
                &zone,
            );
            if burst_time(kind, &now.captured) != burst_time(kind, &published.captured) {
                moved.push(medium_id);
            }
            if now.captured.local != published.captured.local {
                retimed.push(MediumId(medium_id));
            }
            if now != published {
                changed.push(medium_id);
                values.push(Json(now));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.query(
            "with new as (select *, value -> 'captured' as captured, (value #>> '{captured,local}')::timestamp as taken
                          from unnest($2, $3) as given (id, value)),
                  seen as (update faces set taken = new.taken from new where album_id = $1 and medium_id = new.id)
             update publications set taken = new.taken, utc_offset = captured ->> 'offset', date_source = captured ->> 'source',
                                     date_precision = captured ->> 'precision', location = nullif(value -> 'location', 'null'),
                                     town = value #>> '{place,town}', region = value #>> '{place,region}',
                                     country = value #>> '{place,country}'
             from new where album_id = $1 and medium_id = new.id",
        )
        .bind(&changed)
        .bind(values)
        .execute(&mut *self.tx)
        .await?;
        self.announce(Change::Republished, &changed).await?;
        self.people_changed().await?;
        self.remake_keepsakes_with(&retimed).await?;
        self.regroup_bursts(&[], &moved).await
    }
}
