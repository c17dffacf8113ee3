//! Files that are damaged, too large, or not media at all.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use image::ImageFormat;
use mekiki_domain::media_info::{MAX_FILE_BYTES, PrepareSettings};
use mekiki_media::{PrepareError, decode_frame};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::heif::Heic;
use crate::support::*;
use crate::tiff;

fn code(bytes: &[u8]) -> String {
    rejection_code(try_prepare(bytes, &PrepareSettings::default()))
}

#[test]
fn what_is_not_media_is_rejected_with_its_cause() {
    assert_eq!(code(b""), "empty");
    assert_eq!(code(b"<html><body>404</body></html>"), "unsupported_format");
    assert_eq!(
        code(br#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>"#),
        "unsupported_format"
    );
    assert_eq!(code(&ffmpeg(b"", "-f lavfi -i sine=d=1 a.mp4")), "no_picture");
    let with_cover = "-f lavfi -i sine=d=1 -i in -map 0 -map 1 -c:v png -disposition:v attached_pic a.m4a";
    assert_eq!(code(&ffmpeg(&card_png(), with_cover)), "no_picture");
    assert_eq!(code(&clip(card(), "-c:v utvideo a.avi")), "unsupported_format");
    assert_eq!(code(&clip(card(), "a.mp4")[..900]), "damaged");
    assert_eq!(code(&jpeg(&card())[..300]), "damaged");
    assert_eq!(code(&card_png()[..100]), "damaged");
}

#[test]
fn a_playlist_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("other.ts");
    std::fs::write(&other, clip(card(), "a.ts")).unwrap();
    let other = other.display();
    assert_eq!(code(format!("ffconcat version 1.0\nfile {other}\n").as_bytes()), "unsupported_format");
    let playlist = format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n");
    assert_eq!(code(playlist.as_bytes()), "unsupported_format");
}

#[test]
fn past_a_limit_a_file_is_refused() {
    let mut huge = jpeg(&card());
    let frame = position(&huge, &[0xff, 0xc0]).unwrap();
    huge[frame + 5..frame + 9].copy_from_slice(&[0x44, 0, 0x44, 0]);
    assert_eq!(code(&huge), "too_large");

    let mut png = Vec::new();
    png::Encoder::new(&mut png, 20_000, 20_000)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0])
        .unwrap();
    assert_eq!(code(&png), "too_large");

    let five_hours = "-vf setpts=N*750/TB -fps_mode passthrough -bf 0 a.mkv";
    assert_eq!(code(&clip(card(), five_hours)), "too_long");

    for (start, length) in [(clip(card(), "a.mp4"), MAX_FILE_BYTES + 1), (jpeg(&card()), 1_000_000_001)] {
        let sparse = file_of(&start);
        sparse.set_len(length).unwrap();
        assert_eq!(
            rejection_code(collect(|emit| mekiki_media::prepare(&sparse, &Default::default(), None, emit))),
            "too_large"
        );
    }
}

#[test]
fn a_damaged_jpeg_gives_what_is_there() {
    let whole = jpeg(&card());
    let (scan, end) = (position(&whole, &[0xff, 0xda]).unwrap(), whole.len() - 2);
    prepare(&[&whole[..scan], b"stray", &whole[scan..end], b"stray bytes", &whole[end..]].concat())
        .assert_is_card("stray");
    prepare(&whole[..end]).assert_is_card("no end marker");
    let cut = prepare(&whole[..(scan + 14 + end) / 2]);
    assert_quarters(&cut.picture(), [CARD[0], CARD[1], [128; 3], [128; 3]], "cut short");
    assert_eq!(code(&whole[..scan + 14]), "damaged");

    let grey = jpeg(&quarters(CARD_SIZE, [[128; 3]; 4]));
    assert_eq!(prepare(&grey[..grey.len() - 9]).info.size, CARD_SIZE);
}

#[test]
fn a_failed_read_is_not_the_files_fault() {
    let named = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&named, jpeg(&card())).unwrap();
    let write_only = std::fs::File::options().write(true).open(&named).unwrap();
    let result = collect(|emit| mekiki_media::prepare(&write_only, &Default::default(), None, emit));
    assert!(matches!(result, Err(PrepareError::Io(_))));

    // A file that shrinks under the decoder represents storage that fails half-way.
    let file =
        file_of(&ffmpeg(b"", "-f lavfi -i testsrc2=s=64x64:d=30 -c:v rawvideo -pix_fmt yuv420p a.avi"));
    let result = mekiki_media::prepare(&file, &Default::default(), None, &mut |_| {
        file.set_len(0).unwrap();
        ControlFlow::Continue(())
    });
    assert!(matches!(result, Err(PrepareError::Io(_))), "{result:?}");
}

static VALID_FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let exif = tiff::tiff(tiff::turned_and_dated());
    let raw = vec![(0xc612, tiff::Value::Short(1)), (0x201, tiff::Value::Pointer(jpeg(&card())))];
    let mut files = vec![
        with_exif(&jpeg(&card()), &exif),
        jpeg_with(&card(), |compressor| compressor.set_progressive(true).unwrap()),
        Heic { exif: Some(exif), ..Default::default() }.of(&card()),
        Heic { is_tiled: true, ..Default::default() }
            .of(&quarters(mekiki_domain::geometry::Size { width: 128, height: 128 }, CARD)),
        tiff::tiff(raw),
    ];
    files.extend(
        [ImageFormat::Png, ImageFormat::Gif, ImageFormat::WebP].map(|format| encoded(card(), format)),
    );
    files.extend(["a.tiff", "-cpu-used 8 a.avif"].map(|file| ffmpeg(&card_png(), &format!("-i in {file}"))));
    files.extend(
        ["-movflags faststart a.mp4", "a.mov", "a.mkv", "a.avi", "-c:v libx264 a.mts"]
            .map(|file| clip(card(), file)),
    );
    files
});

/// Frames are tiny, which also reaches the JPEG decoders' reduced scales.
fn assert_record_or_rejection(bytes: &[u8]) {
    match try_prepare(
        bytes,
        &PrepareSettings { photo_pixels: 16 * 12, video_pixels: 16 * 12, ..Default::default() },
    ) {
        Ok(prepared) => assert!(prepared.frames.iter().all(|frame| decode_frame(frame).is_ok())),
        Err(error) => assert!(matches!(error, PrepareError::Rejected(_)), "{error}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(48) })]

    #[test]
    fn any_truncation_gives_a_record_or_a_rejection(length: Index) {
        for file in VALID_FILES.iter() {
            assert_record_or_rejection(&file[..length.index(file.len())]);
        }
    }

    #[test]
    fn any_changed_bytes_give_a_record_or_a_rejection(changes: [(Index, u8); 3]) {
        for mut file in VALID_FILES.iter().cloned() {
            for (place, value) in changes {
                *place.get_mut(&mut file) = value;
            }
            assert_record_or_rejection(&file);
        }
    }
}
