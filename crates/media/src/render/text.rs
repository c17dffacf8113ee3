//! Text to glyphs in centred lines. No text ever passes through a filter graph or any other syntax.

use cosmic_text::{Buffer, LayoutGlyph, Metrics, Shaping, Wrap};

use super::fonts::{Fonts, Weight};

/// Noto Sans CJK's own line height, in font sizes, which holds all of its glyphs.
const LINE_HEIGHT: f32 = 1.45;
/// Text shrinks by these steps until it fits, and after the last it is cut.
const SCALES: [f32; 5] = [1.0, 0.88, 0.77, 0.67, 0.58];
/// More than any box holds, so that no time is spent on the rest.
const MAX_CHARS: usize = 1500;

const NO_BREAK: &str = "\u{2060}";

#[derive(Clone)]
pub struct Paragraph {
    text: String,
    size: f32,
    weight: Weight,
}

impl Paragraph {
    pub fn new(text: &str, size: f32, weight: Weight) -> Self {
        Self { text: text.chars().take(MAX_CHARS).collect(), size, weight }
    }
}

/// In the unit of its paragraphs' sizes.
#[derive(Default)]
pub struct Block {
    pub size: [f32; 2],
    pub lines: Vec<Line>,
}

pub struct Line {
    /// The index of its paragraph.
    pub paragraph: usize,
    /// What the glyphs' ranges refer to.
    pub text: String,
    /// From left to right, with `x` from the middle of the block and `y` from its top to the baseline.
    pub glyphs: Vec<LayoutGlyph>,
}

impl Block {
    /// Shrinks, wraps and at last cuts the paragraphs to stay within `bounds`. The first is the heading.
    pub fn set(fonts: &mut Fonts, paragraphs: &[Paragraph], bounds: [f32; 2]) -> Self {
        let mut paragraphs = paragraphs.to_vec();
        paragraphs.iter_mut().for_each(|paragraph| paragraph.text = fonts.printable(&paragraph.text));
        let [.., smallest] = SCALES;
        let mut at = |scale: f32, paragraphs: &[Paragraph]| {
            Some(Self::wrapped(fonts, paragraphs, scale, bounds[0]))
                .filter(|block| block.size[0] <= bounds[0] && block.size[1] <= bounds[1])
        };
        // Japanese wraps in the middle of a word, so a heading would rather be smaller.
        let heading_lines = paragraphs.first().map_or(0, |heading| heading.text.lines().count());
        let is_unwrapped =
            |block: &Self| block.lines.iter().filter(|line| line.paragraph == 0).count() == heading_lines;
        let mut largest = None;
        for block in SCALES.into_iter().filter_map(|scale| at(scale, &paragraphs)) {
            if is_unwrapped(&block) {
                return block;
            }
            largest.get_or_insert(block);
        }
        while largest.is_none() && cut_longest(&mut paragraphs) {
            largest = at(smallest, &paragraphs);
        }
        largest.unwrap_or_default()
    }

    fn wrapped(fonts: &mut Fonts, paragraphs: &[Paragraph], scale: f32, width: f32) -> Self {
        let mut block = Self::default();
        for (index, paragraph) in
            paragraphs.iter().enumerate().filter(|(_, paragraph)| !paragraph.text.is_empty())
        {
            let mut buffer = Buffer::new_empty(Metrics::relative(paragraph.size * scale, LINE_HEIGHT));
            buffer.set_wrap(Wrap::WordOrGlyph);
            buffer.set_size(Some(width), None);
            let text = with_numbers_joined(&paragraph.text);
            let spans = Fonts::spans(&text, paragraph.weight);
            buffer.set_rich_text(spans, &Fonts::attributes(paragraph.weight), Shaping::Advanced, None);
            buffer.shape_until_scroll(&mut fonts.system, false);
            let top = block.size[1];
            for run in buffer.layout_runs() {
                // Glyph 0 is the box, which a cluster gets if no one font has all of it.
                let is_drawn = |glyph: &&LayoutGlyph| {
                    glyph.glyph_id != 0 && run.text[glyph.start..glyph.end] != *NO_BREAK
                };
                let mut glyphs: Vec<_> = run.glyphs.iter().filter(is_drawn).cloned().collect();
                glyphs.sort_by(|a, b| a.x.total_cmp(&b.x));
                let left = glyphs.first().map_or(0.0, |glyph| glyph.x);
                let right = glyphs.iter().map(|glyph| glyph.x + glyph.w).fold(left, f32::max);
                for glyph in &mut glyphs {
                    glyph.x -= (left + right) / 2.0;
                    glyph.y += top + run.line_y;
                }
                block.size = [block.size[0].max(right - left), top + run.line_top + run.line_height];
                block.lines.push(Line { paragraph: index, text: run.text.to_owned(), glyphs });
            }
        }
        block
    }
}

/// Unicode lets a line break between full-width letters and digits, and between a number and its 年.
fn with_numbers_joined(text: &str) -> String {
    let is_wide = |letter: char| matches!(letter, '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ');
    let (mut joined, mut before) = (String::new(), ' ');
    for letter in text.chars() {
        if (is_wide(before) && is_wide(letter)) || (before.is_numeric() && "年月日歳才".contains(letter))
        {
            joined.push_str(NO_BREAK);
        }
        joined.push(letter);
        before = letter;
    }
    joined
}

/// Replaces its last sixth with an ellipsis. Returns whether there was anything left to cut.
fn cut_longest(paragraphs: &mut [Paragraph]) -> bool {
    let texts = paragraphs.iter_mut().map(|paragraph| (paragraph.text.chars().count(), &mut paragraph.text));
    let Some((length, text)) = texts.max_by_key(|(length, _)| *length).filter(|(length, _)| *length > 1)
    else {
        return false;
    };
    *text = text.chars().take((length - 1) * 5 / 6).chain(['…']).collect();
    true
}
