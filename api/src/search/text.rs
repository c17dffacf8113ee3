//! Turning the text of a search into filters, and into what the model gets.

use jiff::Timestamp;
use mekiki_domain::access::AlbumView;
use mekiki_domain::album::Album;
use mekiki_domain::places::PlaceName;
use mekiki_domain::search::{Filters, Matching};
use mekiki_domain::spelling::{pattern, words};
use mekiki_domain::understanding::{KnownPerson, Understanding, Understood, Vocabulary};

use crate::Context;
use crate::problem::Problem;

/// A longer text is a sentence, whose words are not tried one by one.
const MOST_TERMS_TRIED: usize = 4;

/// What an album has, as far as the caller may see it.
pub(super) struct Names {
    pub people: Vec<KnownPerson>,
    /// Those of hidden people.
    pub secret: Vec<String>,
    pub places: Vec<PlaceName>,
}

impl Context {
    /// Adds to `filters`. If something is left to describe, it also returns how many media the model cannot search.
    pub(super) async fn read_text(
        &self,
        (album, view): (&Album, AlbumView),
        text: &str,
        Names { people, secret, places }: Names,
        filters: &mut Filters,
    ) -> Result<(Vec<Understood>, u64), Problem> {
        let (scene, unsearched) = self.text_model(view).await?;
        let vocabulary = Vocabulary {
            people,
            places,
            scenes: scene.iter().flat_map(|scene| scene.labels.keys().cloned()).collect(),
            today: Timestamp::now().in_tz(&album.timezone).map_err(Problem::invalid)?.date(),
            zone: album.timezone.clone(),
            language: album.language,
        };
        let mut understanding = Understanding::of(text, &vocabulary, filters);
        // Photo managers write people's names among the keywords.
        let secret = Vec::from_iter(secret.iter().map(|name| words(name)));
        let is_open = |term: &str| {
            let is_in = |name: &String| {
                name.split_whitespace().any(|part| words(term).contains(&pattern(part)))
                    || name.contains(&pattern(term))
            };
            !secret.iter().any(is_in)
        };
        let terms = understanding.terms();
        let is_alone = terms.len() == 1;
        if let Some(scene) = scene
            .as_ref()
            .filter(|_| terms.len() <= MOST_TERMS_TRIED && understanding.scene(&vocabulary).is_none())
        {
            for term in terms.into_iter().filter(|term| is_open(&term.text)) {
                // A word of the family's own narrows the search. Alone, it also finds what the model makes of it.
                if !self.is_familiar(scene, &term.text).await?
                    && self.store.is_written(view, &term.pattern).await?
                    && !(is_alone && self.embed(scene, &term.text).await?.is_some())
                {
                    understanding.take_written(term, filters);
                }
            }
        }
        let terms = understanding.terms();
        let are_open = terms.iter().all(|term| is_open(&term.text));
        let written = terms.into_iter().filter(|_| are_open).map(|term| term.pattern).collect();
        let (understood, description) = understanding.finish(&vocabulary);
        let Some(description) = description else {
            // Punctuation alone finds nothing.
            filters.description = understood.is_empty().then(Matching::default);
            return Ok((understood, 0));
        };
        let words = match &scene {
            Some(scene) => self.embed(scene, &description.text).await?,
            None => None,
        };
        filters.description = Some(Matching { written, words, scene: description.scene });
        Ok((understood, unsearched))
    }
}
