//! An album is one family: the unit of access, bursts, fairness and deletion.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::BucketFolder;
use crate::ids::AlbumId;
use crate::keepsake::KeepsakeKind;
use crate::language::Language;
use crate::period::{Period, Unit};

/// The one that commands use unless they are told another.
pub const DEFAULT_ALBUM: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Album {
    pub id: AlbumId,
    /// Unique.
    pub name: String,
    pub external_id: Option<String>,
    /// The IANA zone of media that name none themselves.
    pub timezone: String,
    /// Where the album's own keys may register S3 objects.
    pub source_folder: Option<BucketFolder>,
    /// Whether faces are grouped into people. Without it, no face embedding is kept.
    pub recognition: bool,
    /// How often a one-second movie is made automatically.
    pub movies: Movies,
    /// Whether a photobook is made automatically each month.
    pub photobooks: bool,
    /// Of its place names, and of the dates and ages in its movies and books.
    #[serde(default)]
    #[schema(required)]
    pub language: Language,
    /// While true, uploads are taken and nothing is analysed.
    pub paused: bool,
    /// It is in no list, feed or export, takes no part in a rollout, and is deleted after a day.
    pub scratch: bool,
    pub created_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Movies {
    Monthly,
    Quarterly,
    Yearly,
    Off,
}

/// What people know an album by. One that was given no name is named by its id.
pub fn label<'a>(id: AlbumId, name: &'a str, external_id: Option<&'a str>) -> &'a str {
    external_id.filter(|_| name == id.to_string()).unwrap_or(name)
}

impl Album {
    pub fn label(&self) -> &str {
        label(self.id, &self.name, self.external_id.as_deref())
    }

    pub fn zone(&self) -> Result<TimeZone, jiff::Error> {
        TimeZone::get(&self.timezone)
    }

    /// What the album should have of the periods just ended, and when the next month ends.
    pub fn keepsakes_due(
        &self,
        now: &Zoned,
    ) -> Result<(Vec<(KeepsakeKind, Period)>, Timestamp), jiff::Error> {
        let movie = match self.movies {
            Movies::Monthly => Some(Unit::Month),
            Movies::Quarterly => Some(Unit::Quarter),
            Movies::Yearly => Some(Unit::Year),
            Movies::Off => None,
        };
        let due =
            [(KeepsakeKind::Movie, movie), (KeepsakeKind::Photobook, self.photobooks.then_some(Unit::Month))]
                .into_iter()
                .filter_map(|(kind, unit)| Some((kind, Period::just_ended(now.date(), unit?)?)));
        Ok((due.collect(), now.last_of_month()?.tomorrow()?.start_of_day()?.timestamp()))
    }
}
