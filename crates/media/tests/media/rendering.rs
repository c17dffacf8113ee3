//! Rendering movies and books, and looking at them as a player or a printer would.

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::process::Command;
use std::sync::LazyLock;

use image::{Rgb, RgbImage};
use mekiki_domain::geometry::{Rect, Size};
use mekiki_media::DecoderLimits;
use mekiki_media::render::{Clip, Renderer, Shot, Title};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;
use crate::tiff::{self, Value::*};

pub const LANDSCAPE: Size = Size { width: 1920, height: 1080 };
pub const PORTRAIT: Size = Size { width: 1080, height: 1920 };
/// All that a filter graph, a subtitle or a PDF string would take for syntax.
pub const SYNTAX: &str = r#"a'b"c:d\n%{pts};[e],{\an8}(f)) <g>&=%s"#;
/// What tests paint faces in.
const FACE: [u8; 3] = [255, 0, 255];

pub static RENDERER: LazyLock<Renderer> =
    LazyLock::new(|| Renderer::new(DECODER.into(), Vec::new(), DecoderLimits::default()));

pub fn go_on() -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub fn size(width: u32, height: u32) -> Size {
    Size { width, height }
}

pub fn shot(size: Size) -> Shot {
    Shot {
        size,
        orientation: None,
        faces: Vec::new(),
        second: None,
        date: String::new(),
        place: None,
        people: Vec::new(),
    }
}

pub fn title(heading: &str, period: &str) -> Title {
    Title { heading: heading.into(), period: period.into(), closing: "つづく".into() }
}

#[track_caller]
pub fn clip_of(source: &[u8], shot: &Shot, frame: Size) -> Clip {
    RENDERER.clip(&file_of(source), shot, frame, &mut go_on).unwrap()
}

#[track_caller]
pub fn movie_of(title: &Title, clips: &[Clip], music: Option<&[u8]>, frame: Size) -> Vec<u8> {
    let (clips, music) = (clips.iter().collect::<Vec<_>>(), music.map(file_of));
    contents(RENDERER.movie(title, &clips, music.as_ref(), frame, &mut go_on).unwrap())
}

/// From its offset on.
pub fn contents(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// The frames for which FFmpeg's expression `select` holds, scaled to `size`. Any decoding error fails.
pub fn frames_of(movie: &[u8], select: &str, Size { width, height }: Size) -> Vec<RgbImage> {
    let filters = format!("select='{select}',scale={width}:{height}:flags=area+accurate_rnd+full_chroma_int");
    let options = format!("-xerror -i in -vf {filters} -fps_mode passthrough -pix_fmt rgb24 a.rgb");
    let frames = ffmpeg(movie, &options);
    let frames = frames.chunks((width * height * 3) as usize);
    frames.map(|frame| RgbImage::from_raw(width, height, frame.to_vec()).unwrap()).collect()
}

/// What `program` prints of `input`, which is the file `in`. It must have no complaint.
pub fn printed(program: &str, input: &[u8], arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let result = Command::new(program).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    assert!(
        result.status.success() && result.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&result.stderr)
    );
    String::from_utf8(result.stdout).unwrap()
}

pub fn with_faces(size: Size, ground: [u8; 3], faces: &[Rect]) -> RgbImage {
    let mut image = RgbImage::from_pixel(size.width, size.height, Rgb(ground));
    for face in faces {
        let [[left, top], [right, bottom]] = face.corners().map(|corner| corner.map(|at| at as u32));
        (top..bottom).for_each(|y| (left..right).for_each(|x| image.put_pixel(x, y, Rgb(FACE))));
    }
    image
}

/// The box around the pixels that pass `test`.
pub fn bounds_of(image: &RgbImage, test: impl Fn([u8; 3]) -> bool) -> Option<Rect> {
    let found = image.enumerate_pixels().filter(|(.., pixel)| test(pixel.0));
    let edges = found.map(|(x, y, _)| [x, y, x + 1, y + 1].map(|at| at as f32));
    let [left, top, right, bottom] =
        edges.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
    Some(Rect::spanning([left, top], [right, bottom]))
}

pub fn is_face([red, green, blue]: [u8; 3]) -> bool {
    red > 190 && green < 70 && blue > 190
}

pub fn holds(outer: Rect, inner: Rect, slack: f32) -> bool {
    let ([start, end], [first, last]) = (outer.corners(), inner.corners());
    (0..2).all(|axis| start[axis] - slack <= first[axis] && last[axis] <= end[axis] + slack)
}

pub fn whole(size: Size) -> Rect {
    Rect([0.0, 0.0, size.width as f32, size.height as f32])
}

/// Where `rect` is when `from` is stretched onto `to`.
pub fn seen_at(Rect(rect): Rect, Rect(from): Rect, Rect(to): Rect) -> Rect {
    let (across, down) = (to[2] / from[2], to[3] / from[3]);
    Rect([
        to[0] + (rect[0] - from[0]) * across,
        to[1] + (rect[1] - from[1]) * down,
        rect[2] * across,
        rect[3] * down,
    ])
}

/// Nothing but `jpeg`'s pixels may reach a movie or a book, and so not this name.
pub const CAMERA: &str = "Tattletale";

pub fn with_camera_and_place(jpeg: &[u8], orientation: u16) -> Vec<u8> {
    let degrees = || Fractions(vec![[35, 1], [40, 1], [0, 1]]);
    let place = Directory(vec![(1, Text("N")), (2, degrees()), (3, Text("E")), (4, degrees())]);
    let tags = vec![(tiff::MAKE, Text(CAMERA)), (tiff::ORIENTATION, Short(orientation)), (tiff::GPS, place)];
    with_exif(jpeg, &tiff::tiff(tags))
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A picture of a usual or of any size, with faces that may reach over its edges.
pub fn pictures() -> impl Strategy<Value = (Size, Vec<Rect>)> {
    let usual =
        prop::sample::select(vec![(4032, 3024), (3024, 4032), (1920, 1080), (3000, 3000), (12000, 3000)]);
    let face = (-0.02..0.95f32, -0.02..0.95f32, 0.02..0.4f32);
    (prop_oneof![usual, (16..9000u32, 16..9000u32)], prop::collection::vec(face, 0..4)).prop_map(
        |((width, height), faces)| {
            let short = width.min(height) as f32;
            let face = |(x, y, side): (f32, f32, f32)| {
                Rect([x * width as f32, y * height as f32, side * short, side * short * 1.2])
            };
            (size(width, height), faces.into_iter().map(face).collect())
        },
    )
}

/// A face with a little hair and chin, as far as the picture has them.
pub fn head(Rect([x, y, width, height]): Rect, picture: Size) -> Rect {
    Rect([x - width * 0.15, y - height * 0.3, width * 1.3, height * 1.4]).within(picture)
}
