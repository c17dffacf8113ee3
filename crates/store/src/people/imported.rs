//! Faces that the family has named in another program. What a user has said in mekiki comes first.

use mekiki_domain::event::Change;
use mekiki_domain::geometry::Rect;
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::media_info::{Kind, MediaInfo};
use mekiki_domain::notes::{face_in, is_same_name};
use mekiki_domain::person::{Anchor, FaceRef};
use mekiki_domain::spelling::key;
use sqlx::query;
use uuid::Uuid;

use crate::Result;
use crate::lock::LockedAlbum;

impl LockedAlbum {
    pub async fn import_name(
        &mut self,
        medium: MediumId,
        info: &MediaInfo,
        name: &str,
        rect: Rect,
    ) -> Result<()> {
        if info.kind != Kind::Photo || rect.area() < 1.0 {
            return Ok(());
        }
        let (faces, taken_for): (Vec<_>, Vec<_>) = self.faces_in(medium).await?.into_iter().unzip();
        let found = face_in(rect, &faces);
        let known = self.person_called(name, found.and_then(|item| taken_for[item])).await?;
        let statements = query! {
            "select anchor, person_id, is_them, implied from statements where album_id = $1 and medium_id = $2",
            self.id, medium.0
        };
        let is_settled = statements.fetch_all(&mut *self.tx).await?.iter().any(|said| {
            let is_here = match found {
                Some(_) => said.anchor.find(&faces) == found,
                None => rect.holds(said.anchor.rect.centre()),
            };
            let is_of_them = known.is_some() && said.person_id == known;
            // That the user named a group with this face in it yields only to another name that they know.
            (is_of_them && said.is_them != Some(true))
                || (is_here && said.is_them != Some(false) && !(said.implied && known.is_some()))
        });
        if is_settled {
            return Ok(());
        }
        let person = PersonId(known.unwrap_or(PersonId::random().0));
        let note = query! {
            "insert into people (album_id, id, name, imported_names) values ($1, $2, $3, array[$3])
             on conflict (album_id, id) do update set imported_names = people.imported_names || $3
             where ($3 = any(people.imported_names)) is not true",
            self.id, person.0, name
        };
        note.execute(&mut *self.tx).await?;
        if known.is_none() {
            self.announce_people(Change::PersonChanged, &[person.0]).await?;
        }
        match found {
            Some(item) => {
                self.say(FaceRef { medium_id: medium, face: item as u16 }, person, Some(true)).await?;
            }
            None => self.add_drawn_face(medium, info.size, &faces, Anchor { at: None, rect }, person).await?,
        }
        self.people_changed().await
    }

    /// `taken_for` is who the face is so far, who may have a shorter form of the name.
    async fn person_called(&mut self, name: &str, taken_for: Option<Uuid>) -> Result<Option<Uuid>> {
        let people = query! {
            "select id, name, imported_names from people
             where album_id = $1 and (name is not null or imported_names is not null) order by id is distinct from $2, id",
            self.id, taken_for
        };
        let (people, wanted) = (people.fetch_all(&mut *self.tx).await?, key(name));
        let imported =
            people.iter().find(|person| person.imported_names.iter().flatten().any(|own| key(own) == wanted));
        let is_named = |person: Uuid, own: &str| {
            key(own) == wanted || (Some(person) == taken_for && is_same_name(own, name))
        };
        let named = || {
            people.iter().find(|person| person.name.as_deref().is_some_and(|own| is_named(person.id, own)))
        };
        Ok(imported.or_else(named).map(|person| person.id))
    }
}
