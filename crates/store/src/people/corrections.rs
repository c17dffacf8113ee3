//! Merging, splitting, and saying who a face is or is not. Each takes effect at once, and is kept as
//! statements that every later regrouping obeys.

use mekiki_domain::event::Change;
use mekiki_domain::findings::Face;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::person::{Anchor, Answer, FaceRef, Says};
use sqlx::query;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{PersonChanges, Result, Store, StoreError};

impl Store {
    /// `into` keeps its id, and takes the name and birth date of `from` where it has none. Without a word on
    /// `hidden`, the result is hidden if either was.
    pub async fn merge_people(
        &self,
        album: AlbumId,
        into: PersonId,
        from: PersonId,
        hidden: Option<bool>,
    ) -> Result<()> {
        let mut locked = self.lock(album).await?;
        for person in [into, from] {
            locked.require_person(person).await?;
            locked.anchor(person).await?;
        }
        if into == from {
            return Err(StoreError::Conflict("a person cannot be merged with themselves"));
        }
        let joint = query! {
            r#"select coalesce(own.name, old.name) as name, coalesce(own.birth_date, old.birth_date) as born,
                      own.hidden or old.hidden as "hidden!"
               from people own, people old where (own.album_id, own.id) = ($1, $2) and (old.album_id, old.id) = ($1, $3)"#,
            locked.id, into.0, from.0
        };
        let joint = joint.fetch_one(&mut *locked.tx).await?;
        if joint.name.is_some() || joint.born.is_some() {
            for person in [into, from] {
                locked.forget_former_owners(person).await?;
            }
        }
        let (birth_date, hidden) = (Some(joint.born.map(Into::into)), hidden.unwrap_or(joint.hidden));
        if hidden {
            locked.take_person_out_of_files(from).await?;
        }
        locked
            .change_person(into, PersonChanges { name: Some(joint.name), birth_date, hidden: Some(hidden) })
            .await?;
        locked.announce_media_of(from).await?;
        let join = query! {
            "with said as (update statements set person_id = $2 where album_id = $1 and person_id = $3),
                  typical as (update exemplars set person_id = $2 where album_id = $1 and person_id = $3),
                  confirmed as (update people set confirmed = true, imported_names = imported_names || (
                                    select imported_names from people where album_id = $1 and id = $3)
                                where album_id = $1 and id = $2)
             update faces set person_id = $2 where album_id = $1 and person_id = $3",
            locked.id, into.0, from.0
        };
        join.execute(&mut *locked.tx).await?;
        locked.replace_person_in_keepsakes(from, Some(into)).await?;
        locked.remove_person(from).await?;
        if !locked.touched.announced.contains(&into.0) {
            locked.announce_people(Change::PersonChanged, &[into.0]).await?;
        }
        locked.people_changed().await?;
        locked.commit().await
    }

    /// Makes someone new of some faces, which with `from` must all be that person's.
    pub async fn new_person(
        &self,
        album: AlbumId,
        from: Option<PersonId>,
        faces: &[FaceRef],
    ) -> Result<PersonId> {
        let mut locked = self.lock(album).await?;
        if let Some(person) = from {
            locked.require_person(person).await?;
        }
        let new = locked.add_person().await?;
        let mut left = std::collections::BTreeSet::new();
        for &face in faces {
            let before = locked.say(face, new, Some(true)).await?;
            if from.is_some() && before != from {
                return Err(StoreError::Conflict("one of the faces is not this person's"));
            }
            left.extend(before);
        }
        for person in left {
            locked.anchor(person).await?;
        }
        locked.people_changed().await?;
        locked.commit().await?;
        Ok(new)
    }

    pub async fn say_of_face(
        &self,
        album: AlbumId,
        face: FaceRef,
        person: PersonId,
        is_them: bool,
    ) -> Result<()> {
        let says = if is_them { Says::Is(person) } else { Says::IsNot(person) };
        self.answer(album, &[Answer { faces: vec![face], says }]).await
    }

    /// All of them, or none.
    pub async fn answer(&self, album: AlbumId, answers: &[Answer]) -> Result<()> {
        let mut locked = self.lock(album).await?;
        for Answer { faces, says } in answers {
            match *says {
                Says::Is(person) => locked.say_of_each(faces, person, Some(true)).await?,
                Says::IsNot(person) => locked.say_of_each(faces, person, Some(false)).await?,
                Says::Forget(person) => locked.say_of_each(faces, person, None).await?,
                Says::Unlike(other) => locked.tell_apart(faces, other).await?,
            }
        }
        locked.people_changed().await?;
        locked.commit().await
    }
}

impl LockedAlbum {
    /// What was said of a clip's faces holds for the same faces in its photo, unless that has a word of its own.
    pub async fn pass_on_statements(&mut self, clip: MediumId, photo: MediumId) -> Result<()> {
        let mut statements = self.statements_in(clip).await?;
        statements.retain(|said| said.is_them.is_some());
        if statements.is_empty() {
            return Ok(());
        }
        let faces = query! {
            r#"select own.face as "face!", (select item from published_faces other
                                 where album_id = $1 and medium_id = $3 and model = own.model
                                   and case when model = own.model then -(embedding <#> own.embedding) end >= (
                                       select (definition #> '{faces,grouping,same_person}')::real
                                       from publications join pipelines on name = pipeline where album_id = $1 and medium_id = $3)
                                 order by embedding <#> own.embedding limit 1) as in_photo
               from published_faces own where album_id = $1 and medium_id = $2 order by item"#,
            self.id, clip.0, photo.0
        };
        let faces = faces.fetch_all(&mut *self.tx).await?;
        let (own_words, in_photo) = (self.statements_in(photo).await?, self.faces_in(photo).await?);
        let settled = Vec::from_iter(
            own_words
                .iter()
                .filter(|said| said.is_them.is_some())
                .filter_map(|said| said.anchor.find(in_photo.iter().map(|(face, _)| face))),
        );
        for said in statements {
            let same =
                said.anchor.find(faces.iter().map(|row| &row.face.0)).and_then(|item| faces[item].in_photo);
            if let Some((item, person)) =
                same.filter(|&item| !settled.contains(&(item as usize))).zip(said.person_id)
            {
                self.say(FaceRef { medium_id: photo, face: item as u16 }, PersonId(person), said.is_them)
                    .await?;
            }
        }
        Ok(())
    }

    /// Each with who it is taken for.
    pub(super) async fn faces_in(&mut self, medium: MediumId) -> Result<Vec<(Face, Option<Uuid>)>> {
        let faces = query! {
            r#"select face as "face!", person_id from faces join published_faces using (album_id, medium_id, item)
               where album_id = $1 and medium_id = $2 order by item"#,
            self.id, medium.0
        };
        Ok(faces.map(|row| (row.face.0, row.person_id)).fetch_all(&mut *self.tx).await?)
    }

    pub(super) async fn say_of_each(
        &mut self,
        faces: &[FaceRef],
        person: PersonId,
        is_them: Option<bool>,
    ) -> Result<()> {
        self.require_person(person).await?;
        // The person's other faces are tied down first, or these alone would come to define them.
        self.anchor(person).await?;
        let mut touched = std::collections::BTreeSet::new();
        for &face in faces {
            touched.insert(self.say(face, person, is_them).await?.unwrap_or(person));
        }
        for person in touched {
            self.anchor(person).await?;
        }
        Ok(())
    }

    /// Replaces what was said of the face that contradicts this, or with `None` only takes that back.
    /// Returns who it was taken for.
    pub(super) async fn say(
        &mut self,
        face: FaceRef,
        person: PersonId,
        said: Option<bool>,
    ) -> Result<Option<PersonId>> {
        let is_them = said == Some(true);
        let (medium, item) = (self.resolve(face.medium_id).await?, usize::from(face.face));
        if !self.album.recognition {
            return Err(StoreError::Conflict("recognition is switched off in this album"));
        }
        let faces = self.faces_in(medium).await?;
        let (own, before) = faces.get(item).ok_or(StoreError::NotFound)?;
        for subject in before.iter().chain([&medium.0]) {
            self.note_faces(*subject).await?;
        }
        let mut replaced = self.statements_in(medium).await?;
        replaced.retain(|said| {
            said.anchor.find(faces.iter().map(|(face, _)| face)) == Some(item)
                && (said.person_id == Some(person.0) || (is_them && said.is_them != Some(false)))
        });
        let after = if is_them { Some(person.0) } else { before.filter(|&before| before != person.0) };
        query! {
            "with replaced as (delete from statements where album_id = $1 and medium_id = $2 and id = any($7)),
                  confirmed as (update people set confirmed = true where album_id = $1 and id = $5 and $6),
                  moved as (update faces set person_id = $8 where album_id = $1 and medium_id = $2 and item = $3),
                  untypical as (delete from exemplars
                                where album_id = $1 and medium_id = $2 and item = $3 and person_id is distinct from $8)
             insert into statements (album_id, medium_id, anchor, person_id, is_them)
             select $1, $2, $4, $5, $6 where $6 is not null",
            self.id, medium.0, item as i32, Json(Anchor::from(own)) as _, person.0, said,
            &Vec::from_iter(replaced.iter().map(|said| said.id)), after
        }
        .execute(&mut *self.tx)
        .await?;
        if after != *before {
            self.announce(Change::Regrouped, &[medium.0]).await?;
        }
        Ok(before.map(PersonId))
    }
}
