//! Reading what the chooser and the captions need.

use std::collections::HashMap;

use jiff_sqlx::ToSqlx;
use mekiki_domain::decisions::{Decided, Decisions};
use mekiki_domain::findings::centred;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::keepsake::{Candidate, Duplicates, Family, Keepsake, Pool};
use mekiki_domain::media_info::MediaInfo;
use sqlx::types::Json;
use sqlx::{PgExecutor, query};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store};

/// Of a longer span, each day's best are read.
const MOST_CANDIDATES: i64 = 20_000;

impl Store {
    /// What it may be chosen from, with its own items and `new`, which a user may take from anywhere. `matches` are
    /// what its search finds now, in place of what it found last.
    pub async fn candidates(
        &self,
        keepsake: &Keepsake,
        matches: Option<&[Uuid]>,
        new: Option<MediumId>,
    ) -> Result<Pool> {
        let (album, period) = (keepsake.album_id, keepsake.period);
        let wanted = query! {
            r#"with listed as materialized (select coalesce($5, (select matches from keepsakes where album_id = $1 and id = $4)) as matches),
                    first_days as (select city, min(taken)::date as day from publications
                                   where album_id = $1 and town is not null and taken < $3::date group by city)
               select medium_id, coalesce((city, taken::date) in (select * from first_days where day > (select min(day) from first_days)), false)
                          as "is_of_a_new_place!"
               from publications where album_id = $1 and taken >= $2::date and taken < $3::date
                 and ((select matches is null from listed) or medium_id in (select unnest(matches) from listed))
               order by row_number() over (partition by taken::date order by
                            medium_id in (select id from media where album_id = $1 and favorite) desc, quality desc, tiebreak), tiebreak
               limit $6"#,
            album.0, period.first.to_sqlx(), period.end.to_sqlx(), keepsake.id.0, matches, MOST_CANDIDATES
        };
        let wanted = HashMap::<_, _>::from_iter(
            wanted.map(|row| (row.medium_id, row.is_of_a_new_place)).fetch_all(&self.pool).await?,
        );
        let own = keepsake
            .items
            .iter()
            .map(|item| item.medium_id)
            .chain(keepsake.dropped.iter().copied())
            .chain(new);
        let media = Vec::from_iter(wanted.keys().copied().chain(own.map(|medium| medium.0)));
        let mut candidates = candidates(&self.pool, album, &media).await?;
        for candidate in &mut candidates {
            let is_of_a_new_place = wanted.get(&candidate.id.0);
            candidate.is_wanted = is_of_a_new_place.is_some();
            candidate.is_of_a_new_place = is_of_a_new_place == Some(&true);
        }
        let people = query! {
            "select id, name, birth_date from people
             where album_id = $1 and not hidden and (name is not null or birth_date is not null)",
            album.0
        };
        let people = people.map(|row| (row.id.into(), row.name.is_some(), row.birth_date.map(Into::into)));
        let mut family = Family::on(period.first, &people.fetch_all(&self.pool).await?);
        // In one person's movie, nobody else is owed a share.
        if !keepsake.people.is_empty() {
            family.children.retain(|child| keepsake.people.contains(child));
        }
        Ok(Pool { candidates, family })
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
        is_of_a_new_place: false,
        is_wanted: false,
        decided: row.decided.unwrap_or_default().0.awaiting(&row.next.unwrap_or_default()),
        people: row.people.into_iter().map(|person| person.map(PersonId)).collect(),
    });
    Ok(candidates.fetch_all(database).await?)
}
