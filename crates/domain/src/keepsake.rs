//! One-second movies and photobooks: what one holds, and what users may change in it.

mod candidate;
mod captions;
mod choosing;
mod editing;
mod pages;
mod shortage;
mod special_days;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::candidate::{Candidate, Duplicates, Family, Pool};
pub use self::captions::{age_captions, people_captions, place_captions};
use self::choosing::Wanted;
pub use self::shortage::LeftOut;
use crate::album::{Album, DEFAULT_ALBUM};
use crate::geometry::Size;
use crate::ids::{AlbumId, KeepsakeId, MediumId, MusicId, PersonId};
use crate::job::retry_delay;
use crate::media_info::{Cause, Kind};
use crate::period::Period;

const LEAST_MOVIE_ITEMS: usize = 10;
/// Ten more than a year gets, which its music still covers.
const MOST_MOVIE_ITEMS: usize = 130;
/// The cover and 22 pages, with one photo each.
const BOOK_PHOTOS: usize = 23;
/// With more, few pages would have one large photo.
const MOST_BOOK_PHOTOS: usize = 42;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Keepsake {
    pub id: KeepsakeId,
    pub album_id: AlbumId,
    pub kind: KeepsakeKind,
    #[schema(value_type = String, example = "2024-Q2")]
    pub period: Period,
    /// What it is chosen from, as the query of a search. Left out where that is all of the period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Those whom the search asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub people: Vec<PersonId>,
    /// The album's name by default.
    pub title: Option<String>,
    /// Of a movie, as is `music`.
    pub shape: Shape,
    pub music: bool,
    /// New for each sound file that is given. Music from release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub music_id: Option<MusicId>,
    /// Whether the album's song plays, where it has no music of its own.
    #[serde(default = "yes")]
    #[schema(required)]
    pub album_music: bool,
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
    /// Items that are left out while they are hidden. They return when they are shown again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<SetAside>,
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
    /// Why it was picked: `user`, `special_day`, `fair_share`, `spread`, `shares_page`, `favorite`, `named_person`, `smile`, `quality`,
    /// `best_of_burst` or `video`. A pipeline's `[decisions]` add `rated_by:STEP`, `second_by:STEP` and `passed:STEP`.
    #[schema(value_type = Vec<String>)]
    pub reasons: Vec<Reason>,
    /// In a book. The cover is page 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// In a book: it has too few pixels to fill a page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub small: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SetAside {
    pub item: Item,
    pub was_cover: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The user put it in.
    User,
    /// Its day stands out, by an event, a birthday, a new place or many photos.
    SpecialDay,
    /// A page of a book had room for it.
    SharesPage,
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

/// A sound file that is stored for a movie or an album, and is not its music until it has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MusicDraft {
    pub album_id: AlbumId,
    pub keepsake_id: Option<KeepsakeId>,
    pub music_id: MusicId,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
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

fn yes() -> bool {
    true
}

impl Item {
    fn new(medium_id: MediumId, reasons: Vec<Reason>) -> Self {
        Self { medium_id, reasons, page: None, small: false }
    }

    fn is_users_own(&self) -> bool {
        self.reasons == [Reason::User]
    }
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

    fn most_items(self, period: Period) -> usize {
        match (self, (period.end - period.first).get_days()) {
            (Self::Photobook, _) => MOST_BOOK_PHOTOS,
            (Self::Movie, ..=31) => 30,
            (Self::Movie, ..=92) => 60,
            (Self::Movie, _) => 120,
        }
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
            search: None,
            people: Vec::new(),
            title: None,
            shape: Shape::default(),
            music: false,
            music_id: None,
            album_music: true,
            automatic: false,
            state: KeepsakeState::Pending,
            error: None,
            failures: 0,
            revision: 0,
            items: Vec::new(),
            cover: None,
            length: 0,
            dropped: Vec::new(),
            set_aside: Vec::new(),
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
        self.items = self.if_enough(self.would_choose(pool), pool, &[])?;
        self.set_aside.retain(|aside| aside.was_cover || aside.item.is_users_own());
        self.length = self.items.len();
        Ok(())
    }

    /// However few they are.
    pub fn would_choose(&self, pool: &Pool) -> Vec<Item> {
        let kept = Vec::from_iter(self.items.iter().filter(|item| item.is_users_own()).cloned());
        self.fill(pool, &kept, &[], self.kind.most_items(self.period))
    }

    /// The items to render, with the next best in place of any that are gone or `unreadable`.
    pub fn cast(&self, pool: &Pool, unreadable: &[MediumId]) -> Result<Vec<Item>, Refusal> {
        self.if_enough(self.fill(pool, &self.items, unreadable, self.length), pool, unreadable)
    }

    /// Whether a render should wait for a medium whose folder is unavailable, rather than do without it.
    pub fn waits_for(&self, medium: MediumId) -> bool {
        let is_users_own = self.items.iter().any(|item| item.medium_id == medium && item.is_users_own());
        is_users_own || (self.is_from_schedule() && retry_delay(self.failures + 1).is_some())
    }

    /// Whether the schedule made it, and nobody has changed it since.
    pub fn is_from_schedule(&self) -> bool {
        self.automatic && self.revision == 1
    }

    pub fn set_music(&mut self, music: Option<MusicId>) {
        (self.music, self.music_id) = (music.is_some(), music);
    }

    fn has(&self, medium: MediumId) -> bool {
        self.items.iter().any(|item| item.medium_id == medium)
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
