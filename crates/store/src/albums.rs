//! Creating, finding and changing albums.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::BucketFolder;
use mekiki_domain::album::{Album, Movies};
use mekiki_domain::event::Change;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::language::Language;
use mekiki_domain::record::Page;
use sqlx::types::Json;

use crate::{Paging, Result, Store, StoreError, found, variant_name};

const NAME_TAKEN: StoreError = StoreError::Conflict("another album has this name");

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
        let created: Option<Json<Album>> = sqlx::query_scalar(
            "insert into albums (id, name, external_id, timezone, source_folder, recognition, movies, photobooks, language, scratch)
             values ($1, $2, $3, $4, $5, coalesce($6, true), coalesce($7, 'quarterly'), coalesce($8, true), $9, $10)
             on conflict do nothing returning to_jsonb(albums)",
        )
        .bind(id.0)
        .bind(new.name.unwrap_or_else(|| id.to_string()))
        .bind(&new.external_id)
        .bind(new.timezone)
        .bind(new.source_folder.map(|folder| folder.0)).bind(new.recognition).bind(new.movies.map(variant_name)).bind(new.photobooks)
        .bind(variant_name(new.language.unwrap_or_default()))
        .bind(new.scratch)
        .fetch_optional(&self.pool)
        .await?;
        if let Some(album) = created {
            return Ok((album.0, true));
        }
        let earlier: Option<Json<Album>> =
            sqlx::query_scalar("select to_jsonb(albums) from albums where external_id = $1")
                .bind(new.external_id)
                .fetch_optional(&self.pool)
                .await?;
        Ok((earlier.ok_or(NAME_TAKEN)?.0, false))
    }

    pub async fn album(&self, id: AlbumId) -> Result<Album> {
        let album: Option<Json<Album>> =
            sqlx::query_scalar("select to_jsonb(albums) from albums where id = $1")
                .bind(id.0)
                .fetch_optional(&self.pool)
                .await?;
        Ok(album.ok_or(StoreError::NotFound)?.0)
    }

    pub async fn album_with_external_id(&self, external_id: &str) -> Result<Option<AlbumId>> {
        let find = sqlx::query_scalar("select id from albums where external_id = $1");
        Ok(find.bind(external_id).fetch_optional(&self.pool).await?.map(AlbumId))
    }

    /// The albums that match every filter given.
    pub async fn albums(
        &self,
        id: Option<AlbumId>,
        name: Option<&str>,
        external_id: Option<&str>,
        paging: Paging,
    ) -> Result<Page<Album>> {
        let rows = sqlx::query_as(
            "select position, to_jsonb(albums) from albums
             where ($1::uuid is null or id = $1) and ($2::text is null or name = $2)
               and ($3::text is null or external_id = $3) and position > $4 and not scratch
             order by position limit $5",
        )
        .bind(id.map(|id| id.0))
        .bind(name)
        .bind(external_id)
        .bind(paging.after)
        .bind(paging.limit);
        // A cached plan could not use the index of whichever filter is set.
        Ok(paging.page(self.planned_each_time(rows).await?))
    }

    pub async fn delete_scratch_albums(&self, made_before: Timestamp) -> Result<()> {
        let old = sqlx::query_scalar("select id from albums where scratch and created_at < $1");
        for album in old.bind(made_before.to_sqlx()).fetch_all(&self.pool).await? {
            found(self.delete_album(AlbumId(album)).await)?;
        }
        Ok(())
    }

    /// A new zone re-dates the media that relied on the old one.
    pub async fn change_album(&self, id: AlbumId, changes: AlbumChanges) -> Result<Album> {
        let mut locked = self.lock(id).await?;
        let Json(album): Json<Album> = sqlx::query_scalar(
            "update albums set timezone = coalesce($2, timezone), recognition = coalesce($4, recognition),
                               source_folder = nullif(coalesce($3, source_folder), ''),
                               movies = coalesce($5, movies), photobooks = coalesce($6, photobooks), keepsakes_due_at = now(),
                               name = coalesce($7, name), paused = coalesce($8, paused), language = coalesce($9, language)
             where id = $1 returning to_jsonb(albums)",
        )
        .bind(id.0)
        .bind(changes.timezone)
        .bind(changes.source_folder.map(|folder| folder.0))
        .bind(changes.recognition).bind(changes.movies.map(variant_name))
        .bind(changes.photobooks)
        .bind(changes.name)
        .bind(changes.paused)
        .bind(changes.language.map(variant_name))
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
            let resume = locked.query("update media set due_at = now() where album_id = $1 and state = 'pending' and due_at > now()");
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
