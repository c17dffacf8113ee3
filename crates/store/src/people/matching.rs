//! Saying who a medium's faces are, as it is published.

use mekiki_domain::findings::Face;
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::job::Job;
use mekiki_domain::people::{NEIGHBOURS, Neighbour, Sighting, Thresholds, is_clear, match_faces};
use mekiki_domain::person::{Anchor, UngroupedFaces};
use sqlx::query;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

/// An exemplar's person, their birth date, its similarity and its day.
type NeighbourRow = (Uuid, Option<jiff_sqlx::Date>, f32, Option<jiff_sqlx::Date>);

impl LockedAlbum {
    pub async fn assigned_faces(&mut self, medium: MediumId) -> Result<Vec<(Anchor, PersonId)>> {
        let faces = self.faces_in(medium).await?.into_iter();
        Ok(faces.filter_map(|(face, person)| Some((Anchor::from(&face), PersonId(person?)))).collect())
    }

    /// A face in the place of an `earlier` one stays that person, whatever model found it.
    pub async fn recognize(
        &mut self,
        job: &Job,
        result: i32,
        faces: &[Face],
        earlier: &[(Anchor, PersonId)],
    ) -> Result<()> {
        if faces.is_empty() {
            return Ok(());
        }
        let people = match self.album.recognition {
            true => {
                let mut people = carry_over(self.match_with_exemplars(job, faces).await?, faces, earlier);
                if job.generation > 1 {
                    self.restore_people(job.medium_id, &job.pipeline, result, &mut people).await?;
                }
                people
            }
            false => {
                // The step may have saved them in the very moment that recognition was switched off.
                let erase = query! {
                    "update results set embeddings = null from step_revisions
                     where album_id = $1 and medium_id = $2 and id = step_id and step = 'faces' and embeddings is not null",
                    self.id, job.medium_id.0
                };
                erase.execute(&mut *self.tx).await?;
                vec![None; faces.len()]
            }
        };
        self.touched.people.extend(people.iter().flatten().map(|person| person.0));
        query! {
            "insert into faces (album_id, medium_id, item, person_id, taken)
             select $1, $2, place - 1, person, taken from publications, unnest($3::uuid[]) with ordinality as given (person, place)
             where album_id = $1 and medium_id = $2",
            self.id, job.medium_id.0,
            Vec::from_iter(people.iter().map(|person| person.map(|person| person.0))) as _
        }
        .execute(&mut *self.tx)
        .await?;
        if self.album.recognition {
            let unmatched =
                faces.iter().zip(&people).filter(|(face, person)| person.is_none() && is_clear(face));
            self.count_new_faces(faces.len(), unmatched.count(), job.bulk).await?;
        }
        Ok(())
    }

    async fn match_with_exemplars(&mut self, job: &Job, faces: &[Face]) -> Result<Vec<Option<PersonId>>> {
        let rows = query! {
            r#"select own.embedding::vector as "embedding!", array(
                          select (person_id, birth_date, -distance::real, taken)
                          from (select person_id, taken, embedding <#> own.embedding as distance from exemplars
                                where album_id = $1 and model = own.model order by distance limit $4) nearest
                          join people on album_id = $1 and id = person_id order by distance) as "nearest!: Vec<NeighbourRow>",
                      day, (select definition #> '{faces,grouping}' from pipelines where name = $3) as "thresholds!: Json<Thresholds>"
               from published_faces own where album_id = $1 and medium_id = $2 and embedding is not null order by item"#,
            self.id, job.medium_id.0, job.pipeline, NEIGHBOURS as i64
        };
        let rows = rows.fetch_all(&mut *self.tx).await?;
        if rows.len() != faces.len() {
            return Ok(vec![None; faces.len()]);
        }
        let (mut sightings, mut neighbours, Json(thresholds)) = (Vec::new(), Vec::new(), rows[0].thresholds);
        for (face, row) in faces.iter().cloned().zip(rows) {
            sightings.push(Sighting::new(job.medium_id, face, row.embedding.into(), row.day.map(Into::into)));
            let neighbour = |(person, born, similarity, taken): NeighbourRow| Neighbour {
                person: person.into(),
                born: born.map(Into::into),
                similarity,
                taken: taken.map(Into::into),
            };
            neighbours.push(row.nearest.into_iter().map(neighbour).collect());
        }
        // Nobody can have said anything of a medium that is published for the first time.
        if job.generation > 1 {
            for statement in self.statements_in(job.medium_id).await? {
                statement.apply(&mut sightings);
            }
        }
        Ok(match_faces(&sightings.into_iter().zip(neighbours).collect::<Vec<_>>(), thresholds))
    }

    async fn count_new_faces(&mut self, faces: usize, unmatched: usize, importing: bool) -> Result<()> {
        let ungrouped = query! {
            "update albums set new_faces = new_faces + $2, unmatched_faces = unmatched_faces + $3
             where id = $1 returning grouped_faces, new_faces, unmatched_faces",
            self.id, faces as i32, unmatched as i32
        }
        .map(|row| UngroupedFaces {
            grouped_faces: row.grouped_faces as u32,
            new_faces: row.new_faces as u32,
            unmatched_faces: row.unmatched_faces as u32,
        })
        .fetch_one(&mut *self.tx)
        .await?;
        if let Some(delay) = ungrouped.regroup_in(importing) {
            query! {
                "update albums set regroup_at = now() + make_interval(secs => $2) where id = $1",
                self.id, delay.as_secs_f64()
            }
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
