//! Test media, made from the public-domain samples.

use std::path::PathBuf;
use std::process::Command;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

const SAMPLES: [&str; 5] = ["astronaut", "cat", "coffee", "grace-hopper", "rocket"];

pub fn sample_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../samples", &format!("{name}.jpg")].iter().collect()
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).unwrap()
}

/// The same picture in other bytes.
pub fn marked(jpeg: &[u8], mark: impl ToString) -> Vec<u8> {
    with_segment(jpeg, 0xfe, mark.to_string().as_bytes())
}

/// With a capture time in the file.
pub fn dated(jpeg: &[u8], time: &str) -> Vec<u8> {
    let xmp = xmp(&format!(r#"exif:DateTimeOriginal="{time}""#));
    with_segment(jpeg, 0xe1, &[b"http://ns.adobe.com/xap/1.0/\0", xmp.as_slice()].concat())
}

pub fn xmp(properties: &str) -> Vec<u8> {
    format!(
        r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description {properties}
           xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"/></rdf:RDF>"#
    )
    .into_bytes()
}

/// With EXIF's orientation, and the same pixels.
pub fn oriented(jpeg: &[u8], value: u8) -> Vec<u8> {
    let entry = [0, 1, 0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, value, 0, 0, 0, 0, 0, 0];
    with_segment(jpeg, 0xe1, &[b"Exif\0\0MM\0*\0\0\0\x08", entry.as_slice()].concat())
}

/// A sample through an FFmpeg filter.
pub fn filtered(name: &str, filter: &str) -> Vec<u8> {
    ffmpeg(name, &["-vf", filter, "-frames:v", "1", "-q:v", "2"], "jpg")
}

/// Pictures that are all unalike, each with a grey of ten times its number in the middle. The first shows a face.
pub fn numbered_pictures(count: usize) -> Vec<Vec<u8>> {
    let parts = ["0:0", "iw-ow:ih-oh", "iw-ow:0", "0:ih-oh", "(iw-ow)/2:(ih-oh)/2"];
    let looks = ["null", "negate", "hue=h=120,vflip", "edgedetect", "transpose,hue=s=0"];
    let picture = |number: usize| {
        let (part, look) = (parts[number / 5], looks[number / 5]);
        let mark =
            format!("drawbox=x=280:y=150:w=80:h=60:t=fill:c=0x{}", format!("{:02x}", number * 10).repeat(3));
        filtered(
            SAMPLES[number % 5],
            &format!("crop=iw*0.7:ih*0.7:{part},{look},scale=640:360,setsar=1,format=rgb24,{mark}"),
        )
    };
    (0..count).map(picture).collect()
}

/// Parts of the samples, drawn by `seed`, through an FFmpeg filter.
pub fn random_crops(count: usize, seed: u64, filter: &str) -> Vec<Vec<u8>> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut crop = || {
        let [size, x, y] = [0.5..1.0, 0.0..1.0, 0.0..1.0].map(|range| random.random_range::<f32, _>(range));
        let crop = format!("crop=iw*{size}:ih*{size}:(iw-ow)*{x}:(ih-oh)*{y},{filter}");
        marked(&filtered(SAMPLES[random.random_range(0..SAMPLES.len())], &crop), random.random::<u64>())
    };
    (0..count).map(|_| crop()).collect()
}

pub fn two_people() -> Vec<u8> {
    let other = sample_path("grace-hopper");
    let arguments = [
        "-i",
        other.to_str().unwrap(),
        "-filter_complex",
        "[1]scale=-2:512[right];[0][right]hstack",
        "-frames:v",
        "1",
        "-q:v",
        "2",
    ];
    ffmpeg("astronaut", &arguments, "jpg")
}

/// At 12 megapixels, with a date and a place.
pub fn from_a_phone(jpeg: &[u8]) -> Vec<u8> {
    let source = tempfile::NamedTempFile::with_suffix(".jpg").unwrap();
    std::fs::write(&source, jpeg).unwrap();
    let filter = "[1]scale=4032:-2,pad=4032:3024:0:oh-ih[large]";
    let arguments = [
        "-i",
        source.path().to_str().unwrap(),
        "-filter_complex",
        filter,
        "-map",
        "[large]",
        "-frames:v",
        "1",
    ];
    let xmp = r#"<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="2024-05-03T14:52:07+09:00"
            exif:GPSLatitude="35,39.5167N" exif:GPSLongitude="139,42.0333E"/></rdf:RDF></x:xmpmeta>"#;
    with_segment(
        &ffmpeg("cat", &arguments, "jpg"),
        0xe1,
        format!("http://ns.adobe.com/xap/1.0/\0{xmp}").as_bytes(),
    )
}

/// A clip that shows a sample, with QuickTime metadata given as `key=value`.
pub fn clip(name: &str, seconds: u32, metadata: &str) -> Vec<u8> {
    let length = seconds.to_string();
    let video =
        ["-t", &length, "-r", "10", "-vf", "scale=320:-2", "-pix_fmt", "yuv420p", "-preset", "ultrafast"];
    ffmpeg(name, &[&video[..], &["-movflags", "use_metadata_tags", "-metadata", metadata]].concat(), "mov")
}

/// A clip that shows one sample and then another, for `seconds` each.
pub fn two_scenes(first: &str, second: &str, seconds: u32) -> Vec<u8> {
    let fit = format!("scale=320:240,setsar=1,fps=5,trim=duration={seconds}");
    let (second, filter) = (sample_path(second), format!("[0]{fit}[a];[1]{fit}[b];[a][b]concat"));
    let input = ["-loop", "1", "-i", second.to_str().unwrap()];
    ffmpeg(first, &[&input[..], &["-filter_complex", &filter, "-pix_fmt", "yuv420p"]].concat(), "mov")
}

/// Two seconds of a sample and a tone, in the codecs that FFmpeg's `arguments` name.
pub fn video(name: &str, arguments: &str, extension: &str) -> Vec<u8> {
    let arguments = format!("-f lavfi -i sine=d=2 -t 2 -r 25 {arguments}");
    ffmpeg(name, &Vec::from_iter(arguments.split(' ')), extension)
}

/// Six seconds of a sample, with a tone in one of them.
pub fn loud_at(second: u32) -> Vec<u8> {
    let sound = format!("sine=d=6,volume='between(t,{second},{second}+1)':eval=frame");
    let video = ["-t", "6", "-r", "10", "-vf", "scale=320:-2", "-pix_fmt", "yuv420p", "-preset", "ultrafast"];
    ffmpeg("astronaut", &[&["-f", "lavfi", "-i", &sound], &video[..]].concat(), "mov")
}

/// The photo and the video of a Live Photo.
pub fn live_photo(name: &str, identifier: &str) -> (Vec<u8>, Vec<u8>) {
    // A big-endian directory of one entry, whose value follows it.
    let directory = |tag: u16, kind: u16, count: usize, offset: u32| {
        [
            &1u16.to_be_bytes()[..],
            &tag.to_be_bytes(),
            &kind.to_be_bytes(),
            &(count as u32).to_be_bytes(),
            &offset.to_be_bytes(),
            &[0; 4],
        ]
        .concat()
    };
    let maker_note = [
        b"Apple iOS\0\0\x01MM",
        &directory(0x11, 2, identifier.len() + 1, 32)[..],
        identifier.as_bytes(),
        b"\0",
    ]
    .concat();
    let exif = [
        b"Exif\0\0MM\0*\0\0\0\x08",
        &directory(0x8769, 4, 1, 26)[..],
        &directory(0x927c, 7, maker_note.len(), 44),
        &maker_note,
    ]
    .concat();
    (
        with_segment(&sample(name), 0xe1, &exif),
        clip(name, 2, &format!("com.apple.quicktime.content.identifier={identifier}")),
    )
}

fn with_segment(jpeg: &[u8], marker: u8, content: &[u8]) -> Vec<u8> {
    [&jpeg[..2], &[0xff, marker], &(content.len() as u16 + 2).to_be_bytes(), content, &jpeg[2..]].concat()
}

fn ffmpeg(name: &str, arguments: &[&str], extension: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join(format!("made.{extension}"));
    let mut command = Command::new("ffmpeg");
    command
        .args(["-v", "error", "-nostdin", "-loop", "1", "-i"])
        .arg(sample_path(name))
        .args(arguments)
        .arg(&output);
    assert!(command.status().expect("ffmpeg is on PATH").success());
    std::fs::read(output).unwrap()
}

/// A second of sound.
pub fn tone() -> Vec<u8> {
    ffmpeg("cat", &["-f", "lavfi", "-i", "sine=d=1", "-map", "1"], "wav")
}
