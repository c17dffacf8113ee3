//! A movie's music. A new file is a draft, which changes nothing until it is adopted.

use std::io;

use bytes::Bytes;
use futures::Stream;
use mekiki_domain::ids::MusicId;
use mekiki_domain::keepsake::{Keepsake, MusicDraft};
use sqlx::query;

use super::read;
use crate::{Result, Store, layout};

impl Store {
    /// The draft is in the trash from the start, so that one which is left behind goes after a day.
    pub async fn save_music_draft(
        &self,
        keepsake: &Keepsake,
        bytes: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<MusicDraft> {
        self.objects.check_room()?;
        let draft =
            MusicDraft { album_id: keepsake.album_id, keepsake_id: keepsake.id, music_id: MusicId::random() };
        let key = layout::music_draft(&draft);
        query! {
            "insert into trash (path, due_at, last_pass_at) values ($1, now() + interval '1 day', now())",
            &key
        }
        .execute(&self.pool)
        .await?;
        self.objects.put_stream(&key, bytes).await?;
        Ok(draft)
    }

    /// Makes the draft its movie's music, in place of any other.
    pub async fn adopt_music(&self, draft: &MusicDraft) -> Result<Keepsake> {
        let mut locked = self.lock(draft.album_id).await?;
        let before = read(&mut *locked.tx, draft.album_id, draft.keepsake_id).await?;
        let rescue = query! {
            "delete from trash where path = $1 and due_at > now() returning id",
            layout::music_draft(draft)
        };
        rescue.fetch_one(&mut *locked.tx).await?;
        let mut keepsake = before.clone();
        keepsake.set_music(Some(draft.music_id));
        let keepsake = locked.revise(&before, keepsake).await?;
        locked.commit().await?;
        Ok(keepsake)
    }

    /// A failure is left to the trash.
    pub async fn drop_music_draft(&self, draft: &MusicDraft) {
        self.objects.delete(&layout::music_draft(draft)).await.ok();
    }
}
