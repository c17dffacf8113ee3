//! Users' corrections of when and where media were taken. No analysis changes them.

use std::collections::HashMap;

use mekiki_domain::circumstances::TimeChange;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::media_info::Location;
use sqlx::query;
use sqlx::types::Json;

use crate::dating::Dated;
use crate::{Result, Store, StoreError};

/// What is `None` stays as it is.
#[derive(Clone, Copy)]
pub struct Corrections {
    pub time: Option<TimeChange>,
    /// `Some(None)` takes the correction back.
    pub location: Option<Option<Location>>,
}

impl Store {
    /// All of `media`, or none. One that is named twice, also by an alias, is corrected once.
    pub async fn correct(&self, album: AlbumId, media: &[MediumId], wanted: Corrections) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let ids = Vec::from_iter(locked.resolve_each(media).await?.iter().map(|medium| medium.0));
        let rows = locked.dated(&ids).await?;
        if rows.len() < ids.len() {
            return Err(StoreError::Conflict("only media that are analysed can be corrected"));
        }
        locked.note_corrections(&ids).await?;
        let mut shots = HashMap::<_, usize>::new();
        rows.iter().filter_map(|row| row.burst).for_each(|burst| *shots.entry(burst).or_default() += 1);
        let corrected = |Dated { medium, mut correction, published, in_file, burst, .. }| {
            let was_located = in_file.is_some() || published.location.is_some();
            correction.location = wanted.location.unwrap_or(correction.location);
            if let Some(change) = wanted.time {
                let moves_with_its_burst = burst.is_some_and(|burst| shots[&burst] > 1);
                let change =
                    if moves_with_its_burst { change.keeping_the_clock(&published.captured) } else { change };
                correction = (correction.with_time(
                    change,
                    &published.captured,
                    was_located || correction.location.is_some(),
                ))
                .map_err(|_| {
                    StoreError::Conflict("the shift would take a medium out of the years 1826 to 2200")
                })?;
            }
            Ok((medium, correction.if_any().map(Json)))
        };
        let (ids, corrections): (Vec<_>, Vec<_>) = rows.into_iter().map(corrected).collect::<Result<_>>()?;
        let save = query! {
            "update media set correction = given.correction from unnest($2::uuid[], $3::jsonb[]) as given (id, correction)
             where album_id = $1 and media.id = given.id",
            locked.id, &ids, corrections as _
        };
        save.execute(&mut *locked.tx).await?;
        locked.redate(&ids).await?;
        locked.commit().await
    }
}
