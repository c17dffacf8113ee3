//! The movie's two cards, with words over a mosaic of its clips. Players also show the first before it starts.

use std::fs::File;
use std::io;

use mekiki_domain::geometry::{Rect, Size};

use super::Title;
use super::clip::Rendered;
use super::crop::{sides, whole};
use super::fonts::{Fonts, Weight};
use super::label::Label;
use super::text::{Block, Paragraph};
use super::yuv::Yuv;

/// Across and down. With more, faces are too small to know.
const MAX_TILES: usize = 5;
const MAX_CLOSING_TILES: usize = 3;
/// The dark line between tiles, in pixels.
const SEAM: f32 = 4.0;
const MOSAIC_BRIGHTNESS: f32 = 0.7;
/// In pixels.
const HEADING_SIZE: f32 = 104.0;
const PERIOD_SIZE: f32 = 56.0;
const PADDING: [f32; 2] = [64.0, 36.0];
/// The shares of the frame that the text may take.
const BOUNDS: [f32; 2] = [0.78, 0.4];

/// The `ending` has fewer and later clips.
pub fn draw(title: &Title, ending: bool, clips: &[File], frame: Size) -> io::Result<Yuv> {
    let mut card = Yuv::black(frame);
    let across = clips.len().isqrt().min(if ending { MAX_CLOSING_TILES } else { MAX_TILES });
    let [width, height] = sides(frame).map(|side| side / across as f32);
    for index in 0..across * across {
        let clip = ((index + usize::from(ending)) * clips.len()) / (across * across) - usize::from(ending);
        let tile = Rendered::read(&clips[clip], frame)?.tile;
        let (x, y) = ((index % across) as f32 * width, (index / across) as f32 * height);
        card.draw(
            &tile,
            whole(tile.size),
            Rect([x + SEAM / 2.0, y + SEAM / 2.0, width - SEAM, height - SEAM]),
        );
    }
    card.dim(MOSAIC_BRIGHTNESS);

    let mut fonts = Fonts::load()?;
    let (large, small) =
        if ending { (&title.closing, &title.heading) } else { (&title.heading, &title.period) };
    let paragraphs = [
        Paragraph::new(large, HEADING_SIZE, Weight::Bold),
        Paragraph::new(small, PERIOD_SIZE, Weight::Regular),
    ];
    let text = Block::set(&mut fonts, &paragraphs, [0, 1].map(|axis| sides(frame)[axis] * BOUNDS[axis]));
    let label = Label::new(&mut fonts, &text, PADDING);
    label.draw(&mut card, [0, 1].map(|axis| (sides(frame)[axis] - sides(label.size)[axis]) / 2.0));
    Ok(card)
}
