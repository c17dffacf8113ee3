//! Reading records across albums: all of them once, and then those that the feed names.

use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use mekiki_domain::access::AlbumView;
use mekiki_domain::event::{Change, Event};
use mekiki_domain::export::{ExportCursor, ExportPage, ExportRow};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::record::Record;
use sqlx::{query, query_scalar};

use crate::{Result, Store};

/// Postgres reads one batch of records while another is parsed. More would take connections from uploads.
const CONCURRENT_READS: usize = 3;
const READ_BATCH: usize = 200;

type MediumKey = (AlbumId, MediumId);

impl Store {
    /// Without a cursor, the first page of all media.
    pub async fn export(
        &self,
        cursor: Option<ExportCursor>,
        limit: i64,
        embeddings: bool,
    ) -> Result<ExportPage<ExportRow>> {
        // The database's clock, since API replicas' may differ.
        let now = query_scalar!(r#"select now() as "now!""#).fetch_one(&self.pool).await?;
        let reading = Reading { store: self, now: now.into(), limit, embeddings };
        let (items, next, more) = match cursor {
            // The feed's end comes first, so that whatever changes during the pass lies after it.
            None => reading.all_media(self.end_of_feed().await?, None).await?,
            Some(ExportCursor { position, after: None }) => reading.changes(position).await?,
            Some(ExportCursor { position, after }) => reading.all_media(position, after).await?,
        };
        Ok(ExportPage { items, next: next.to_string(), more })
    }

    /// The records of those that exist, each under the id that was asked for, which may be an alias.
    /// With `only`, all are of that view's album.
    pub async fn records_across_albums(
        &self,
        mut media: Vec<MediumKey>,
        only: Option<AlbumView>,
    ) -> Result<HashMap<MediumId, Record>> {
        media.sort();
        media.dedup();
        let mut reads = Vec::new();
        for batch in media.chunk_by(|a, b| a.0 == b.0).flat_map(|album| album.chunks(READ_BATCH)) {
            let (view, ids) =
                (only.unwrap_or(AlbumView::whole(batch[0].0)), Vec::from_iter(batch.iter().map(|key| key.1)));
            reads.push(
                async move { self.records(view, &ids).await.map(|records| ids.into_iter().zip(records)) },
            );
        }
        let batches: Vec<_> =
            futures::stream::iter(reads).buffer_unordered(CONCURRENT_READS).try_collect().await?;
        Ok(batches.into_iter().flatten().filter_map(|(id, record)| Some((id, record?))).collect())
    }
}

struct Reading<'a> {
    store: &'a Store,
    now: Timestamp,
    limit: i64,
    embeddings: bool,
}

/// Rows, the cursor after them, and whether more follow.
type Read = (Vec<ExportRow>, ExportCursor, bool);

impl Reading<'_> {
    async fn all_media(&self, position: i64, after: Option<MediumKey>) -> Result<Read> {
        let (album, medium) = after.map(|(album, medium)| (album.0, medium.0)).unwrap_or_default();
        let next = query! {
            "select album_id, id from media where (album_id, id) > ($1, $2)
               and album_id not in (select id from albums where scratch) order by 1, 2 limit $3",
            album, medium, self.limit
        };
        let keys =
            next.map(|row| (AlbumId(row.album_id), MediumId(row.id))).fetch_all(&self.store.pool).await?;
        let mut records = self.records(keys.clone()).await?;
        let rows =
            keys.iter().filter_map(|(_, id)| Some(ExportRow::of(records.remove(id)?, self.now))).collect();
        let after = keys.last().copied().filter(|_| keys.len() as i64 == self.limit);
        Ok((rows, ExportCursor { position, after }, after.is_some()))
    }

    async fn changes(&self, position: i64) -> Result<Read> {
        let (events, position) = self.store.events(None, Some(position), self.limit).await?;
        let more = events.len() as i64 == self.limit;
        let about_media = events
            .into_iter()
            .filter(|event| event.medium_id.is_some() || event.change == Change::AlbumDeleted);
        let latest = BTreeMap::from_iter(about_media.map(|event| ((event.album_id, event.medium_id), event)));
        let mut records =
            self.records(latest.keys().filter_map(|&(album, id)| Some((album, id?))).collect()).await?;
        let other_shots = self.other_shots(&records).await?;
        let row = |event: Event| match event.medium_id.and_then(|id| records.remove(&id)) {
            Some(record) => Some(ExportRow::of(record, self.now)),
            None => match event.change {
                Change::Deleted | Change::AlbumDeleted => Some(ExportRow::deletion(event, self.now)),
                // Its uploads live on in the medium that it joined.
                Change::Merged => {
                    Some(ExportRow::deletion(Event { external_ids: Vec::new(), ..event }, self.now))
                }
                // The event that took it away is still to come.
                _ => None,
            },
        };
        let other_shots = other_shots.into_values().map(|record| ExportRow::of(record, self.now));
        let rows = latest.into_values().filter_map(row).chain(other_shots).collect();
        Ok((rows, ExportCursor { position, after: None }, more))
    }

    /// When a burst changes its size, only its best shot has an event, but the record of each shot states it.
    async fn other_shots(&self, changed: &HashMap<MediumId, Record>) -> Result<HashMap<MediumId, Record>> {
        let led =
            |record: &Record| Some((record.album_id.0, record.content.burst.filter(|it| it.best)?.id.0));
        let (albums, bursts): (Vec<_>, Vec<_>) = changed.values().filter_map(led).unzip();
        let shots = query! {
            "select own.album_id, medium_id from unnest($1::uuid[], $2::uuid[]) as given (album_id, burst_id)
             join publications own using (album_id, burst_id)",
            &albums, &bursts
        };
        let shots = shots
            .fetch_all(&self.store.pool)
            .await?
            .into_iter()
            .map(|row| (AlbumId(row.album_id), MediumId(row.medium_id)));
        self.records(shots.filter(|(_, medium)| !changed.contains_key(medium)).collect()).await
    }

    /// Without aliases, since their media have rows of their own.
    async fn records(&self, media: Vec<MediumKey>) -> Result<HashMap<MediumId, Record>> {
        let mut records = self.store.records_across_albums(media, None).await?;
        records.retain(|id, record| *id == record.id);
        if self.embeddings {
            self.store.add_embeddings(records.values_mut().collect()).await?;
        }
        Ok(records)
    }
}
