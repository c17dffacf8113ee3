//! Rendering a keepsake: each item by itself, with the next best in place of an unreadable one, and then the whole.

mod slots;

use std::collections::HashMap;
use std::fs::File;
use std::ops::ControlFlow;

use futures::{StreamExt, TryStreamExt, stream};
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::MediumId;
use mekiki_domain::keepsake::{Item, Keepsake, KeepsakeKind, MusicDraft, Pool, RenderJob};
use mekiki_domain::language::Language;
use mekiki_domain::media_info::Cause;
use mekiki_domain::upload::Place;
use mekiki_media::PrepareError;
use mekiki_media::render::{Clip, GoOn, ITEMS_AT_ONCE, Page, Renderer, Title};
use mekiki_store::{StoreError, layout};
use tokio::sync::oneshot;

use self::slots::Slot;
use crate::prepare::open_any;
use crate::step_error::StepError;
use crate::{CpuActivities, RenderActivities};

enum Piece {
    Clip(Clip),
    Page(Page),
}

struct Cast {
    items: Vec<Item>,
    unreadable: Vec<MediumId>,
    pieces: HashMap<MediumId, (Slot, Piece)>,
}

/// Why an item cannot be shown.
enum Unreadable {
    ForGood,
    /// Its folder is unavailable.
    ForNow(Cause),
}

impl RenderActivities {
    /// The size of the file, unless the keepsake was changed or deleted meanwhile.
    pub(crate) async fn render_keepsake(&self, job: &RenderJob) -> Result<Option<u64>, StepError> {
        let Some(keepsake) = self.store.keepsake_to_render(job).await? else { return Ok(None) };
        tracing::info!("rendering");
        let album = self.store.album(job.album_id).await?;
        let music = match layout::music_to_play(&keepsake, &album) {
            Some(key) => Some(self.open_music(key).await?),
            None => None,
        };
        let pool = self.store.candidates(&keepsake, None, None).await?;
        let Some(Cast { items, unreadable, mut pieces }) =
            self.render_items(&keepsake, &pool, album.language).await?
        else {
            return Ok(None);
        };
        let pieces = Vec::from_iter(items.iter().filter_map(|item| Some(pieces.remove(&item.medium_id)?.1)));
        let (heading, period) = keepsake.heading(&album);
        let (title, kind, frame) = (
            Title { heading, period, closing: album.language.closing() },
            keepsake.kind,
            keepsake.shape.frame(),
        );
        let join = move |renderer: &Renderer, go_on: GoOn| {
            let (mut clips, mut pages) = (Vec::new(), Vec::new());
            for piece in &pieces {
                match piece {
                    Piece::Clip(clip) => clips.push(clip),
                    Piece::Page(page) => pages.push(page),
                }
            }
            match kind {
                KeepsakeKind::Movie => renderer.movie(&title, &clips, music.as_ref(), frame, go_on),
                KeepsakeKind::Photobook => renderer.book(&title, &pages, go_on),
            }
        };
        let file = self.run(join).await?.map_err(StepError::Rejected)?;
        Ok(self.store.finish_keepsake(&keepsake, items, unreadable, file).await?)
    }

    async fn render_items(
        &self,
        keepsake: &Keepsake,
        pool: &Pool,
        language: Language,
    ) -> Result<Option<Cast>, StepError> {
        let (mut pieces, mut unreadable, mut away) = (HashMap::new(), Vec::new(), None);
        loop {
            let items = keepsake.cast(pool, &unreadable).map_err(|refusal| match away.clone() {
                Some(cause) => StepError::Failed(cause),
                None => StepError::Rejected(Cause::new("too_few", refusal)),
            })?;
            let known_unreadable = unreadable.len();
            let slots = match self.slots(keepsake, &items, pool, language).await? {
                Ok(slots) => slots,
                Err(gone) => {
                    unreadable.push(gone);
                    continue;
                }
            };
            let render = |slot: Slot| async move {
                if self.store.keepsake_to_render(&keepsake.job()).await?.is_none() {
                    return Ok::<_, StepError>(None);
                }
                Ok(Some((slot.clone(), self.render_item(keepsake, slot).await?)))
            };
            pieces.retain(|_, (slot, _)| slots.contains(slot));
            let missing = Vec::from_iter(slots.into_iter().filter(|slot| !pieces.contains_key(&slot.medium)));
            let mut rendered = stream::iter(missing).map(render).buffer_unordered(ITEMS_AT_ONCE);
            while let Some(outcome) = rendered.try_next().await? {
                let Some((slot, piece)) = outcome else { return Ok(None) };
                let medium = slot.medium;
                match piece {
                    Ok(piece) => drop(pieces.insert(medium, (slot, piece))),
                    Err(Unreadable::ForNow(cause)) if keepsake.waits_for(medium) => {
                        return Err(StepError::Failed(cause));
                    }
                    Err(why) => {
                        tracing::warn!(%medium, "an unreadable item makes way for the next best");
                        if let Unreadable::ForNow(cause) = why {
                            away = Some(cause);
                        }
                        unreadable.push(medium);
                    }
                }
            }
            if unreadable.len() == known_unreadable {
                return Ok(Some(Cast { items, unreadable, pieces }));
            }
        }
    }

    async fn render_item(
        &self,
        keepsake: &Keepsake,
        slot: Slot,
    ) -> Result<Result<Piece, Unreadable>, StepError> {
        let Slot { medium, mut shots, index, page } = slot;
        let mut files = match self.store.files(AlbumView::whole(keepsake.album_id), medium).await {
            Err(StoreError::NotFound) => return Ok(Err(Unreadable::ForGood)),
            found => found?,
        };
        shots[index].orientation = files.orientation;
        files.originals.retain(|original| !original.motion);
        let source = match open_any(&self.store, &files.originals).await {
            Ok((_, file)) => file,
            Err(error) => {
                return match StepError::from(error) {
                    StepError::Waiting(cause) => Ok(Err(Unreadable::ForNow(cause))),
                    outage @ StepError::Outage(_) => Err(outage),
                    _ => Ok(Err(Unreadable::ForGood)),
                };
            }
        };
        let (kind, frame) = (keepsake.kind, keepsake.shape.frame());
        let render = move |renderer: &Renderer, go_on: GoOn| match kind {
            KeepsakeKind::Movie => renderer.clip(&source, &shots[index], frame, go_on).map(Piece::Clip),
            KeepsakeKind::Photobook => renderer.page(&source, &shots, index, page, go_on).map(Piece::Page),
        };
        Ok(self.run(render).await?.map_err(|_| Unreadable::ForGood))
    }

    /// Checked first, so that the user need not wait for every clip to hear that it is no music.
    async fn open_music(&self, key: String) -> Result<File, StepError> {
        let music = self.store.objects.open(&Place::Store { key }).await?;
        let check =
            move |renderer: &Renderer, go_on: GoOn| renderer.check_music(&music, go_on).map(|()| music);
        self.run(check).await?.map_err(StepError::Rejected)
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Renderer, GoOn) -> Result<T, PrepareError> + Send + 'static,
    ) -> Result<Result<T, Cause>, StepError> {
        let renderer = self.renderer.clone();
        until_dropped(move |go_on| work(&renderer, go_on)).await
    }
}

impl CpuActivities {
    pub(crate) async fn find_music_fault(&self, draft: MusicDraft) -> Result<Option<String>, StepError> {
        let place = Place::Store { key: layout::music_draft(&draft) };
        let (music, decoders) = (self.runner.store.objects.open(&place).await?, self.decoders.clone());
        let checked = until_dropped(move |go_on| decoders.check_music(&music, go_on)).await?;
        Ok(checked.err().map(|cause| cause.message))
    }
}

/// The inner error is the file's fault. The work stops if this future is dropped.
async fn until_dropped<T: Send + 'static>(
    work: impl FnOnce(GoOn) -> Result<T, PrepareError> + Send + 'static,
) -> Result<Result<T, Cause>, StepError> {
    let (waiter, _waiting) = oneshot::channel::<()>();
    let mut go_on =
        move || if waiter.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    match tokio::task::spawn_blocking(move || work(&mut go_on)).await? {
        Ok(output) => Ok(Ok(output)),
        Err(PrepareError::Rejected(cause)) => Ok(Err(cause)),
        Err(error) => Err(StepError::Failed(Cause::new("render_failed", error))),
    }
}
