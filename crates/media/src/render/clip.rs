//! One photo or video to one second of the movie.

use std::fs::File;
use std::io;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::media_info::Kind;
use mekiki_domain::picture::Picture;

use super::crop::{self, fitted, project, sides, whole};
use super::fonts::{Fonts, Weight};
use super::framing::Framing;
use super::h264::{Coded, Encoder};
use super::label::Label;
use super::parts::{self, Parts};
use super::text::{Block, Paragraph};
use super::yuv::Yuv;
use super::{FRAME_RATE, Shot, levels};
use crate::error::Rejection;
use crate::frame::reduced;
use crate::pixels::{Channels, resize};
use crate::sound::Sample;
use crate::video::Excerpt;
use crate::{Content, PrepareError, Sink, photo};

/// In pixels. Readable when a landscape movie plays on an upright phone.
const DATE_SIZE: f32 = 46.0;
const DATE_BOUNDS: [f32; 2] = [800.0, 140.0];
const DATE_PADDING: [f32; 2] = [26.0, 8.0];
/// The ground is blurred at this long side, by this much: colours remain, and no shape does.
const GROUND_SIDE: f64 = 160.0;
const GROUND_BLUR: f32 = 6.0;
/// Dark enough for the picture to stand out from it.
const GROUND_BRIGHTNESS: f32 = 0.65;

pub struct Rendered {
    /// The first frame at half size and without its date, for the title card.
    pub tile: Yuv,
    /// One second, or nothing.
    pub sound: Vec<Sample>,
    pub frames: Vec<Coded>,
}

impl Rendered {
    pub fn write(&self, file: &File) -> io::Result<()> {
        let sound = parts::of_sound(&self.sound);
        parts::write(file, self.tile.planes.iter().chain([&sound]).chain(&self.frames).map(Vec::as_slice))
    }

    pub fn read(file: &File, frame: Size) -> io::Result<Self> {
        let mut parts = Parts::of(file);
        let tile = Yuv { size: reduced(frame, 0.5), planes: [parts.read()?, parts.read()?, parts.read()?] };
        let sound = parts.read_sound()?;
        Ok(Self { tile, sound, frames: (0..FRAME_RATE).map(|_| parts.read()).collect::<io::Result<_>>()? })
    }
}

pub fn render(source: &File, shot: &Shot, frame: Size, sink: &mut Sink) -> Result<Rendered, PrepareError> {
    match Content::of(source)? {
        Content::Photo(bytes, format) => {
            let mut stage = Stage::new(shot, shot.size, frame, Kind::Photo)?;
            let long_side = shot.size.long_side() as f32 * stage.framing.magnification();
            let picture = photo::picture(&bytes, format, long_side.round() as u32)?;
            stage.lay_ground(&picture)?;
            let picture = Yuv::of(&picture)?;
            for index in 0..FRAME_RATE {
                sink.show_progress()?;
                let window = stage.framing.window(index as f32 / (FRAME_RATE - 1) as f32);
                stage.show(&picture, project(window, whole(shot.size), whole(picture.size)), 1)?;
            }
            Ok(stage.finish(Vec::new())?)
        }
        Content::Other { head } => render_video(source, &head, shot, frame, sink),
    }
}

fn render_video(
    source: &File,
    head: &[u8],
    shot: &Shot,
    frame: Size,
    sink: &mut Sink,
) -> Result<Rendered, PrepareError> {
    let start = shot.second.unwrap_or(0.0).max(0.0);
    let excerpt = Excerpt { start, frames: FRAME_RATE, frames_per_second: FRAME_RATE };
    let mut stage = None;
    let sound = excerpt.play(
        source,
        head,
        &mut |display, decoded, count| {
            let is_first = stage.is_none();
            let stage = match &mut stage {
                Some(stage) => stage,
                None => stage.insert(Stage::new(shot, display.size(decoded), frame, Kind::Video)?),
            };
            let size = reduced(stage.picture, stage.framing.magnification().into());
            let picture = display.picture(decoded, size).ok_or(Rejection::UnsupportedCompression)?;
            if is_first {
                stage.lay_ground(&picture)?;
            }
            // On even pixels, a window of the frame's own scale is only copied.
            let window = project(stage.framing.first, whole(stage.picture), whole(size));
            let window = Rect(window.0.map(|length| (length / 2.0).round() * 2.0));
            Ok(stage.show(&Yuv::of(&picture)?, window, count)?)
        },
        sink,
    )?;
    Ok(stage.ok_or(Rejection::DamagedVideo)?.finish(levels::clip_sound(&sound))?)
}

/// Composes and encodes a clip's frames.
struct Stage {
    /// The size that `framing` is in.
    picture: Size,
    framing: Framing,
    date: Label,
    date_at: Rect,
    ground: Yuv,
    tile: Option<Yuv>,
    encoder: Encoder,
}

impl Stage {
    fn new(shot: &Shot, picture: Size, frame: Size, kind: Kind) -> io::Result<Self> {
        let faces = crop::rescaled(&shot.faces, shot.size, picture);
        let framing = Framing::new(picture, &faces, frame, kind);
        let mut fonts = Fonts::load()?;
        let date =
            Block::set(&mut fonts, &[Paragraph::new(&shot.date, DATE_SIZE, Weight::Bold)], DATE_BOUNDS);
        let date = Label::new(&mut fonts, &date, DATE_PADDING);
        let date_at = framing.caption(sides(date.size), picture, &faces, frame);
        let (ground, encoder) = (Yuv::black(frame), Encoder::open(frame)?);
        Ok(Self { picture, framing, date, date_at, ground, tile: None, encoder })
    }

    /// It stays still, also behind a video, which is calmer and costs no bits.
    fn lay_ground(&mut self, picture: &Picture) -> io::Result<()> {
        let frame = self.ground.size;
        if self.framing.target == whole(frame) {
            return Ok(());
        }
        let size = reduced(picture.size, GROUND_SIDE / f64::from(picture.size.long_side()));
        let small = resize(&picture.rgb, picture.size, Channels::Rgb, size);
        let small =
            image::RgbImage::from_raw(size.width, size.height, small).expect("pixels match their size");
        let mut blurred =
            Yuv::of(&Picture { size, rgb: image::imageops::blur(&small, GROUND_BLUR).into_raw() })?;
        blurred.dim(GROUND_BRIGHTNESS);
        let middle = crop::window(fitted(sides(frame), sides(size)), whole(size).centre(), whole(size), None);
        self.ground.draw(&blurred, middle.unwrap_or(whole(size)), whole(frame));
        Ok(())
    }

    fn show(&mut self, picture: &Yuv, window: Rect, frames: u32) -> io::Result<()> {
        let mut canvas = self.ground.clone();
        canvas.draw(picture, window, self.framing.target);
        self.tile.get_or_insert_with(|| {
            let mut tile = Yuv::black(reduced(canvas.size, 0.5));
            tile.draw(&canvas, whole(canvas.size), whole(tile.size));
            tile
        });
        self.date.draw(&mut canvas, self.date_at.corners()[0]);
        (0..frames).try_for_each(|_| self.encoder.push(&canvas))
    }

    fn finish(self, sound: Vec<Sample>) -> io::Result<Rendered> {
        Ok(Rendered { tile: self.tile.expect("a clip has frames"), sound, frames: self.encoder.finish()? })
    }
}
