//! Reading what the chooser and the captions need.

use jiff_sqlx::ToSqlx;
use mekiki_domain::decisions::{Decided, Decisions};
use mekiki_domain::findings::centred;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::keepsake::{Candidate, Duplicates, Family, Pool};
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::period::Period;
use sqlx::types::Json;
use sqlx::{PgExecutor, query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store};

impl Store {
    /// The period's media, with `new` and the items of its keepsakes, which a user may take from any date.
    pub async fn candidates(&self, album: AlbumId, period: Period, new: Option<MediumId>) -> Result<Pool> {
        let media = query_scalar! {
            r#"select medium_id as "id!" from publications where album_id = $1 and taken >= $2::date and taken < $3::date
               union all select (jsonb_path_query(document, '$.items[*].medium_id') #>> '{}')::uuid
                         from keepsakes where album_id = $1 and period = $4"#,
            album.0, period.first.to_sqlx(), period.end.to_sqlx(), period.to_string()
        };
        let mut media = media.fetch_all(&self.pool).await?;
        media.extend(new.map(|medium| medium.0));
        let people = query! {
            "select id, name, birth_date from people
             where album_id = $1 and not hidden and (name is not null or birth_date is not null)",
            album.0
        };
        let people = people.map(|row| (row.id.into(), row.name.is_some(), row.birth_date.map(Into::into)));
        Ok(Pool {
            candidates: candidates(&self.pool, album, &media).await?,
            family: Family::on(period.first, &people.fetch_all(&self.pool).await?),
        })
    }

    /// Of the people who are not hidden.
    pub async fn names(&self, album: AlbumId) -> Result<Vec<(PersonId, String)>> {
        let names = query! {
            r#"select id, name as "name!" from people where album_id = $1 and not hidden and name is not null"#,
            album.0
        };
        Ok(names.map(|row| (row.id.into(), row.name)).fetch_all(&self.pool).await?)
    }
}

impl LockedAlbum {
    /// Those of `media` that are gone, damaged, hidden, or a copy of what is hidden.
    pub(super) async fn unfit_for_keepsakes(&mut self, mut media: Vec<MediumId>) -> Result<Vec<MediumId>> {
        let ids = Vec::from_iter(media.iter().map(|medium| medium.0));
        let candidates = candidates(&mut *self.tx, self.album.id, &ids).await?;
        let pool = Pool { candidates, family: Family::default() };
        let fit = std::collections::HashSet::<_>::from_iter(pool.showable().map(|candidate| candidate.id));
        media.retain(|medium| !fit.contains(medium));
        Ok(media)
    }
}

/// These media, and all that are hidden. A layout has 36 cells, which are in the scene step's output or else at the
/// end of its embedding.
async fn candidates(database: impl PgExecutor<'_>, album: AlbumId, media: &[Uuid]) -> Result<Vec<Candidate>> {
    let rows = query! {
        r#"select id, taken, date_source, quality, smiling, favorite, hidden, missing, burst_id, best, scenes,
                  signature::text as "signature!", output as "info: Json<MediaInfo>",
                  (select definition #> '{scene,duplicates}' from pipelines where name = publications.pipeline) as "duplicates!: Json<Duplicates>",
                  (select version from step_revisions where id = scene_result) as "scene_version!",
                  (summary #>> '{quality,framing}')::real as framing,
                  summary -> 'decided' as "decided: Json<Decided>",
                  (select definition -> 'decisions' from pipelines
                   where name = media.pipeline and media.pipeline <> publications.pipeline) as "next: Json<Decisions>",
                  (select coalesce((select view -> 'layout' from json_array_elements(output) view where view ->> 'embedding' = '0'),
                                   to_json((embeddings[1]::real[])[vector_dims(embeddings[1]) - 35:]))
                   from results where album_id = $1 and medium_id = media.id and step_id = scene_result) as "layout: Json<Vec<f32>>",
                  array(select name from uploads where album_id = $1 and medium_id = media.id) as "names!",
                  array(select distinct person_id from faces where album_id = $1 and medium_id = media.id) as "people!: Vec<Option<Uuid>>"
           from publications join results using (album_id, medium_id) join media using (album_id)
           where album_id = $1 and id = medium_id and step_id = prepare_result
             and id in (select id from media where album_id = $1 and hidden union all select unnest($2::uuid[]))"#,
        album.0, media
    };
    let candidates = rows.map(|row| Candidate {
        id: row.id.into(),
        kind: row.info.kind,
        size: row.info.size,
        origin: row.info.origin,
        damaged: row.info.damaged,
        names: row.names,
        taken: row.taken.into(),
        dated_by: row.date_source.0,
        quality: row.quality,
        framing: row.framing,
        smiling: row.smiling,
        favorite: row.favorite,
        hidden: row.hidden,
        missing: row.missing,
        burst: row.burst_id.map(Into::into),
        best: row.best,
        signature: row.signature.into(),
        scene_version: row.scene_version,
        layout: centred(&row.layout.unwrap_or_default()),
        duplicates: row.duplicates.0,
        scenes: row.scenes,
        decided: row.decided.unwrap_or_default().0.awaiting(&row.next.unwrap_or_default()),
        people: row.people.into_iter().map(|person| person.map(PersonId)).collect(),
    });
    Ok(candidates.fetch_all(database).await?)
}
