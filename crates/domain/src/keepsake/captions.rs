//! The words that go with an item.

use super::candidate::ADULT_MONTHS;
use crate::ids::PersonId;
use crate::language::Language;
use crate::places::PlaceName;
use crate::record::SeenFace;

/// The named people from left to right, and the children among them with their ages.
pub fn people_captions(faces: &[SeenFace], names: &[(PersonId, String)], language: Language) -> Vec<String> {
    let mut faces = Vec::from_iter(faces);
    faces.sort_by(|a, b| a.face.rect.centre()[0].total_cmp(&b.face.rect.centre()[0]));
    let mut captions = Vec::new();
    for face in faces {
        let Some((_, name)) = names.iter().find(|(person, _)| face.person == Some(*person)) else { continue };
        let caption = match face.age_months.filter(|&months| months < ADULT_MONTHS) {
            Some(months) => format!("{name} · {}", language.age(months)),
            None => name.clone(),
        };
        if !captions.contains(&caption) {
            captions.push(caption);
        }
    }
    captions
}

/// For a movie: the ages of those of `children` whom it shows, the eldest first. A name is added where there are several.
pub fn age_captions(
    faces: &[SeenFace],
    children: &[PersonId],
    names: &[(PersonId, String)],
    language: Language,
) -> Vec<String> {
    let mut seen = Vec::from_iter(children.iter().filter_map(|child| {
        let months = faces
            .iter()
            .find(|face| face.person == Some(*child))?
            .age_months
            .filter(|&months| months < ADULT_MONTHS)?;
        Some((months, names.iter().find(|(person, _)| person == child && children.len() > 1)))
    }));
    seen.sort_by_key(|(months, _)| std::cmp::Reverse(*months));
    let caption = |(months, name): (u32, Option<&(_, String)>)| {
        name.map(|(_, name)| format!("{name} ")).unwrap_or_default() + &language.age(months)
    };
    seen.into_iter().map(caption).collect()
}

/// For each photo of a book, its city if that is not the one before.
pub fn place_captions<'a>(places: impl Iterator<Item = Option<&'a PlaceName>>) -> Vec<Option<String>> {
    let mut last = None;
    let cities = places.map(|place| place.map(|place| &place.city));
    cities.map(|city| city.filter(|city| last.replace(*city) != Some(*city)).cloned()).collect()
}
