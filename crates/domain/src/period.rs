//! A year, a quarter, a month or a day on the wall clock.

use std::str::FromStr;

use jiff::ToSpan;
use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub first: Date,
    /// The day after the last.
    pub end: Date,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a period such as 2024, 2024-Q2, 2024-04 or 2024-04-06")]
pub struct NotAPeriod(String);

impl FromStr for Period {
    type Err = NotAPeriod;

    fn from_str(text: &str) -> Result<Self, NotAPeriod> {
        let parse = || {
            let parts: Vec<_> = text.trim().split(['-', '/']).collect();
            let year = Some(parts[0]).filter(|year| year.len() == 4)?.parse().ok()?;
            let (month, day, length) = match parts[1..] {
                [] => (1, 1, 1.year()),
                [part] => match part.strip_prefix(['Q', 'q']) {
                    Some(quarter) => {
                        (quarter.parse::<i8>().ok().filter(|q| (1..=4).contains(q))? * 3 - 2, 1, 3.months())
                    }
                    None => (part.parse().ok()?, 1, 1.month()),
                },
                [month, day] => (month.parse().ok()?, day.parse().ok()?, 1.day()),
                _ => return None,
            };
            let first = Date::new(year, month, day).ok()?;
            Some(Period { first, end: first.checked_add(length).ok()? })
        };
        parse().ok_or_else(|| NotAPeriod(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_as_people_type_them() {
        for (text, expected) in [
            ("2024", Some("2024-01-01 2025-01-01")),
            ("2024-Q4", Some("2024-10-01 2025-01-01")),
            ("2024-q1", Some("2024-01-01 2024-04-01")),
            (" 2024/2 ", Some("2024-02-01 2024-03-01")),
            ("2024-02-29", Some("2024-02-29 2024-03-01")),
            ("2023-02-29", None),
            ("2024-Q5", None),
            ("04-06", None),
            ("", None),
        ] {
            let got = text.parse().ok().map(|Period { first, end }| format!("{first} {end}"));
            assert_eq!(got.as_deref(), expected, "{text}");
        }
    }
}
