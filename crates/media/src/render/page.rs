//! One photo on its page: its layout, and exactly the pixels that are printed.

use std::collections::HashSet;
use std::fs::File;
use std::io;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Picture;
use turbojpeg::Subsamp;

use super::Shot;
use super::crop::{self, project, whole};
use super::fonts::{Fonts, Weight};
use super::layout::{CAPTION, Layout};
use super::parts::{self, Parts};
use super::text::{Block, Paragraph};
use crate::error::Rejection;
use crate::{Content, PrepareError, frame, photo};

/// In millimetres: 9.5 and 8.5 points.
const DATE_SIZE: f32 = 3.35;
const PEOPLE_SIZE: f32 = 3.0;
/// People share lines rather than take more than this, which leaves the photo its room, up to as many
/// as one line holds.
const PEOPLE_LINES: usize = 3;
const MAX_PEOPLE_IN_A_LINE: usize = 4;
/// No artefact shows in print. Colour keeps its full resolution.
const QUALITY: i32 = 93;

pub struct Rendered {
    /// All on the page.
    pub shots: Vec<Shot>,
    pub layout: Layout,
    pub jpeg: Vec<u8>,
}

impl Rendered {
    pub fn write(&self, file: &File) -> io::Result<()> {
        parts::write(file, [&serde_json::to_vec(&(&self.shots, self.layout))?[..], &self.jpeg])
    }

    pub fn read(file: &File) -> io::Result<Self> {
        let mut parts = Parts::of(file);
        let (shots, layout) = serde_json::from_slice(&parts.read()?)?;
        Ok(Self { shots, layout, jpeg: parts.read()? })
    }
}

pub fn render(source: &File, shots: Vec<Shot>, index: usize, place: usize) -> Result<Rendered, PrepareError> {
    let shot = &shots[index];
    let Content::Photo(bytes, format) = Content::of(source)? else {
        return Err(Rejection::UnsupportedFormat.into());
    };
    let caption = caption(&mut Fonts::load()?, &shots).size;
    let lay_out = |size: Size| match shots.len() {
        1 => Layout::new(size, &crop::rescaled(&shot.faces, shot.size, size), caption, place),
        _ => Layout::shared(&Vec::from_iter(shots.iter().map(|shot| shot.size)), index, size, caption),
    };
    let decode = |size: Size, layout: Layout| {
        let long_side = (size.long_side() as f32 * layout.scale().min(1.0)).ceil() as u32;
        photo::picture(&bytes, format, shot.orientation, long_side).map(|picture| (picture, long_side))
    };
    let (mut size, mut layout) = (shot.size, lay_out(shot.size));
    let (mut picture, expected) = decode(size, layout)?;
    if picture.size.long_side() < expected {
        // A RAW file's preview can have fewer pixels than the photo that it represents.
        (size, layout) = (picture.size, lay_out(picture.size));
        picture = decode(size, layout)?.0;
    }
    let printed = cropped(&picture, project(layout.crop, whole(size), whole(picture.size)));
    let jpeg = frame::encode(&printed.rgb, printed.size, QUALITY, Subsamp::None);
    Ok(Rendered { shots, layout, jpeg })
}

/// The dates and any new place, and beneath them the people.
pub fn caption(fonts: &mut Fonts, shots: &[Shot]) -> Block {
    let once = |texts: &mut dyn Iterator<Item = &String>| {
        let mut seen = HashSet::new();
        Vec::from_iter(texts.filter(|text| seen.insert(*text)).cloned())
    };
    let mut dates = once(&mut shots.iter().map(|shot| &shot.date));
    dates.drain(1..dates.len().max(2) - 1);
    let heading =
        [vec![dates.join(" – ")], once(&mut shots.iter().flat_map(|shot| &shot.place))].concat().join(" · ");
    let people = once(&mut shots.iter().flat_map(|shot| &shot.people));
    let in_a_line = people.len().div_ceil(PEOPLE_LINES).clamp(1, MAX_PEOPLE_IN_A_LINE);
    let people = people.chunks(in_a_line).map(|line| line.join(" / ")).collect::<Vec<_>>().join("\n");
    let paragraphs = [
        Paragraph::new(&heading, DATE_SIZE, Weight::Bold),
        Paragraph::new(&people, PEOPLE_SIZE, Weight::Regular),
    ];
    Block::set(fonts, &paragraphs, CAPTION)
}

/// Every pixel that `window` touches.
fn cropped(picture: &Picture, window: Rect) -> Picture {
    let [start, end] = window.within(picture.size).corners();
    let ([left, top], [right, bottom]) = (start.map(|at| at as usize), end.map(|at| at.ceil() as usize));
    let rows = picture.rgb.chunks_exact(picture.size.width as usize * 3).take(bottom).skip(top);
    let rgb = rows.map(|row| &row[left * 3..right * 3]).collect::<Vec<_>>().concat();
    Picture { size: Size { width: (right - left) as u32, height: (bottom - top) as u32 }, rgb }
}
