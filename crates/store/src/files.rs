//! Where a medium's originals and pictures are.

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::Stamp;
use sqlx::query;
use sqlx::types::Json;

use crate::jobs::OriginalRow;
use crate::{Original, Result, Store, StoreError};

pub struct MediumFiles {
    pub id: MediumId,
    /// In the order in which to try them.
    pub originals: Vec<Original>,
    /// EXIF's value from a sidecar.
    pub orientation: Option<u8>,
    /// These are known once the medium is published.
    pub mime_type: Option<String>,
    pub plays_as_is: bool,
    pub prepare: Option<Stamp>,
    /// Only where it has a face.
    pub faces: Option<Stamp>,
}

impl Store {
    /// Only its publication shows that a medium is no hidden picture, so a read key gets nothing before that.
    pub async fn files(&self, view: AlbumView, id: MediumId) -> Result<MediumFiles> {
        let found = query! {
            r#"select id as "id!", orientation,
                      (select output from results
                       where album_id = $1 and medium_id = media.id and step_id = prepare_result) as "info: Json<MediaInfo>",
                      (select (version, revision) from step_revisions where id = prepare_result) as "prepare: (String, i32)",
                      (select (version, revision) from step_revisions where id = faces_result
                       and exists (select from faces where album_id = $1 and medium_id = media.id)) as "faces: (String, i32)",
                      array(select (id, name, size, place, sha256, motion, known)
                            from originals_of($1, media.id)) as "originals!: Vec<OriginalRow>"
               from media left join publications on publications.album_id = $1 and medium_id = id
               where media.album_id = $1 and id = medium_of($1, $2) and ($3 or (not hidden and medium_id is not null))"#,
            view.album.0, id.0, view.shows_hidden
        };
        let row = found.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)?;
        let stamp = |(version, revision)| Stamp { version, revision };
        Ok(MediumFiles {
            id: row.id.into(),
            originals: row.originals.into_iter().map(Into::into).collect(),
            orientation: row.orientation.map(|value| value as u8),
            plays_as_is: row.info.as_ref().is_some_and(|info| info.plays_as_is),
            mime_type: row.info.map(|info| info.0.mime_type),
            prepare: row.prepare.map(stamp),
            faces: row.faces.map(stamp),
        })
    }
}

impl MediumFiles {
    pub fn is_video(&self) -> bool {
        self.mime_type.as_ref().is_some_and(|kind| kind.starts_with("video/"))
    }

    /// The originals of a video, or those of a Live Photo's video half.
    pub fn videos(mut self) -> Vec<Original> {
        let motion = !self.is_video();
        self.originals.retain(|original| original.motion == motion);
        self.originals
    }
}
