//! What the review of faces reads, and the answers that are about no person.

use std::collections::{HashMap, HashSet};

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::people::review::{Asked, Review};
use mekiki_domain::people::{Sighting, appearances};
use mekiki_domain::person::{Appearances, FaceRef, Question, WorkUnderWay};
use sqlx::query;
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
        let facts = query! {
            r#"select array(select id from people where album_id = $1 and name is not null) as "named!",
                      array(select id from people where album_id = $1 and hidden
                            union all select id from media where album_id = $1 and hidden
                            union all select id from media where album_id = $1 and missing) as "hidden!""#,
            album.0
        };
        let facts = facts.fetch_one(&self.pool).await?;
        let (named, hidden) =
            (facts.named.into_iter().map(PersonId).collect(), HashSet::<_>::from_iter(facts.hidden));
        let face = |medium: Uuid, item| FaceRef { medium_id: medium.into(), face: item as u16 };
        let unlike = query! {
            "select medium_id, item, other_medium_id, other_item from unlike_faces where album_id = $1",
            album.0
        };
        let unlike = unlike
            .map(|row| (face(row.medium_id, row.item), face(row.other_medium_id, row.other_item)))
            .fetch_all(&self.pool)
            .await?;
        let is_shown = |it: &Sighting| {
            !hidden.contains(&it.medium.0) && it.current.is_none_or(|person| !hidden.contains(&person.0))
        };
        let shown = std::mem::take(&mut snapshot.sightings).into_iter().zip(&snapshot.items);
        let (faces, sightings) = shown
            .filter(|(sighting, _)| is_shown(sighting))
            .map(|(it, &(_, item))| (face(it.medium.0, item), it))
            .unzip();
        snapshot.sightings = sightings;
        Ok(Reviewable { snapshot, faces, named, unlike })
    }

    pub async fn appearances(&self, view: AlbumView, medium: MediumId) -> Result<Appearances> {
        let medium = self.files(view, medium).await?.id;
        let facts = query! {
            r#"select output as "info: Json<MediaInfo>", (definition #> '{faces,grouping,same_person}')::real as "same_person!"
               from publications own join results using (album_id, medium_id) join pipelines on name = own.pipeline
               where album_id = $1 and medium_id = $2 and step_id = prepare_result"#,
            view.album.0, medium.0
        };
        let facts = facts.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)?;
        let rows = query! {
            r#"select face as "face!", embedding::vector,
                      (select id from people where album_id = $1 and id = person_id and ($3 or not hidden)) as person
               from faces join published_faces using (album_id, medium_id, item)
               where album_id = $1 and medium_id = $2 order by item"#,
            view.album.0, medium.0, view.shows_hidden
        };
        let sightings = rows.map(|row| Sighting {
            current: row.person.map(PersonId),
            ..Sighting::new(medium, row.face.0, row.embedding.map(Into::into).unwrap_or_default(), None)
        });
        let groups = appearances(&Vec::from_iter(&sightings.fetch_all(&self.pool).await?), facts.same_person);
        Ok(Appearances { groups, samples: facts.info.0.frames.into_iter().flatten().collect() })
    }

    pub async fn work_under_way(&self, view: AlbumView) -> Result<WorkUnderWay> {
        let work = query! {
            r#"select (select count(*) from media where album_id = $1 and state = 'pending' and ($2 or not hidden)) as "analysing!",
                      regroup_at is not null as "regrouping!"
               from albums where id = $1"#,
            view.album.0, view.shows_hidden
        };
        let work = work.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)?;
        Ok(WorkUnderWay { analysing: work.analysing as u64, regrouping: work.regrouping })
    }
}

impl LockedAlbum {
    /// The first face represents the rest.
    pub(super) async fn tell_apart(&mut self, faces: &[FaceRef], other: FaceRef) -> Result<()> {
        let Some(face) = faces.first() else { return Ok(()) };
        let (medium, other_medium) =
            (self.resolve(face.medium_id).await?, self.resolve(other.medium_id).await?);
        self.note_faces(medium.0).await?;
        let noted = query! {
            "with pair as (select one.album_id, one.medium_id, one.item, other.medium_id as other_medium_id, other.item as other_item
                           from faces one, faces other
                           where (one.album_id, one.medium_id, one.item) = ($1, $2, $3)
                             and (other.album_id, other.medium_id, other.item) = ($1, $4, $5)),
                  noted as (insert into unlike_faces table pair on conflict do nothing)
             select from pair",
            self.id, medium.0, i32::from(face.face), other_medium.0, i32::from(other.face)
        };
        noted.fetch_optional(&mut *self.tx).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
