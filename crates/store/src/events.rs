//! The feed of changes.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::event::Event;
use sqlx::types::Json;

use crate::{Result, Store, StoreError};

const DAYS_AHEAD: i32 = 7;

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
        let bounds = sqlx::query_as("select pruned_through, last_position, last_event_position() from feed");
        let (pruned, settled, last): (i64, i64, i64) = bounds.fetch_one(&mut *tx).await?;
        let after = after.unwrap_or(pruned);
        // A cursor past the end comes from before a restore, and would skip what happens next.
        if after < pruned || after > last {
            return Err(StoreError::CursorExpired);
        }
        let query = match view {
            Some(AlbumView { shows_hidden: false, .. }) => {
                // Of what is hidden, only the event that takes it away. So it is for someone who is in no other media.
                "select position, to_jsonb(events) || case when type = 'person_changed' and exists (
                            select from people where album_id = $3 and id = person_id and (announced_face ? 'hidden') is not false)
                        then '{\"type\": \"person_deleted\"}' else '{}' end::jsonb
                 from events where position > $1 and album_id = $3
                   and (type in ('hidden', 'person_hidden') or not exists (
                        select from media where album_id = $3 and hidden and id = medium_of($3, events.medium_id)
                        union all select from people where album_id = $3 and hidden and id = person_id))
                 order by position limit $2"
            }
            Some(_) => {
                "select position, to_jsonb(events) from events where position > $1 and album_id = $3
                 order by position limit $2"
            }
            None => {
                "select position, to_jsonb(events) from events where position > $1 and position <= $3
                 order by position limit $2"
            }
        };
        let query = sqlx::query_as(query).bind(after).bind(limit);
        let query = match view {
            Some(view) => query.bind(view.album.0),
            None => query.bind(horizon),
        };
        let rows: Vec<(i64, Json<Event>)> = query.fetch_all(&mut *tx).await?;
        let mut cursor = rows.last().map_or(after, |(position, _)| *position);
        if (rows.len() as i64) < limit {
            // Or a quiet album's cursor would expire.
            cursor = cursor.max(settled.min(horizon.unwrap_or(settled)));
            if let Some(AlbumView { album, shows_hidden: false, .. }) = view {
                // Past what was left out, which must not appear if it is shown again. With `any`, only the
                // album's own index gives this order.
                let end = sqlx::query_scalar(
                    "select greatest($2, (select position from events where album_id = any(array[$1])
                                          order by album_id desc, position desc limit 1))",
                );
                cursor = end.bind(album.0).bind(cursor).fetch_one(&mut *tx).await?;
            }
        }
        tx.commit().await?;
        let as_seen = |(_, Json(event)): (_, Json<Event>)| match view {
            Some(AlbumView { shows_hidden: false, .. }) => {
                Event { change: event.change.without_hiding(), ..event }
            }
            _ => event,
        };
        Ok((rows.into_iter().map(as_seen).collect(), cursor))
    }

    /// Drops the days that ended before `cutoff`, and makes room for those to come.
    pub async fn rotate_events(&self, cutoff: Timestamp) -> Result<()> {
        let settle = sqlx::query("update feed set last_position = $1 where last_position < $1");
        settle.bind(self.end_of_feed().await?).execute(&self.pool).await?;
        // Writers queue behind a change of partitions, so it gives way to a long reader, such as a backup.
        let mut tx = self.pool.begin_with("begin; set local lock_timeout = '500ms'").await?;
        sqlx::query("select drop_event_days($1)").bind(cutoff.to_sqlx()).execute(&mut *tx).await?;
        let add = sqlx::query("select add_event_days(current_date, current_date + $1)");
        add.bind(DAYS_AHEAD).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// The cursor before all that is still to commit. It is a committed event's, since after a crash
    /// Postgres may give out the other positions again.
    pub(crate) async fn end_of_feed(&self) -> Result<i64> {
        let end = sqlx::query_scalar(
            "select greatest(last_position, (select max(position) from events where position <= $1)) from feed",
        );
        Ok(end.bind(self.feed_horizon().await?).fetch_one(&self.pool).await?)
    }

    /// A statement of its own, so that the next one sees every event up to there.
    pub(crate) async fn feed_horizon(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("select feed_horizon()").fetch_one(&self.pool).await?)
    }
}
