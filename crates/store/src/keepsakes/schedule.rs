//! Which albums are due for a movie or a photobook. An album is looked at when a month ends in its
//! zone, on a birthday, and after it has changed, so a quiet album costs one look a month.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::album::{Album, Movies, year_of_life};
use mekiki_domain::ids::PersonId;
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, Refusal};
use mekiki_domain::period::Period;
use mekiki_domain::search::Filters;
use sqlx::{query, query_scalar};

use super::Searched;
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
            made.extend(self.make_if_enough(album, kind, period, None).await?);
        }
        let next_birthday = self.make_birthday_movies(album, now, &mut made).await?;
        // Asked again, since a medium that came meanwhile may be the one that was missing.
        let rest = query! {
            "update albums set keepsakes_due_at = $3 where id = $1 and has_settled(albums, $2)",
            album.id.0, SETTLING_SECONDS, next_month.min(next_birthday).to_sqlx()
        };
        rest.execute(&self.pool).await?;
        Ok(made)
    }

    /// Returns when the next birthday begins.
    async fn make_birthday_movies(
        &self,
        album: &Album,
        now: Timestamp,
        made: &mut Vec<Keepsake>,
    ) -> Result<Timestamp> {
        let (zone, mut next) = (album.zone()?, Timestamp::MAX);
        if album.movies == Movies::Off || !album.recognition {
            return Ok(next);
        }
        let people = query! {
            r#"select id, name, birth_date as "born!",
                      array(select split_part(period, ' ', 1) from keepsakes_made
                            where album_id = $1 and kind = 'movie' and period like '% people=' || people.id) as "made!"
               from people where album_id = $1 and birth_date is not null and not hidden"#,
            album.id.0
        };
        for person in people.fetch_all(&self.pool).await? {
            let Some((year, birthday)) = year_of_life(person.born.into(), now.to_zoned(zone.clone()).date())
            else {
                continue;
            };
            next = next.min(birthday.to_zoned(zone.clone()).map_or(next, |start| start.timestamp()));
            if let Some(year) = year.filter(|year| !person.made.contains(&year.to_string())) {
                let people = vec![PersonId(person.id)];
                let filters = Filters { people: people.clone(), period: Some(year), ..Filters::default() };
                let matches = self
                    .matching(AlbumView::whole(album.id), &filters)
                    .await?
                    .into_iter()
                    .map(|(medium, _)| medium)
                    .collect();
                let search =
                    Searched { query: format!("people={}", person.id), people, title: person.name, matches };
                made.extend(self.make_if_enough(album, KeepsakeKind::Movie, year, Some(search)).await?);
            }
        }
        Ok(next)
    }

    async fn make_if_enough(
        &self,
        album: &Album,
        kind: KeepsakeKind,
        period: Period,
        search: Option<Searched>,
    ) -> Result<Option<Keepsake>> {
        match self.make_keepsake(album.id, kind, period, search, |keepsake| keepsake.automatic = true).await {
            Err(StoreError::Keepsake(Refusal::TooFew { .. }) | StoreError::NotFound) => Ok(None),
            keepsake => keepsake.map(Some),
        }
    }
}
