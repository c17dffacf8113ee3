//! A time as a file states it.

use jiff::civil::{Date, DateTime, date};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Precision;

/// No photograph is older.
const FIRST_YEAR: i16 = 1826;
/// Later years are placeholders such as 9999.
const LAST_YEAR: i16 = 2200;
/// Where the clocks of QuickTime and Unix start. A time zone moves them by up to a day.
const EPOCHS: [Date; 2] = [date(1904, 1, 1), date(1970, 1, 1)];
/// Where the clocks of FAT and ZIP start, which only matters for a file's own times.
const DOS_EPOCH: Date = date(1980, 1, 1);
/// Many Android phones write this into every photo.
const ANDROID_CONSTANT: DateTime = date(2002, 12, 8).at(12, 0, 0, 0);
/// Two clocks that show one instant are never further apart.
const WIDEST_ZONE_GAP: SignedDuration = SignedDuration::from_hours(26);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// A wall clock, and its offset in seconds if that is stated.
    Wall(DateTime, Option<i32>),
    /// An instant with no word on the local clock.
    Utc(Timestamp),
    /// Most likely a wall clock, but some cameras of the same make write UTC there.
    Ambiguous(DateTime),
    Day(Date),
    /// By its first day, as is the year.
    Month(Date),
    Year(Date),
}

impl Moment {
    /// Adds an offset, in seconds, that another tag states.
    pub fn with_offset(self, seconds: Option<i32>) -> Self {
        match (self, seconds.and_then(|seconds| Offset::from_seconds(seconds).ok())) {
            (Self::Wall(local, _), Some(_)) => Self::Wall(local, seconds),
            (Self::Utc(instant), Some(offset)) => Self::Wall(offset.to_datetime(instant), seconds),
            _ => self,
        }
    }

    /// False for what an unset clock writes.
    pub fn is_plausible(self) -> bool {
        let local = self.clock();
        let is_near = |epoch: Date| local.duration_since(epoch.into()).abs() < SignedDuration::from_hours(24);
        let is_unset = match self {
            Self::Month(_) | Self::Year(_) => false,
            Self::Utc(_) if is_near(DOS_EPOCH) => true,
            Self::Wall(ANDROID_CONSTANT, _) => true,
            _ => EPOCHS.into_iter().any(is_near),
        };
        self.is_in_range() && !is_unset
    }

    /// Whether `other` may be the same time, in another zone or known more closely.
    pub fn agrees_with(self, other: Self) -> bool {
        let clock = other.clock();
        match self {
            Self::Year(first) => clock.year() == first.year(),
            Self::Month(first) => clock.date().first_of_month() == first,
            _ => self.clock().duration_since(clock).abs() <= WIDEST_ZONE_GAP,
        }
    }

    pub(crate) fn is_in_range(self) -> bool {
        (FIRST_YEAR..=LAST_YEAR).contains(&self.clock().year())
    }

    pub(crate) fn precision(self) -> Precision {
        match self {
            Self::Wall(..) | Self::Utc(_) => Precision::Second,
            Self::Ambiguous(_) => Precision::Hours,
            Self::Day(_) => Precision::Day,
            Self::Month(_) => Precision::Month,
            Self::Year(_) => Precision::Year,
        }
    }

    /// The digits as they are written.
    pub fn clock(self) -> DateTime {
        self.resolve(&TimeZone::UTC).0
    }

    /// Only where no zone has to be assumed.
    pub(super) fn instant(self) -> Option<Timestamp> {
        let (clock, offset) = self.resolve(&TimeZone::UTC);
        offset.to_timestamp(clock).ok().filter(|_| matches!(self, Self::Utc(_) | Self::Wall(_, Some(_))))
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
            Self::Ambiguous(local) => (local, offset_at(local)),
            Self::Utc(instant) => (zone.to_datetime(instant), zone.to_offset(instant)),
            // Noon stays on its day whichever zone it is later read in.
            Self::Day(day) | Self::Month(day) | Self::Year(day) => {
                (day.at(12, 0, 0, 0), offset_at(day.at(12, 0, 0, 0)))
            }
        };
        (local.date().at(local.hour(), local.minute(), local.second(), 0), offset)
    }
}
