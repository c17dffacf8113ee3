//! The feed of changes.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::event::{Change, Event};
use mekiki_domain::ids::AlbumId;
use sqlx::{PgConnection, query, query_scalar};

use crate::{Result, Store, StoreError};

const DAYS_AHEAD: i32 = 7;

/// A checked query for events, each after its position. Their columns stand between `$head` and `$tail`.
macro_rules! query_events {
    ($head:literal, $tail:literal $($arguments:tt)*) => {
        sqlx::query!(
            $head + " position, id, type, album_id, album_external_id, medium_id, external_ids, keepsake_id, person_id,
                      timestamp " + $tail $($arguments)*
        )
        .map(|row| {
            let event = mekiki_domain::event::Event {
                id: row.id.into(),
                change: row.r#type.0,
                album_id: row.album_id.into(),
                album_external_id: row.album_external_id,
                medium_id: row.medium_id.map(Into::into),
                external_ids: row.external_ids,
                keepsake_id: row.keepsake_id.map(Into::into),
                person_id: row.person_id.map(Into::into),
                timestamp: row.timestamp.into(),
            };
            (row.position, event)
        })
    };
}
pub(crate) use query_events;

impl Store {
    /// The events after a cursor, or from the oldest that is kept, and the cursor to continue from.
    pub async fn events(
        &self,
        view: Option<AlbumView>,
        after: Option<i64>,
        limit: i64,
    ) -> Result<(Vec<Event>, i64)> {
        // An album's events commit in their order, under its lock. Those of all albums do not.
        let horizon = if view.is_none() { Some(self.feed_horizon().await?) } else { None };
        // One snapshot, so that the bounds describe the very rows that are read. No day is dropped after the lock.
        let mut tx = self.pool.begin_with("begin isolation level repeatable read read only; lock table only events in access share mode").await?;
        let bounds =
            query!(r#"select pruned_through, last_position, last_event_position() as "last!" from feed"#);
        let (pruned, settled, last) =
            bounds.map(|row| (row.pruned_through, row.last_position, row.last)).fetch_one(&mut *tx).await?;
        let after = after.unwrap_or(pruned);
        // A cursor past the end comes from before a restore, and would skip what happens next.
        if after < pruned || after > last {
            return Err(StoreError::CursorExpired);
        }
        let rows = match view {
            Some(AlbumView { album, shows_hidden, .. }) => {
                // Of what is hidden, only the event that takes it away.
                let events = query_events! {
                    "select",
                    "from events where position > $1 and album_id = $3
                       and ($4 or type in ('hidden', 'person_hidden') or not exists (
                            select from media where album_id = $3 and hidden and id = medium_of($3, events.medium_id)
                            union all select from people where album_id = $3 and hidden and id = person_id))
                     order by position limit $2",
                    after, limit, album.0, shows_hidden
                };
                events.fetch_all(&mut *tx).await?
            }
            None => {
                let events = query_events! {
                    "select",
                    "from events where position > $1 and position <= $3 order by position limit $2",
                    after, limit, horizon
                };
                events.fetch_all(&mut *tx).await?
            }
        };
        let mut cursor = rows.last().map_or(after, |(position, _)| *position);
        if (rows.len() as i64) < limit {
            // Or a quiet album's cursor would expire.
            cursor = cursor.max(settled.min(horizon.unwrap_or(settled)));
            if let Some(AlbumView { album, shows_hidden: false, .. }) = view {
                // Past what was left out, which must not appear if it is shown again. With `any`, only the
                // album's own index gives this order.
                let end = query_scalar! {
                    r#"select greatest($2, (select position from events where album_id = any(array[$1::uuid])
                                       order by album_id desc, position desc limit 1)) as "end!""#,
                    album.0, cursor
                };
                cursor = end.fetch_one(&mut *tx).await?;
            }
        }
        let mut events = Vec::from_iter(rows.into_iter().map(|(_, event)| event));
        if let Some(AlbumView { album, shows_hidden: false, .. }) = view {
            conceal_hiding(&mut tx, album, &mut events).await?;
        }
        tx.commit().await?;
        Ok((events, cursor))
    }

    /// Drops the days that ended before `cutoff`, and makes room for those to come.
    pub async fn rotate_events(&self, cutoff: Timestamp) -> Result<()> {
        let settle =
            query!("update feed set last_position = $1 where last_position < $1", self.end_of_feed().await?);
        settle.execute(&self.pool).await?;
        // Writers queue behind a change of partitions, so it gives way to a long reader, such as a backup.
        let mut tx = self.pool.begin_with("begin; set local lock_timeout = '500ms'").await?;
        query!("select from drop_event_days($1)", cutoff.to_sqlx()).execute(&mut *tx).await?;
        let add = query!("select from add_event_days(current_date, current_date + $1::integer)", DAYS_AHEAD);
        add.execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// The cursor before all that is still to commit. It is a committed event's, since after a crash
    /// Postgres may give out the other positions again.
    pub(crate) async fn end_of_feed(&self) -> Result<i64> {
        let end = query_scalar! {
            r#"select greatest(last_position, (select max(position) from events where position <= $1)) as "end!" from feed"#,
            self.feed_horizon().await?
        };
        Ok(end.fetch_one(&self.pool).await?)
    }

    /// A statement of its own, so that the next one sees every event up to there.
    pub(crate) async fn feed_horizon(&self) -> Result<i64> {
        Ok(query_scalar!(r#"select feed_horizon() as "horizon!""#).fetch_one(&self.pool).await?)
    }
}

/// To a read key, what is hidden was deleted. So was someone who is in no other media.
async fn conceal_hiding(connection: &mut PgConnection, album: AlbumId, events: &mut [Event]) -> Result<()> {
    let mut unseen = Vec::new();
    if events.iter().any(|event| event.change == Change::PersonChanged) {
        let people = query_scalar! {
            "select id from people where album_id = $1 and (announced_face ? 'hidden') is not false",
            album.0
        };
        unseen = people.fetch_all(connection).await?;
    }
    for event in events {
        event.change = match (event.change, event.person_id) {
            (Change::PersonChanged, Some(person)) if unseen.contains(&person.0) => Change::PersonDeleted,
            (change, _) => change.without_hiding(),
        };
    }
    Ok(())
}
