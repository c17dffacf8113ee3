//! An album is one family: the unit of access, bursts, fairness and deletion.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::BucketFolder;
use crate::ids::{AlbumId, MusicId};
use crate::keepsake::KeepsakeKind;
use crate::language::Language;
use crate::period::{Period, Unit};
use crate::person::age_in_months;

const LAST_BIRTHDAY_MOVIE: i64 = 18;
/// Its last photos may come late.
const BIRTHDAY_GRACE_DAYS: i32 = 30;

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
    /// Of the song for all its movies, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub music_id: Option<MusicId>,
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

/// The year of a child's life that has just ended, if one has, and their next birthday.
pub fn year_of_life(born: Date, today: Date) -> Option<(Option<Period>, Date)> {
    let years = i64::from(age_in_months(born, today).unwrap_or(0) / 12);
    let birthday = |years: i64| born.checked_add(years.years()).ok();
    let is_due = (1..=LAST_BIRTHDAY_MOVIE).contains(&years)
        && (today - birthday(years)?).get_days() < BIRTHDAY_GRACE_DAYS;
    Some((Period::between(birthday(years - 1)?, birthday(years)?).filter(|_| is_due), birthday(years + 1)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_life_is_due_for_a_month_from_the_birthday() {
        let due = |today: &str| {
            let (year, next) = year_of_life("2020-02-29".parse().unwrap(), today.parse().unwrap()).unwrap();
            format!("{} {next}", year.map(String::from).unwrap_or_default())
        };
        assert_eq!(
            ["2020-03-01", "2021-02-27", "2021-02-28", "2021-04-01", "2040-03-01"].map(due),
            [" 2021-02-28", " 2021-02-28", "2020-02-29..2021-02-27 2022-02-28", " 2022-02-28", " 2041-02-28"]
        );
    }
}
