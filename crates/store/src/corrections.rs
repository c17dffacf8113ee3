//! Users' corrections of when and where media were taken. No analysis changes them.

use mekiki_domain::capture::Captured;
use mekiki_domain::circumstances::{Correction, TimeChange};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::media_info::Location;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, StoreError};

/// What is `None` stays as it is.
#[derive(Clone, Copy)]
pub struct Corrections {
    pub time: Option<TimeChange>,
    /// `Some(None)` takes the correction back.
    pub location: Option<Option<Location>>,
}

type Row = (Uuid, Option<Json<Correction>>, Json<Captured>, bool);

impl Store {
    /// All of `media`, or none. One that is named twice, also by an alias, is corrected once.
    pub async fn correct(&self, album: AlbumId, media: &[MediumId], wanted: Corrections) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let mut ids = Vec::new();
        for &medium in media {
            ids.push(locked.resolve(medium).await?.0);
        }
        ids.sort();
        ids.dedup();
        let rows: Vec<Row> = locked
            .rows(
                "select id, correction, captured(own), output -> 'location' is not null or location is not null
                 from publications own join results using (album_id, medium_id) join media using (album_id)
                 where album_id = $1 and medium_id = any($2) and id = medium_id and step_id = prepare_result order by id",
            )
            .bind(&ids)
            .fetch_all(&mut *locked.tx)
            .await?;
        if rows.len() < ids.len() {
            return Err(StoreError::Conflict("only media that are analysed can be corrected"));
        }
        let corrected = |(_, before, Json(captured), was_located): Row| {
            let mut correction = before.map(|before| before.0).unwrap_or_default();
            correction.location = wanted.location.unwrap_or(correction.location);
            if let Some(change) = wanted.time {
                correction =
                    (correction.with_time(change, &captured, was_located || correction.location.is_some()))
                        .map_err(|_| {
                        StoreError::Conflict("the shift would take a medium out of the years 1826 to 2200")
                    })?;
            }
            Ok(correction.if_any().map(Json))
        };
        let corrections = rows.into_iter().map(corrected).collect::<Result<Vec<_>>>()?;
        let save = locked.query(
            "update media set correction = given.correction from unnest($2, $3) as given (id, correction)
             where album_id = $1 and media.id = given.id",
        );
        save.bind(&ids).bind(corrections).execute(&mut *locked.tx).await?;
        locked.redate(&ids).await?;
        locked.commit().await
    }
}
