//! The names and the time zone of a position. The data is in the binary, so no position leaves the machine.

mod towns;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tzf_rs::EmbeddedFinder;
use utoipa::ToSchema;

use self::towns::{GAZETTEER, Names, Town};
use crate::language::Language;
use crate::media_info::Location;
use crate::spelling::key;

/// About 50 km. Further from any town, as at sea, a name would mislead.
const FARTHEST_DEGREES: f32 = 0.45;
const MOST_SUGGESTIONS: usize = 5;
/// A name is taken for the town that has this many times the people of any other.
const MUCH_LARGER: u32 = 5;

/// The nearest town, in the album's language where GeoNames has that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PlaceName {
    /// It may be a district.
    pub town: String,
    /// The city that it is a part of, or else the town again.
    #[serde(default)]
    #[schema(required)]
    pub city: String,
    /// A state, a province or a prefecture.
    pub region: Option<String>,
    pub country: String,
}

/// A town that a name may mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Namesake {
    /// With its region and its country.
    pub name: String,
    pub location: Location,
    /// Whether the name alone is taken for this one.
    pub taken: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotAPlace {
    #[error("a position is a latitude up to 90 and a longitude up to 180, and not 0,0")]
    OffTheGlobe,
    #[error(
        "no such town is known; write one such as \"Kyoto, Japan\", or a position such as \"35.01,135.77\""
    )]
    Unknown,
    #[error("several towns have this name; give a position, or add the region or the country: {}", .0.join("; "))]
    Ambiguous(Vec<String>),
}

impl PlaceName {
    /// Of its town, its city, its region and its country, the usual English one first.
    pub fn names(&self) -> Vec<Vec<&str>> {
        let own = [&self.town, &self.city, self.region.as_deref().unwrap_or_default(), &self.country];
        let all = own.into_iter().zip(GAZETTEER.names_of(self)).filter(|(own, _)| !own.is_empty());
        all.map(|(own, names)| names.map_or(vec![own], |names| names.all().collect())).collect()
    }

    /// Whether `text` consists of its names, such as "Kyoto, Japan" or 東京都渋谷区.
    pub fn is_called(&self, text: &str) -> bool {
        let text = key(text);
        !text.is_empty() && is_made_of(&text, &Vec::from_iter(self.names().concat().into_iter().map(key)))
    }

    pub fn in_language(self, language: Language) -> Self {
        if language == Language::English {
            return self;
        }
        let [town, city, region, country] =
            GAZETTEER.names_of(&self).map(|names| names?.japanese().map(str::to_owned));
        Self {
            town: town.unwrap_or(self.town),
            city: city.unwrap_or(self.city),
            region: region.or(self.region),
            country: country.unwrap_or(self.country),
        }
    }

    /// With its region and its country, which the place filter takes.
    pub fn whole_city(&self) -> String {
        Vec::from_iter([&self.city].into_iter().chain(&self.region).chain([&self.country]).cloned())
            .join(", ")
    }
}

impl std::fmt::Display for Namesake {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({},{})", self.name, self.location.lat, self.location.lon)
    }
}

/// An IANA name.
pub fn zone_at(location: Location) -> Option<String> {
    static FINDER: LazyLock<EmbeddedFinder> = LazyLock::new(EmbeddedFinder::new);
    Some(FINDER.get_tz_name(location.lon, location.lat).to_owned()).filter(|name| !name.is_empty())
}

pub fn name_at(location: Location) -> Option<PlaceName> {
    let (lat, lon) = (location.lat as f32, location.lon as f32);
    let near = GAZETTEER
        .between(lat - FARTHEST_DEGREES, lat + FARTHEST_DEGREES)
        .map(|town| (town.degrees_from(lat, lon), town));
    let (_, town) = near.filter(|near| near.0 <= FARTHEST_DEGREES).min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(town.place())
}

/// Reads `LAT,LON`, or the name of a town with as much of its region and country as it takes.
pub fn locate(text: &str) -> Result<Location, NotAPlace> {
    if let Some((Ok(lat), Ok(lon))) =
        text.split_once(',').map(|(lat, lon)| (lat.trim().parse(), lon.trim().parse()))
    {
        return Location::new(lat, lon).ok_or(NotAPlace::OffTheGlobe);
    }
    match namesakes(text, Language::English).as_slice() {
        [] => Err(NotAPlace::Unknown),
        [town, ..] if town.taken => Ok(town.location),
        several => Err(NotAPlace::Ambiguous(several.iter().map(Namesake::to_string).collect())),
    }
}

/// The largest few towns that `text` may mean, the largest first.
pub fn namesakes(text: &str, language: Language) -> Vec<Namesake> {
    let text = key(text);
    let lies_in = |town: &Town, areas: &str| {
        is_made_of(areas, &Vec::from_iter(town.areas().flat_map(Names::all).map(key)))
    };
    let mut towns = Vec::new();
    // English has the town first, and Japanese last.
    for (head, tail) in text.char_indices().map(|(cut, _)| text.split_at(cut)) {
        for (name, areas) in [(head, tail), (tail, head)] {
            towns.extend(GAZETTEER.named(name).filter(|town| lies_in(town, areas)));
        }
    }
    towns.sort_by_key(|town| std::cmp::Reverse(town.population));
    let mut apart = Vec::<&Town>::new();
    for town in towns {
        // A city and its district of the same name are one choice.
        if apart.len() < MOST_SUGGESTIONS
            && apart.iter().all(|other| other.degrees_from(town.lat, town.lon) > FARTHEST_DEGREES / 4.0)
        {
            apart.push(town);
        }
    }
    let is_clear = apart.get(1).is_none_or(|second| apart[0].population > MUCH_LARGER * second.population);
    let rounded = |degrees: f32| (f64::from(degrees) * 1e3).round() / 1e3;
    Vec::from_iter(apart.iter().enumerate().map(|(rank, town)| {
        let place = town.place().in_language(language);
        Namesake {
            name: PlaceName { city: place.town.clone(), ..place }.whole_city(),
            location: Location { lat: rounded(town.lat), lon: rounded(town.lon) },
            taken: rank == 0 && is_clear,
        }
    }))
}

/// Of a country, or of a [`PlaceName::whole_city`].
pub fn translated(name: &str, language: Language) -> String {
    let parts = Vec::from_iter(name.split(", ").map(str::to_owned));
    match &parts[..] {
        _ if language == Language::English => name.to_owned(),
        [city, region @ .., country] => {
            let place = PlaceName {
                town: city.clone(),
                city: city.clone(),
                region: region.first().cloned(),
                country: country.clone(),
            };
            place.in_language(language).whole_city()
        }
        _ => GAZETTEER.country(name).and_then(Names::japanese).unwrap_or(name).to_owned(),
    }
}

fn is_made_of(text: &str, names: &[String]) -> bool {
    let mut is_reached = vec![false; text.len() + 1];
    is_reached[0] = true;
    for (start, _) in text.char_indices() {
        for name in names.iter().filter(|name| text[start..].starts_with(*name)) {
            is_reached[start + name.len()] |= is_reached[start];
        }
    }
    is_reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(lat: f64, lon: f64) -> PlaceName {
        name_at(Location { lat, lon }).unwrap()
    }

    #[test]
    fn a_position_has_the_name_of_a_town_near_it() {
        assert_eq!(at(35.02, 135.755).whole_city(), "Kyoto, Kyoto, Japan");
        assert_eq!(at(21.307, -157.858).whole_city(), "Honolulu, Hawaii, United States");
        assert_eq!(
            at(21.307, -157.858).in_language(Language::Japanese).whole_city(),
            "ホノルル, ハワイ州, アメリカ合衆国"
        );
        let at_sea =
            [(30.0, -140.0), (90.0, 180.0), (-90.0, 0.0)].map(|(lat, lon)| name_at(Location { lat, lon }));
        assert_eq!(at_sea, [None, None, None]);
    }

    #[test]
    fn a_district_is_in_its_city_and_a_neighbour_is_not() {
        let (shibuya, montmartre) = (at(35.659, 139.7066), at(48.8925, 2.3444));
        assert_eq!([&shibuya.town, &shibuya.city, &montmartre.city], ["Shibuya", "Tokyo", "Paris"]);
        for name in ["Tokyo", "shibuya, TOKYO", "Shibuya Japan", "東京都渋谷区", "渋谷", "日本"] {
            assert!(shibuya.is_called(name), "{name}");
        }
        assert!(montmartre.is_called("Montmartre") && montmartre.is_called("パリ"));
        assert!(!["", "Kyoto", "京都", "Tokyo, France"].iter().any(|name| shibuya.is_called(name)));
        assert_eq!(
            [at(48.804, 2.13).city, at(35.311, 139.547).city, at(37.804, -122.271).city],
            ["Versailles", "Kamakura", "Oakland"]
        );
    }

    #[test]
    fn a_place_is_a_position_or_the_much_larger_town() {
        assert_eq!(locate(" -33.9, 151.2"), Ok(Location { lat: -33.9, lon: 151.2 }));
        for (text, town, country) in [
            ("malmo, SWEDEN", "Malmö", "Sweden"),
            ("Nara", "Nara-shi", "Japan"),
            ("Nara, Japan", "Nara-shi", "Japan"),
            ("Nara, Mali", "Nara", "Mali"),
            ("New York", "New York City", "United States"),
            ("London, UK", "London", "United Kingdom"),
            ("Kyoto Japan", "Kyoto", "Japan"),
            ("München", "Munich", "Germany"),
            ("京都", "Kyoto", "Japan"),
            ("沖縄県那覇市", "Naha", "Japan"),
            ("Paris", "Paris", "France"),
        ] {
            let place = name_at(locate(text).unwrap_or_else(|error| panic!("{text}: {error}"))).unwrap();
            assert_eq!([&place.city, &place.country], [town, country], "{text}");
        }
        assert!(namesakes("Paris", Language::English)[1].name.starts_with("Paris, "));
        assert!(matches!(locate("Springfield"), Err(NotAPlace::Ambiguous(_))));
        for (text, error) in [
            ("91,0", NotAPlace::OffTheGlobe),
            ("NaN,1", NotAPlace::OffTheGlobe),
            ("", NotAPlace::Unknown),
            ("Kyoto, France", NotAPlace::Unknown),
        ] {
            assert_eq!(locate(text), Err(error), "{text}");
        }
    }
}
