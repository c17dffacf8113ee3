//! When and where a medium was taken, from its file, what came with its uploads, and a user's correction.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::capture::{
    Captured, EmbeddedDates, Moment, NotATime, Precision, UploadDates, capture_time, parse_offset,
};
use crate::media_info::Location;
use crate::notes::Notes;
use crate::places::{NotAPlace, PlaceName, locate, name_at, zone_at};

/// What the family has said elsewhere: in a sidecar, or in the caller's application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub time: Option<Moment>,
    pub location: Option<Location>,
    /// EXIF's value from 1 to 8, in place of the photo's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orientation: Option<u8>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "Notes::is_empty")]
    pub notes: Notes,
}

/// What a user has said in mekiki, which outranks all else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub time: Option<(Moment, Precision)>,
    pub location: Option<Location>,
    /// Where `time` comes from a shift, so that the same request does not make it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shift: Option<Shift>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    by: SignedDuration,
    /// A digest of the caller's id for the request.
    request: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub enum TimeChange {
    /// `None` takes the correction back.
    Set(Option<Moment>),
    Shift(Shift),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Circumstances {
    pub captured: Captured,
    /// Only where it is not the file's own.
    pub location: Option<Location>,
    pub place: Option<PlaceName>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotKnown {
    #[error("known_time: {0}")]
    Time(#[from] NotATime),
    #[error("known_place: {0}")]
    Place(#[from] NotAPlace),
}

impl Known {
    pub fn parse(time: Option<&str>, place: Option<&str>) -> Result<Self, NotKnown> {
        let (time, location) = (time.map(str::parse).transpose()?, place.map(locate).transpose()?);
        Ok(Self { time, location, ..Self::default() })
    }

    /// `None` if it says nothing.
    pub fn if_any(&self) -> Option<&Self> {
        (*self != Self::default()).then_some(self)
    }
}

impl TimeChange {
    /// For a shot of a burst, which only the seconds on its clock hold together: a day alone moves it by whole days.
    pub fn keeping_the_clock(self, captured: &Captured) -> Self {
        match self {
            Self::Set(Some(Moment::Day(day))) => {
                Self::Set(Some(Moment::Wall(day.to_datetime(captured.local.time()), None)))
            }
            other => other,
        }
    }
}

impl Shift {
    pub fn new(by: SignedDuration, request_id: Option<&str>) -> Self {
        let digest = |id| Sha256::digest(id).first_chunk().copied().map(u64::from_be_bytes);
        Self { by, request: request_id.and_then(digest) }
    }

    fn apply(self, captured: &Captured, is_located: bool) -> Result<(Moment, Precision), OutOfRange> {
        let local = captured.local.checked_add(self.by).map_err(|_| OutOfRange)?;
        // A position knows the offset at the new time better than the camera did.
        let wall = Moment::Wall(local, parse_offset(&captured.offset).filter(|_| !is_located));
        let (moment, precision) = match captured.precision {
            Precision::Second | Precision::Hours => (wall, Precision::Second),
            Precision::Guess => (wall, Precision::Guess),
            Precision::Day => (Moment::Day(local.date()), Precision::Day),
            Precision::Month => (Moment::Month(local.date().first_of_month()), Precision::Month),
            Precision::Year => (Moment::Year(local.date().first_of_year()), Precision::Year),
        };
        moment.is_in_range().then_some((moment, precision)).ok_or(OutOfRange)
    }
}

impl Correction {
    /// For a medium that now has `captured`. It fails where a shift leaves the calendar.
    pub fn with_time(
        self,
        change: TimeChange,
        captured: &Captured,
        is_located: bool,
    ) -> Result<Self, OutOfRange> {
        let (time, shift) = match change {
            TimeChange::Set(moment) => (moment.map(|moment| (moment, moment.precision())), None),
            TimeChange::Shift(shift) if self.shift == Some(shift) => return Ok(self),
            TimeChange::Shift(shift) => (Some(shift.apply(captured, is_located)?), Some(shift)),
        };
        Ok(Self { time, shift, ..self })
    }

    /// With what was said of another medium that turns out to be the same, where this one says nothing.
    pub fn or(self, other: Self) -> Self {
        Self { location: self.location.or(other.location), ..if self.time.is_some() { self } else { other } }
    }

    /// `None` if it says nothing.
    pub fn if_any(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}

#[derive(Debug)]
pub struct OutOfRange;

impl Circumstances {
    /// `uploads` holds at least one.
    pub fn of(
        mut dates: EmbeddedDates,
        in_file: Option<Location>,
        uploads: &[UploadDates],
        correction: Correction,
        album_zone: &TimeZone,
    ) -> Self {
        let located = uploads.iter().filter(|upload| upload.known.location.is_some());
        let known = located.max_by_key(|upload| upload.uploaded).and_then(|upload| upload.known.location);
        let location = correction.location.or(known).filter(|&location| Some(location) != in_file);
        if let Some(location) = location {
            dates.zone = zone_at(location);
        }
        let captured = match correction.time {
            Some((moment, precision)) => Captured::by_user(moment, precision, &dates.zone_or(album_zone)),
            None => capture_time(&dates, uploads, album_zone),
        };
        Self { captured, location, place: location.or(in_file).and_then(name_at) }
    }
}
