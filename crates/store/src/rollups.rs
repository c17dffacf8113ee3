//! The counts of all processes, added up by five minutes and by day. No reading of them depends on
//! how many media there are.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use jiff_sqlx::ToSqlx;
use mekiki_domain::monitoring::{
    AlbumBacklog, Backlog, DAYS_READ, Database, INTERVAL_SECONDS, Measure, Tally, Unfinished,
};
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::{Result, Store};

impl Store {
    /// Each series may come once.
    pub async fn add_to_rollups(&self, tallies: &[Tally]) -> Result<()> {
        // The server gives up, since a caller who did could not know whether they were added.
        let mut tx = self.pool.begin_with("begin; set local statement_timeout = '3s'").await?;
        // In a fixed order, so that two processes cannot deadlock.
        query! {
            "insert into rollups (daily, at, measure, pipeline, label, counts, sum)
             select daily, date_bin(make_interval(secs => case when daily then 86400 else $3::float8 end), now(), 'epoch'),
                    measure, pipeline, label, counts, sum
             from jsonb_to_recordset($1) as (measure text, pipeline text, label text, counts bigint[], sum float8),
                  unnest(array[false, true]) as daily
             where daily or measure = any($2) order by 1, 3, 4, 5
             on conflict (daily, at, measure, pipeline, label) do update set sum = rollups.sum + excluded.sum,
                 counts = array(select old + new from unnest(rollups.counts, excluded.counts) as added (old, new))",
            Json(tallies) as _, &names(Measure::ALL.iter().filter(|it| it.is_operational())),
            INTERVAL_SECONDS as f64
        }.execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// The short rollups that begin at `since` or later.
    pub async fn recent_tallies(&self, since: Timestamp) -> Result<Vec<(Timestamp, Tally)>> {
        self.tallies(false, since, Measure::ALL).await
    }

    /// For how long mekiki has run since then. A process writes its first rollup up to `lead_seconds` after its start.
    pub async fn seconds_running(&self, since: Timestamp, lead_seconds: f64) -> Result<f64> {
        let seconds = query_scalar! {
            r#"with spans as (select at, min(coalesce(first_at, at)) as first_at, lag(at) over (order by at) as before
                              from rollups where not daily and at >= $1::timestamptz - make_interval(secs => $2) group by at)
               select coalesce(sum(extract(epoch from least(at + make_interval(secs => $2), now()) - case
                          when before = at - make_interval(secs => $2) then at
                          else greatest(at, first_at - make_interval(secs => $3)) end)), 0)::float8 as "seconds!"
               from spans where at >= $1"#,
            since.to_sqlx(), INTERVAL_SECONDS as f64, lead_seconds
        };
        Ok(seconds.fetch_one(&self.pool).await?)
    }

    pub async fn daily_tallies(&self) -> Result<Vec<(Date, Tally)>> {
        let since = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(DAYS_READ));
        let tallies = self.tallies(true, since, Measure::ALL).await?;
        Ok(tallies.into_iter().map(|(at, tally)| (at.to_zoned(TimeZone::UTC).date(), tally)).collect())
    }

    pub async fn tallies_of_all_time(&self, measures: &[Measure]) -> Result<Vec<Tally>> {
        Ok(self
            .tallies(true, Timestamp::UNIX_EPOCH, measures)
            .await?
            .into_iter()
            .map(|(_, tally)| tally)
            .collect())
    }

    pub async fn prune_rollups(&self, short_ones_before: Timestamp) -> Result<()> {
        let prune = query!("delete from rollups where not daily and at < $1", short_ones_before.to_sqlx());
        prune.execute(&self.pool).await?;
        Ok(())
    }

    /// Reads the indexes of unfinished and failed media alone.
    pub async fn backlog(&self) -> Result<Backlog> {
        let unfinished = query! {
            r#"select priority as "priority!", count as "count!", oldest_seconds
               from (values ('upload', false), ('import', true)) as priorities (priority, is_bulk), lateral (
                   select count(*), extract(epoch from now() - min(queued_at))::float8 as oldest_seconds from media
                   where state = 'pending' and bulk = is_bulk and album_id not in (select id from albums where paused)) waiting"#
        };
        let unfinished = unfinished.map(|row| {
            (row.priority, Unfinished { count: row.count as u64, oldest_seconds: row.oldest_seconds })
        });
        let albums = query! {
            r#"with waiting as (select album_id, count(*) from media where state = 'pending' group by 1),
                    listed as ((select album_id from waiting order by count desc limit 10) union (select id from albums where paused limit 100))
               select id as "id!", name as "name!", external_id, paused as "paused!", coalesce(count, 0) as "count!",
                      (select extract(epoch from now() - min(queued_at))::float8 from media
                       where album_id = albums.id and state = 'pending') as oldest_seconds
               from listed join albums on id = album_id left join waiting using (album_id) order by count desc nulls last, id"#
        };
        let albums = albums.map(|row| AlbumBacklog {
            album_id: row.id.into(),
            name: row.name,
            external_id: row.external_id,
            paused: row.paused,
            count: row.count as u64,
            oldest_seconds: row.oldest_seconds,
        });
        let parked = query_scalar! {
            r#"select count(*) as "count!" from media where error is not null and state <> 'rejected' and due_at is null"#
        };
        Ok(Backlog {
            unfinished: unfinished.fetch_all(&self.pool).await?.into_iter().collect(),
            parked: parked.fetch_one(&self.pool).await? as u64,
            albums: albums.fetch_all(&self.pool).await?,
            oldest: self.oldest_unfinished(None).await?,
        })
    }

    pub async fn database(&self) -> Result<Database> {
        let sizes = query! {
            r#"select (select sum(numbackends) from pg_stat_database) as "connections!",
                      current_setting('max_connections')::integer as "max_connections!", pg_database_size(current_database()) as "size!",
                      (select sum(pg_total_relation_size(oid))::bigint from pg_class
                       where relkind = 'r' and relnamespace = current_schema()::regnamespace) as "tables!""#
        };
        let row = sizes.fetch_one(&self.pool).await?;
        Ok(Database {
            connections: row.connections as u64,
            max_connections: row.max_connections as u64,
            size_bytes: row.size as u64,
            table_bytes: row.tables as u64,
        })
    }

    async fn tallies(
        &self,
        daily: bool,
        since: Timestamp,
        measures: &[Measure],
    ) -> Result<Vec<(Timestamp, Tally)>> {
        let rows = query! {
            "select at, measure, pipeline, label, counts, sum from rollups where daily = $1 and at >= $2 and measure = any($3)",
            daily, since.to_sqlx(), &names(measures)
        };
        let tallies = rows.map(|row| {
            let counts = row.counts.into_iter().map(|count| count as u64).collect();
            (
                row.at.into(),
                Tally {
                    measure: row.measure.0,
                    pipeline: row.pipeline,
                    label: row.label,
                    counts,
                    sum: row.sum,
                },
            )
        });
        Ok(tallies.fetch_all(&self.pool).await?)
    }
}

/// Reads name them, so that a later release's measures do not break this one during an upgrade.
fn names<'a>(measures: impl IntoIterator<Item = &'a Measure>) -> Vec<String> {
    measures.into_iter().map(|measure| measure.name().to_owned()).collect()
}
