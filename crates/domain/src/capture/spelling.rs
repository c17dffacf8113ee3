//! Times as text: leniently as cameras and editors write them, and as callers type them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use regex::Regex;

use super::{Moment, Precision, WIDEST_OFFSET};
use crate::spelling::usual_width;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "write a time from 1826 on with its year first, as 2024-05-03 14:52:07, with or without an offset, or as 2024-05-03, 2024-05 or 2024"
)]
pub struct NotATime;

impl Moment {
    /// Reads the EXIF and ISO 8601 forms, with the liberties that cameras take in separators and padding.
    pub fn parse(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let day = r"(\d{4})[-:/.] ?(\d\d?)[-:/.] ?(\d\d?)";
            let clock = r"(\d\d?)[:.-] ?(\d\d?)(?:[:.-] ?(\d\d?)(?:[.,]\d+)?)?(?:\s*([ap])\.?m\.?)?";
            let zone = r"(?:GMT|UTC)?[+-][\d:]+|Z|UTC|GMT";
            Regex::new(&format!(r"(?i-u)^\s*{day}(?:[T :,]+{clock}\s*({zone})?)?")).expect("a valid pattern")
        });
        // Apple puts a narrow space before `PM`.
        let text = text.replace(['\u{a0}', '\u{202f}'], " ");
        let Some(parts) = FORM.captures(&text) else { return Self::parse_without_day(&text) };
        let number = |index| parts.get(index).and_then(|part| part.as_str().parse::<i8>().ok());
        let Ok(day) = Date::new(parts[1].parse().ok()?, number(2)?, number(3)?) else {
            return Self::parse_without_day(&text);
        };
        let (Some(hour), Some(minute)) = (number(4), number(5)) else { return Some(Self::Day(day)) };
        let hour = match (hour, parts.get(7).map(|half| half.as_str())) {
            (0..=12, Some("p" | "P")) => hour % 12 + 12,
            // Some Android cameras call the hour after midnight 24.
            (12, Some(_)) | (24, _) => 0,
            _ => hour,
        };
        let Ok(clock) = Time::new(hour, minute, number(6).unwrap_or(0).min(59), 0) else {
            return Some(Self::Day(day));
        };
        let local = day.to_datetime(clock);
        match parts.get(8).map(|zone| zone.as_str().to_uppercase()).as_deref() {
            Some("Z" | "UTC" | "GMT") => Offset::UTC.to_timestamp(local).ok().map(Self::Utc),
            zone => Some(Self::Wall(local, zone.and_then(parse_offset))),
        }
    }

    /// `1978` or `1991-08`. EXIF and IPTC fill what is unknown with zeros or spaces.
    fn parse_without_day(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)^\s*(\d{4})(?:[-:/.](0?[1-9]|1[0-2]))?(?:[-:/. T][-:/. T0]*)?$")
                .expect("a valid pattern")
        });
        let parts = FORM.captures(text)?;
        let year = parts[1].parse().ok()?;
        match parts.get(2) {
            Some(month) => Date::new(year, month.as_str().parse().ok()?, 1).ok().map(Self::Month),
            None => Date::new(year, 1, 1).ok().map(Self::Year),
        }
    }
}

/// As people type it, with the year first. Unlike a file's tags, a caller can be told of a mistake, so nothing is dropped or guessed.
impl FromStr for Moment {
    type Err = NotATime;

    fn from_str(text: &str) -> Result<Self, NotATime> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let zone = r"Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9]";
            let seconds = r"(?::|分)([0-5][0-9])(?:\.[0-9]+)?秒?";
            let clock = format!(r"([01]?[0-9]|2[0-3])[:時]([0-5][0-9])(?:{seconds}|分)?({zone})?");
            let day = format!(r"[-/.月] ?([0-9][0-9]?)(?:(?:日 *|T| +){clock}|日)?");
            Regex::new(&format!(r"^([0-9]{{4}})(?:[-/.年] ?([0-9][0-9]?)(?:{day}|月)?|年)?$"))
                .expect("a valid pattern")
        });
        // A Japanese keyboard gives a long vowel for the hyphen's key.
        let text = usual_width(text.trim()).replace(['ー', '−', '‐'], "-");
        let parts = FORM.captures(&text).ok_or(NotATime)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let written = [Precision::Year, Precision::Month, Precision::Day, Precision::Second]
            [(2..=4).filter_map(part).count()];
        let separators = ["", "-", "-", "T", ":", ":", ""].into_iter().zip(1..);
        let plain =
            String::from_iter(separators.filter_map(|(before, index)| Some([before, part(index)?].concat())));
        Self::parse(&plain)
            .filter(|moment| moment.precision() == written && moment.is_in_range())
            .ok_or(NotATime)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = match self {
            Self::Wall(..) | Self::Ambiguous(_) => "%FT%T",
            Self::Utc(_) => "%FT%TZ",
            Self::Day(_) => "%F",
            Self::Month(_) => "%Y-%m",
            Self::Year(_) => "%Y",
        };
        let offset =
            if let Self::Wall(_, Some(seconds)) = *self { Offset::from_seconds(seconds).ok() } else { None };
        write!(formatter, "{}{}", self.clock().strftime(form), offset.map(offset_text).unwrap_or_default())
    }
}

/// `+09:00`, `-0700`, `+9`, `GMT+02:00` or `Z`, in seconds.
pub fn parse_offset(text: &str) -> Option<i32> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(?:GMT|UTC)?([+-])(\d\d??):?([0-5]\d)?$").expect("a valid pattern")
    });
    if matches!(text.trim(), "Z" | "GMT" | "UTC") {
        return Some(0);
    }
    let parts = FORM.captures(text.trim())?;
    let hours: i32 = parts[2].parse().ok()?;
    let minutes: i32 = parts.get(3).map_or(Ok(0), |minutes| minutes.as_str().parse()).ok()?;
    let sign = if &parts[1] == "-" { -1 } else { 1 };
    (i64::from(hours) <= WIDEST_OFFSET.as_hours()).then_some(sign * (hours * 3600 + minutes * 60))
}

pub(super) fn offset_text(offset: Offset) -> String {
    let sign = if offset.is_negative() { '-' } else { '+' };
    let minutes = offset.seconds().abs() / 60;
    format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}
