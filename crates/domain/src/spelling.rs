//! Comparing texts however they were typed.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_canonical;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// Any in which spaces part the words.
    Spaced,
    Digit,
    Hiragana,
    Katakana,
    Kanji,
}

impl Script {
    /// `None` for spaces and punctuation.
    pub fn of(letter: char) -> Option<Self> {
        match letter {
            'ぁ'..='ゟ' => Some(Self::Hiragana),
            'ァ'..='ヺ' | 'ー'..='ヿ' => Some(Self::Katakana),
            '々' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' => Some(Self::Kanji),
            '0'..='9' => Some(Self::Digit),
            _ => letter.is_alphanumeric().then_some(Self::Spaced),
        }
    }

    pub fn is_japanese(self) -> bool {
        matches!(self, Self::Hiragana | Self::Katakana | Self::Kanji)
    }
}

/// Without full-width Latin letters and half-width kana.
pub fn usual_width(text: &str) -> String {
    text.nfkc().collect()
}

/// In lower case, without an accent, and with hiragana for katakana.
pub(crate) fn fold_letter(letter: char) -> char {
    match letter {
        'ァ'..='ヶ' => char::from_u32(letter as u32 - 0x60).unwrap_or(letter),
        '’' => '\'',
        // In other scripts a mark makes another letter, as in バリ and パリ.
        'À'..='Ͽ' | 'Ḁ'..='ỿ' => {
            let mut base = None;
            decompose_canonical(letter, |part| base = base.or(Some(part)));
            base.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
        }
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }
}

/// Only its folded letters and digits.
pub fn key(text: &str) -> String {
    text.nfkc().filter(|&letter| Script::of(letter).is_some()).map(fold_letter).collect()
}

/// Folded, with a space around each word, number and stretch of Japanese. This form is stored.
pub fn words(text: &str) -> String {
    let (mut words, mut last) = (String::new(), None);
    for letter in text.nfkc().chain([' ']) {
        let script =
            Script::of(letter).map(|script| if script.is_japanese() { Script::Kanji } else { script });
        if script != last && !words.ends_with(' ') {
            words.push(' ');
        }
        words.extend(script.map(|_| fold_letter(letter)));
        last = script;
    }
    words
}

/// What to look for in [`words`]. Japanese may begin and end anywhere.
pub fn pattern(term: &str) -> String {
    let words = words(term);
    let inner = words.trim();
    let edge = |letter: Option<char>| {
        if letter.and_then(Script::of).is_some_and(Script::is_japanese) { "" } else { " " }
    };
    format!("{}{inner}{}", edge(inner.chars().next()), edge(inner.chars().next_back()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_case_accents_and_kana_do_not_matter() {
        assert_eq!(
            ["ＭÜNCHEN", "Mu\u{308}n-chen", "ｲﾇ", "ﾊﾟﾘ", "バリ"].map(key),
            ["munchen", "munchen", "いぬ", "ぱり", "ばり"]
        );
    }

    #[test]
    fn a_term_is_found_as_whole_words_and_anywhere_in_japanese() {
        let written = words("2019 秋の運動会/IMG_2881.JPG Café-Tour");
        for (term, is_found) in [
            ("img_2881", true),
            ("IMG2881", true),
            ("2881", true),
            ("288", false),
            ("運動会", true),
            ("cafe", true),
            ("our", false),
        ] {
            assert_eq!(written.contains(&pattern(term)), is_found, "{term}");
        }
    }
}
