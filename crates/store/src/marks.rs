//! What users say about a medium as a whole. No analysis changes it.

use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, MediumId};
use sqlx::query;

use crate::lock::LockedAlbum;
use crate::{Result, Store};

#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub favorite: Option<bool>,
    pub hidden: Option<bool>,
    pub pinned: Option<bool>,
}

impl Store {
    pub async fn mark_medium(&self, album: AlbumId, medium: MediumId, marks: Marks) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let medium = locked.resolve(medium).await?;
        locked.mark(medium, marks).await?;
        locked.commit().await
    }

    /// All of them, or none.
    pub async fn mark_media(&self, album: AlbumId, media: &[MediumId], marks: Marks) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let media = locked.resolve_each(media).await?;
        locked.mark_each(&media, marks).await?;
        locked.commit().await
    }
}

impl LockedAlbum {
    pub async fn mark(&mut self, medium: MediumId, marks: Marks) -> Result<()> {
        self.mark_each(&[medium], marks).await
    }

    async fn mark_each(&mut self, media: &[MediumId], marks: Marks) -> Result<()> {
        let mut changes_hidden = false;
        for &medium in media {
            changes_hidden |= self.set_marks(medium, marks).await?;
        }
        // To a read key, hiding changes the size of the burst.
        self.rank_bursts_of(&Vec::from_iter(media.iter().map(|medium| medium.0)), changes_hidden).await?;
        if changes_hidden && marks.hidden == Some(true) {
            self.clear_keepsakes_of_hidden().await?;
        } else if changes_hidden {
            self.take_back_into_keepsakes().await?;
        }
        Ok(())
    }

    /// Returns whether this hid it or showed it again.
    async fn set_marks(&mut self, medium: MediumId, marks: Marks) -> Result<bool> {
        // A burst has one pin, so that removing it goes back to the ranking and not to an earlier pin.
        let saved = query! {
            r#"with unpinned as (
                   update media set pinned_at = null from publications own join publications other using (album_id, burst_id)
                   where $5 and own.album_id = $1 and own.medium_id = $2
                     and media.album_id = $1 and id = other.medium_id and id <> $2 and pinned_at is not null)
               update media set favorite = coalesce($3, media.favorite), hidden = coalesce($4, media.hidden),
                                pinned_at = case when $5 then clock_timestamp() when $5 is null then media.pinned_at end
               from media before where (media.album_id, media.id) = ($1, $2) and (before.album_id, before.id) = ($1, $2)
               returning before.hidden as was_hidden,
                         (media.favorite, media.pinned_at is null) <> (before.favorite, before.pinned_at is null) as "is_marked!""#,
            self.id, medium.0, marks.favorite, marks.hidden, marks.pinned
        }
        .fetch_one(&mut *self.tx)
        .await?;
        if saved.is_marked {
            self.announce(Change::Marked, &[medium.0]).await?;
        }
        let hides = marks.hidden.filter(|&hidden| hidden != saved.was_hidden);
        if let Some(hides) = hides {
            self.announce(if hides { Change::Hidden } else { Change::Unhidden }, &[medium.0]).await?;
        }
        Ok(hides.is_some())
    }
}
