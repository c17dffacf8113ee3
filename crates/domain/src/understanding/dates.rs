//! Periods as people say them, in English and Japanese.

use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::Date;
use regex::{Captures, Regex};

use super::typed::{Span, Typed};
use crate::period::{Period, Unit};
use crate::spelling::key;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const SOUTHERN_ZONES: [&str; 8] = [
    "Australia/",
    "Pacific/Auckland",
    "Africa/Johannesburg",
    "America/Argentina/",
    "America/Sao_Paulo",
    "America/Santiago",
    "America/Montevideo",
    "America/Asuncion",
];

/// In folded letters. At the same start, an earlier one wins.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let year = r"(?<year>(?:19|20)[0-9]{2})";
    let month = r"(?<month>january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)";
    let (day, season) =
        (r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?", "(?<season>spring|summer|autumn|fall|winter)");
    let near_year = "(?<near>一昨年|おととし|去年|昨年|きょねん|今年|ことし)";
    let within_year =
        r"(?: ?の?(?:(?<month>[0-9]{1,2})月(?:(?<day>[0-9]{1,2})日)?|(?<season>[春夏秋冬])(?:休み)?))?";
    let forms = [
        format!(r"{year}[-/.](?<month>[0-9]{{1,2}})(?:[-/.](?<day>[0-9]{{1,2}}))?"),
        format!(r"(?:{year}年|{near_year}|(?<ago>[0-9]{{1,2}})年前){within_year}"),
        format!(r"{day} (?:of )?{month},? {year}"),
        format!(r"{month}\.? (?:{day},? |of )?{year}"),
        format!(r"{season} (?:of )?{year}"),
        format!(r"(?:{month}|{season}) (?:of )?(?<near>last|this) year"),
        format!(r"(?<latest>last|this) (?:{month}|{season})"),
        r"(?<near>last|this) year|(?<ago>[0-9]{1,2}) years? ago".to_owned(),
        "(?<recent>today|yesterday|(?:last|this) (?:week|month)|今日|昨日|今週|先週|今月|先月)".to_owned(),
        year.to_owned(),
    ];
    forms.iter().map(|form| Regex::new(form).expect("the pattern is valid")).collect()
});

/// The first in the text, or the span from it to the next.
pub(super) fn find(typed: &Typed, today: Date, zone: &str) -> Option<(Span, Period)> {
    let is_southern = SOUTHERN_ZONES.iter().any(|southern| zone.starts_with(southern));
    let first_from = |from| {
        let found =
            FORMS.iter().filter_map(|form| typed.find(form, from, |found| read(found, today, is_southern)));
        found.min_by_key(|(span, _)| span.start)
    };
    let (span, period) = first_from(0)?;
    let until = first_from(span.end).and_then(|(next, last)| {
        let between = typed.text(span.end..next.start);
        let is_range = ["-", "–", "..", "~", "〜"].contains(&between.trim())
            || ["to", "until", "から"].contains(&&*key(&between));
        Some((span.start..next.end, Period::between(period.first, last.end).filter(|_| is_range)?))
    });
    until.or(Some((span, period)))
}

fn read(found: &Captures, today: Date, is_southern: bool) -> Option<Period> {
    let text = |name| found.name(name).map(|part| part.as_str());
    if let Some(recent) = text("recent") {
        return recent_period(recent, today);
    }
    let number = |name| text(name)?.parse::<i16>().ok();
    let month = text("month").and_then(|name| {
        name.parse().ok().or(MONTHS.iter().zip(1..).find(|(it, _)| name.starts_with(*it)).map(|it| it.1))
    });
    let season = text("season").map(|season| {
        let first_month = match season {
            "spring" | "春" => 3,
            "summer" | "夏" => 6,
            "winter" | "冬" => 12,
            _ => 9,
        };
        if is_southern { (first_month + 5) % 12 + 1 } else { first_month }
    });
    let in_year = |year| match (season, month, number("day")) {
        (Some(month), ..) => {
            Date::new(year, month, 1).ok().and_then(|first| Period::between(first, first + 3.months()))
        }
        (_, Some(month), Some(day)) => Period::around(Date::new(year, month, day as i8).ok()?, Unit::Day),
        (_, Some(month), None) => Period::around(Date::new(year, month, 1).ok()?, Unit::Month),
        _ => Period::around(Date::new(year, 1, 1).ok()?, Unit::Year),
    };
    let mut latest = (0..3).filter_map(|back| in_year(today.year() - back));
    let years_back = match (text("latest"), text("near")) {
        (Some("last"), _) => return latest.find(|period| period.end <= today),
        // In January, this winter began last year.
        (Some(_), _) | (_, Some("this" | "今年" | "ことし")) => {
            return latest.find(|period| period.first <= today);
        }
        (_, Some("一昨年" | "おととし")) => 2,
        (_, Some(_)) => 1,
        _ => number("ago").unwrap_or(0),
    };
    // A later number is no year in which a picture was taken.
    in_year(number("year").unwrap_or(today.year() - years_back))
        .filter(|period| period.first.year() <= today.year() + 1)
}

fn recent_period(words: &str, today: Date) -> Option<Period> {
    let monday = today - i64::from(today.weekday().to_monday_zero_offset()).days();
    match words {
        "today" | "今日" => Period::around(today, Unit::Day),
        "yesterday" | "昨日" => Period::just_ended(today, Unit::Day),
        "this week" | "今週" => Period::between(monday, monday + 1.week()),
        "last week" | "先週" => Period::between(monday - 1.week(), monday),
        "this month" | "今月" => Period::around(today, Unit::Month),
        _ => Period::just_ended(today, Unit::Month),
    }
}
