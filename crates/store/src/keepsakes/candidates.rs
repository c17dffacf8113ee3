//! Reading what the chooser and the captions need.

use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{AlbumId, PersonId};
use mekiki_domain::keepsake::{Family, Pool};
use mekiki_domain::period::Period;

use crate::{Result, Store, unwrap_json};

impl Store {
    pub async fn candidates(&self, album: AlbumId, period: Period) -> Result<Pool> {
        let candidates = sqlx::query_scalar(
            "select jsonb_build_object(
                 'id', id, 'kind', kind, 'size', info -> 'size', 'origin', info -> 'origin', 'taken', taken,
                 'dated_by', captured -> 'source', 'quality', quality, 'smiling', smiling, 'favorite', favorite,
                 'hidden', hidden, 'burst', burst_id, 'best', best, 'signature', signature,
                 'names', array(select name from uploads where medium_id = media.id),
                 'people', array(select distinct person_id from faces where medium_id = media.id))
             from publications join media on id = medium_id
             where publications.album_id = $1 and taken >= $2 and taken < $3",
        );
        let candidates = candidates.bind(album.0).bind(period.first.to_sqlx()).bind(period.end.to_sqlx());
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
