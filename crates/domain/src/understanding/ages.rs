//! Ages as people say them, and as the filter takes them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::typed::{Span, Typed};

const ENGLISH_NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const JAPANESE_NUMBERS: [&str; 10] = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十"];
const OLDEST_YEARS: u32 = 150;

/// In whole months.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ages {
    pub first_month: u32,
    /// The first that is too old.
    pub end_month: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not an age such as 2 for years, 3m for months, or 6m..2")]
pub struct NotAnAge(String);

/// In folded letters. The last means an age only beside a name.
static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let number = format!("[0-9]{{1,3}}|{}|{}", ENGLISH_NUMBERS.join("|"), JAPANESE_NUMBERS.join("|"));
    let (years, months) = (format!("(?<years>{number})"), format!("(?<months>{number})"));
    [
        format!(r"(?:aged? )?{years}[ -]?(?:years?|yrs?|yo)(?:,? (?:and )?{months} months?)?(?:[ -]old)?"),
        format!(r"{years}(?:歳|才|さい)(?:{months}[かゕけゖ箇]月|(?<half>半))?"),
        format!(r"(?:aged? |生後 ?)?{months}(?:[ -]?months?(?:[ -]old)?|[かゕけゖ箇]月)"),
        format!(r"(?:at age|aged?|at) {years}"),
    ]
    .map(|form| Regex::new(&form).expect("the pattern is valid"))
});

pub(super) fn find(typed: &Typed, has_name: bool) -> Option<(Span, Ages)> {
    let read = |found: &Captures| {
        let number = |name| {
            let text = found.name(name)?.as_str();
            let spelt =
                |names: &[&str]| names.iter().zip(1..).find(|(it, _)| **it == text).map(|(_, number)| number);
            text.parse().ok().or(spelt(&ENGLISH_NUMBERS)).or(spelt(&JAPANESE_NUMBERS))
        };
        let years = number("years").unwrap_or(0);
        Some(match (number("months"), found.name("half")) {
            (Some(months), _) => Ages::lasting(12 * years + months, 1),
            (_, Some(_)) => Ages::lasting(12 * years + 6, 6),
            _ => Ages::lasting(12 * years, 12),
        })
    };
    FORMS[..FORMS.len() - usize::from(!has_name)].iter().find_map(|form| typed.find(form, 0, read))
}

impl Ages {
    fn lasting(first_month: u32, months: u32) -> Self {
        Self { first_month, end_month: first_month + months }
    }
}

impl FromStr for Ages {
    type Err = NotAnAge;

    fn from_str(text: &str) -> Result<Self, NotAnAge> {
        let one = |text: &str| {
            let (number, months) =
                text.trim().strip_suffix('m').map_or((text.trim(), 12), |number| (number, 1));
            let number = number.parse::<u32>().ok().filter(|number| *number <= 12 * OLDEST_YEARS / months)?;
            Some(Self::lasting(number * months, months))
        };
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let ages = one(first).zip(one(last)).map(|(first, last)| Self { end_month: last.end_month, ..first });
        ages.filter(|ages| ages.first_month < ages.end_month).ok_or_else(|| NotAnAge(text.to_owned()))
    }
}

impl fmt::Display for Ages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first_month, self.end_month - self.first_month) {
            (first, 12) if first % 12 == 0 => write!(formatter, "{}", first / 12),
            (first, 1) => write!(formatter, "{first}m"),
            (first, _) => write!(formatter, "{first}m..{}m", self.end_month - 1),
        }
    }
}
