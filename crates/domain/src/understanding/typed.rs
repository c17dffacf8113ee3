//! The letters of a search, of which more and more are taken as filters.

use std::ops::Range;

use regex::{Captures, Regex};

use crate::spelling::{Script, fold_letter, key, usual_width};

/// Counted in letters.
pub(super) type Span = Range<usize>;

const QUOTES: [char; 7] = ['"', '“', '”', '「', '」', '『', '』'];
/// They tie a filter to the other words, and mean nothing without it.
const TIES_BEFORE: &[&str] = &[
    "in", "at", "on", "of", "from", "with", "and", "or", "near", "during", "when", "was", "the", "&", "と",
    "の",
];
/// The longer ones first.
const TIES_AFTER: &[&str] = &[
    "'s",
    "and",
    "or",
    "&",
    "ちゃん",
    "くん",
    "さん",
    "君",
    "のころ",
    "の頃",
    "のとき",
    "の時",
    "から",
    "の",
    "と",
    "が",
    "で",
    "に",
    "は",
    "を",
    "も",
    "や",
    "へ",
];
const FILLERS: &[&str] = &[
    "a",
    "an",
    "the",
    "my",
    "our",
    "all",
    "me",
    "show",
    "together",
    "taken",
    "photo",
    "photos",
    "picture",
    "pictures",
    "写真",
    "しゃしん",
];

pub(super) struct Typed {
    letters: Vec<char>,
    folded: Vec<char>,
    quoted: Vec<bool>,
    taken: Vec<bool>,
    /// What ties the taken parts to the rest.
    ties: Vec<bool>,
}

pub(super) fn is_filler(word: &str) -> bool {
    [FILLERS, TIES_BEFORE].concat().contains(&key(word).as_str())
}

impl Typed {
    pub fn new(text: &str) -> Self {
        let letters = Vec::from_iter(Vec::from_iter(usual_width(text).split_whitespace()).join(" ").chars());
        let marks = Vec::from_iter((0..letters.len()).filter(|&at| QUOTES.contains(&letters[at])));
        let mut quoted = vec![false; letters.len()];
        for &[open, close] in marks.as_chunks().0 {
            quoted[open..=close].fill(true);
        }
        let (folded, taken) =
            (letters.iter().copied().map(fold_letter).collect(), vec![false; letters.len()]);
        Self { letters, folded, quoted, ties: taken.clone(), taken }
    }

    pub fn text(&self, span: Span) -> String {
        String::from_iter(&self.letters[span])
    }

    pub fn has(&self, words: &str) -> bool {
        String::from_iter(&self.folded).contains(&String::from_iter(words.chars().map(fold_letter)))
    }

    pub fn is_quoted(&self, span: Span) -> bool {
        self.quoted[span].contains(&true)
    }

    pub fn says_or(&self, span: Span) -> bool {
        ["or", "や", "または"].contains(&key(&self.text(span)).as_str())
    }

    /// The first match in the folded text that stands by itself, and that `read` accepts.
    pub fn find<T>(
        &self,
        pattern: &Regex,
        from: usize,
        read: impl Fn(&Captures) -> Option<T>,
    ) -> Option<(Span, T)> {
        let free =
            |(at, &letter): (usize, &char)| if self.taken[at] || self.quoted[at] { '\0' } else { letter };
        let text = String::from_iter(self.folded.iter().enumerate().map(free));
        let mut start = text.char_indices().nth(from)?.0;
        while let Some(found) = pattern.captures_at(&text, start) {
            let bytes = found.get_match().range();
            let span = text[..bytes.start].chars().count()..text[..bytes.end].chars().count();
            if !self.joins(span.start)
                && !self.joins(span.end)
                && let Some(value) = read(&found)
            {
                return Some((span, value));
            }
            start = text.ceil_char_boundary(bytes.start + 1);
        }
        None
    }

    /// From left to right, the longest name at each place, with the values of all that have that name.
    pub fn find_names<T: Copy + PartialEq>(&self, names: &[(&str, T)]) -> Vec<(Span, Vec<T>)> {
        let keys =
            Vec::from_iter(names.iter().map(|(name, value)| (Vec::from_iter(key(name).chars()), *value)));
        let (mut found, mut start) = (Vec::<(Span, Vec<T>)>::new(), 0);
        while start < self.letters.len() {
            let follows_name = found.last().is_some_and(|(before, _)| before.end == start);
            let fits = keys.iter().filter_map(|(key, value)| Some((self.end_of(key, start)?, *value)));
            let fits =
                Vec::from_iter(fits.filter(|(end, _)| {
                    (follows_name || self.begins_name(start)) && self.ends_name(start..*end)
                }));
            let end = fits.iter().map(|(end, _)| *end).max();
            if let Some(end) = end {
                let mut values =
                    Vec::from_iter(fits.into_iter().filter(|fit| fit.0 == end).map(|(_, value)| value));
                values.dedup();
                found.push((start..end, values));
            }
            start = end.unwrap_or(start + 1);
        }
        found
    }

    /// Takes it with its ties, and returns the whole text without them.
    pub fn take(&mut self, span: Span) -> String {
        let mut wide = span.clone();
        while let Some(start) = self.tie_before(wide.start) {
            wide.start = start;
        }
        while let Some(end) = self.tie_after(wide.end) {
            let is_particle = end == wide.end + 1 && self.script(wide.end) == Some(Script::Hiragana);
            wide.end = end;
            // The で of はなのでんしゃ begins a word.
            if is_particle {
                break;
            }
        }
        self.ties[wide.clone()].fill(true);
        self.taken[span].fill(true);
        self.joined(|at| !wide.contains(&at))
    }

    pub fn rest(&self) -> String {
        self.joined(|at| !self.ties[at] && !QUOTES.contains(&self.letters[at]))
    }

    /// The words that are left, without fillers. Quotes make one word of several.
    pub fn terms(&self) -> Vec<Span> {
        let is_particle = |at: usize| {
            let is_other = |at: usize| self.script(at).is_some_and(|script| script != Script::Hiragana);
            "のとでに".contains(self.letters[at]) && is_other(at.wrapping_sub(1)) && is_other(at + 1)
        };
        let parts = |at: usize| {
            self.ties[at]
                || QUOTES.contains(&self.letters[at])
                || (!self.quoted[at] && (self.letters[at] == ' ' || is_particle(at)))
        };
        let places = Vec::from_iter(0..self.letters.len());
        let words = places.split(|&at| parts(at)).filter_map(|word| {
            Some(
                *word.iter().find(|&&at| self.script(at).is_some())?
                    ..word.iter().rfind(|&&at| self.script(at).is_some())? + 1,
            )
        });
        let (saying, fillers): (Vec<_>, Vec<_>) =
            words.partition(|word| self.is_quoted(word.clone()) || !is_filler(&self.text(word.clone())));
        if saying.is_empty() && !self.taken.contains(&true) { fillers } else { saying }
    }

    fn joined(&self, is_kept: impl Fn(usize) -> bool) -> String {
        let text = String::from_iter(
            self.letters.iter().enumerate().map(|(at, &letter)| if is_kept(at) { letter } else { ' ' }),
        );
        Vec::from_iter(text.split_whitespace()).join(" ").trim_matches([',', '、', ' ']).to_owned()
    }

    fn script(&self, at: usize) -> Option<Script> {
        Script::of(*self.letters.get(at)?)
    }

    /// Whether the letters before and at this place are of one word in a script with spaces, or of one file's name.
    fn joins(&self, at: usize) -> bool {
        let is_inner = |at: usize| {
            self.letters.get(at) == Some(&'_') || self.script(at).is_some_and(|script| !script.is_japanese())
        };
        is_inner(at.wrapping_sub(1)) && is_inner(at)
    }

    /// Spaces and punctuation within it do not matter.
    fn end_of(&self, key: &[char], start: usize) -> Option<usize> {
        self.script(start)?;
        let free = (start..self.letters.len()).take_while(|&at| !self.taken[at] && !self.quoted[at]);
        let (mut letters, mut end) = (free.filter(|&at| self.script(at).is_some()), None);
        for &wanted in key {
            end = Some(letters.next().filter(|&at| self.folded[at] == wanted)? + 1);
        }
        end
    }

    /// Japanese has no spaces, so a change of script or a particle shows where a word begins: れん is not in かれんだー.
    fn begins_name(&self, start: usize) -> bool {
        let before = start.wrapping_sub(1);
        let ends_a_tie =
            |tie: &&str| self.spells(tie, start.saturating_sub(tie.chars().count())) == Some(start);
        !self.joins(start)
            && (self.script(before) != self.script(start)
                || self.taken[before]
                || TIES_AFTER.iter().any(ends_a_tie))
    }

    /// はな is not in はなび, nor 花 in 花火, but 沖縄 is in 沖縄旅行.
    fn ends_name(&self, span: Span) -> bool {
        let (last, next) = (self.script(span.end - 1), self.script(span.end));
        match (last, next) {
            _ if self.joins(span.end) => false,
            (_, None) => true,
            _ if self.taken[span.end] || self.tie_after(span.end).is_some() => true,
            (Some(Script::Kanji), Some(Script::Kanji | Script::Hiragana)) => span.len() > 1,
            _ => last != next,
        }
    }

    /// Where it ends, if it stands at `start` as a word of its own.
    fn spells(&self, word: &str, start: usize) -> Option<usize> {
        let span = start..start + word.chars().count();
        let is_it = self
            .letters
            .get(span.clone())?
            .iter()
            .map(|it| if *it == '’' { '\'' } else { it.to_ascii_lowercase() })
            .eq(word.chars());
        let is_free = span.clone().all(|at| !self.taken[at] && !self.quoted[at]);
        (is_it && is_free && !self.joins(span.start) && !self.joins(span.end)).then_some(span.end)
    }

    fn tie_before(&self, start: usize) -> Option<usize> {
        let end = start - self.letters[..start].iter().rev().take_while(|letter| **letter == ' ').count();
        TIES_BEFORE.iter().filter_map(|tie| Some((tie, end.checked_sub(tie.chars().count())?))).find_map(
            |(tie, first)| {
                // The の of きもの is no particle.
                let is_in_a_word = !tie.is_ascii()
                    && self.script(first.wrapping_sub(1)) == Some(Script::Hiragana)
                    && !self.taken[first - 1];
                self.spells(tie, first).filter(|_| !is_in_a_word).map(|_| first)
            },
        )
    }

    fn tie_after(&self, end: usize) -> Option<usize> {
        let start = end + self.letters[end..].iter().take_while(|letter| **letter == ' ').count();
        TIES_AFTER.iter().filter(|tie| tie.is_ascii() || start == end).find_map(|tie| self.spells(tie, start))
    }
}
