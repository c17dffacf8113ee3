//! A time as a file states it.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, date};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// No photograph is older.
const FIRST_YEAR: i16 = 1826;
/// Later years are placeholders such as 9999.
const LAST_YEAR: i16 = 2200;
/// Where the clocks of QuickTime and Unix start. A time zone moves them by up to a day.
const EPOCHS: [Date; 2] = [date(1904, 1, 1), date(1970, 1, 1)];
/// Where the clocks of FAT and ZIP start, which only matters for a file's own times.
const DOS_EPOCH: Date = date(1980, 1, 1);
/// The widest offset in use is +14:00.
const MAX_OFFSET_HOURS: i32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// A wall clock, and its offset in seconds if that is stated.
    Wall(DateTime, Option<i32>),
    /// An instant with no word on the local clock.
    Utc(Timestamp),
    Day(Date),
}

impl Moment {
    /// Reads the EXIF and ISO 8601 forms, with the liberties that cameras take in separators and padding.
    pub fn parse(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let day = r"(\d{4})[-:/.] ?(\d\d?)[-:/.] ?(\d\d?)";
            let clock = r"(\d\d?)[:.-] ?(\d\d?)(?:[:.-] ?(\d\d?)(?:[.,]\d+)?)?";
            Regex::new(&format!(r"(?-u)^\s*{day}(?:[T :]+{clock}\s*(Z|UTC|[+-][\d:]+)?)?"))
                .expect("a valid pattern")
        });
        let parts = FORM.captures(text)?;
        let number = |index| parts.get(index).and_then(|part| part.as_str().parse::<i8>().ok());
        let day = Date::new(parts[1].parse().ok()?, number(2)?, number(3)?).ok()?;
        let (Some(hour), Some(minute)) = (number(4), number(5)) else { return Some(Self::Day(day)) };
        // Some Android cameras call the hour after midnight 24.
        let hour = if hour == 24 { 0 } else { hour };
        let Ok(clock) = jiff::civil::Time::new(hour, minute, number(6).unwrap_or(0).min(59), 0) else {
            return Some(Self::Day(day));
        };
        let local = day.to_datetime(clock);
        match parts.get(7).map(|zone| zone.as_str()) {
            Some("Z" | "UTC") => Offset::UTC.to_timestamp(local).ok().map(Self::Utc),
            zone => Some(Self::Wall(local, zone.and_then(parse_offset))),
        }
    }

    /// Adds an offset, in seconds, that another tag states.
    pub fn with_offset(self, seconds: Option<i32>) -> Self {
        match (self, seconds.and_then(|seconds| Offset::from_seconds(seconds).ok())) {
            (Self::Wall(local, _), Some(_)) => Self::Wall(local, seconds),
            (Self::Utc(instant), Some(offset)) => Self::Wall(offset.to_datetime(instant), seconds),
            _ => self,
        }
    }

    /// False for what an unset clock writes.
    pub(super) fn is_plausible(self) -> bool {
        let (local, _) = self.resolve(&TimeZone::UTC);
        let is_near = |epoch: Date| local.duration_since(epoch.into()).abs() < SignedDuration::from_hours(24);
        (FIRST_YEAR..=LAST_YEAR).contains(&local.year())
            && !EPOCHS.into_iter().any(is_near)
            && !(matches!(self, Self::Utc(_)) && is_near(DOS_EPOCH))
    }

    /// The wall clock in whole seconds and its offset, with `zone` supplying what is not stated.
    pub(super) fn resolve(self, zone: &TimeZone) -> (DateTime, Offset) {
        let offset_at = |local| match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            // Around a change of clocks, a camera is most likely still on the old time.
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
        };
        let (local, offset) = match self {
            Self::Wall(local, stated) => {
                let stated = stated.and_then(|seconds| Offset::from_seconds(seconds).ok());
                (local, stated.unwrap_or_else(|| offset_at(local)))
            }
            Self::Utc(instant) => (zone.to_datetime(instant), zone.to_offset(instant)),
            // Noon stays on its day whichever zone it is later read in.
            Self::Day(day) => (day.at(12, 0, 0, 0), offset_at(day.at(12, 0, 0, 0))),
        };
        (local.date().at(local.hour(), local.minute(), local.second(), 0), offset)
    }
}

/// `+09:00`, `-0700`, `+9` or `Z`, in seconds.
pub fn parse_offset(text: &str) -> Option<i32> {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^([+-])(\d\d??):?([0-5]\d)?$").expect("a valid pattern"));
    if text.trim() == "Z" {
        return Some(0);
    }
    let parts = FORM.captures(text.trim())?;
    let hours: i32 = parts[2].parse().ok()?;
    let minutes: i32 = parts.get(3).map_or(Ok(0), |minutes| minutes.as_str().parse()).ok()?;
    let sign = if &parts[1] == "-" { -1 } else { 1 };
    (hours <= MAX_OFFSET_HOURS).then_some(sign * (hours * 3600 + minutes * 60))
}
