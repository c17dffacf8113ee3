//! What users change in a keepsake's items, directly or by hiding a medium.

use super::{
    BOOK_PHOTOS, Candidate, Item, Keepsake, KeepsakeKind, MOST_MOVIE_ITEMS, Pool, Reason, Refusal, SetAside,
};
use crate::ids::MediumId;

impl Keepsake {
    /// Puts `new`, or else the next best, in place of `old`. No other item changes. For a book's cover,
    /// `new` may be one of its pages, and then the two change places.
    pub fn swap(&mut self, pool: &Pool, old: MediumId, new: Option<MediumId>) -> Result<(), Refusal> {
        if self.shown_cover() == Some(old) {
            self.set_aside.iter_mut().for_each(|aside| aside.was_cover = false);
        }
        if self.shown_cover() == Some(old) && new.is_some_and(|new| new != old && self.has(new)) {
            self.cover = new;
            self.items = self.fill(pool, &self.items, &[], self.length);
            return Ok(());
        }
        let mut changed = Self { cover: self.shown_cover(), ..self.without(old)? };
        if let Some(new) = new {
            changed.items.push(self.users_item(pool, new)?);
            changed.dropped.retain(|&dropped| dropped != new);
        }
        changed.items = changed.fill(pool, &changed.items, &[], self.length);
        // A page of several photos can do with one fewer.
        let needed = if self.kind == KeepsakeKind::Photobook { BOOK_PHOTOS } else { usize::MAX };
        if new.is_none() && changed.items.len() < self.items.len().min(needed) {
            return Err(Refusal::NoReplacement);
        }
        let came_in = || changed.items.iter().map(|item| item.medium_id).find(|&medium| !self.has(medium));
        changed.cover = self
            .shown_cover()
            .and_then(|cover| if cover == old { new.or_else(came_in) } else { Some(cover) });
        changed.items = changed.fill(pool, &changed.items, &[], self.length);
        *self = changed;
        Ok(())
    }

    /// Puts in a medium of any date, also one that was taken out. It pushes out `in_place_of`, which may be
    /// chosen again later. Without that a movie gets longer, and in a book the weakest page makes way.
    pub fn add(&mut self, pool: &Pool, new: MediumId, in_place_of: Option<MediumId>) -> Result<(), Refusal> {
        let item = self.users_item(pool, new)?;
        let is_full_book = self.kind == KeepsakeKind::Photobook && self.items.len() >= BOOK_PHOTOS;
        let leaving = match in_place_of {
            None if is_full_book => self.weakest_page(pool),
            given => given,
        };
        if let Some(old) = leaving {
            self.swap(pool, old, Some(new))?;
            self.dropped.retain(|&dropped| dropped != old);
            return Ok(());
        }
        if self.kind == KeepsakeKind::Movie {
            if self.length >= MOST_MOVIE_ITEMS {
                return Err(Refusal::Full);
            }
            self.length += 1;
        }
        self.cover = self.shown_cover();
        self.dropped.retain(|&dropped| dropped != new);
        self.items.push(item);
        self.items = self.fill(pool, &self.items, &[], self.length);
        Ok(())
    }

    /// A movie gets shorter. A book keeps its pages, so the next best takes the place.
    pub fn drop_item(&mut self, pool: &Pool, medium: MediumId) -> Result<(), Refusal> {
        if self.kind == KeepsakeKind::Photobook || self.items.len() == 1 {
            return self.swap(pool, medium, None);
        }
        *self = Self { length: self.items.len() - 1, ..self.without(medium)? };
        Ok(())
    }

    /// For a medium that was hidden.
    pub fn put_aside(&mut self, medium: MediumId) {
        let item = self.items.iter().find(|item| item.medium_id == medium).cloned();
        self.set_aside.extend(item.map(|item| SetAside { item, was_cover: self.cover == Some(medium) }));
        self.forget(medium);
    }

    /// The next render takes out as many of the weakest items as there are too many.
    pub fn take_back(&mut self, is_shown_again: impl Fn(MediumId) -> bool) {
        let back =
            Vec::from_iter(self.set_aside.extract_if(.., |aside| is_shown_again(aside.item.medium_id)));
        for SetAside { item, was_cover } in back {
            self.cover = was_cover.then_some(item.medium_id).or(self.cover);
            self.items.retain(|other| other.medium_id != item.medium_id);
            self.items.insert(0, item);
        }
    }

    /// For a medium that was deleted.
    pub fn forget(&mut self, medium: MediumId) {
        self.items.retain(|item| item.medium_id != medium);
        self.cover.take_if(|cover| *cover == medium);
        self.file.take_if(|file| file.media.contains(&medium));
    }

    /// For a medium that became part of another: what the user said of it holds for that one.
    pub fn pass_on(&mut self, from: MediumId, into: MediumId) {
        if self.dropped.contains(&from) {
            self.dropped.retain(|&dropped| dropped != from && dropped != into);
            self.dropped.push(into);
            self.forget(into);
        } else if self.items.iter().any(|item| item.medium_id == from && item.is_users_own()) {
            self.items.retain(|item| item.medium_id != into);
            self.items.push(Item::new(into, vec![Reason::User]));
        }
        self.forget(from);
    }

    fn shown_cover(&self) -> Option<MediumId> {
        self.items.first().filter(|_| self.kind == KeepsakeKind::Photobook).map(|item| item.medium_id)
    }

    fn users_item(&self, pool: &Pool, medium: MediumId) -> Result<Item, Refusal> {
        let fits = |candidate: &Candidate| candidate.id == medium && self.kind.takes(candidate.kind);
        if !pool.showable().any(fits) || self.has(medium) {
            return Err(Refusal::UnfitReplacement);
        }
        Ok(Item::new(medium, vec![Reason::User]))
    }

    /// The user's own picks go last.
    fn weakest_page(&self, pool: &Pool) -> Option<MediumId> {
        let worth = |item: &Item| {
            let candidate = pool.candidates.iter().find(|candidate| candidate.id == item.medium_id);
            (item.is_users_own(), candidate.map_or(0.0, |it| it.merit(self.kind, &pool.family)))
        };
        let pages = self.items.iter().skip(1).map(|item| (worth(item), item.medium_id));
        pages.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(_, medium)| medium)
    }

    fn without(&self, medium: MediumId) -> Result<Self, Refusal> {
        let index = self.items.iter().position(|item| item.medium_id == medium).ok_or(Refusal::NotAnItem)?;
        let mut changed = self.clone();
        changed.dropped.push(changed.items.remove(index).medium_id);
        Ok(changed)
    }
}
