//! Holding the files that an album refers to against what its folders have now.

use mekiki_domain::event::Change;
use mekiki_domain::identity::{Presence, is_missing};
use mekiki_domain::ids::AlbumId;
use mekiki_domain::upload::{FolderCheck, Overwritten, Place};
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::objects::{ObjectError, presences};
use crate::{Result, Store};

#[derive(sqlx::FromRow)]
struct Referenced {
    id: Uuid,
    missing: bool,
    /// The newest first.
    files: Json<Vec<(Place, Option<String>)>>,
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
        let media = sqlx::query_as(
            "select id, missing, files from (
                 select medium_id as id, json_agg(json_build_array(place, sha256) order by motion, created_at desc) as files
                 from uploads where album_id = $1 group by medium_id having bool_or(place ->> 'path' ^@ any($2))) own
             join media using (id) where album_id = $1",
        );
        let media: Vec<Referenced> = media.bind(album.0).bind(folders).fetch_all(&self.pool).await?;
        let look = |medium: Referenced| (presences(medium.files.iter().map(|(place, _)| place)), medium);
        let looked = tokio::task::spawn_blocking(move || Vec::from_iter(media.into_iter().map(look)));
        let mut looked = looked.await.map_err(|error| ObjectError::Unreadable(error.into()))?;
        looked.retain(|(files, medium)| medium.missing || !files.contains(&Presence::There));

        let (mut locked, mut check) = (self.lock(album).await?, FolderCheck::default());
        // One that has gained an upload meanwhile has a file that was not looked at.
        let unchanged = locked.rows(
            "select place - 1, state = 'rejected' or exists (select from step_results where album_id = $1 and medium_id = id
                                                             and step = 'prepare' and output -> 'damaged' is not null)
             from unnest($2, $3) with ordinality as given (id, files, place) join media using (id)
             where album_id = $1 and files = (select count(*) from uploads where album_id = $1 and medium_id = media.id)",
        );
        let (ids, counts): (Vec<_>, Vec<_>) =
            looked.iter().map(|(files, it)| (it.id, files.len() as i64)).unzip();
        let unchanged: Vec<(i64, bool)> = unchanged.bind(ids).bind(counts).fetch_all(&mut *locked.tx).await?;
        let (mut gone, mut back) = (Vec::new(), Vec::new());
        for (index, is_broken) in unchanged {
            let (files, medium) = &looked[index as usize];
            match is_missing(files, is_broken).unwrap_or(medium.missing) {
                true => gone.push(medium.id),
                false => back.push(medium.id),
            }
            for (presence, file) in files.iter().zip(medium.files.iter()) {
                if let (Presence::Overwritten, (Place::File { size, .. }, Some(sha256))) = (presence, file) {
                    check.overwritten.push(Overwritten { size: *size, sha256: sha256.clone() });
                }
            }
        }
        check.missing = gone.len() as u64;
        if marks {
            locked.set_missing(&gone, true).await?;
            locked.set_missing(&back, false).await?;
        }
        locked.commit().await.map(|()| check)
    }
}

impl LockedAlbum {
    pub async fn set_missing(&mut self, media: &[Uuid], missing: bool) -> Result<()> {
        let set = self.scalar("update media set missing = $3 where album_id = $1 and id = any($2) and missing <> $3 returning id");
        let changed: Vec<Uuid> = set.bind(media).bind(missing).fetch_all(&mut *self.tx).await?;
        self.announce(Change::UploadsChanged, &changed).await?;
        self.rank_bursts_of(&changed, true).await
    }
}
