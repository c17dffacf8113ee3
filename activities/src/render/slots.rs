//! Where each item of a keepsake goes, and the words beside it.

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::MediumId;
use mekiki_domain::keepsake::{
    Item, Keepsake, KeepsakeKind, Pool, age_captions, people_captions, place_captions,
};
use mekiki_domain::language::Language;
use mekiki_domain::record::Content;
use mekiki_media::render::Shot;

use crate::RenderActivities;
use crate::step_error::StepError;

/// All that an item's render depends on.
#[derive(Clone, PartialEq)]
pub(super) struct Slot {
    pub medium: MediumId,
    /// Those of its page, among which it has `index`.
    pub shots: Vec<Shot>,
    pub index: usize,
    /// A clip is the same anywhere, and has page 0.
    pub page: usize,
}

impl RenderActivities {
    /// The inner error is an item that has no analysis any more.
    pub(super) async fn slots(
        &self,
        keepsake: &Keepsake,
        items: &[Item],
        pool: &Pool,
        language: Language,
    ) -> Result<Result<Vec<Slot>, MediumId>, StepError> {
        let media = Vec::from_iter(items.iter().map(|item| item.medium_id));
        let records = self.store.records(AlbumView::whole(keepsake.album_id), &media).await?;
        let contents =
            Vec::from_iter(records.into_iter().map(|record| record.map(|it| it.content).unwrap_or_default()));
        let names = self.store.names(keepsake.album_id).await?;
        let children = Vec::from_iter(pool.family.children.iter().copied());
        let shot = |content: &Content, place| {
            let captured = content.captured.as_ref()?;
            Some(Shot {
                size: content.size()?,
                orientation: None,
                faces: content.faces_to_keep(true)?,
                second: content.best_second,
                date: language.date(captured.local.date(), captured.precision),
                place,
                people: match keepsake.kind {
                    KeepsakeKind::Movie => age_captions(&content.faces, &children, &names, language),
                    KeepsakeKind::Photobook => people_captions(&content.faces, &names, language),
                },
            })
        };
        // The cover has no caption, and nor do clips name places.
        let places = items
            .iter()
            .zip(&contents)
            .map(|(item, content)| content.place.as_ref().filter(|_| item.page > Some(0)));
        let shots = media
            .iter()
            .zip(&contents)
            .zip(place_captions(places))
            .map(|((id, content), place)| shot(content, place).ok_or(*id));
        Ok(shots.collect::<Result<Vec<_>, _>>().map(|shots| {
            let (mut shots, mut slots) = (shots.into_iter(), Vec::new());
            for page in items.chunk_by(|a, b| a.page.is_some() && a.page == b.page) {
                let shots = Vec::from_iter(shots.by_ref().take(page.len()));
                let slot = |(index, item): (_, &Item)| Slot {
                    medium: item.medium_id,
                    shots: shots.clone(),
                    index,
                    page: item.page.unwrap_or(0),
                };
                slots.extend(page.iter().enumerate().map(slot));
            }
            slots
        }))
    }
}
