//! Keeping what was deleted, hidden or misdated out of movies and photobooks.

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{KeepsakeId, MediumId, PersonId};
use mekiki_domain::keepsake::{Keepsake, LeftOut};
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError, unwrap_json};

impl Store {
    /// Hidden media are never items, but may be in the other lists. A keepsake of a hidden person is left out.
    pub async fn show_keepsakes(&self, view: AlbumView, keepsakes: &mut Vec<Keepsake>) -> Result<()> {
        if !view.shows_hidden {
            let hidden = query_scalar! {
                r#"select id as "id!" from media where album_id = $1 and hidden union all select id from people where album_id = $1 and hidden"#,
                view.album.0
            };
            let hidden: Vec<Uuid> = hidden.fetch_all(&self.pool).await?;
            keepsakes.retain(|keepsake| keepsake.people.iter().all(|person| !hidden.contains(&person.0)));
            for Keepsake { dropped, set_aside, file, cover, error, .. } in keepsakes {
                set_aside.clear();
                cover.take_if(|medium| hidden.contains(&medium.0));
                error.iter_mut().for_each(|cause| LeftOut::remove_from(&mut cause.message));
                for media in [dropped].into_iter().chain(file.as_mut().map(|file| &mut file.unreadable)) {
                    media.retain(|medium| !hidden.contains(&medium.0));
                }
            }
        }
        Ok(())
    }

    pub async fn shown_keepsake(&self, view: AlbumView, id: KeepsakeId) -> Result<Keepsake> {
        let mut found = vec![self.keepsake(view.album, id).await?];
        self.show_keepsakes(view, &mut found).await?;
        found.pop().ok_or(StoreError::NotFound)
    }
}

impl LockedAlbum {
    /// Removes every file that shows one of `media`, and has it made again without. `leave` takes one out.
    pub async fn leave_keepsakes(
        &mut self,
        media: &[MediumId],
        leave: fn(&mut Keepsake, MediumId),
    ) -> Result<()> {
        for before in self.keepsakes_with(media).await? {
            let mut keepsake = before.clone();
            media.iter().for_each(|&medium| leave(&mut keepsake, medium));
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
        self.leave_keepsakes(&unfit, Keepsake::put_aside).await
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
        self.leave_keepsakes(&unfit, Keepsake::put_aside).await
    }

    /// After media were shown again.
    pub async fn take_back_into_keepsakes(&mut self) -> Result<()> {
        let waiting = query_scalar!(
            "select document from keepsakes where album_id = $1 and document ? 'set_aside'",
            self.id
        );
        for before in unwrap_json::<Keepsake>(waiting.fetch_all(&mut *self.tx).await?) {
            let unfit = self
                .unfit_for_keepsakes(before.set_aside.iter().map(|aside| aside.item.medium_id).collect())
                .await?;
            let mut keepsake = before.clone();
            keepsake.take_back(|medium| !unfit.contains(&medium));
            if keepsake != before {
                self.revise(&before, keepsake).await?;
            }
        }
        Ok(())
    }

    /// Before a person is hidden or deleted: each file that may print their name or their age is made again.
    pub async fn take_person_out_of_files(&mut self, person: PersonId) -> Result<()> {
        let printing = query_scalar! {
            "select document from keepsakes where album_id = $1 and exists (
                 select from faces join people using (album_id) where album_id = $1 and person_id = $2 and people.id = $2
                   and case kind when 'movie' then birth_date is not null else name is not null end
                   and (document -> 'items' @> jsonb_build_array(jsonb_build_object('medium_id', medium_id))
                        or document -> 'file' -> 'media' @> to_jsonb(medium_id)))",
            self.id, person.0
        };
        for before in unwrap_json::<Keepsake>(printing.fetch_all(&mut *self.tx).await?) {
            self.revise(&before, Keepsake { file: None, ..before.clone() }).await?;
        }
        Ok(())
    }

    /// Before a person is merged `into` another, or deleted with their name.
    pub async fn replace_person_in_keepsakes(
        &mut self,
        person: PersonId,
        into: Option<PersonId>,
    ) -> Result<()> {
        let theirs = query! {
            "select document, (select name from people where album_id = $1 and id = $2) from keepsakes
             where album_id = $1 and document -> 'people' @> to_jsonb($2::uuid)",
            self.id, person.0
        };
        for row in theirs.fetch_all(&mut *self.tx).await? {
            let (before, mut keepsake) = (&row.document.0, row.document.0.clone());
            keepsake.people = before
                .people
                .iter()
                .filter_map(|&own| if own == person { into } else { Some(own) })
                .collect();
            if let Some(into) = into {
                keepsake.search =
                    keepsake.search.map(|search| search.replace(&person.to_string(), &into.to_string()));
            } else if row
                .name
                .is_some_and(|name| before.title.as_ref().is_some_and(|title| title.contains(&name)))
            {
                (keepsake.title, keepsake.file) = (None, None);
            }
            self.revise(before, keepsake).await?;
        }
        Ok(())
    }
}
