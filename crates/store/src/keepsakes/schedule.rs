//! Which albums are due for a movie or a photobook. An album is looked at when a month ends in its
//! zone and after it has changed, so a quiet album costs one look a month.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::album::Album;
use mekiki_domain::keepsake::{Keepsake, Refusal};
use sqlx::{query, query_scalar};

use crate::albums::query_albums;
use crate::lock::SETTLING_SECONDS;
use crate::{Result, Store, StoreError};

impl Store {
    /// Counts no further than `limit`.
    pub async fn albums_due_for_keepsakes(&self, limit: u64) -> Result<u64> {
        let count = query_scalar! {
            r#"select count(*) as "count!" from (select from albums where keepsakes_due_at <= now() order by keepsakes_due_at limit $1) due"#,
            limit as i64
        };
        let count: i64 = count.fetch_one(&self.pool).await?;
        Ok(count as u64)
    }

    /// Each is due again soon, so a caller that dies loses nothing.
    pub async fn take_albums_due_for_keepsakes(&self, limit: i64) -> Result<Vec<Album>> {
        let albums = query_albums! {
            "update albums set keepsakes_due_at = now() + make_interval(secs => $2)
             where id = any(array(select id from albums where keepsakes_due_at <= now()
                                  order by keepsakes_due_at limit $1 for no key update skip locked))
             returning", "",
            limit, SETTLING_SECONDS
        };
        Ok(albums.fetch_all(&self.pool).await?)
    }

    /// Makes those of the periods just ended that the album never had, and has enough for. Any that
    /// failed for too few items is tried again.
    pub async fn make_due_keepsakes(&self, album: &Album, now: Timestamp) -> Result<Vec<Keepsake>> {
        let (due, next_month) = album.keepsakes_due(&now.to_zoned(album.zone()?))?;
        let (kinds, periods, firsts, ends, least): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (due.iter())
            .map(|(kind, period)| {
                (
                    kind.to_string(),
                    period.to_string(),
                    period.first.to_sqlx(),
                    period.end.to_sqlx(),
                    kind.least_items() as i32,
                )
            })
            .collect();
        // Most albums have too little for a keepsake, which this one statement finds out.
        let promising = query_scalar! {
            r#"with settled as (select from albums where id = $1 and has_settled(albums, $2)),
                    retried as (update keepsakes set due_at = now()
                                where album_id = $1 and due_at is null and document -> 'error' ->> 'code' = 'too_few'
                                  and exists (table settled))
               select array(select place - 1 from unnest($3::text[], $4::text[], $5::date[], $6::date[], $7::integer[])
                                                  with ordinality as due (kind, period, first, after, least, place)
                            where not exists (select from keepsakes_made where (album_id, kind, period) = ($1, due.kind, due.period))
                              and (exists (select from keepsakes where (album_id, kind, period) = ($1, due.kind, due.period))
                                   or exists (select from publications where album_id = $1 and taken >= first and taken < after
                                              offset due.least - 1))) as "promising!"
               from settled"#,
            album.id.0, SETTLING_SECONDS, &kinds, &periods, firsts as _, ends as _, &least
        };
        let Some(promising) = promising.fetch_optional(&self.pool).await? else { return Ok(Vec::new()) };
        let mut made = Vec::new();
        for (kind, period) in promising.into_iter().map(|index| due[index as usize]) {
            match self.make_keepsake(album.id, kind, period, |keepsake| keepsake.automatic = true).await {
                Err(StoreError::Keepsake(Refusal::TooFew { .. }) | StoreError::NotFound) => {}
                keepsake => made.push(keepsake?),
            }
        }
        // Asked again, since a medium that came meanwhile may be the one that was missing.
        let rest = query! {
            "update albums set keepsakes_due_at = $3 where id = $1 and has_settled(albums, $2)",
            album.id.0, SETTLING_SECONDS, next_month.to_sqlx()
        };
        rest.execute(&self.pool).await?;
        Ok(made)
    }
}
