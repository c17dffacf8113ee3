//! Creating, finding and changing albums.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::BucketFolder;
use mekiki_domain::album::{Album, Movies};
use mekiki_domain::event::Change;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::language::Language;
use mekiki_domain::record::Page;
use sqlx::{query, query_scalar};

use crate::{Paging, Result, Store, StoreError, found, variant_name};

const NAME_TAKEN: StoreError = StoreError::Conflict("another album has this name");

/// A checked query for albums, whose columns stand between `$head` and `$tail`.
macro_rules! query_albums {
    ($head:literal, $tail:literal $($arguments:tt)*) => {
        sqlx::query!(
            $head + " id, name, external_id, timezone, source_folder, recognition, movies, photobooks, language, paused,
                      scratch, music_id, created_at " + $tail $($arguments)*
        )
        .map(|row| mekiki_domain::album::Album {
            id: row.id.into(),
            name: row.name,
            external_id: row.external_id,
            timezone: row.timezone,
            source_folder: row.source_folder.map(mekiki_domain::access::BucketFolder),
            recognition: row.recognition,
            movies: row.movies.0,
            photobooks: row.photobooks,
            language: row.language.0,
            paused: row.paused,
            scratch: row.scratch,
            music_id: row.music_id.map(Into::into),
            created_at: row.created_at.into(),
        })
    };
}
pub(crate) use query_albums;

#[derive(Default)]
pub struct NewAlbum {
    pub name: Option<String>,
    pub external_id: Option<String>,
    pub timezone: String,
    pub source_folder: Option<BucketFolder>,
    pub recognition: Option<bool>,
    pub movies: Option<Movies>,
    pub photobooks: Option<bool>,
    pub language: Option<Language>,
    pub scratch: bool,
}

#[derive(Default)]
pub struct AlbumChanges {
    pub name: Option<String>,
    pub paused: Option<bool>,
    pub timezone: Option<String>,
    pub recognition: Option<bool>,
    pub movies: Option<Movies>,
    pub photobooks: Option<bool>,
    pub language: Option<Language>,
    pub source_folder: Option<BucketFolder>,
}

impl Store {
    /// The album, and whether this call made it. An `external_id` seen before gives that album.
    pub async fn create_album(&self, new: NewAlbum) -> Result<(Album, bool)> {
        let id = AlbumId::random();
        let insert = query_albums! {
            "insert into albums (id, name, external_id, timezone, source_folder, recognition, movies, photobooks, language, scratch)
             values ($1, $2, $3, $4, $5, coalesce($6, true), coalesce($7, 'quarterly'), coalesce($8, true), $9, $10)
             on conflict do nothing returning", "",
            id.0, new.name.unwrap_or_else(|| id.to_string()), new.external_id, new.timezone,
            new.source_folder.map(|folder| folder.0), new.recognition, new.movies.map(variant_name),
            new.photobooks, variant_name(new.language.unwrap_or_default()), new.scratch
        };
        if let Some(album) = insert.fetch_optional(&self.pool).await? {
            return Ok((album, true));
        }
        let earlier = query_albums!("select", "from albums where external_id = $1", new.external_id);
        Ok((earlier.fetch_optional(&self.pool).await?.ok_or(NAME_TAKEN)?, false))
    }

    pub async fn album(&self, id: AlbumId) -> Result<Album> {
        let album = query_albums!("select", "from albums where id = $1", id.0);
        album.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)
    }

    pub async fn album_with_external_id(&self, external_id: &str) -> Result<Option<AlbumId>> {
        let find = query_scalar!("select id from albums where external_id = $1", external_id);
        Ok(find.fetch_optional(&self.pool).await?.map(AlbumId))
    }

    /// The albums that match every filter given.
    pub async fn albums(
        &self,
        id: Option<AlbumId>,
        name: Option<&str>,
        external_id: Option<&str>,
        paging: Paging,
    ) -> Result<Page<Album>> {
        // A cached plan could not use the index of whichever filter is set.
        let mut tx = self.pool.begin_with("begin; set local plan_cache_mode = force_custom_plan").await?;
        let listed = query! {
            "select position, id from albums
             where ($1::uuid is null or id = $1) and ($2::text is null or name = $2)
               and ($3::text is null or external_id = $3) and position > $4 and not scratch
             order by position limit $5",
            id.map(|id| id.0), name, external_id, paging.after, paging.limit
        };
        let Page { items, next } =
            paging.page(listed.map(|row| (row.position, row.id)).fetch_all(&mut *tx).await?);
        let albums = query_albums!("select", "from albums where id = any($1) order by position", &items);
        Ok(Page { items: albums.fetch_all(&mut *tx).await?, next })
    }

    pub async fn delete_scratch_albums(&self, made_before: Timestamp) -> Result<()> {
        let old =
            query_scalar!("select id from albums where scratch and created_at < $1", made_before.to_sqlx());
        for album in old.fetch_all(&self.pool).await? {
            found(self.delete_album(AlbumId(album)).await)?;
        }
        Ok(())
    }

    /// A new zone re-dates the media that relied on the old one.
    pub async fn change_album(&self, id: AlbumId, changes: AlbumChanges) -> Result<Album> {
        let mut locked = self.lock(id).await?;
        let album = query_albums! {
            "update albums set timezone = coalesce($2, timezone), source_folder = nullif(coalesce($3, source_folder), ''),
                               recognition = coalesce($4, recognition), movies = coalesce($5, movies),
                               photobooks = coalesce($6, photobooks), name = coalesce($7, name), paused = coalesce($8, paused),
                               language = coalesce($9, language), keepsakes_due_at = now()
             where id = $1 returning", "",
            id.0, changes.timezone, changes.source_folder.map(|folder| folder.0), changes.recognition,
            changes.movies.map(variant_name), changes.photobooks, changes.name, changes.paused,
            changes.language.map(variant_name)
        }
        .fetch_one(&mut *locked.tx)
        .await
        .map_err(|error| match error.as_database_error().is_some_and(|error| error.is_unique_violation()) {
            true => NAME_TAKEN,
            false => error.into(),
        })?;
        let before = std::mem::replace(&mut locked.album, album.clone());
        if before.timezone != album.timezone {
            locked.redate_album().await?;
        }
        if before.paused && !album.paused {
            let resume = query! {
                "update media set due_at = now() where album_id = $1 and state = 'pending' and due_at > now()",
                locked.id
            };
            resume.execute(&mut *locked.tx).await?;
        }
        if before != album {
            locked.announce_album(Change::AlbumChanged).await?;
        }
        if before.recognition != album.recognition {
            match album.recognition {
                true => locked.find_faces_again().await?,
                false => locked.forget_faces().await?,
            }
            locked.announce_named_people().await?;
        }
        locked.commit().await?;
        Ok(album)
    }
}
