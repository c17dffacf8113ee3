//! The table of towns that `data/make-towns.mjs` writes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use flate2::read::GzDecoder;

use super::PlaceName;
use crate::spelling::key;

pub(super) static GAZETTEER: LazyLock<Gazetteer> = LazyLock::new(Gazetteer::read);

/// Parted by `|`: the English name, the Japanese one, which may be empty, and any others.
#[derive(Clone, Copy)]
pub(super) struct Names(&'static str);

pub(super) struct Town {
    pub lat: f32,
    pub lon: f32,
    pub population: u32,
    names: Names,
    /// Empty unless it is a part of a larger town.
    city: &'static str,
    /// The region, which may be empty, and the country.
    area: &'static [Names; 2],
}

#[derive(Default)]
pub(super) struct Gazetteer {
    /// Within an area, by name and then the largest first.
    towns: Vec<Town>,
    /// By the English names of the region and the country.
    areas: HashMap<[&'static str; 2], Range<usize>>,
    south_to_north: Vec<u32>,
    /// Only a correction needs it.
    by_key: OnceLock<Vec<(Box<str>, u32)>>,
}

impl Names {
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        self.0.split('|').filter(|name| !name.is_empty())
    }

    pub fn japanese(self) -> Option<&'static str> {
        self.0.split('|').nth(1).filter(|name| !name.is_empty())
    }

    fn english(self) -> &'static str {
        self.0.split('|').next().unwrap_or_default()
    }
}

impl Town {
    pub fn place(&self) -> PlaceName {
        let (town, [region, country]) = (self.names.english(), self.area.map(Names::english));
        PlaceName {
            town: town.to_owned(),
            city: if self.city.is_empty() { town } else { self.city }.to_owned(),
            region: (!region.is_empty()).then(|| region.to_owned()),
            country: country.to_owned(),
        }
    }

    /// Those that it lies in.
    pub fn areas(&self) -> impl Iterator<Item = Names> {
        GAZETTEER.names_of(&self.place()).into_iter().skip(usize::from(self.city.is_empty()) + 1).flatten()
    }

    pub fn degrees_from(&self, lat: f32, lon: f32) -> f32 {
        let east = (self.lon - lon + 180.0).rem_euclid(360.0) - 180.0;
        (self.lat - lat).hypot(east * lat.to_radians().cos())
    }
}

impl Gazetteer {
    fn read() -> Self {
        let packed: &[u8] = include_bytes!("../../data/towns.tsv.gz");
        let text = std::io::read_to_string(GzDecoder::new(packed)).expect("the towns unpack").leak();
        let (mut all, mut area) = (Self::default(), &[Names(""); 2]);
        for line in text.lines() {
            let mut fields = line.split('\t');
            match std::array::from_fn(|_| fields.next()) {
                [Some(names), Some(lat), Some(lon), Some(population), city] => {
                    let [lat, lon] =
                        [lat, lon].map(|degrees| degrees.parse().expect("a town has a position"));
                    let (population, city) = (population.parse().unwrap_or(0), city.unwrap_or_default());
                    all.towns.push(Town { lat, lon, population, names: Names(names), city, area });
                    let count = all.towns.len();
                    all.areas.entry(area.map(Names::english)).or_insert(count - 1..count).end = count;
                }
                [country, region, ..] => {
                    area = Box::leak(Box::new([region, country].map(|it| Names(it.unwrap_or_default()))))
                }
            }
        }
        all.south_to_north = Vec::from_iter(0..all.towns.len() as u32);
        all.south_to_north.sort_by(|&a, &b| all.towns[a as usize].lat.total_cmp(&all.towns[b as usize].lat));
        all
    }

    pub fn between(&self, south: f32, north: f32) -> impl Iterator<Item = &Town> {
        let town = |index: &u32| &self.towns[*index as usize];
        let [first, end] =
            [south, north].map(|edge| self.south_to_north.partition_point(|index| town(index).lat < edge));
        self.south_to_north[first..end].iter().map(town)
    }

    /// Those that have a name with this [`key`].
    pub fn named(&self, wanted: &str) -> impl Iterator<Item = &Town> {
        let by_key = self.by_key.get_or_init(|| {
            let keys =
                |(town, index): (&Town, u32)| town.names.all().map(move |name| (key(name).into(), index));
            let mut keys = Vec::from_iter(self.towns.iter().zip(0..).flat_map(keys));
            keys.sort_unstable();
            keys
        });
        let from_first = by_key[by_key.partition_point(|(key, _)| &**key < wanted)..].iter();
        from_first.take_while(move |(key, _)| &**key == wanted).map(|(_, index)| &self.towns[*index as usize])
    }

    pub fn country(&self, name: &str) -> Option<Names> {
        self.areas
            .iter()
            .find(|([_, country], _)| *country == name)
            .map(|(_, towns)| self.towns[towns.start].area[1])
    }

    /// Of its town, its city, its region and its country.
    pub fn names_of(&self, place: &PlaceName) -> [Option<Names>; 4] {
        let area = [place.region.as_deref().unwrap_or_default(), &place.country];
        let areas: &HashMap<[&str; 2], _> = &self.areas;
        let towns = areas.get(&area).map_or(&[][..], |range| &self.towns[range.clone()]);
        let find = |name: &str| {
            let first = towns.get(towns.partition_point(|town| town.names.english() < name));
            first.map(|town| town.names).filter(|names| names.english() == name)
        };
        let [region, country] = [0, 1].map(|part| towns.first().map(|town| town.area[part]));
        [find(&place.town), find(&place.city), region, country]
    }
}
