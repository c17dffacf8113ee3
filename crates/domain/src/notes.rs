//! What the family has said of a medium in other programs: captions, stars and the names of faces.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::findings::Face;
use crate::geometry::{Rect, Size};
use crate::spelling::{key, words};

/// With these limits all of it fits into an upload's address.
const LONGEST_CAPTION_BYTES: usize = 1000;
const MOST_FACES: usize = 30;
const LONGEST_NAME_BYTES: usize = 100;
/// Of each step's text, so that a search stays quick.
const SEARCHED_TEXT_BYTES: usize = 16_000;

pub const BEST_STARS: i8 = 5;
pub const REJECTED_STARS: i8 = -1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Its title, description and keywords.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// As XMP counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stars: Option<i8>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub favorite: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faces: Vec<NamedFace>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedFace {
    pub name: String,
    /// In shares of the picture as it is stored, before any turn.
    #[serde(rename = "box")]
    pub rect: Rect,
}

/// The part of a medium's notes that has been applied. It is not applied again, so a user can undo it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Imported {
    /// Only the best and a rejection count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stars: Option<i8>,
    pub favorite: bool,
    pub names: Vec<String>,
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add_caption(&mut self, text: &str) {
        let text = one_line(text);
        if !self.caption.contains(&text) {
            self.caption = cut(&format!("{} {text}", self.caption), LONGEST_CAPTION_BYTES).trim().to_owned();
        }
    }

    /// Programs write the same face in several formats, so a name counts once.
    pub fn add_face(&mut self, name: &str, rect: Rect) {
        let name = cut(&one_line(name), LONGEST_NAME_BYTES).trim().to_owned();
        let is_sound =
            rect.0.iter().all(|share| (-1.0..=2.0).contains(share)) && rect.0[2].min(rect.0[3]) > 0.001;
        let is_new = self.faces.iter().all(|face| key(&face.name) != key(&name));
        if is_sound && is_new && !key(&name).is_empty() && self.faces.len() < MOST_FACES {
            self.faces.push(NamedFace { name, rect: Rect(rect.0.map(|share| (share * 1e4).round() / 1e4)) });
        }
    }

    /// `other` adds its caption, and whatever this one is silent about.
    pub fn or(mut self, other: &Self) -> Self {
        self.add_caption(&other.caption);
        if self.faces.is_empty() {
            self.faces = other.faces.clone();
        }
        Self { stars: self.stars.or(other.stars), favorite: self.favorite || other.favorite, ..self }
    }
}

impl Imported {
    /// Once `notes` are applied too. Without `recognition`, their names wait.
    pub fn with(&self, notes: &Notes, recognition: bool) -> Self {
        let new = notes
            .faces
            .iter()
            .map(|face| &face.name)
            .filter(|name| recognition && !self.names.contains(name));
        Self {
            stars: notes.stars.filter(|stars| [BEST_STARS, REJECTED_STARS].contains(stars)),
            favorite: self.favorite || notes.favorite || notes.stars == Some(BEST_STARS),
            names: self.names.iter().chain(new).cloned().collect(),
        }
    }
}

impl NamedFace {
    /// In the upright picture of `size`, which EXIF's `orientation` made.
    pub fn upright(&self, orientation: Option<u8>, size: Size) -> Rect {
        let turn = |[x, y]: [f32; 2]| {
            let [x, y] = match orientation {
                Some(2) => [1.0 - x, y],
                Some(3) => [1.0 - x, 1.0 - y],
                Some(4) => [x, 1.0 - y],
                Some(5) => [y, x],
                Some(6) => [1.0 - y, x],
                Some(7) => [1.0 - y, 1.0 - x],
                Some(8) => [y, 1.0 - x],
                _ => [x, y],
            };
            [x * size.width as f32, y * size.height as f32]
        };
        let [[x0, y0], [x1, y1]] = self.rect.corners().map(turn);
        Rect::spanning([x0.min(x1), y0.min(y1)], [x0.max(x1), y0.max(y1)]).within(size)
    }
}

/// Other programs draw their boxes up to twice as wide as a detector does.
pub fn face_in<'a>(rect: Rect, faces: impl IntoIterator<Item = &'a Face>) -> Option<usize> {
    let fits = faces.into_iter().enumerate().filter(|(_, face)| rect.holds(face.rect.centre()));
    let overlaps =
        fits.map(|(index, face)| (index, face.rect.overlap(rect))).filter(|(_, overlap)| *overlap > 0.1);
    overlaps.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

/// Such as "Hana" and "Hana Tanaka".
pub fn is_same_name(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(words);
    !one.trim().is_empty() && !other.trim().is_empty() && (one.contains(&other) || other.contains(&one))
}

/// What a search finds a medium by. `outputs` are those of an operator's steps.
pub fn written<'a>(texts: impl Iterator<Item = &'a str>, outputs: impl Iterator<Item = &'a Value>) -> String {
    let text_of = |output: &Value| {
        let items = output.as_array().map_or(std::slice::from_ref(output), Vec::as_slice);
        cut(
            &Vec::from_iter(items.iter().filter_map(|item| item["text"].as_str())).join(" "),
            SEARCHED_TEXT_BYTES,
        )
        .to_owned()
    };
    let mut all = Vec::from_iter(texts.map(str::to_owned).chain(outputs.map(text_of)));
    all.sort();
    all.dedup();
    words(&all.join(" "))
}

fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_control() || letter.is_whitespace());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_box_turns_with_its_picture() {
        let face = NamedFace { name: "Hana".into(), rect: Rect([0.0, 0.0, 0.25, 0.5]) };
        let upright = |orientation| face.upright(orientation, Size { width: 100, height: 200 }).0;
        assert_eq!(
            [None, Some(3), Some(6), Some(8)].map(upright),
            [
                [0.0, 0.0, 25.0, 100.0],
                [75.0, 100.0, 25.0, 100.0],
                [50.0, 0.0, 50.0, 50.0],
                [0.0, 150.0, 50.0, 50.0]
            ]
        );
    }

    #[test]
    fn a_steps_text_is_written_with_the_familys_words() {
        let outputs = [
            json!({"text": "EXIT"}),
            json!([{"at": 1, "text": "おはよう"}]),
            json!({"label": "x"}),
            json!(1),
        ];
        assert_eq!(written(["a.jpg", "a.jpg"].into_iter(), outputs.iter()), " exit a jpg おはよう ");
    }

    #[test]
    fn a_caption_is_cut_once() {
        let mut notes = Notes::default();
        notes.add_caption(&"運動会\n".repeat(200));
        assert!(notes.caption.len() <= LONGEST_CAPTION_BYTES);
        assert_eq!(Notes::default().or(&notes), notes);
    }
}
