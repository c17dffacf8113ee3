//! What the review of faces reads, and the answers that are about no person.

use std::collections::{HashMap, HashSet};

use mekiki_domain::access::AlbumView;
use mekiki_domain::findings::Face;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::people::review::{Asked, Review};
use mekiki_domain::people::{Sighting, appearances};
use mekiki_domain::person::{Appearances, FaceRef, Question, WorkUnderWay};
use pgvector::Vector;
use sqlx::types::Json;
use uuid::Uuid;

use super::Snapshot;
use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

/// An album's faces, without those of hidden or missing media and of hidden people.
pub struct Reviewable {
    snapshot: Snapshot,
    /// For each sighting.
    faces: Vec<FaceRef>,
    named: HashSet<PersonId>,
    unlike: Vec<(FaceRef, FaceRef)>,
}

type Facts = (HashSet<PersonId>, HashSet<Uuid>, Vec<(FaceRef, FaceRef)>);

impl Reviewable {
    /// Takes a while in a large album.
    pub fn questions(&self, most: usize) -> Vec<Question> {
        let Snapshot { sightings, births, thresholds, .. } = &self.snapshot;
        let Some(thresholds) = *thresholds else { return Vec::new() };
        let index = HashMap::<_, _>::from_iter(self.faces.iter().zip(0..));
        let unlike =
            Vec::from_iter(self.unlike.iter().filter_map(|(a, b)| Some((*index.get(a)?, *index.get(b)?))));
        let places = |faces: &[usize]| Vec::from_iter(faces.iter().map(|&face| self.faces[face]));
        let question = |Asked { kind, faces, like }| Question {
            kind,
            faces: places(&faces),
            from: sightings[faces[0]].current,
            like: places(&like),
            person: sightings[like[0]].current,
        };
        let review = Review { sightings, births, named: &self.named, unlike: &unlike, thresholds };
        review.questions(most).into_iter().map(question).collect()
    }
}

impl Store {
    pub async fn reviewable(&self, album: AlbumId) -> Result<Reviewable> {
        let mut snapshot = self.snapshot(album, false).await?.ok_or(StoreError::NotFound)?;
        let facts = sqlx::query_scalar(
            "select jsonb_build_array(
                 array(select id from people where album_id = $1 and name is not null),
                 array(select id from people where album_id = $1 and hidden
                       union all select id from media where album_id = $1 and hidden
                       union all select id from media where album_id = $1 and missing),
                 array(select jsonb_build_array(jsonb_build_object('medium_id', medium_id, 'face', item),
                                                jsonb_build_object('medium_id', other_medium_id, 'face', other_item))
                       from unlike_faces where album_id = $1))",
        );
        let Json((named, hidden, unlike)): Json<Facts> = facts.bind(album.0).fetch_one(&self.pool).await?;
        let is_shown = |it: &Sighting| {
            !hidden.contains(&it.medium.0) && it.current.is_none_or(|person| !hidden.contains(&person.0))
        };
        let shown = std::mem::take(&mut snapshot.sightings).into_iter().zip(&snapshot.items);
        let (faces, sightings) = shown
            .filter(|(sighting, _)| is_shown(sighting))
            .map(|(it, &(_, item))| (FaceRef { medium_id: it.medium, face: item as u16 }, it))
            .unzip();
        snapshot.sightings = sightings;
        Ok(Reviewable { snapshot, faces, named, unlike })
    }

    pub async fn appearances(&self, view: AlbumView, medium: MediumId) -> Result<Appearances> {
        let medium = self.files(view, medium).await?.id;
        let facts = sqlx::query_scalar(
            "select json_build_array(output -> 'frames', definition #> '{faces,grouping,same_person}')
             from publications own join results using (album_id, medium_id) join pipelines on name = own.pipeline
             where album_id = $1 and medium_id = $2 and step_id = prepare_result",
        );
        let facts: Option<Json<(Vec<Option<f64>>, f32)>> =
            facts.bind(view.album.0).bind(medium.0).fetch_optional(&self.pool).await?;
        let Json((frames, same_person)) = facts.ok_or(StoreError::NotFound)?;
        let rows: Vec<(Json<Face>, Option<Uuid>, Option<Vector>)> = sqlx::query_as(
            "select face, (select id from people where album_id = $1 and id = person_id and ($3 or not hidden)),
                    embedding::vector
             from faces join published_faces using (album_id, medium_id, item)
             where album_id = $1 and medium_id = $2 order by item",
        )
        .bind(view.album.0)
        .bind(medium.0)
        .bind(view.shows_hidden)
        .fetch_all(&self.pool)
        .await?;
        let sightings = Vec::from_iter(rows.into_iter().map(|(Json(face), person, embedding)| Sighting {
            current: person.map(PersonId),
            ..Sighting::new(medium, face, embedding.map(Into::into).unwrap_or_default(), None)
        }));
        let groups = appearances(&Vec::from_iter(&sightings), same_person);
        Ok(Appearances { groups, samples: frames.into_iter().flatten().collect() })
    }

    pub async fn work_under_way(&self, view: AlbumView) -> Result<WorkUnderWay> {
        let work = sqlx::query_as(
            "select (select count(*) from media where album_id = $1 and state = 'pending' and ($2 or not hidden)),
                    regroup_at is not null
             from albums where id = $1",
        );
        let work: Option<(i64, bool)> =
            work.bind(view.album.0).bind(view.shows_hidden).fetch_optional(&self.pool).await?;
        let (analysing, regrouping) = work.ok_or(StoreError::NotFound)?;
        Ok(WorkUnderWay { analysing: analysing as u64, regrouping })
    }
}

impl LockedAlbum {
    /// The first face represents the rest.
    pub(super) async fn tell_apart(&mut self, faces: &[FaceRef], other: FaceRef) -> Result<()> {
        let Some(face) = faces.first() else { return Ok(()) };
        let (medium, other_medium) =
            (self.resolve(face.medium_id).await?, self.resolve(other.medium_id).await?);
        let noted = self
            .query(
                "with pair as (select one.album_id, one.medium_id, one.item, other.medium_id as other_medium_id, other.item as other_item
                               from faces one, faces other
                               where (one.album_id, one.medium_id, one.item) = ($1, $2, $3)
                                 and (other.album_id, other.medium_id, other.item) = ($1, $4, $5)),
                      noted as (insert into unlike_faces table pair on conflict do nothing)
                 select from pair",
            )
            .bind(medium.0)
            .bind(i32::from(face.face))
            .bind(other_medium.0)
            .bind(i32::from(other.face));
        noted.fetch_optional(&mut *self.tx).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
