//! Decoded pictures to stored frames: which are worth keeping, and which is the poster.

use ffmpeg_next::frame;
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;
use twox_hash::XxHash3_128;

use super::container::Container;
use super::display::Display;
use super::schedule::{MIN_SAMPLES, SLACK_SECONDS};
use crate::error::{PrepareError, Rejection};
use crate::frame::{encode_frame, within};
use crate::pixels::Colour;
use crate::poster::{POSTER_ADVANTAGE, contrast};
use crate::{Output, Sink};

/// Samples are compared in squares of this side. Anyone large enough for the models to find covers a whole
/// one, while grain averages out.
const CELL_PIXELS: usize = 8;
/// In levels of any one colour. Grain and compression moved the cells of generated still clips by less.
const LEAST_CHANGE: u16 = 10;
/// A still stretch keeps a sample this often, so that it has a say in the video's scenes and highlights.
const LONGEST_STILL_SECONDS: f64 = 10.0;

pub struct Samples {
    display: Display,
    max_pixels: u32,
    /// The first picture's, before turning.
    stored_size: Option<Size>,
    seconds: Vec<f64>,
    /// Of the last sample that was kept.
    cells: Cells,
    unchanged: usize,
    /// The latest sample, if it was dropped. The last is kept after all, so that the end is always seen.
    dropped: Option<(f64, Picture)>,
    missing: usize,
    poster: Option<Poster>,
    hash: XxHash3_128,
}

/// The sum of each colour in each cell.
#[derive(Default)]
struct Cells(Vec<u16>);

struct Poster {
    contrast: f64,
    picture: Picture,
    jpeg: Vec<u8>,
}

pub struct Sampled {
    /// Upright.
    pub size: Size,
    /// Of each frame.
    pub seconds: Vec<f64>,
    pub poster: Picture,
    /// Of all samples, before they were turned.
    pub hash: u128,
}

impl Samples {
    pub fn new(container: &Container, max_pixels: u32) -> Self {
        Self {
            display: Display::of(container),
            max_pixels,
            stored_size: None,
            seconds: Vec::new(),
            cells: Cells::default(),
            unchanged: 0,
            dropped: None,
            missing: 0,
            poster: None,
            hash: XxHash3_128::new(),
        }
    }

    /// `decoded` is `None` where the decoder gave no picture.
    pub fn add(
        &mut self,
        second: f64,
        decoded: Option<&frame::Video>,
        sink: &mut Sink,
    ) -> Result<(), PrepareError> {
        let Some(picture) = decoded.and_then(|decoded| self.upright_picture(decoded)) else {
            self.missing += 1;
            return Ok(());
        };
        let cells = Cells::of(&picture);
        if !self.must_keep(second) && cells.are_like(&self.cells) {
            self.unchanged += 1;
            self.dropped = Some((second, picture));
            return Ok(());
        }
        (self.cells, self.dropped) = (cells, None);
        self.keep(second, picture, sink)
    }

    fn keep(&mut self, second: f64, picture: Picture, sink: &mut Sink) -> Result<(), PrepareError> {
        let jpeg = encode_frame(&picture);
        let contrast = contrast(&picture.rgb);
        if self.poster.as_ref().is_none_or(|poster| contrast > poster.contrast * POSTER_ADVANTAGE) {
            self.poster = Some(Poster { contrast, picture, jpeg: jpeg.clone() });
        }
        sink.send(Output::Frame { index: self.seconds.len(), jpeg })?;
        self.seconds.push((second * 1000.0).round() / 1000.0);
        Ok(())
    }

    pub fn are_mostly_missing(&self) -> bool {
        self.missing >= self.seconds.len() + self.unchanged
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<Sampled, PrepareError> {
        if let Some((second, picture)) = self.dropped.take() {
            self.keep(second, picture, sink)?;
        }
        let (poster, size) = self.poster.zip(self.stored_size).ok_or(Rejection::DamagedVideo)?;
        sink.send(Output::Poster(poster.jpeg))?;
        let size = self.display.orientation.size(size);
        Ok(Sampled { size, seconds: self.seconds, poster: poster.picture, hash: self.hash.finish_128() })
    }

    fn must_keep(&self, second: f64) -> bool {
        self.seconds.len() < MIN_SAMPLES.into()
            || self.seconds.last().is_some_and(|last| second - last + SLACK_SECONDS >= LONGEST_STILL_SECONDS)
    }

    fn upright_picture(&mut self, decoded: &frame::Video) -> Option<Picture> {
        self.stored_size.get_or_insert(Size { width: decoded.width(), height: decoded.height() });
        let size = within(self.display.unturned_size(decoded), self.max_pixels.into());
        let picture = Display::planes(decoded).to_srgb(size, &Colour::of_frame(decoded))?;
        self.hash.write(&picture.rgb);
        Some(self.display.orientation.apply(picture))
    }
}

impl Cells {
    /// The cells at the right and bottom edge may be smaller, and then need a greater change.
    fn of(picture: &Picture) -> Self {
        let (length, mut sums) = (3 * picture.size.width as usize, Vec::new());
        for band in picture.rgb.chunks(CELL_PIXELS * length) {
            let mut columns = vec![0; length];
            for row in band.chunks(length) {
                columns.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u16::from(value));
            }
            for cell in columns.chunks(3 * CELL_PIXELS) {
                sums.extend([0, 1, 2].map(|colour| cell[colour..].iter().step_by(3).sum::<u16>()));
            }
        }
        Self(sums)
    }

    /// One changed cell is enough to differ: an average over the picture would hide a small person.
    fn are_like(&self, other: &Self) -> bool {
        let least = LEAST_CHANGE * (CELL_PIXELS * CELL_PIXELS) as u16;
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(a, &b)| a.abs_diff(b) < least)
    }
}
