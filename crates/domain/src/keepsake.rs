//! One-second movies and photobooks: what one holds, and what users may change in it.

mod candidate;
mod captions;
mod choosing;
mod shortage;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::candidate::{Candidate, Duplicates, Family, Pool};
pub use self::captions::people_captions;
use self::choosing::Wanted;
pub use self::shortage::LeftOut;
use crate::album::{Album, DEFAULT_ALBUM};
use crate::geometry::Size;
use crate::ids::{AlbumId, KeepsakeId, MediumId, MusicId};
use crate::job::retry_delay;
use crate::media_info::{Cause, Kind};
use crate::period::{Period, Unit};

const LEAST_MOVIE_ITEMS: usize = 10;
/// Ten more than a year gets, which its music still covers.
const MOST_MOVIE_ITEMS: usize = 130;
/// The cover and 22 pages.
const BOOK_PHOTOS: usize = 23;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Keepsake {
    pub id: KeepsakeId,
    pub album_id: AlbumId,
    pub kind: KeepsakeKind,
    #[schema(value_type = String, example = "2024-Q2")]
    pub period: Period,
    /// The album's name by default.
    pub title: Option<String>,
    /// Of a movie, as is `music`.
    pub shape: Shape,
    pub music: bool,
    /// New for each sound file that is given. Music from release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub music_id: Option<MusicId>,
    /// Whether the schedule made it.
    pub automatic: bool,
    pub state: KeepsakeState,
    /// Why it failed.
    pub error: Option<Cause>,
    /// Renders that have failed since the last change.
    pub failures: i32,
    /// Rises with every change. Only the latest is rendered.
    pub revision: i32,
    /// In the order in which they are shown. A book's first is its cover.
    pub items: Vec<Item>,
    /// The cover that a book keeps once the user has changed its items. Until then its best photo is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cover: Option<MediumId>,
    /// How many items it should have. The next render fills any gap.
    pub length: usize,
    /// What the user took out. Neither it nor its like is chosen again, unless the user puts it back.
    pub dropped: Vec<MediumId>,
    /// The latest render, which stays until the next is whole, unless it shows what was deleted or hidden.
    pub file: Option<KeepsakeFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeepsakeKind {
    Movie,
    Photobook,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Landscape,
    Portrait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeepsakeState {
    Pending,
    Ready,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub medium_id: MediumId,
    /// Why it was picked: `user`, `fair_share`, `spread`, `favorite`, `named_person`, `smile`, `quality`,
    /// `best_of_burst` or `video`. A pipeline's `[decisions]` add `rated_by:STEP`, `second_by:STEP` and `passed:STEP`.
    #[schema(value_type = Vec<String>)]
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The user put it in.
    User,
    /// It shows a child who had less than their share.
    FairShare,
    /// It is the best that was left in the emptiest part of the period.
    Spread,
    Favorite,
    NamedPerson,
    Smile,
    Quality,
    BestOfBurst,
    Video,
    /// From an operator's step.
    #[serde(untagged)]
    Decided(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KeepsakeFile {
    pub revision: i32,
    pub size: u64,
    pub media: Vec<MediumId>,
    /// Those that were left out of it since their originals could not be read.
    pub unreadable: Vec<MediumId>,
}

/// All that a workflow knows of a keepsake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RenderJob {
    pub album_id: AlbumId,
    pub keepsake_id: KeepsakeId,
    pub revision: i32,
}

/// A sound file that is stored for a movie, and is not its music until it has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MusicDraft {
    pub album_id: AlbumId,
    pub keepsake_id: KeepsakeId,
    pub music_id: MusicId,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the period must be a month, a quarter or a year, such as 2024-04, 2024-Q2 or 2024")]
    Day,
    #[error(
        "a {kind} needs {least} {what}, and {period} has {found} that can be used{left_out}",
        what = if *kind == KeepsakeKind::Movie { "photos or videos" } else { "photos" }
    )]
    TooFew { kind: KeepsakeKind, period: Period, least: usize, found: usize, left_out: LeftOut },
    #[error("a movie holds {MOST_MOVIE_ITEMS} items at most")]
    Full,
    #[error("that medium is not among the items")]
    NotAnItem,
    #[error("nothing is left to take its place")]
    NoReplacement,
    #[error(
        "the new item must be analysed, not there yet, and neither hidden nor a copy of a hidden one; \
         in a photobook, a photo"
    )]
    UnfitReplacement,
}

impl KeepsakeKind {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Movie => "mp4",
            Self::Photobook => "pdf",
        }
    }

    /// No new one is made of fewer.
    pub fn least_items(self) -> usize {
        match self {
            Self::Movie => LEAST_MOVIE_ITEMS,
            Self::Photobook => BOOK_PHOTOS,
        }
    }

    fn most_items(self, unit: Unit) -> Result<usize, Refusal> {
        Ok(match (self, unit) {
            (_, Unit::Day | Unit::Span) => return Err(Refusal::Day),
            (Self::Photobook, _) => BOOK_PHOTOS,
            (Self::Movie, Unit::Month) => 30,
            (Self::Movie, Unit::Quarter) => 60,
            (Self::Movie, Unit::Year) => 120,
        })
    }

    fn takes(self, kind: Kind) -> bool {
        self == Self::Movie || kind == Kind::Photo
    }
}

impl std::fmt::Display for KeepsakeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Movie => "movie",
            Self::Photobook => "photobook",
        })
    }
}

impl Shape {
    pub fn frame(self) -> Size {
        match self {
            Self::Landscape => Size { width: 1920, height: 1080 },
            Self::Portrait => Size { width: 1080, height: 1920 },
        }
    }
}

impl Keepsake {
    /// With no items yet.
    pub fn new(id: KeepsakeId, album_id: AlbumId, kind: KeepsakeKind, period: Period) -> Self {
        Self {
            id,
            album_id,
            kind,
            period,
            title: None,
            shape: Shape::default(),
            music: false,
            music_id: None,
            automatic: false,
            state: KeepsakeState::Pending,
            error: None,
            failures: 0,
            revision: 0,
            items: Vec::new(),
            cover: None,
            length: 0,
            dropped: Vec::new(),
            file: None,
        }
    }

    pub fn job(&self) -> RenderJob {
        RenderJob { album_id: self.album_id, keepsake_id: self.id, revision: self.revision }
    }

    /// The title's two lines. A name that nobody chose makes no title.
    pub fn heading(&self, album: &Album) -> (String, String) {
        let name = Some(&album.name).filter(|name| **name != DEFAULT_ALBUM && **name != album.id.to_string());
        let period = album.language.period(self.period);
        match self.title.as_ref().or(name) {
            Some(heading) => (heading.clone(), period),
            None => (period, String::new()),
        }
    }

    /// Chooses again, around what the user put in and took out.
    pub fn choose(&mut self, pool: &Pool) -> Result<(), Refusal> {
        self.items = self.if_enough(self.would_choose(pool)?, pool, &[])?;
        self.length = self.items.len();
        Ok(())
    }

    /// However few they are.
    pub fn would_choose(&self, pool: &Pool) -> Result<Vec<Item>, Refusal> {
        let kept = Vec::from_iter(self.items.iter().filter(|item| item.reasons == [Reason::User]).cloned());
        Ok(self.fill(pool, &kept, &[], self.kind.most_items(self.period.unit)?))
    }

    /// The items to render, with the next best in place of any that are gone or `unreadable`.
    pub fn cast(&self, pool: &Pool, unreadable: &[MediumId]) -> Result<Vec<Item>, Refusal> {
        self.if_enough(self.fill(pool, &self.items, unreadable, self.length), pool, unreadable)
    }

    /// Puts `new`, or else the next best, in place of `old`. No other item changes. For a book's cover,
    /// `new` may be one of its pages, and then the two change places.
    pub fn swap(&mut self, pool: &Pool, old: MediumId, new: Option<MediumId>) -> Result<(), Refusal> {
        if self.shown_cover() == Some(old) && new.is_some_and(|new| new != old && self.has(new)) {
            self.cover = new;
            self.items = self.fill(pool, &self.items, &[], self.length);
            return Ok(());
        }
        let mut changed = self.without(old)?;
        if let Some(new) = new {
            changed.items.push(self.users_item(pool, new)?);
            changed.dropped.retain(|&dropped| dropped != new);
        }
        changed.items = changed.fill(pool, &changed.items, &[], self.length);
        if new.is_none() && changed.items.len() < self.items.len() {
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
        *self = Self { length: self.length - 1, ..self.without(medium)? };
        Ok(())
    }

    /// Whether a render should wait for a medium whose folder is unavailable, rather than do without it.
    pub fn waits_for(&self, medium: MediumId) -> bool {
        let is_users_own =
            self.items.iter().any(|item| item.medium_id == medium && item.reasons == [Reason::User]);
        is_users_own || (self.is_from_schedule() && retry_delay(self.failures + 1).is_some())
    }

    /// Whether the schedule made it, and nobody has changed it since.
    pub fn is_from_schedule(&self) -> bool {
        self.automatic && self.revision == 1
    }

    pub fn set_music(&mut self, music: Option<MusicId>) {
        (self.music, self.music_id) = (music.is_some(), music);
    }

    /// For a medium that was deleted or hidden.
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
        } else if self.items.iter().any(|item| item.medium_id == from && item.reasons == [Reason::User]) {
            self.items.retain(|item| item.medium_id != into);
            self.items.push(Item { medium_id: into, reasons: vec![Reason::User] });
        }
        self.forget(from);
    }

    fn has(&self, medium: MediumId) -> bool {
        self.items.iter().any(|item| item.medium_id == medium)
    }

    fn shown_cover(&self) -> Option<MediumId> {
        self.items.first().filter(|_| self.kind == KeepsakeKind::Photobook).map(|item| item.medium_id)
    }

    fn users_item(&self, pool: &Pool, medium: MediumId) -> Result<Item, Refusal> {
        let fits = |candidate: &Candidate| candidate.id == medium && self.kind.takes(candidate.kind);
        if !pool.showable().any(fits) || self.has(medium) {
            return Err(Refusal::UnfitReplacement);
        }
        Ok(Item { medium_id: medium, reasons: vec![Reason::User] })
    }

    /// The user's own picks go last.
    fn weakest_page(&self, pool: &Pool) -> Option<MediumId> {
        let worth = |item: &Item| {
            let candidate = pool.candidates.iter().find(|candidate| candidate.id == item.medium_id);
            (item.reasons == [Reason::User], candidate.map_or(0.0, |it| it.merit(self.kind, &pool.family)))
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

    fn fill(&self, pool: &Pool, kept: &[Item], unreadable: &[MediumId], count: usize) -> Vec<Item> {
        let Self { kind, period, cover, .. } = *self;
        choosing::choose(
            pool,
            &Wanted { kind, period, cover, count, kept, dropped: &self.dropped, unreadable },
        )
    }

    fn if_enough(
        &self,
        items: Vec<Item>,
        pool: &Pool,
        unreadable: &[MediumId],
    ) -> Result<Vec<Item>, Refusal> {
        let least = match (self.kind, self.items.len()) {
            (KeepsakeKind::Photobook, _) => BOOK_PHOTOS,
            // A movie that the user has shortened stays a movie.
            (KeepsakeKind::Movie, shortened @ 1..LEAST_MOVIE_ITEMS) => shortened,
            // Also when it has lost all of its items, or it could never have enough.
            (KeepsakeKind::Movie, 0) if (1..LEAST_MOVIE_ITEMS).contains(&self.length) => self.length,
            (KeepsakeKind::Movie, _) => LEAST_MOVIE_ITEMS,
        };
        match items.len() {
            found if found < least => {
                let left_out = LeftOut::of(self, pool, &items, unreadable);
                Err(Refusal::TooFew { kind: self.kind, period: self.period, least, found, left_out })
            }
            _ => Ok(items),
        }
    }
}

impl RenderJob {
    pub fn workflow_id(&self) -> String {
        format!("keepsake/{}/{}", self.keepsake_id, self.revision)
    }
}
