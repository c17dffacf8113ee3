//! Composes a clip's frames, from ground, picture and date, and encodes them.

use std::io;

use image::{GrayImage, imageops};
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::media_info::Kind;

use super::Shot;
use super::crop::{self, fitted, sides, whole};
use super::fonts::{Fonts, Weight};
use super::framing::Framing;
use super::h264::{Coded, Encoder};
use super::label::Label;
use super::text::{Block, Paragraph};
use super::yuv::{self, STEPS, Yuv};

/// In pixels. Readable when a landscape movie plays on an upright phone.
const DATE_SIZE: f32 = 46.0;
const DATE_HEIGHT: f32 = 140.0;
const DATE_WIDTH_SHARE: f32 = 0.8;
const DATE_PADDING: [f32; 2] = [26.0, 8.0];
/// The ground is blurred at this fraction of the frame's size, by this much: colours remain, and no shape does.
const GROUND_REDUCTION: u32 = 12;
const GROUND_BLUR: f32 = 6.0;
/// Dark enough for the picture to stand out from it.
const GROUND_BRIGHTNESS: f32 = 0.65;

pub struct Composer {
    /// The size that `framing` is in.
    pub picture: Size,
    pub framing: Framing,
    frame: Size,
    date: Label,
    date_at: Rect,
    /// Made from the first picture. It stays still behind a video too, which is calmer and costs no bits.
    ground: Option<Yuv>,
    tile: Option<Yuv>,
    encoder: Encoder,
}

impl Composer {
    pub fn new(shot: &Shot, picture: Size, frame: Size, kind: Kind) -> io::Result<Self> {
        let faces = crop::rescaled(&shot.faces, shot.size, picture);
        let framing = Framing::new(picture, &faces, frame, kind);
        let mut fonts = Fonts::load()?;
        let caption = [std::slice::from_ref(&shot.date), &shot.people].concat().join(" · ");
        let bounds = [sides(frame)[0] * DATE_WIDTH_SHARE, DATE_HEIGHT];
        let date = Block::set(&mut fonts, &[Paragraph::new(&caption, DATE_SIZE, Weight::Bold)], bounds);
        let date = Label::new(&mut fonts, &date, DATE_PADDING);
        let date_at = framing.caption(sides(date.size), picture, &faces, frame);
        let encoder = Encoder::open(frame, kind)?;
        Ok(Self { picture, framing, frame, date, date_at, ground: None, tile: None, encoder })
    }

    /// `window` is in the pixels of `picture`.
    pub fn show(&mut self, picture: &Yuv, window: Rect, frames: u32) -> io::Result<()> {
        let mut canvas = match self.framing.target == whole(self.frame) {
            true => Yuv::black(self.frame),
            false => self.ground.get_or_insert_with(|| ground(picture, self.frame)).clone(),
        };
        canvas.draw(picture, window, self.framing.target);
        self.tile.get_or_insert_with(|| stretched(&canvas, whole(self.frame), tile_size(self.frame)));
        self.date.draw(&mut canvas, self.date_at.corners()[0]);
        (0..frames).try_for_each(|_| self.encoder.push(&canvas))
    }

    /// The first frame, small and without its date, and all frames encoded.
    pub fn finish(self) -> io::Result<(Yuv, Vec<Coded>)> {
        Ok((self.tile.expect("a clip has frames"), self.encoder.finish()?))
    }
}

pub fn tile_size(frame: Size) -> Size {
    Size { width: frame.width / 2, height: frame.height / 2 }
}

fn ground(picture: &Yuv, frame: Size) -> Yuv {
    let all = whole(picture.size);
    let middle =
        crop::window(fitted(sides(frame), sides(picture.size)), all.centre(), all, None).unwrap_or(all);
    let size = Size { width: frame.width / GROUND_REDUCTION, height: frame.height / GROUND_REDUCTION };
    let mut small = stretched(picture, middle, size);
    for ((plane, width), step) in small.planes.iter_mut().zip(yuv::widths(size)).zip(STEPS) {
        let sharp = GrayImage::from_raw(width as u32, (plane.len() / width) as u32, plane.clone());
        *plane =
            imageops::blur(&sharp.expect("a plane has whole rows"), GROUND_BLUR / step as f32).into_raw();
    }
    small.dim(GROUND_BRIGHTNESS);
    stretched(&small, whole(size), frame)
}

fn stretched(picture: &Yuv, window: Rect, size: Size) -> Yuv {
    let mut result = Yuv::black(size);
    result.draw(picture, window, whole(size));
    result
}
