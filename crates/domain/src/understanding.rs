//! Reading the text of a search for what an album knows: its people, dates, ages, places and scenes.

mod ages;
mod dates;
mod scene_names;
#[cfg(test)]
mod tests;
mod typed;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::ages::{Ages, NotAnAge};
use self::typed::{Span, Typed};
use crate::ids::PersonId;
use crate::language::Language;
use crate::places::PlaceName;
use crate::search::{Aged, Filters};
use crate::spelling::{Script, key, pattern};

/// What the words of a search may name. It holds only what the caller may see.
pub struct Vocabulary {
    pub people: Vec<KnownPerson>,
    pub places: Vec<PlaceName>,
    /// Those that an operator added. The built-in ones are always known.
    pub scenes: Vec<String>,
    /// By the album's clock.
    pub today: Date,
    /// An IANA name, which says when it is summer.
    pub zone: String,
    pub language: Language,
}

pub struct KnownPerson {
    pub id: PersonId,
    pub name: Option<String>,
    pub has_birth_date: bool,
}

/// A part of the text that was read as a filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Understood {
    pub kind: Meaning,
    /// As it was typed.
    pub text: String,
    /// As the filter of its kind takes it.
    pub value: String,
    /// To show to a user.
    pub label: String,
    /// The text of the same search without this part.
    pub without: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Person,
    Period,
    Age,
    Place,
    Scene,
    /// A word in a caption, a name of a file or a folder, or a step's text.
    Written,
}

/// A text, of which some parts have become filters.
pub struct Understanding {
    typed: Typed,
    parts: Vec<(Span, Understood)>,
}

/// A word that is left over.
pub struct Term {
    pub text: String,
    /// What to look for in a medium's written words.
    pub pattern: String,
    span: Span,
}

/// What the model gets.
#[derive(Debug, PartialEq)]
pub struct Description {
    pub text: String,
    /// Where the text is the name of a scene label.
    pub scene: Option<String>,
}

impl Understanding {
    /// Adds what it understands to `filters`.
    pub fn of(text: &str, album: &Vocabulary, filters: &mut Filters) -> Self {
        let mut own = Self { typed: Typed::new(text), parts: Vec::new() };
        if let Some((span, period)) = dates::find(&own.typed, album.today, &album.zone) {
            filters.typed_period = Some(period);
            own.take(span, Meaning::Period, period.to_string(), album.language.period(period));
        }
        let named = own.take_people(album, filters);
        own.take_age(album, &named, filters);
        own.take_places(album, filters);
        own
    }

    /// Returns where each stands.
    fn take_people(&mut self, album: &Vocabulary, filters: &mut Filters) -> Vec<(Span, Vec<PersonId>)> {
        let mut names = Vec::new();
        for (person, name) in
            album.people.iter().filter_map(|person| Some((person.id, person.name.as_deref()?)))
        {
            names.push((name, (person, name)));
            // Hana Tanaka is Hana, unless someone has just that name. Japanese has the given name last.
            let parts = Vec::from_iter(name.split_whitespace());
            let is_japanese = name.chars().filter_map(Script::of).any(Script::is_japanese);
            let given = if is_japanese { parts.last() } else { parts.first() }.copied().unwrap_or_default();
            if album.people.iter().all(|other| other.name.as_deref().map(key) != Some(key(given)))
                && !typed::is_filler(given)
            {
                names.push((given, (person, name)));
            }
        }
        let mut named = Vec::<(Span, Vec<PersonId>)>::new();
        for (span, people) in self.typed.find_names(&names) {
            let ids = Vec::from_iter(people.iter().map(|(id, _)| *id));
            let is_alternative =
                named.last().is_some_and(|(before, _)| self.typed.says_or(before.end..span.start));
            match filters.typed_people.last_mut().filter(|_| is_alternative) {
                Some(any_of) => any_of.extend(&ids),
                None => filters.typed_people.push(ids.clone()),
            }
            let value = Vec::from_iter(ids.iter().map(PersonId::to_string)).join(",");
            self.take(span.clone(), Meaning::Person, value, people[0].1.to_owned());
            named.push((span, ids));
        }
        named
    }

    /// It is of the person who is named before it, or else after it, or else of anyone.
    fn take_age(&mut self, album: &Vocabulary, named: &[(Span, Vec<PersonId>)], filters: &mut Filters) {
        let Some((span, ages)) = ages::find(&self.typed, !named.is_empty()) else { return };
        let person = named.iter().rfind(|(name, _)| name.end <= span.start).or(named.first());
        let people = album
            .people
            .iter()
            .filter(|it| it.has_birth_date && person.is_none_or(|(_, ids)| ids.contains(&it.id)));
        let people = Vec::from_iter(people.map(|person| person.id));
        if people.is_empty() && person.is_none() {
            return;
        }
        let missing =
            if people.is_empty() { format!(" ({})", album.language.no_birth_date()) } else { String::new() };
        self.take(span, Meaning::Age, ages.to_string(), album.language.age(ages.first_month) + &missing);
        filters.ages.push(Aged { people, ages });
    }

    /// "Kyoto, Japan" narrows, and "Kyoto and Nara" widens.
    fn take_places(&mut self, album: &Vocabulary, filters: &mut Filters) {
        let mut names = Vec::new();
        for (index, place) in album.places.iter().enumerate() {
            let all = place
                .names()
                .into_iter()
                .flat_map(|names| names.clone().into_iter().map(move |name| (name, names[0])));
            names.extend(all.map(|(name, usual)| (name, (index, usual))));
        }
        // A town may be called Bath.
        names.retain(|(name, _)| {
            scene_names::find(name, &[]).is_none() || self.typed.has(&format!("in {name}"))
        });
        // Nor is "us" a country.
        let (text, is_short_form) =
            (self.typed.rest(), |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase()));
        names.retain(|(name, _)| !typed::is_filler(name) && (!is_short_form(name) || text.contains(name)));
        let mut wanted = Vec::new();
        for (span, places) in self.typed.find_names(&names) {
            let own = Vec::from_iter(places.iter().map(|(index, _)| *index));
            match own.iter().any(|place| wanted.contains(place)) {
                true => wanted.retain(|place| own.contains(place)),
                false => wanted.extend(own),
            }
            let label = match album.language {
                Language::English => places[0].1.to_owned(),
                Language::Japanese => self.typed.text(span.clone()),
            };
            self.take(span, Meaning::Place, places[0].1.to_owned(), label);
        }
        if !wanted.is_empty() {
            filters.typed_places =
                Some(wanted.into_iter().map(|index| album.places[index].clone()).collect());
        }
    }

    /// Those that say something.
    pub fn terms(&self) -> Vec<Term> {
        let term = |span: Span| {
            let text = self.typed.text(span.clone());
            Term { pattern: pattern(&text), text, span }
        };
        self.typed.terms().into_iter().map(term).collect()
    }

    /// For a term that only the family knows.
    pub fn take_written(&mut self, term: Term, filters: &mut Filters) {
        self.take(term.span, Meaning::Written, term.text.clone(), term.text);
        filters.written.push(term.pattern);
    }

    /// The name of a scene label and its English name, if all that is left names one.
    pub fn scene(&self, album: &Vocabulary) -> Option<(String, String)> {
        let terms = Vec::from_iter(self.terms().into_iter().map(|term| term.text)).join(" ");
        scene_names::find(&terms, &album.scenes)
            .or_else(|| scene_names::find(&self.typed.rest(), &album.scenes))
    }

    /// The parts in the order of the text, and what is left for the model.
    pub fn finish(mut self, album: &Vocabulary) -> (Vec<Understood>, Option<Description>) {
        let (terms, scene) = (self.typed.terms(), self.scene(album));
        let mut description =
            (!terms.is_empty()).then(|| Description { text: self.typed.rest(), scene: None });
        if let (Some(description), Some((scene, english))) = (&mut description, scene) {
            // The model hardly knows words in kana.
            if !description.text.is_ascii() {
                description.text = english;
            }
            let span = terms[0].start..terms[terms.len() - 1].end;
            if !self.typed.is_quoted(span.clone()) {
                self.take(span.clone(), Meaning::Scene, scene.clone(), self.typed.text(span));
                description.scene = Some(scene);
            }
        }
        self.parts.sort_by_key(|(span, _)| span.start);
        (self.parts.into_iter().map(|(_, part)| part).collect(), description)
    }

    fn take(&mut self, span: Span, kind: Meaning, value: String, label: String) {
        let (text, without) = (self.typed.text(span.clone()), self.typed.take(span.clone()));
        self.parts.push((span, Understood { kind, text, value, label, without }));
    }
}
