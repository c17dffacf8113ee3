//! Giving back the burst and person ids that media had, when they return to a pipeline.

use mekiki_domain::ids::{MediumId, PersonId};
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

impl LockedAlbum {
    /// Before a medium is published by another pipeline. Its burst may fall apart now, so all its shots remember it.
    pub async fn remember_ids(&mut self, medium: MediumId, next_pipeline: &str) -> Result<()> {
        let remember = query! {
            "with own as (select * from publications where album_id = $1 and medium_id = $2 and pipeline <> $3),
                  shots as (select medium_id, pipeline, burst_id, faces_result,
                                   array(select person_id from faces where album_id = $1 and medium_id = $2 order by item) as people
                            from own
                            union all select mate.medium_id, pipeline, burst_id, null, null
                            from own join publications mate using (album_id, burst_id, pipeline) where mate.medium_id <> $2)
             insert into earlier_ids select $1, * from shots where burst_id is not null or cardinality(people) > 0
             on conflict (album_id, medium_id, pipeline) do update
             set burst_id = coalesce(earlier_ids.burst_id, excluded.burst_id),
                 faces_result = coalesce(excluded.faces_result, earlier_ids.faces_result),
                 people = coalesce(excluded.people, earlier_ids.people)",
            self.id, medium.0, next_pipeline
        };
        remember.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// An id that these photos, or the shots of these bursts, once had and that no other burst has now.
    pub async fn earlier_burst(&mut self, photos: &[Uuid], bursts: &[Uuid]) -> Result<Option<Uuid>> {
        let earlier = query_scalar! {
            r#"with shots as (select medium_id, pipeline from publications where album_id = $1 and medium_id = any($2)
                              union select medium_id, pipeline from publications where album_id = $1 and burst_id = any($3))
               select old.burst_id as "id!" from earlier_ids old join shots using (medium_id)
               where album_id = $1 and old.burst_id is not null
                 and (old.burst_id = any($3) or not exists (select from publications where album_id = $1 and burst_id = old.burst_id))
               order by old.pipeline = shots.pipeline desc, old.burst_id limit 1"#,
            self.id, photos, bursts
        };
        Ok(earlier.fetch_optional(&mut *self.tx).await?)
    }

    /// Makes a medium's faces the people that they were under this pipeline, unless users have had a say since.
    pub async fn restore_people(
        &mut self,
        medium: MediumId,
        pipeline: &str,
        result: i32,
        people: &mut [Option<PersonId>],
    ) -> Result<()> {
        let now = Vec::from_iter(people.iter().map(|person| person.map(|person| person.0)));
        let restored = query! {
            r#"with taken as (update earlier_ids set people = null from earlier_ids old
                              where (earlier_ids.album_id, earlier_ids.medium_id, earlier_ids.pipeline) = ($1, $2, $3)
                                and (old.album_id, old.medium_id, old.pipeline, old.faces_result) = ($1, $2, $3, $4)
                                and old.people is not null returning old.people),
                    restored as (select place - 1 as item, before from taken, unnest(taken.people, $5::uuid[]) with ordinality as face (before, after, place)
                                 where not exists (select from statements where album_id = $1 and medium_id = $2 and is_them is not null)
                                   and not exists (select from people where album_id = $1 and id = after and confirmed)),
                    revived as (insert into people (id, album_id) select distinct before, $1 from restored
                                where before is not null on conflict do nothing)
               select item as "item!", before from restored"#,
            self.id, medium.0, pipeline, result, now as _
        }
            .fetch_all(&mut *self.tx)
            .await?;
        for face in restored {
            people
                .get_mut(face.item as usize)
                .into_iter()
                .for_each(|person| *person = face.before.map(PersonId));
        }
        Ok(())
    }

    /// So that no rollback brings back someone whom a user has deleted or merged. `None` forgets everyone.
    pub async fn forget_earlier_people(&mut self, person: Option<PersonId>) -> Result<()> {
        let forget = query! {
            "update earlier_ids set people = case when $2 is not null then array_replace(people, $2, null) end
             where album_id = $1 and ($2::uuid is null or $2 = any(people))",
            self.id, person.map(|person| person.0)
        };
        forget.execute(&mut *self.tx).await?;
        Ok(())
    }
}
