//! Movies and photobooks: making, changing and deleting one. Every change is a new revision to render.

mod candidates;
mod hiding;
mod music;
mod rendering;
pub(crate) mod schedule;

use jiff::Timestamp;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, KeepsakeId, MediumId, PersonId};
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, KeepsakeState, Pool, Refusal};
use mekiki_domain::period::Period;
use mekiki_domain::record::Page;
use sqlx::types::Json;
use sqlx::{PgExecutor, query, query_scalar};

use crate::jobs::FIRST_CHECK_SECONDS;
use crate::lock::LockedAlbum;
use crate::{Paging, Result, Store, StoreError, layout};

/// The search that a keepsake is chosen from.
pub struct Searched {
    /// In one form for all that ask the same.
    pub query: String,
    pub people: Vec<PersonId>,
    /// For a new keepsake.
    pub title: Option<String>,
    pub matches: Vec<MediumId>,
}

impl Store {
    pub async fn keepsake(&self, album: AlbumId, id: KeepsakeId) -> Result<Keepsake> {
        read(&self.pool, album, id).await
    }

    /// In the order in which they were first made.
    pub async fn keepsakes(&self, album: AlbumId, paging: Paging) -> Result<Page<Keepsake>> {
        let rows = query! {
            "select position, document from keepsakes where album_id = $1 and position > $2 order by position limit $3",
            album.0, paging.after, paging.limit
        };
        Ok(paging.page(rows.map(|row| (row.position, row.document.0)).fetch_all(&self.pool).await?))
    }

    /// Of one album, or of all.
    pub async fn failed_keepsakes(&self, album: Option<AlbumId>, paging: Paging) -> Result<Page<Keepsake>> {
        let rows = query! {
            "select position, document from keepsakes
             where document ->> 'state' = 'failed' and ($1::uuid is null or album_id = $1) and position > $2
             order by position limit $3",
            album.map(|album| album.0), paging.after, paging.limit
        };
        Ok(paging.page(rows.map(|row| (row.position, row.document.0)).fetch_all(&self.pool).await?))
    }

    /// Chooses the items of the album's one keepsake of this kind, period and search, which is made if it is new.
    pub async fn make_keepsake(
        &self,
        album: AlbumId,
        kind: KeepsakeKind,
        period: Period,
        search: Option<Searched>,
        settings: impl FnOnce(&mut Keepsake),
    ) -> Result<Keepsake> {
        let mut new = Keepsake::new(KeepsakeId::random(), album, kind, period);
        let matches = search.map(|Searched { query, people, title, matches }| {
            (new.search, new.people, new.title) = (Some(query), people, title);
            Vec::from_iter(matches.into_iter().map(|medium| medium.0))
        });
        // Read first, so that uploads do not wait for it. A render checks its items again.
        let known = same_as(&self.pool, &new).await?;
        let pool = self.candidates(known.as_ref().unwrap_or(&new), matches.as_deref(), None).await?;
        let mut locked = self.lock(album).await?;
        // One that was made early is chosen again by the schedule, once its period has ended.
        if period.end <= Timestamp::now().to_zoned(locked.album.zone()?).date() {
            let note = query! {
                "insert into keepsakes_made values ($1, $2, concat_ws(' ', $3::text, $4::text)) on conflict do nothing",
                album.0, kind.to_string(), period.to_string(), new.search
            };
            note.execute(&mut *locked.tx).await?;
        }
        let before = same_as(&mut *locked.tx, &new).await?.unwrap_or(new.clone());
        let mut keepsake = Keepsake { people: new.people, ..before.clone() };
        settings(&mut keepsake);
        keepsake.choose(&pool)?;
        let keepsake = locked.revise(&before, keepsake).await?;
        if let Some(matches) = matches {
            let save = query!(
                "update keepsakes set matches = $3 where album_id = $1 and id = $2",
                album.0,
                keepsake.id.0,
                &matches
            );
            save.execute(&mut *locked.tx).await?;
        }
        locked.commit().await?;
        Ok(keepsake)
    }

    pub async fn change_keepsake(
        &self,
        album: AlbumId,
        id: KeepsakeId,
        change: impl FnOnce(&mut Keepsake) -> Result<(), Refusal>,
    ) -> Result<Keepsake> {
        let mut locked = self.lock(album).await?;
        let before = read(&mut *locked.tx, album, id).await?;
        let mut keepsake = before.clone();
        change(&mut keepsake)?;
        let keepsake = locked.revise(&before, keepsake).await?;
        locked.commit().await?;
        Ok(keepsake)
    }

    /// The same, for a change that needs the period's media, and `new` if it is to come in.
    pub async fn change_items(
        &self,
        album: AlbumId,
        id: KeepsakeId,
        new: Option<MediumId>,
        change: impl FnOnce(&mut Keepsake, &Pool) -> Result<(), Refusal>,
    ) -> Result<Keepsake> {
        let pool = self.candidates(&self.keepsake(album, id).await?, None, new).await?;
        self.change_keepsake(album, id, |keepsake| change(keepsake, &pool)).await
    }

    pub async fn delete_keepsake(&self, album: AlbumId, id: KeepsakeId) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let delete =
            query!("delete from keepsakes where album_id = $1 and id = $2 returning id", album.0, id.0);
        delete.fetch_optional(&mut *locked.tx).await?.ok_or(StoreError::NotFound)?;
        locked.announce_keepsake(Change::KeepsakeDeleted, id).await?;
        locked.discard_twice(&[layout::keepsake_prefix(album, id)]).await?;
        locked.commit().await
    }
}

impl LockedAlbum {
    pub(crate) async fn revise(&mut self, before: &Keepsake, changed: Keepsake) -> Result<Keepsake> {
        let keepsake = Keepsake {
            state: KeepsakeState::Pending,
            error: None,
            failures: 0,
            revision: before.revision + 1,
            ..changed
        };
        self.save_keepsake(before, &keepsake, Some(FIRST_CHECK_SECONDS)).await?;
        Ok(keepsake)
    }

    /// Also removes the files that `before` had or was getting, as far as `keepsake` has no use for them.
    async fn save_keepsake(
        &mut self,
        before: &Keepsake,
        keepsake: &Keepsake,
        due_in: Option<f64>,
    ) -> Result<()> {
        query! {
            "insert into keepsakes (id, album_id, kind, period, document, due_at)
             values ($1, $2, $3, $4, $5, now() + make_interval(secs => $6))
             on conflict (album_id, id) do update set document = $5, due_at = excluded.due_at",
            keepsake.id.0, keepsake.album_id.0, keepsake.kind.to_string(), keepsake.period.to_string(),
            Json(keepsake) as _, due_in
        }
        .execute(&mut *self.tx)
        .await?;
        let change = if keepsake.state == KeepsakeState::Ready {
            Change::KeepsakeReady
        } else {
            Change::KeepsakeChanged
        };
        self.announce_keepsake(change, keepsake.id).await?;
        let unused_music = layout::music(before).filter(|key| Some(key) != layout::music(keepsake).as_ref());
        self.discard(unused_music.as_slice()).await?;
        let in_use = |it: &Keepsake| [Some(it.revision), it.file.as_ref().map(|file| file.revision)];
        let unused =
            in_use(before).into_iter().filter(|revision| !in_use(keepsake).contains(revision)).flatten();
        self.discard_twice(&Vec::from_iter(
            unused.map(|revision| layout::revision_prefix(keepsake, revision)),
        ))
        .await
    }
}

async fn same_as(database: impl PgExecutor<'_>, keepsake: &Keepsake) -> Result<Option<Keepsake>> {
    let found = query_scalar! {
        "select document from keepsakes
         where album_id = $1 and kind = $2 and period = $3 and document ->> 'search' is not distinct from $4 order by position limit 1",
        keepsake.album_id.0, keepsake.kind.to_string(), keepsake.period.to_string(), keepsake.search
    };
    Ok(found.fetch_optional(database).await?.map(|document| document.0))
}

async fn read(database: impl PgExecutor<'_>, album: AlbumId, id: KeepsakeId) -> Result<Keepsake> {
    let found =
        query_scalar!("select document from keepsakes where album_id = $1 and id = $2", album.0, id.0)
            .fetch_optional(database)
            .await?;
    Ok(found.ok_or(StoreError::NotFound)?.0)
}
