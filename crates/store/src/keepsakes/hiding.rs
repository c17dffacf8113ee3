//! Keeping what was deleted, hidden or misdated out of movies and photobooks.

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::keepsake::{Keepsake, LeftOut};
use sqlx::query_scalar;
use sqlx::types::Json;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, unwrap_json};

impl Store {
    /// Hidden media are never items, but may be listed as dropped or unreadable.
    pub async fn show_keepsakes(&self, view: AlbumView, keepsakes: &mut [Keepsake]) -> Result<()> {
        if !view.shows_hidden {
            let hidden = query_scalar!("select id from media where album_id = $1 and hidden", view.album.0);
            let hidden: Vec<Uuid> = hidden.fetch_all(&self.pool).await?;
            for Keepsake { dropped, file, cover, error, .. } in keepsakes {
                cover.take_if(|medium| hidden.contains(&medium.0));
                error.iter_mut().for_each(|cause| LeftOut::remove_from(&mut cause.message));
                for media in [dropped].into_iter().chain(file.as_mut().map(|file| &mut file.unreadable)) {
                    media.retain(|medium| !hidden.contains(&medium.0));
                }
            }
        }
        Ok(())
    }
}

impl LockedAlbum {
    /// Removes every file that shows one of `media`, and has it made again without.
    pub async fn leave_keepsakes(&mut self, media: &[MediumId]) -> Result<()> {
        for before in self.keepsakes_with(media).await? {
            let mut keepsake = before.clone();
            media.iter().for_each(|&medium| keepsake.forget(medium));
            self.revise(&before, keepsake).await?;
        }
        Ok(())
    }

    /// For a medium that was published again.
    pub async fn leave_keepsakes_if_unfit(&mut self, medium: MediumId) -> Result<()> {
        if self.keepsakes_with(&[medium]).await?.is_empty() {
            return Ok(());
        }
        let unfit = self.unfit_for_keepsakes(vec![medium]).await?;
        self.leave_keepsakes(&unfit).await
    }

    /// Before `from` becomes part of `into`.
    pub async fn pass_on_in_keepsakes(&mut self, from: MediumId, into: MediumId) -> Result<()> {
        let holders = query_scalar! {
            "select document from keepsakes where album_id = $1 and (document -> 'dropped' @> to_jsonb($2::uuid)
                                                                       or document -> 'items' @> jsonb_build_array(jsonb_build_object('medium_id', $2)))",
            self.id, from.0
        };
        for before in unwrap_json::<Keepsake>(holders.fetch_all(&mut *self.tx).await?) {
            let mut keepsake = before.clone();
            keepsake.pass_on(from, into);
            self.revise(&before, keepsake).await?;
        }
        Ok(())
    }

    /// After `media` got another time or picture, or a label of `keep_out`. A render sorts and captions them again,
    /// and replaces those that no longer belong.
    pub async fn remake_keepsakes_with(&mut self, media: &[MediumId]) -> Result<()> {
        for before in self.keepsakes_with(media).await? {
            self.revise(&before, before.clone()).await?;
        }
        Ok(())
    }

    async fn keepsakes_with(&mut self, media: &[MediumId]) -> Result<Vec<Keepsake>> {
        let ids = Vec::from_iter(media.iter().map(|medium| medium.0));
        let holders = query_scalar! {
            "select document from keepsakes where album_id = $1 and exists (
                 select from unnest($2::uuid[]) medium
                 where document -> 'items' @> jsonb_build_array(jsonb_build_object('medium_id', medium))
                    or document -> 'file' -> 'media' @> to_jsonb(medium))",
            self.id, &ids
        };
        Ok(unwrap_json(holders.fetch_all(&mut *self.tx).await?))
    }

    /// Takes damaged and hidden media, and copies of the latter, out of every keepsake.
    pub async fn clear_keepsakes_of_hidden(&mut self) -> Result<()> {
        let shown = query_scalar! {
            r#"select jsonb_path_query(document, '$.items[*].medium_id') as "id!: Json<MediumId>" from keepsakes where album_id = $1
               union select jsonb_path_query(document, '$.file.media[*]') from keepsakes where album_id = $1"#,
            self.id
        };
        let shown = unwrap_json(shown.fetch_all(&mut *self.tx).await?);
        if shown.is_empty() {
            return Ok(());
        }
        let unfit = self.unfit_for_keepsakes(shown).await?;
        self.leave_keepsakes(&unfit).await
    }

    /// Before a named person is hidden or deleted: each book that prints the name is made again.
    pub async fn take_name_out_of_books(&mut self, person: PersonId) -> Result<()> {
        let books = query_scalar! {
            "select document from keepsakes where album_id = $1 and kind = 'photobook' and exists (
                 select from faces join people using (album_id) where album_id = $1 and person_id = $2 and people.id = $2 and name is not null
                   and (document -> 'items' @> jsonb_build_array(jsonb_build_object('medium_id', medium_id))
                        or document -> 'file' -> 'media' @> to_jsonb(medium_id)))",
            self.id, person.0
        };
        for before in unwrap_json::<Keepsake>(books.fetch_all(&mut *self.tx).await?) {
            self.revise(&before, Keepsake { file: None, ..before.clone() }).await?;
        }
        Ok(())
    }
}
