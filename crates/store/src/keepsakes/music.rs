//! The music of a movie, or of all of an album's. A new file is a draft, which changes nothing until it is adopted.

use std::io;

use bytes::Bytes;
use futures::Stream;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, KeepsakeId, MusicId};
use mekiki_domain::keepsake::{Keepsake, MusicDraft};
use sqlx::{query, query_scalar};

use super::read;
use crate::lock::LockedAlbum;
use crate::{Result, Store, layout, unwrap_json};

impl Store {
    /// The draft is in the trash from the start, so that one which is left behind goes after a day.
    pub async fn save_music_draft(
        &self,
        album_id: AlbumId,
        keepsake_id: Option<KeepsakeId>,
        bytes: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<MusicDraft> {
        self.objects.check_room()?;
        let draft = MusicDraft { album_id, keepsake_id, music_id: MusicId::random() };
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

    /// Makes the draft the music of its movie or its album, in place of any other. Returns the movies to render again.
    pub async fn adopt_music(&self, draft: &MusicDraft) -> Result<Vec<Keepsake>> {
        let mut locked = self.lock(draft.album_id).await?;
        let movies = match draft.keepsake_id {
            Some(movie) => {
                let before = read(&mut *locked.tx, draft.album_id, movie).await?;
                let mut keepsake = before.clone();
                keepsake.set_music(Some(draft.music_id));
                vec![locked.revise(&before, keepsake).await?]
            }
            None => locked.set_album_music(Some(draft.music_id)).await?,
        };
        let rescue = query! {
            "delete from trash where path = $1 and due_at > now() returning id",
            layout::music_draft(draft)
        };
        rescue.fetch_one(&mut *locked.tx).await?;
        locked.commit().await.map(|()| movies)
    }

    /// Returns the movies to render again.
    pub async fn remove_album_music(&self, album: AlbumId) -> Result<Vec<Keepsake>> {
        let mut locked = self.lock(album).await?;
        let movies = locked.set_album_music(None).await?;
        locked.commit().await.map(|()| movies)
    }

    /// A failure is left to the trash.
    pub async fn drop_music_draft(&self, draft: &MusicDraft) {
        self.objects.delete(&layout::music_draft(draft)).await.ok();
    }
}

impl LockedAlbum {
    async fn set_album_music(&mut self, music: Option<MusicId>) -> Result<Vec<Keepsake>> {
        if self.album.music_id == music {
            return Ok(Vec::new());
        }
        self.discard(layout::album_music(&self.album).as_slice()).await?;
        let save = query_scalar! {
            "with saved as (update albums set music_id = $2 where id = $1)
             select document from keepsakes where album_id = $1 and kind = 'movie'",
            self.id, music.map(|music| music.0)
        };
        let mut movies = Vec::new();
        for movie in unwrap_json::<Keepsake>(save.fetch_all(&mut *self.tx).await?) {
            if movie.album_music && !movie.music {
                movies.push(self.revise(&movie, movie.clone()).await?);
            }
        }
        self.announce_album(Change::AlbumChanged).await?;
        Ok(movies)
    }
}
