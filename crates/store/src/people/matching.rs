//! Saying who a medium's faces are, as it is published.

use jiff_sqlx::ToSqlx;
use mekiki_domain::capture::Captured;
use mekiki_domain::findings::Face;
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::job::Job;
use mekiki_domain::people::{NEIGHBOURS, Neighbour, Sighting, Thresholds, is_clear, match_faces};
use mekiki_domain::person::{Anchor, UngroupedFaces};
use pgvector::Vector;
use sqlx::types::Json;

use super::known_day;
use crate::lock::LockedAlbum;
use crate::{Result, unwrap_json};

type NeighbourRow = (PersonId, Option<jiff::civil::Date>, f32, Option<jiff::civil::Date>);

impl LockedAlbum {
    pub async fn assigned_faces(&mut self, medium: MediumId) -> Result<Vec<(Anchor, PersonId)>> {
        let rows = self.scalar(
            "select json_build_array(face, person_id) from faces join published_faces using (album_id, medium_id, item)
             where album_id = $1 and medium_id = $2 and person_id is not null",
        );
        Ok(unwrap_json(rows.bind(medium.0).fetch_all(&mut *self.tx).await?))
    }

    /// A face in the place of an `earlier` one stays that person, whatever model found it.
    pub async fn recognize(
        &mut self,
        job: &Job,
        result: i32,
        faces: &[Face],
        captured: &Captured,
        earlier: &[(Anchor, PersonId)],
    ) -> Result<()> {
        if faces.is_empty() {
            return Ok(());
        }
        let people = match self.album.recognition {
            true => {
                let mut people = carry_over(
                    self.match_with_exemplars(job, result, faces, captured).await?,
                    faces,
                    earlier,
                );
                if job.generation > 1 {
                    self.restore_people(job.medium_id, &job.pipeline, result, &mut people).await?;
                }
                people
            }
            false => {
                // The step may have saved them in the very moment that recognition was switched off.
                let erase = self.query(
                    "update results set embeddings = null from step_revisions
                     where album_id = $1 and medium_id = $2 and id = step_id and step = 'faces' and embeddings is not null",
                );
                erase.bind(job.medium_id.0).execute(&mut *self.tx).await?;
                vec![None; faces.len()]
            }
        };
        self.touched.people.extend(people.iter().flatten().map(|person| person.0));
        self.query(
            "insert into faces (album_id, medium_id, item, person_id, taken)
             select $1, $2, place - 1, person, $4 from unnest($3) with ordinality as given (person, place)",
        )
        .bind(job.medium_id.0)
        .bind(people.iter().map(|person| person.map(|person| person.0)).collect::<Vec<_>>())
        .bind(captured.local.to_sqlx())
        .execute(&mut *self.tx)
        .await?;
        if self.album.recognition {
            let unmatched =
                faces.iter().zip(&people).filter(|(face, person)| person.is_none() && is_clear(face));
            self.count_new_faces(faces.len(), unmatched.count(), job.bulk).await?;
        }
        Ok(())
    }

    async fn match_with_exemplars(
        &mut self,
        job: &Job,
        result: i32,
        faces: &[Face],
        captured: &Captured,
    ) -> Result<Vec<Option<PersonId>>> {
        let rows: Vec<(Vector, Json<Vec<NeighbourRow>>, Json<Thresholds>)> = self
            .rows(
                "select own.embedding::vector, to_jsonb(array(
                 select jsonb_build_array(person_id, birth_date, -distance, taken)
                 from (select person_id, taken, embedding <#> own.embedding as distance from exemplars
                       where album_id = $1 and model = found.model order by distance limit $5) nearest
                 join people on album_id = $1 and id = person_id order by distance)),
                 (select definition #> '{faces,grouping}' from pipelines where name = $4)
             from step_results found, unnest(embeddings) with ordinality as own (embedding, place)
             where album_id = $1 and medium_id = $2 and step_id = $3 order by place",
            )
            .bind(job.medium_id.0)
            .bind(result)
            .bind(&job.pipeline)
            .bind(NEIGHBOURS as i64)
            .fetch_all(&mut *self.tx)
            .await?;
        if rows.len() != faces.len() {
            return Ok(vec![None; faces.len()]);
        }
        let (mut sightings, mut neighbours, Json(thresholds)) = (Vec::new(), Vec::new(), rows[0].2);
        for (face, (embedding, Json(nearest), _)) in faces.iter().cloned().zip(rows) {
            sightings.push(Sighting::new(job.medium_id, face, embedding.into(), known_day(captured)));
            let neighbour = |(person, born, similarity, taken)| Neighbour { person, born, similarity, taken };
            neighbours.push(nearest.into_iter().map(neighbour).collect());
        }
        // Nobody can have said anything of a medium that is published for the first time.
        if job.generation > 1 {
            self.statements_in(job.medium_id)
                .await?
                .iter()
                .for_each(|statement| statement.apply(&mut sightings));
        }
        Ok(match_faces(&sightings.into_iter().zip(neighbours).collect::<Vec<_>>(), thresholds))
    }

    async fn count_new_faces(&mut self, faces: usize, unmatched: usize, importing: bool) -> Result<()> {
        let Json(ungrouped): Json<UngroupedFaces> = sqlx::query_scalar(
            "update albums set new_faces = new_faces + $2, unmatched_faces = unmatched_faces + $3
             where id = $1 returning to_jsonb(albums)",
        )
        .bind(self.album.id.0)
        .bind(faces as i32)
        .bind(unmatched as i32)
        .fetch_one(&mut *self.tx)
        .await?;
        if let Some(delay) = ungrouped.regroup_in(importing) {
            sqlx::query("update albums set regroup_at = now() + make_interval(secs => $2) where id = $1")
                .bind(self.album.id.0)
                .bind(delay.as_secs_f64())
                .execute(&mut *self.tx)
                .await?;
        }
        Ok(())
    }
}

fn carry_over(
    mut people: Vec<Option<PersonId>>,
    faces: &[Face],
    earlier: &[(Anchor, PersonId)],
) -> Vec<Option<PersonId>> {
    let (before, after) = (
        Vec::from_iter(earlier.iter().map(|(anchor, _)| *anchor)),
        Vec::from_iter(faces.iter().map(Anchor::from)),
    );
    for (old, new) in Anchor::pair_up(&before, &after) {
        people[new] = Some(earlier[old].1);
    }
    people
}
