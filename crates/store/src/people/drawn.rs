//! Faces that the models missed and a user drew. They have no embedding, so they put a photo in a
//! person's album and play no part in grouping.

use mekiki_domain::access::AlbumView;
use mekiki_domain::event::Change;
use mekiki_domain::findings::Face;
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::media_info::Kind;
use mekiki_domain::person::{Anchor, FaceRef};
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

/// Their rows in `faces` come after those of any model's result.
const FIRST_ITEM: i32 = 1 << 20;
const MOST_IN_A_PHOTO: usize = 100;

impl Store {
    /// Without a person it makes a new one. A box over a face that was found says who that face is.
    pub async fn draw_face(
        &self,
        album: AlbumId,
        medium: MediumId,
        rect: Rect,
        person: Option<PersonId>,
    ) -> Result<PersonId> {
        let content = self.record(AlbumView::whole(album), medium).await?.content;
        let mut locked = self.lock(album).await?;
        let medium = locked.resolve(medium).await?;
        let size = content.size().filter(|_| content.kind == Some(Kind::Photo));
        let size = size.ok_or(StoreError::Conflict("a face can be drawn only on an analysed photo"))?;
        let rect = rect.within(size);
        let refusals = [
            (!locked.album.recognition, "recognition is switched off in this album"),
            (rect.area() < 1.0, "the box lies outside the photo"),
            (content.drawn_faces.len() >= MOST_IN_A_PHOTO, "this photo has too many drawn faces"),
        ];
        if let Some((_, why)) = refusals.into_iter().find(|(holds, _)| *holds) {
            return Err(StoreError::Conflict(why));
        }
        let who = match person {
            Some(person) => person,
            None => locked.add_person().await?,
        };
        let anchor = Anchor { at: None, rect };
        let faces = Vec::from_iter(content.faces.into_iter().map(|seen| seen.face));
        if let Some(found) = anchor.find(&faces) {
            locked.say_of_each(&[FaceRef { medium_id: medium, face: found as u16 }], who, Some(true)).await?;
        } else {
            locked.require_person(who).await?;
            locked.anchor(who).await?;
            locked.add_drawn_face(medium, size, &faces, anchor, who).await?;
        }
        if person.is_some() {
            locked.announce_people(Change::PersonChanged, &[who.0]).await?;
        }
        locked.people_changed().await?;
        locked.commit().await.map(|()| who)
    }

    /// `index` is into the record's `drawn_faces`.
    pub async fn erase_drawn_face(&self, album: AlbumId, medium: MediumId, index: u16) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let medium = locked.resolve(medium).await?;
        locked.note_faces(medium.0).await?;
        let erase = query_scalar! {
            r#"with gone as (delete from faces where album_id = $1 and medium_id = $2 and item = (
                                 select item from faces where album_id = $1 and medium_id = $2
                                   and drawn is not null and person_id is not null order by item offset $3 limit 1)
                             returning item, person_id),
                    unsaid as (delete from statements where id = (
                                   select id from statements where album_id = $1 and medium_id = $2 and drawn
                                     and (anchor, person_id) = (select drawn, person_id from faces
                                         where album_id = $1 and medium_id = $2 and item = (select item from gone))
                                   limit 1) and album_id = $1)
               select person_id as "id!" from gone"#,
            locked.id, medium.0, i64::from(index)
        };
        let person = erase.fetch_optional(&mut *locked.tx).await?.ok_or(StoreError::NotFound)?;
        // They may go with their last face.
        locked.note_faces(person).await?;
        locked.announce(Change::Regrouped, &[medium.0]).await?;
        locked.update_people(&[person]).await?;
        locked.commit().await
    }
}

impl LockedAlbum {
    pub(super) async fn add_drawn_face(
        &mut self,
        medium: MediumId,
        size: Size,
        found: &[Face],
        anchor: Anchor,
        who: PersonId,
    ) -> Result<()> {
        self.note_faces(medium.0).await?;
        let state = query! {
            "with confirmed as (update people set confirmed = true where album_id = $1 and id = $4)
             insert into statements (album_id, medium_id, anchor, person_id, is_them, drawn)
             values ($1, $2, $3, $4, true, true)",
            self.id, medium.0, Json(anchor) as _, who.0
        };
        state.execute(&mut *self.tx).await?;
        self.place_drawn_faces(medium, size, found).await?;
        self.announce(Change::Regrouped, &[medium.0]).await
    }

    /// Where a later model finds the face itself, the statement is about that one, and no row is added.
    pub async fn place_drawn_faces(&mut self, medium: MediumId, size: Size, found: &[Face]) -> Result<()> {
        let mut missed = self.statements_in(medium).await?;
        // One that a crop has removed is kept, and returns if the crop is undone.
        let picture = Rect([0.0, 0.0, size.width as f32, size.height as f32]);
        missed.retain(|said| {
            said.drawn && picture.holds(said.anchor.rect.centre()) && said.anchor.find(found).is_none()
        });
        if missed.is_empty() || !self.album.recognition {
            return Ok(());
        }
        let clear = query! {
            "delete from faces where album_id = $1 and medium_id = $2 and drawn is not null",
            self.id, medium.0
        };
        clear.execute(&mut *self.tx).await?;
        query! {
            "insert into faces (album_id, medium_id, item, person_id, taken, drawn)
             select $1, $2, $4::integer + row_number() over (order by id), person_id, taken, anchor
             from statements join publications using (album_id, medium_id)
             where album_id = $1 and medium_id = $2 and id = any($3)",
            self.id, medium.0, &Vec::from_iter(missed.iter().map(|said| said.id)), FIRST_ITEM
        }
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
