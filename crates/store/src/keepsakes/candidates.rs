//! Reading what the chooser and the captions need.

use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::keepsake::{Family, Pool};
use mekiki_domain::period::Period;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, unwrap_json};

/// A query for the hidden media of the album in `$1`, and those that meet a condition. A layout has 36
/// cells, which are in the scene step's output or else at the end of its embedding.
macro_rules! select_candidates {
    ($condition:literal) => {
        concat!(
            "select json_build_object(
                 'id', id, 'kind', kind, 'size', output -> 'size', 'origin', output -> 'origin', 'taken', taken,
                 'dated_by', date_source, 'quality', quality, 'smiling', smiling, 'favorite', favorite,
                 'hidden', hidden, 'burst', burst_id, 'best', best, 'signature', signature, 'scenes', scenes,
                 'duplicates', (select definition #> '{scene,duplicates}' from pipelines where name = publications.pipeline),
                 'damaged', output -> 'damaged' is not null, 'missing', missing,
                 'scene_version', (select version from step_revisions where id = scene_result),
                 'layout', case when (select count(distinct version) > 1 from step_revisions made
                                      where exists (select from publications where album_id = $1 and scene_result = made.id))
                     then (select coalesce((select view -> 'layout' from json_array_elements(output) view where view ->> 'embedding' = '0'),
                                           to_json((embeddings[1]::real[])[vector_dims(embeddings[1]) - 35:]))
                           from step_results where album_id = $1 and medium_id = media.id and step_id = scene_result) end,
                 'names', array(select name from uploads where album_id = $1 and medium_id = media.id),
                 'people', array(select distinct person_id from faces where album_id = $1 and medium_id = media.id))
             from publications join results using (album_id, medium_id) join media using (album_id)
             where album_id = $1 and id = medium_id and step_id = prepare_result
               and id in (select id from media where album_id = $1 and hidden
                          union all select medium_id from publications where album_id = $1 and ",
            $condition,
            ")"
        )
    };
}

impl Store {
    /// The period's media, with `new` and the items of its keepsakes, which a user may take from any date.
    pub async fn candidates(&self, album: AlbumId, period: Period, new: Option<MediumId>) -> Result<Pool> {
        let candidates = sqlx::query_scalar(select_candidates!(
            "taken >= $2 and taken < $3 union all select $5::uuid
             union all select (jsonb_path_query(document, '$.items[*].medium_id') #>> '{}')::uuid
                       from keepsakes where album_id = $1 and period = $4"
        ));
        let candidates = candidates.bind(album.0).bind(period.first.to_sqlx()).bind(period.end.to_sqlx());
        let candidates = candidates.bind(period.to_string()).bind(new.map(|medium| medium.0));
        let people = sqlx::query_scalar(
            "select jsonb_build_array(id, name is not null, birth_date) from people
             where album_id = $1 and not hidden and (name is not null or birth_date is not null)",
        );
        let people = unwrap_json(people.bind(album.0).fetch_all(&self.pool).await?);
        Ok(Pool {
            candidates: unwrap_json(candidates.fetch_all(&self.pool).await?),
            family: Family::on(period.first, &people),
        })
    }

    /// Of the people who are not hidden.
    pub async fn names(&self, album: AlbumId) -> Result<Vec<(PersonId, String)>> {
        let names = sqlx::query_scalar(
            "select jsonb_build_array(id, name) from people where album_id = $1 and not hidden and name is not null",
        );
        Ok(unwrap_json(names.bind(album.0).fetch_all(&self.pool).await?))
    }
}

impl LockedAlbum {
    /// Those of `media` that are gone, damaged, hidden, or a copy of what is hidden.
    pub(super) async fn unfit_for_keepsakes(&mut self, mut media: Vec<MediumId>) -> Result<Vec<MediumId>> {
        let query = sqlx::query_scalar(select_candidates!("medium_id = any($2)")).bind(self.album.id.0);
        let ids: Vec<Uuid> = media.iter().map(|medium| medium.0).collect();
        let candidates = unwrap_json(query.bind(ids).fetch_all(&mut *self.tx).await?);
        let pool = Pool { candidates, family: Family::default() };
        let fit = std::collections::HashSet::<_>::from_iter(pool.showable().map(|candidate| candidate.id));
        media.retain(|medium| !fit.contains(medium));
        Ok(media)
    }
}
