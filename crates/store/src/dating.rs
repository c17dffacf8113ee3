//! Keeping times and places true as uploads and corrections come and go, and as the album's zone changes.

use jiff::civil::DateTime;
use jiff_sqlx::{Timestamp, ToSqlx};
use mekiki_domain::capture::{Captured, EmbeddedDates, UploadDates};
use mekiki_domain::circumstances::{Circumstances, Correction, Known};
use mekiki_domain::event::Change;
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::{Location, MediaInfo};
use mekiki_domain::places::PlaceName;
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;
use crate::variant_name;

const REDATE_BATCH: usize = 1000;

/// An upload's name, `known`, `sidecar_at`, `modified_at` and `created_at`.
type UploadRow = (String, Option<Json<Known>>, Option<Timestamp>, Option<Timestamp>, Timestamp);

/// A published medium, with all that its time and place are worked out from.
pub(crate) struct Dated {
    pub medium: Uuid,
    pub published: Circumstances,
    pub correction: Correction,
    pub in_file: Option<Location>,
    pub burst: Option<Uuid>,
    dates: EmbeddedDates,
    uploads: Vec<UploadDates>,
}

/// The town, the city, the region and the country.
type PlaceColumns = (Option<String>, Option<String>, Option<String>, Option<String>);

pub(crate) fn place_name((town, city, region, country): PlaceColumns) -> Option<PlaceName> {
    Some(PlaceName { town: town?, city: city?, region, country: country? })
}

pub(crate) fn place_columns(place: Option<PlaceName>) -> PlaceColumns {
    place
        .map(|place| (Some(place.town), Some(place.city), place.region, Some(place.country)))
        .unwrap_or_default()
}

fn upload_dates(uploads: Vec<UploadRow>) -> Vec<UploadDates> {
    let dates = |(name, known, sidecar, modified, uploaded): UploadRow| UploadDates {
        name: name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        known: known.unwrap_or_default().0,
        sidecar: sidecar.map(Into::into),
        modified: modified.map(Into::into),
        uploaded: uploaded.into(),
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
        let row = query! {
            r#"select correction, (select taken from publications where album_id = $1 and medium_id = $2),
                      array(select (name, known, sidecar_at, modified_at, created_at) from uploads
                            where album_id = $1 and medium_id = $2 and not motion) as "uploads!: Vec<UploadRow>"
               from media where album_id = $1 and id = $2"#,
            self.id, medium.0
        };
        let row = row.fetch_one(&mut *self.tx).await?;
        let (uploads, Json(correction)) = (upload_dates(row.uploads), row.correction.unwrap_or_default());
        let now =
            Circumstances::of(info.dates.clone(), info.location, &uploads, correction, &self.album.zone()?);
        Ok((now, row.taken.map(Into::into)))
    }

    /// Those of `media` that are published.
    pub async fn dated(&mut self, media: &[Uuid]) -> Result<Vec<Dated>> {
        let rows = query! {
            r#"select medium_id, taken, utc_offset, date_source, date_precision, location, town, city, region, country, burst_id,
                      (select output from results where album_id = $1 and medium_id = own.medium_id
                       and step_id = prepare_result) as "info!: Json<MediaInfo>",
                      (select correction from media where album_id = $1 and id = own.medium_id) as "correction: Json<Correction>",
                      array(select (name, known, sidecar_at, modified_at, created_at) from uploads
                            where album_id = $1 and medium_id = own.medium_id and not motion) as "uploads!: Vec<UploadRow>"
               from publications own where album_id = $1 and medium_id = any($2)"#,
            self.id, media
        };
        let dated = rows.map(|row| Dated {
            medium: row.medium_id,
            published: Circumstances {
                captured: Captured {
                    local: row.taken.into(),
                    offset: row.utc_offset,
                    source: row.date_source.0,
                    precision: row.date_precision.0,
                },
                location: row.location.map(|location| location.0),
                place: place_name((row.town, row.city, row.region, row.country)),
            },
            correction: row.correction.unwrap_or_default().0,
            in_file: row.info.location,
            burst: row.burst_id,
            dates: row.info.0.dates,
            uploads: upload_dates(row.uploads),
        });
        Ok(dated.fetch_all(&mut *self.tx).await?)
    }

    pub async fn redate_album(&mut self) -> Result<()> {
        let media: Vec<Uuid> =
            query_scalar!("select medium_id from publications where album_id = $1", self.id)
                .fetch_all(&mut *self.tx)
                .await?;
        for batch in media.chunks(REDATE_BATCH) {
            self.redate(batch).await?;
        }
        Ok(())
    }

    /// Works out when and where those of `media` that are published were taken, and fixes their bursts and keepsakes.
    pub async fn redate(&mut self, media: &[Uuid]) -> Result<()> {
        let (zone, mut changed, mut retimed) = (self.album.zone()?, Vec::new(), Vec::new());
        for Dated { medium, published, correction, in_file, dates, uploads, .. } in self.dated(media).await? {
            let now = Circumstances::of(dates, in_file, &uploads, correction, &zone);
            if now.captured.local != published.captured.local {
                retimed.push(MediumId(medium));
            }
            if now != published {
                changed.push((medium, now));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        let (changed, circumstances): (Vec<_>, _) = changed.into_iter().unzip();
        let moved = self.save_circumstances(&changed, circumstances).await?;
        self.announce(Change::Republished, &changed).await?;
        self.people_changed().await?;
        self.remake_keepsakes_with(&retimed).await?;
        self.regroup_bursts(&[], &moved).await
    }

    /// Returns those whose bursts this may change.
    async fn save_circumstances(&mut self, media: &[Uuid], all: Vec<Circumstances>) -> Result<Vec<Uuid>> {
        let columns = |Circumstances { captured, location, place }| {
            let (source, precision) = (variant_name(captured.source), variant_name(captured.precision));
            (
                (captured.local.to_sqlx(), captured.offset, source, precision),
                location.map(Json),
                place_columns(place),
            )
        };
        let (captured, locations, places): (Vec<_>, Vec<_>, Vec<_>) = all.into_iter().map(columns).collect();
        let (times, offsets, sources, precisions): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            captured.into_iter().collect();
        let (towns, cities, regions, countries): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            places.into_iter().collect();
        let save = query_scalar! {
            r#"with new as (select *, (select burst_time(own) from publications own where album_id = $1 and medium_id = id) as before
                            from unnest($2::uuid[], $3::timestamp[], $4::text[], $5::text[], $6::text[], $7::jsonb[], $8::text[], $9::text[], $10::text[], $11::text[])
                                 as given (id, taken, utc_offset, source, precision, location, town, region, country, city)),
                    seen as (update faces set taken = new.taken from new where album_id = $1 and medium_id = id),
                    saved as (update publications own
                              set (taken, utc_offset, date_source, date_precision) = (new.taken, new.utc_offset, source, new.precision),
                                  (location, town, city, region, country) = (new.location, new.town, new.city, new.region, new.country)
                              from new where album_id = $1 and medium_id = id returning id, before, burst_time(own))
               select id as "id!" from saved where burst_time is distinct from before"#,
            self.id, media, times as _, &offsets, &sources, &precisions, locations as _, towns as _,
            regions as _, countries as _, cities as _
        };
        Ok(save.fetch_all(&mut *self.tx).await?)
    }
}
