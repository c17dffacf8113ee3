//! Following what the family has written and said of a medium in other programs.

use std::collections::HashMap;

use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::notes::{Imported, Notes, written};
use mekiki_domain::pipeline::CORE_STEPS;
use mekiki_domain::places::name_at;
use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgConnection, query};
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;
use crate::marks::Marks;

const BATCH: usize = 1000;

/// An upload's name, folder and `known`.
type UploadRow = (String, Option<String>, Option<Json<Known>>);

/// What came with a medium's uploads.
#[derive(Default)]
pub(crate) struct Brought {
    /// The latest first.
    uploads: Vec<UploadRow>,
    orientation: Option<i16>,
    imported: Imported,
}

/// A published medium.
struct Noted {
    medium: Uuid,
    brought: Brought,
    info: MediaInfo,
    words: String,
    city: Option<String>,
}

impl Brought {
    /// A sidecar goes before the file.
    fn notes(&self, info: &MediaInfo) -> Notes {
        let known = self.uploads.iter().filter_map(|(.., known)| Some(&known.as_ref()?.notes));
        known.chain([&info.notes]).fold(Notes::default(), Notes::or)
    }

    /// `outputs` are those of an operator's steps.
    pub fn words<'a>(&'a self, info: &'a MediaInfo, outputs: impl Iterator<Item = &'a Value>) -> String {
        let texts = self.uploads.iter().flat_map(|(name, folder, known)| {
            [Some(name), folder.as_ref(), known.as_ref().map(|known| &known.notes.caption)]
        });
        written(texts.flatten().chain([&info.notes.caption]).map(String::as_str), outputs)
    }
}

impl LockedAlbum {
    pub async fn brought_with(&mut self, medium: MediumId) -> Result<Brought> {
        Ok(brought(&mut self.tx, self.id, &[medium.0]).await?.remove(&medium.0).unwrap_or_default())
    }

    /// After the uploads of `media` have changed.
    pub async fn follow_notes(&mut self, media: &[Uuid]) -> Result<()> {
        for batch in media.chunks(BATCH) {
            for Noted { medium, brought, info, .. } in write_words(&mut self.tx, self.id, batch).await? {
                self.apply_notes(MediumId(medium), &brought, &info).await?;
            }
        }
        Ok(())
    }

    /// Of a published medium.
    pub async fn apply_notes(&mut self, medium: MediumId, brought: &Brought, info: &MediaInfo) -> Result<()> {
        let (notes, before) = (brought.notes(info), &brought.imported);
        let now = before.with(&notes, self.album.recognition);
        if now == *before {
            return Ok(());
        }
        let save = query!(
            "update media set imported = $3 where album_id = $1 and id = $2",
            self.id,
            medium.0,
            Json(&now) as _
        );
        save.execute(&mut *self.tx).await?;
        if (now.favorite, now.stars) != (before.favorite, before.stars) {
            // This ranks its burst too.
            self.mark(
                medium,
                Marks { favorite: (now.favorite && !before.favorite).then_some(true), ..Marks::default() },
            )
            .await?;
        }
        let orientation = brought.orientation.map(|value| value as u8).or(info.orientation);
        for face in notes.faces.iter().filter(|face| now.names[before.names.len()..].contains(&face.name)) {
            self.import_name(medium, info, &face.name, face.upright(orientation, info.size)).await?;
        }
        Ok(())
    }
}

/// Gives their cities and words to the media that were published before there were any. It can be interrupted.
pub(crate) async fn fill_in_words(connection: &mut PgConnection) -> Result<()> {
    let unfilled = || {
        query! {
            "select album_id, medium_id from publications
             where words is null and album_id = (select album_id from publications where words is null limit 1) limit $1",
            BATCH as i64
        }
    };
    while let rows @ [first, ..] = unfilled().fetch_all(&mut *connection).await?.as_slice() {
        write_words(connection, first.album_id, &Vec::from_iter(rows.iter().map(|row| row.medium_id)))
            .await?;
    }
    Ok(())
}

async fn brought(
    connection: &mut PgConnection,
    album: Uuid,
    media: &[Uuid],
) -> Result<HashMap<Uuid, Brought>> {
    let rows = query! {
        r#"select id as "id!", orientation, imported,
                  array(select (name, folder, known) from uploads where album_id = $1 and medium_id = media.id
                        order by motion, created_at desc) as "uploads!: Vec<UploadRow>"
           from unnest((select $2::uuid[])) given, lateral (select * from media where album_id = $1 and id = given offset 0) media"#,
        album, media
    };
    let rows = rows.map(|row| {
        (
            row.id,
            Brought {
                uploads: row.uploads,
                orientation: row.orientation,
                imported: row.imported.unwrap_or_default().0,
            },
        )
    });
    Ok(HashMap::from_iter(rows.fetch_all(connection).await?))
}

/// Returns those of `media` that are published.
async fn write_words(connection: &mut PgConnection, album: Uuid, media: &[Uuid]) -> Result<Vec<Noted>> {
    let rows = query! {
        r#"select medium_id, location,
                  (select output from results where album_id = $1 and medium_id = own.medium_id
                   and step_id = prepare_result) as "info!: Json<MediaInfo>",
                  array(select output from step_results where album_id = $1 and medium_id = own.medium_id and step_id = any(results)
                        and step_id <> prepare_result and step <> all($3)) as "outputs!"
           from publications own where album_id = $1 and medium_id = any($2)"#,
        album, media, CORE_STEPS as _
    };
    let (rows, mut brought) =
        (rows.fetch_all(&mut *connection).await?, brought(connection, album, media).await?);
    let all = Vec::from_iter(rows.into_iter().map(|row| {
        let (brought, Json(info)) = (brought.remove(&row.medium_id).unwrap_or_default(), row.info);
        let city = row.location.map(|it| it.0).or(info.location).and_then(name_at).map(|place| place.city);
        Noted { medium: row.medium_id, words: brought.words(&info, row.outputs.iter()), city, brought, info }
    }));
    let (media, words, cities): (Vec<_>, Vec<_>, Vec<_>) =
        all.iter().map(|it| (it.medium, &*it.words, it.city.as_deref())).collect();
    let save = query! {
        "update publications set words = new.words, city = new.city
         from unnest($2::uuid[], $3::text[], $4::text[]) as new (id, words, city)
         where album_id = $1 and medium_id = id and publications.words is distinct from new.words",
        album, &media, words as _, cities as _
    };
    save.execute(connection).await?;
    Ok(all)
}
