//! The language of the dates and ages in an album's movies and books. Its words are in a Fluent file.

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::capture::Precision;
use crate::period::{Period, Unit};

type Words = LazyLock<FluentBundle<FluentResource>>;

static ENGLISH: Words = LazyLock::new(|| load("en", include_str!("language/en.ftl")));
static JAPANESE: Words = LazyLock::new(|| load("ja", include_str!("language/ja.ftl")));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "ja")]
    Japanese,
}

impl Language {
    /// As a title has it.
    pub fn period(self, period: Period) -> String {
        let message = match period.unit {
            Unit::Day => "period-day",
            Unit::Month => "period-month",
            Unit::Quarter => "period-quarter",
            Unit::Year => "year",
            Unit::Span => {
                return period.ends().map(|end| self.period(end)).join(&self.say("period-until", []));
            }
        };
        let last_month = ("last", (period.end - 1.day()).month().into());
        self.say(message, parts(period.first).into_iter().chain([last_month]))
    }

    /// As a caption has it, and no closer than it is known.
    pub fn date(self, date: Date, precision: Precision) -> String {
        let message = match precision {
            Precision::Year => "year",
            Precision::Month => "caption-month",
            _ => "caption-day",
        };
        self.say(message, parts(date))
    }

    pub fn age(self, months: u32) -> String {
        let (years, months) = (months as i32 / 12, months as i32 % 12);
        let message = match (years, months) {
            (0, 0) => "age-newborn",
            (0, _) => "age-months",
            (_, 0) => "age-years",
            _ => "age-years-and-months",
        };
        self.say(message, [("years", years), ("months", months)])
    }

    /// On a movie's last card.
    pub fn closing(self) -> String {
        self.say("closing", [])
    }

    pub fn no_birth_date(self) -> String {
        self.say("age-unknown", [])
    }

    fn say(self, message: &str, values: impl IntoIterator<Item = (&'static str, i32)>) -> String {
        let words = match self {
            Self::English => &ENGLISH,
            Self::Japanese => &JAPANESE,
        };
        let pattern =
            words.get_message(message).and_then(|it| it.value()).expect("each file has all messages");
        words.format_pattern(pattern, Some(&FluentArgs::from_iter(values)), &mut Vec::new()).into_owned()
    }
}

fn parts(date: Date) -> [(&'static str, i32); 3] {
    [("year", date.year().into()), ("month", date.month().into()), ("day", date.day().into())]
}

fn load(code: &str, source: &str) -> FluentBundle<FluentResource> {
    let mut words = FluentBundle::new_concurrent(vec![code.parse().expect("it is a language's code")]);
    // The marks that isolate a value would end up in a book's text.
    words.set_use_isolating(false);
    words.add_resource_overriding(FluentResource::try_new(source.to_owned()).expect("the file is valid"));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_message(language: Language) -> Vec<String> {
        let periods = ["2020..2022", "2024", "2024-Q2", "2024-04", "2024-12-06"]
            .map(|it| language.period(it.parse().unwrap()));
        let dates = [Precision::Year, Precision::Month, Precision::Second]
            .map(|precision| language.date(jiff::civil::date(2024, 9, 3), precision));
        [&periods[..], &dates, &[0, 1, 12, 15, 26].map(|months| language.age(months))].concat()
    }

    #[test]
    fn each_language_has_every_message() {
        assert_eq!(
            every_message(Language::English).join("|"),
            "2020 – 2022|2024|April – June 2024|April 2024|6 December 2024|2024|Sep 2024|3 Sep 2024|\
             newborn|1 month|1 year|1 year 3 months|2 years 2 months"
        );
        assert_eq!(
            every_message(Language::Japanese).join("|"),
            "2020年〜2022年|2024年|2024年4月〜6月|2024年4月|2024年12月6日|2024年|2024年9月|2024年9月3日|0か月|1か月|1歳|1歳3か月|2歳2か月"
        );
    }
}
