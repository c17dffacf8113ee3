//! Making files and looking at the results.

use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::process::Command;
use std::sync::LazyLock;

use image::{Rgb, RgbImage};
use mekiki_domain::capture::{Source, UploadDates, capture_time};
use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::{MediaInfo, PrepareSettings};
use mekiki_domain::picture::Picture;
use mekiki_media::{DecoderPool, Output, PrepareError, decode_frame};
use turbojpeg::{PixelFormat, Subsamp};

pub const DECODER: &str = env!("CARGO_BIN_EXE_mekiki-test-decoder");
/// The test card's quarters, in reading order. No turn or flip of it looks the same.
pub const CARD: [[u8; 3]; 4] = [[200, 60, 50], [70, 170, 80], [50, 70, 190], [220, 210, 90]];
pub const CARD_SIZE: Size = Size { width: 128, height: 96 };
/// What lossy coding does to a flat colour. A wrong matrix or range does more.
pub const TOLERANCE: u8 = 6;

pub struct Prepared {
    pub info: MediaInfo,
    pub frames: Vec<Vec<u8>>,
    pub poster: Option<Vec<u8>>,
    pub thumbnail: Vec<u8>,
}

impl Prepared {
    pub fn picture(&self) -> Picture {
        decode_frame(&self.frames[0]).unwrap()
    }

    /// In an album in Tokyo.
    pub fn captured(&self) -> (String, Source) {
        let upload = UploadDates {
            name: "a".into(),
            known: Default::default(),
            sidecar: None,
            modified: None,
            uploaded: jiff::Timestamp::now(),
        };
        let captured =
            capture_time(&self.info.dates, &[upload], &jiff::tz::TimeZone::get("Asia/Tokyo").unwrap());
        (format!("{}{}", captured.local, captured.offset), captured.source)
    }

    #[track_caller]
    pub fn assert_is_card(&self, case: &str) {
        assert_eq!(self.info.size, CARD_SIZE, "{case}");
        for jpeg in self.frames.iter().chain(&self.poster).chain([&self.thumbnail]) {
            assert_quarters(&decode_frame(jpeg).unwrap(), CARD, case);
        }
    }
}

/// Its offset is left at the end.
pub fn file_of(bytes: &[u8]) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Gathers the outputs of `run`, and checks what holds for every file.
pub fn collect(
    run: impl FnOnce(&mut dyn FnMut(Output) -> ControlFlow<()>) -> Result<MediaInfo, PrepareError>,
) -> Result<Prepared, PrepareError> {
    let (mut frames, mut poster, mut thumbnail) = (Vec::new(), None, None);
    let info = run(&mut |output| {
        match output {
            Output::Frame { index, jpeg } => {
                frames.truncate(index);
                frames.push(jpeg);
            }
            Output::Poster(jpeg) => poster = Some(jpeg),
            Output::Thumbnail(jpeg) => thumbnail = Some(jpeg),
            Output::Progress => {}
        }
        ControlFlow::Continue(())
    })?;
    assert_eq!(frames.len(), info.frames.len());
    assert_eq!(poster.is_some(), info.duration.is_some());
    assert!(info.frames.is_sorted() && info.frames.iter().all(|&at| at <= info.duration), "{info:?}");
    Ok(Prepared { info, frames, poster, thumbnail: thumbnail.unwrap() })
}

pub fn try_prepare(bytes: &[u8], settings: &PrepareSettings) -> Result<Prepared, PrepareError> {
    collect(|emit| mekiki_media::prepare(&file_of(bytes), settings, None, emit))
}

pub fn prepare_turned(bytes: &[u8], orientation: u8) -> Prepared {
    collect(|emit| mekiki_media::prepare(&file_of(bytes), &Default::default(), Some(orientation), emit))
        .unwrap()
}

/// In a child process, so that every format is shown to need nothing that confinement forbids.
#[track_caller]
pub fn prepare(bytes: &[u8]) -> Prepared {
    static POOL: LazyLock<DecoderPool> =
        LazyLock::new(|| DecoderPool::new(DECODER.into(), Vec::new(), Default::default()));
    collect(|emit| POOL.prepare(&file_of(bytes), &PrepareSettings::default(), None, emit)).unwrap()
}

#[track_caller]
pub fn rejection_code(result: Result<Prepared, PrepareError>) -> String {
    match result.map(|prepared| prepared.info) {
        Err(PrepareError::Rejected(cause)) => cause.code,
        other => panic!("not rejected: {other:?}"),
    }
}

pub fn quarters(size: Size, colours: [[u8; 3]; 4]) -> RgbImage {
    let Size { width, height } = size;
    RgbImage::from_fn(width, height, |x, y| Rgb(colours[(y * 2 / height * 2 + x * 2 / width) as usize]))
}

pub fn card() -> RgbImage {
    quarters(CARD_SIZE, CARD)
}

/// The card as it must be stored for this EXIF orientation to make it upright.
pub fn stored_card(orientation: u8) -> RgbImage {
    let inverse = [1, 2, 3, 4, 5, 8, 7, 6][usize::from(orientation) - 1];
    let mut image = image::DynamicImage::from(card());
    image.apply_orientation(image::metadata::Orientation::from_exif(inverse).unwrap());
    image.into_rgb8()
}

/// The colour in the middle of each quarter.
pub fn quarters_of(picture: &Picture) -> [[u8; 3]; 4] {
    let Size { width, height } = picture.size;
    [(1, 1), (3, 1), (1, 3), (3, 3)]
        .map(|(x, y)| picture.rgb.as_chunks().0[(height * y / 4 * width + width * x / 4) as usize])
}

#[track_caller]
pub fn assert_quarters(picture: &Picture, expected: [[u8; 3]; 4], case: &str) {
    let found = quarters_of(picture);
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= TOLERANCE), "{case}: {found:?} is not {expected:?}");
}

pub fn jpeg_with(image: &RgbImage, configure: impl FnOnce(&mut turbojpeg::Compressor)) -> Vec<u8> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let mut compressor = turbojpeg::Compressor::new().unwrap();
    compressor.set_quality(95).unwrap();
    compressor.set_subsamp(Subsamp::Sub2x2).unwrap();
    configure(&mut compressor);
    let image = turbojpeg::Image {
        pixels: &image.as_raw()[..],
        width,
        pitch: width * 3,
        height,
        format: PixelFormat::RGB,
    };
    compressor.compress_to_vec(image).unwrap()
}

pub fn jpeg(image: &RgbImage) -> Vec<u8> {
    jpeg_with(image, |_| {})
}

pub fn with_segment(jpeg: &[u8], marker: u8, parts: &[&[u8]]) -> Vec<u8> {
    let payload = parts.concat();
    [&jpeg[..2], &[0xff, marker], &(payload.len() as u16 + 2).to_be_bytes(), &payload, &jpeg[2..]].concat()
}

pub fn with_exif(jpeg: &[u8], tiff: &[u8]) -> Vec<u8> {
    with_segment(jpeg, 0xe1, &[b"Exif\0\0", tiff])
}

pub fn encoded(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn card_png() -> Vec<u8> {
    encoded(card(), image::ImageFormat::Png)
}

pub fn position(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}

/// Runs `program` in a folder where `input` is the file `in`, and returns the file named last.
pub fn run(program: &str, input: &[u8], arguments: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let result =
        Command::new(program).args(arguments.split_whitespace()).current_dir(&folder).output().unwrap();
    assert!(result.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&result.stderr));
    std::fs::read(folder.path().join(arguments.split_whitespace().last().unwrap())).unwrap()
}

pub fn ffmpeg(input: &[u8], arguments: &str) -> Vec<u8> {
    run("ffmpeg", input, &format!("-v error -nostdin {arguments}"))
}

/// One second of `image`. The options end with the file's name.
pub fn clip(image: RgbImage, options: &str) -> Vec<u8> {
    let png = encoded(image, image::ImageFormat::Png);
    ffmpeg(&png, &format!("-f image2 -loop 1 -r 25 -t 1 -i in -pix_fmt yuv420p {options}"))
}

pub fn xmp(description: &str) -> String {
    format!(
        r#"<?xpacket begin=""?><x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
        xmlns:ps="http://ns.adobe.com/photoshop/1.0/" xmlns:xap="http://ns.adobe.com/xap/1.0/"
        xmlns:exif="http://ns.adobe.com/exif/1.0/" {description}</rdf:Description></rdf:RDF></x:xmpmeta>"#
    )
}

pub fn iso_box(kind: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    [&(content.len() as u32 + 8).to_be_bytes(), kind, &content[..]].concat()
}
