//! A year, a quarter, a month, a day, or a span of those on the wall clock.

use std::fmt;
use std::str::FromStr;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::spelling::usual_width;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Period {
    pub unit: Unit,
    pub first: Date,
    /// The day after the last.
    pub end: Date,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Day,
    Month,
    Quarter,
    Year,
    /// From any day to a later one.
    Span,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a period such as 2024, 2024-Q2, 2024-04, 2024-04-06 or 2020..2022-06")]
pub struct NotAPeriod(String);

impl Period {
    /// The one that holds `day`. `None` at the end of the calendar.
    pub fn around(day: Date, unit: Unit) -> Option<Self> {
        let (first, length) = match unit {
            Unit::Day => (day, 1.day()),
            Unit::Month => (day.first_of_month(), 1.month()),
            Unit::Quarter => (Date::new(day.year(), (day.month() - 1) / 3 * 3 + 1, 1).ok()?, 3.months()),
            Unit::Year => (day.first_of_year(), 1.year()),
            Unit::Span => return None,
        };
        Some(Self { unit, first, end: first.checked_add(length).ok()? })
    }

    /// Up to the day before `end`. It is a span only if it is no other period.
    pub fn between(first: Date, end: Date) -> Option<Self> {
        let whole = Self::starting(first).find(|period| period.end == end);
        whole.or((first < end).then_some(Self { unit: Unit::Span, first, end }))
    }

    /// Around these days. Over two months it takes whole months, so that it stays the same for a while.
    pub fn holding(first: Date, last: Date) -> Option<Self> {
        let unit = if (last - first).get_days() > 62 { Unit::Month } else { Unit::Day };
        Self::between(Self::around(first, unit)?.first, Self::around(last, unit)?.end)
    }

    /// The longest first.
    fn starting(first: Date) -> impl Iterator<Item = Self> {
        let units = [Unit::Year, Unit::Quarter, Unit::Month, Unit::Day].into_iter();
        units.filter_map(move |unit| Self::around(first, unit)).filter(move |period| period.first == first)
    }

    /// The years, months or days with which a span begins and ends.
    pub fn ends(self) -> [Self; 2] {
        let in_unit = |unit| {
            let (first, last) = (Self::around(self.first, unit)?, Self::just_ended(self.end, unit)?);
            (first.first == self.first && last.end == self.end).then_some([first, last])
        };
        [Unit::Year, Unit::Month, Unit::Day]
            .into_iter()
            .find_map(in_unit)
            .unwrap_or([self; 2].map(|it| Self { unit: Unit::Day, ..it }))
    }

    /// The latest that is over on `today`.
    pub fn just_ended(today: Date, unit: Unit) -> Option<Self> {
        Self::around(Self::around(today, unit)?.first.yesterday().ok()?, unit)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month) = (self.first.year(), self.first.month());
        match self.unit {
            Unit::Day => self.first.fmt(formatter),
            Unit::Month => write!(formatter, "{year:04}-{month:02}"),
            Unit::Quarter => write!(formatter, "{year:04}-Q{}", (month + 2) / 3),
            Unit::Year => write!(formatter, "{year:04}"),
            Unit::Span => write!(formatter, "{}..{}", self.ends()[0], self.ends()[1]),
        }
    }
}

impl FromStr for Period {
    type Err = NotAPeriod;

    fn from_str(text: &str) -> Result<Self, NotAPeriod> {
        let parse = |text: &str| {
            let parts: Vec<_> = text.trim().split(['-', '/']).collect();
            let year = Some(parts[0]).filter(|year| year.len() == 4)?.parse().ok()?;
            let (month, day, unit) = match parts[1..] {
                [] => (1, 1, Unit::Year),
                [part] => match part.strip_prefix(['Q', 'q']) {
                    Some(quarter) => (quarter.parse::<i8>().ok()?.checked_mul(3)?, 1, Unit::Quarter),
                    None => (part.parse().ok()?, 1, Unit::Month),
                },
                [month, day] => (month.parse().ok()?, day.parse().ok()?, Unit::Day),
                _ => return None,
            };
            Self::around(Date::new(year, month, day).ok()?, unit)
        };
        let plain = usual_width(text);
        let (first, last) = plain.split_once("..").unwrap_or((&plain, &plain));
        let span =
            parse(first).zip(parse(last)).and_then(|(first, last)| Self::between(first.first, last.end));
        span.ok_or_else(|| NotAPeriod(text.to_owned()))
    }
}

impl TryFrom<String> for Period {
    type Error = NotAPeriod;

    fn try_from(text: String) -> Result<Self, NotAPeriod> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Language;

    #[test]
    fn periods_as_people_type_them() {
        for (text, expected) in [
            ("2024", Some("2024: 2024-01-01 2025-01-01")),
            ("2024-Q4", Some("2024-Q4: 2024-10-01 2025-01-01")),
            ("2024-q1", Some("2024-Q1: 2024-01-01 2024-04-01")),
            (" 2024/2 ", Some("2024-02: 2024-02-01 2024-03-01")),
            ("2024-02-29", Some("2024-02-29: 2024-02-29 2024-03-01")),
            ("2020..2022", Some("2020..2022: 2020-01-01 2023-01-01")),
            ("2020-Q2..2021", Some("2020-04..2021-12: 2020-04-01 2022-01-01")),
            ("2024-05-03..2024-05", Some("2024-05-03..2024-05-31: 2024-05-03 2024-06-01")),
            ("２０２４-01..2024-12", Some("2024: 2024-01-01 2025-01-01")),
            ("2022..2020", None),
            ("2023-02-29", None),
            ("2024-Q0", None),
            ("2024-Q5", None),
            ("9999", None),
            ("04-06", None),
            ("", None),
        ] {
            let got = text.parse().ok().map(|got: Period| format!("{got}: {} {}", got.first, got.end));
            assert_eq!(got.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_period_has_ended_on_the_day_after_its_last() {
        let ended = |today: &str| {
            [Unit::Month, Unit::Quarter, Unit::Year].map(|unit| {
                Language::English.period(Period::just_ended(today.parse().unwrap(), unit).unwrap())
            })
        };
        assert_eq!(ended("2024-12-31"), ["November 2024", "July – September 2024", "2023"]);
        assert_eq!(ended("2025-01-01"), ["December 2024", "October – December 2024", "2024"]);
    }
}
