//! What users say about a medium as a whole. No analysis changes it.

use mekiki_domain::ids::{AlbumId, MediumId};

use crate::{Result, Store};

#[derive(Default)]
pub struct Marks {
    pub favorite: Option<bool>,
    pub hidden: Option<bool>,
    pub pinned: Option<bool>,
}

impl Store {
    pub async fn mark_medium(&self, album: AlbumId, medium: MediumId, marks: Marks) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let medium = locked.resolve(medium).await?;
        // A burst has one pin, so that removing it goes back to the ranking and not to an earlier pin.
        sqlx::query(
            "with unpinned as (
                 update media set pinned_at = null from publications own join publications other using (burst_id)
                 where $4 and own.medium_id = $1 and id = other.medium_id and id <> $1 and pinned_at is not null)
             update media set favorite = coalesce($2, favorite), hidden = coalesce($3, hidden),
                              pinned_at = case when $4 then clock_timestamp() when $4 is null then pinned_at end
             where id = $1",
        )
        .bind(medium.0)
        .bind(marks.favorite)
        .bind(marks.hidden)
        .bind(marks.pinned)
        .execute(&mut *locked.tx)
        .await?;
        locked.rank_burst_of(medium).await?;
        match marks.hidden {
            Some(true) => locked.leave_keepsakes(medium).await?,
            Some(false) => locked.look_for_keepsakes().await?,
            None => {}
        }
        locked.commit().await
    }
}
