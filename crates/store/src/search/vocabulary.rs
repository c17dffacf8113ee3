//! The names, places and written words that an album has, as far as a view shows them.

use mekiki_domain::access::AlbumView;
use mekiki_domain::places::PlaceName;
use mekiki_domain::understanding::KnownPerson;
use sqlx::{query, query_scalar};

use crate::dating::place_name;
use crate::{Result, Store};

impl Store {
    /// Those with a name or a birth date, and the names of those whom the view does not show.
    pub async fn known_people(&self, view: AlbumView) -> Result<(Vec<KnownPerson>, Vec<String>)> {
        let rows = query! {
            r#"select people.id, people.name, imported_names, birth_date is not null as "has_birth_date!",
                      recognition and ($2 or not hidden and (announced_face -> 'hidden') is null) as "is_shown!", hidden
               from people join albums on albums.id = album_id
               where album_id = $1 and (people.name is not null or birth_date is not null or imported_names is not null) order by people.id"#,
            view.album.0, view.shows_hidden
        };
        let (mut shown, mut secret) = (Vec::new(), Vec::new());
        for row in rows.fetch_all(&self.pool).await? {
            if row.is_shown {
                shown.push(KnownPerson {
                    id: row.id.into(),
                    name: row.name,
                    has_birth_date: row.has_birth_date,
                });
            } else if row.hidden && !view.shows_hidden {
                secret.extend(row.name.into_iter().chain(row.imported_names.unwrap_or_default()));
            }
        }
        Ok((shown, secret))
    }

    pub async fn places(&self, view: AlbumView) -> Result<Vec<PlaceName>> {
        let rows = query! {
            "select town, city, region, country from (
                 select country, region, city, town, count(*) from publications where album_id = $1 and town is not null group by 1, 2, 3, 4
                 union all select country, region, city, town, -1 from publications
                 where album_id = $1 and not $2 and medium_id in (select id from media where album_id = $1 and hidden)) counted
             group by 1, 2, 3, 4 having sum(count) > 0 order by sum(count) desc, town",
            view.album.0, view.shows_hidden
        };
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.filter_map(|row| place_name((row.town, row.city, row.region, row.country))).collect())
    }

    /// Whether some medium's written words have this pattern.
    pub async fn is_written(&self, view: AlbumView, pattern: &str) -> Result<bool> {
        let found = query_scalar! {
            r#"select exists (select from publications where album_id = $1 and strpos(words, $3) > 0
                                and ($2 or not (select hidden from media where album_id = $1 and id = medium_id))) as "found!""#,
            view.album.0, view.shows_hidden, pattern
        };
        Ok(found.fetch_one(&self.pool).await?)
    }
}
