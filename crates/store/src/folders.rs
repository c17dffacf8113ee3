//! Holding the files that an album refers to against what its folders have now.

use mekiki_domain::event::Change;
use mekiki_domain::identity::{Presence, is_missing};
use mekiki_domain::ids::AlbumId;
use mekiki_domain::upload::{FolderCheck, Overwritten, Place};
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::objects::{ObjectError, presences};
use crate::{Result, Store};

struct Referenced {
    id: Uuid,
    missing: bool,
    /// The newest first.
    files: Vec<(Json<Place>, Option<String>)>,
}

impl Store {
    /// Looks at each medium that has a file in or below one of `folders`. Only if it `marks` does that change any.
    pub async fn check_folders(
        &self,
        album: AlbumId,
        folders: &[String],
        marks: bool,
    ) -> Result<FolderCheck> {
        let folders =
            Vec::from_iter(folders.iter().map(|folder| format!("{}/", folder.trim_end_matches('/'))));
        let media = query_as! {
            Referenced,
            r#"select media.id, missing, files as "files!: _" from (
                   select medium_id as id, array_agg((place, sha256) order by motion, created_at desc) as files
                   from uploads where album_id = $1 group by medium_id having bool_or(place ->> 'path' ^@ any($2))) own
               join media using (id) where album_id = $1"#,
            album.0, &folders
        };
        let media = media.fetch_all(&self.pool).await?;
        let look = |medium: Referenced| (presences(medium.files.iter().map(|(place, _)| &place.0)), medium);
        let looked = tokio::task::spawn_blocking(move || Vec::from_iter(media.into_iter().map(look)));
        let mut looked = looked.await.map_err(|error| ObjectError::Unreadable(error.into()))?;
        looked.retain(|(files, medium)| medium.missing || !files.contains(&Presence::There));

        let (mut locked, mut check) = (self.lock(album).await?, FolderCheck::default());
        let (ids, counts): (Vec<_>, Vec<_>) =
            looked.iter().map(|(files, it)| (it.id, files.len() as i64)).unzip();
        // One that has gained an upload meanwhile has a file that was not looked at.
        let unchanged = query! {
            r#"select place - 1 as "index!",
                      state = 'rejected' or exists (select from step_results where album_id = $1 and medium_id = id
                                                    and step = 'prepare' and output -> 'damaged' is not null) as "is_broken!"
               from unnest($2::uuid[], $3::bigint[]) with ordinality as given (id, files, place) join media using (id)
               where album_id = $1 and files = (select count(*) from uploads where album_id = $1 and medium_id = media.id)"#,
            album.0, &ids, &counts
        };
        let (mut gone, mut back) = (Vec::new(), Vec::new());
        for row in unchanged.fetch_all(&mut *locked.tx).await? {
            let (files, medium) = &looked[row.index as usize];
            match is_missing(files, row.is_broken).unwrap_or(medium.missing) {
                true => gone.push(medium.id),
                false => back.push(medium.id),
            }
            for (presence, file) in files.iter().zip(medium.files.iter()) {
                if let (Presence::Overwritten, (Json(Place::File { size, .. }), Some(sha256))) =
                    (presence, file)
                {
                    check.overwritten.push(Overwritten { size: *size, sha256: sha256.clone() });
                }
            }
        }
        check.missing = gone.len() as u64;
        if marks {
            locked.set_missing(&gone, true).await?;
            locked.set_missing(&back, false).await?;
            locked.note_folders(&folders).await?;
        }
        locked.commit().await.map(|()| check)
    }
}

impl LockedAlbum {
    /// For files that were added without their folder, or from one further down.
    async fn note_folders(&mut self, roots: &[String]) -> Result<()> {
        let note = query_scalar! {
            "update uploads set folder = below from (
                 select id, max(substring(substr(place ->> 'path', length(root) + 1) from '^(.+)/')) as below
                 from uploads, unnest($2::text[]) root where album_id = $1 and folder is null and place ->> 'path' ^@ root group by id) found
             where album_id = $1 and uploads.id = found.id and below is not null returning medium_id",
            self.id, roots
        };
        let noted: Vec<Uuid> = note.fetch_all(&mut *self.tx).await?;
        self.follow_notes(&noted).await
    }

    pub async fn set_missing(&mut self, media: &[Uuid], missing: bool) -> Result<()> {
        let set = query_scalar! {
            "update media set missing = $3 where album_id = $1 and id = any($2) and missing <> $3 returning id",
            self.id, media, missing
        };
        let changed: Vec<Uuid> = set.fetch_all(&mut *self.tx).await?;
        self.announce(Change::UploadsChanged, &changed).await?;
        self.rank_bursts_of(&changed, true).await
    }
}
