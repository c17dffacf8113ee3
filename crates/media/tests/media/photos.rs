use image::{DynamicImage, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::{Kind, PrepareSettings};
use mekiki_media::decode_frame;
use turbojpeg::{Colorspace, PixelFormat, Subsamp};

use crate::support::*;
use crate::tiff::{self, Value::*};

#[test]
fn every_format_shows_the_card() {
    let png = card_png();
    let deep = DynamicImage::from(card()).into_rgb16();
    let palette = "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse";
    for (case, mime_type, bytes) in [
        ("baseline", "image/jpeg", jpeg(&card())),
        ("progressive", "image/jpeg", jpeg_with(&card(), |c| c.set_progressive(true).unwrap())),
        ("arithmetic", "image/jpeg", jpeg_with(&card(), |c| c.set_arithmetic(true).unwrap())),
        ("RGB", "image/jpeg", jpeg_with(&card(), |c| c.set_colorspace(Colorspace::RGB).unwrap())),
        ("8 bits", "image/png", png.clone()),
        ("16 bits", "image/png", encoded(deep.clone(), ImageFormat::Png)),
        ("palette", "image/png", ffmpeg(&png, &format!("-i in {palette} a.png"))),
        ("16 bits", "image/tiff", encoded(deep, ImageFormat::Tiff)),
        ("floats", "image/tiff", encoded(DynamicImage::from(card()).into_rgb32f(), ImageFormat::Tiff)),
        ("palette", "image/tiff", ffmpeg(&png, &format!("-i in {palette} a.tiff"))),
        ("lossless", "image/webp", encoded(card(), ImageFormat::WebP)),
        ("lossy", "image/webp", ffmpeg(&png, "-i in -quality 95 a.webp")),
        ("animated", "image/gif", ffmpeg(&png, &format!("-f image2 -loop 1 -t 0.2 -i in {palette} a.gif"))),
        ("24 bits", "image/bmp", ffmpeg(&png, "-i in a.bmp")),
    ] {
        let photo = prepare(&bytes);
        photo.assert_is_card(&format!("{mime_type}, {case}"));
        assert_eq!((photo.info.kind, photo.info.mime_type.as_str()), (Kind::Photo, mime_type));
        assert_eq!(photo.info.frames, [None]);
    }
}

#[test]
fn scanners_tiffs_show_the_card() {
    let plain = encoded(card(), ImageFormat::Tiff);
    for options in [
        "-c jpeg -r 32",
        "-c jpeg -t -w 80 -l 80",
        "-c jpeg:r -r 32",
        "-c lzw -p separate",
        "-c zip -t",
        "-8",
    ] {
        prepare(&run("tiffcp", &plain, &format!("{options} in a.tiff"))).assert_is_card(options);
    }
    prepare(&ffmpeg(&plain, "-i in -pix_fmt yuv420p a.tiff")).assert_is_card("YCbCr");
}

#[test]
fn grey_stays_grey() {
    let greys = [[20; 3], [90; 3], [160; 3], [240; 3]];
    let image = quarters(CARD_SIZE, greys);
    for bytes in [
        jpeg_with(&image, |c| c.set_subsamp(Subsamp::Gray).unwrap()),
        encoded(DynamicImage::from(image.clone()).into_luma16(), ImageFormat::Tiff),
        encoded(DynamicImage::from(image).into_luma_alpha8(), ImageFormat::Png),
    ] {
        assert_quarters(&prepare(&bytes).picture(), greys, "grey");
    }
}

#[test]
fn cmyk_is_read_as_adobe_writes_it() {
    let inks: Vec<u8> = card().pixels().flat_map(|&Rgb([r, g, b])| [r, g, b, 204]).collect();
    let image =
        turbojpeg::Image { pixels: &inks[..], width: 128, pitch: 512, height: 96, format: PixelFormat::CMYK };
    let photo = prepare(&turbojpeg::compress(image, 95, Subsamp::None).unwrap());
    assert_quarters(
        &photo.picture(),
        CARD.map(|colour| colour.map(|value| value / 5 * 4)),
        "a fifth of black",
    );
}

#[test]
fn transparency_lies_on_white() {
    let image = RgbaImage::from_fn(128, 96, |x, y| {
        Rgba([0, 0, 0, [0, 85, 170, 255][(y / 48 * 2 + x / 64) as usize]])
    });
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tiff] {
        let picture = prepare(&encoded(image.clone(), format)).picture();
        assert_quarters(&picture, [[255; 3], [170; 3], [85; 3], [0; 3]], &format!("{format:?}"));
    }
}

#[test]
fn exif_orientation_applies_once() {
    for orientation in 1..=8 {
        let bytes = with_exif(&jpeg(&stored_card(orientation)), &tiff::oriented(orientation));
        prepare(&bytes).assert_is_card(&format!("orientation {orientation}"));
    }
    prepare(&with_exif(&jpeg(&card()), &tiff::oriented(0))).assert_is_card("no such orientation");
}

#[test]
fn what_follows_the_first_picture_is_not_the_photo() {
    let second = jpeg(&RgbImage::new(256, 256));
    let movie = clip(card(), "a.mp4");
    for (case, trailer) in [("MPO or Ultra HDR", second), ("motion photo", movie)] {
        let photo = prepare(&[jpeg(&card()), trailer].concat());
        photo.assert_is_card(case);
        assert_eq!(photo.info.kind, Kind::Photo);
    }
}

#[test]
fn a_small_jpeg_is_its_own_frame_without_its_metadata() {
    let noisy = jpeg(&RgbImage::from_fn(99, 77, |x, y| Rgb([(x * y) as u8, (x * 7) as u8, (y * 13) as u8])));
    let tagged =
        with_segment(&with_exif(&noisy, &tiff::tiff(vec![(tiff::MAKE, Text("SECRET"))])), 0xfe, &[b"SECRET"]);
    let photo = prepare(&[&tagged[..], b"SECRET"].concat());
    assert!(photo.picture() == decode_frame(&noisy).unwrap());
    assert_eq!([&photo.frames[0], &photo.thumbnail].map(|jpeg| position(jpeg, b"SECRET")), [None, None]);
}

#[test]
fn a_large_photo_is_reduced_and_keeps_its_size() {
    let size = Size { width: 1001, height: 751 };
    let image = quarters(size, CARD);
    for (photo_pixels, width) in
        [(500_000, 751), (200_000, 501), (120_000, 376), (50_000, 251), (12_000, 126), (3000, 63)]
    {
        let photo =
            try_prepare(&jpeg(&image), &PrepareSettings { photo_pixels, ..Default::default() }).unwrap();
        assert_eq!((photo.info.size, photo.picture().size.width), (size, width));
        assert_quarters(&photo.picture(), CARD, "reduced");
        assert_eq!(decode_frame(&photo.thumbnail).unwrap().size.height, photo.picture().size.height.min(360));
    }
}

#[test]
fn a_progressive_jpeg_at_an_eighth_equals_its_baseline_twin() {
    let image =
        RgbImage::from_fn(523, 395, |x, y| Rgb([(x / 3) as u8, (y / 2) as u8, (255 - (x + y) / 4) as u8]));
    let settings = PrepareSettings { photo_pixels: 66 * 50, ..Default::default() };
    for subsampling in [Subsamp::None, Subsamp::Sub2x1, Subsamp::Sub1x2, Subsamp::Sub2x2, Subsamp::Sub4x1] {
        let baseline = jpeg_with(&image, |c| c.set_subsamp(subsampling).unwrap());
        let expected = try_prepare(&baseline, &settings).unwrap().picture();
        let transcode = |options: &str, script: &str| {
            let folder = tempfile::tempdir().unwrap();
            let [input, scans] = ["in.jpg", "scans"].map(|name| folder.path().join(name));
            std::fs::write(&input, &baseline).unwrap();
            std::fs::write(&scans, script).unwrap();
            let mut command = std::process::Command::new("jpegtran");
            command
                .args(options.split_whitespace())
                .arg("-scans")
                .arg(scans)
                .arg(input)
                .output()
                .unwrap()
                .stdout
        };
        let details = "0: 1 63 0 0; 1: 1 63 0 0; 2: 1 63 0 0;";
        for progressive in [
            transcode("", &format!("0 1 2: 0 0 0 1; {details} 0 1 2: 0 0 1 0;")),
            transcode("-restart 3B", &format!("0 1 2: 0 0 0 0; {details}")),
            transcode("-restart 1", &format!("0: 0 0 0 0; 1 2: 0 0 0 0; {details}")),
        ] {
            let found = try_prepare(&progressive, &settings).unwrap().picture();
            assert_eq!(found.size, expected.size);
            let worst = found.rgb.iter().zip(&expected.rgb).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
            assert!(worst <= 10, "{subsampling:?} differs by {worst}");
        }
    }
}

#[test]
fn raw_photos_show_their_largest_preview() {
    let (small, large) = (jpeg(&RgbImage::new(24, 32)), jpeg(&stored_card(6)));
    let tags = || tiff::turned_and_dated().into_iter();
    let sensor = |data| {
        let crop = (0xc620, Longs(vec![960, 1280]));
        Directory(vec![
            (0x100, Short(970)),
            (0x101, Short(1290)),
            (0x106, Short(34892)),
            (0x144, Pointer(data)),
            crop,
        ])
    };
    let previews = || [(0x111, Pointer(small.clone())), (0x201, Pointer(large.clone()))];
    let lossy_tile = jpeg(&RgbImage::new(256, 256));
    let dng = tiff::tiff(
        tags()
            .chain(previews())
            .chain([(0xc612, Bytes(vec![1, 4, 0, 0])), (0x14a, sensor(lossy_tile))])
            .collect(),
    );
    let nef = tiff::tiff(
        tags()
            .chain(previews())
            .chain([(tiff::MAKE, Text("NIKON CORPORATION")), (0x14a, sensor(vec![7; 99]))])
            .collect(),
    );
    let orf = [b"MMOR", &tiff::tiff(tags().collect())[4..], &small, &large].concat();
    let raf = [&b"FUJIFILMCCD-RAW 0201"[..], &with_exif(&large, &tiff::tiff(tags().collect()))].concat();
    let canon = iso_box(b"uuid", &[&[0; 16], &iso_box(b"CMT1", &[&tiff::tiff(tags().collect())])]);
    let cr3 = [
        iso_box(b"ftyp", &[b"crx \0\0\0\x01"]),
        iso_box(b"moov", &[&canon]),
        iso_box(b"mdat", &[&small, &large]),
    ]
    .concat();
    for (bytes, mime_type, width) in [
        (dng, "image/x-adobe-dng", 1280),
        (nef, "image/x-nikon-nef", 1280),
        (orf, "image/x-olympus-orf", 128),
        (raf, "image/x-fuji-raf", 128),
        (cr3, "image/x-canon-cr3", 128),
    ] {
        let photo = prepare(&bytes);
        assert_quarters(&photo.picture(), CARD, mime_type);
        assert_eq!(
            (photo.info.mime_type.as_str(), photo.info.size),
            (mime_type, Size { width, height: width / 4 * 3 })
        );
        assert_eq!(photo.captured().0, "2023-05-03T14:52:07+09:00");
    }
    let layout =
        [(0x100, 128), (0x101, 96), (0x102, 8), (0x106, 2), (0x115, 3), (0x116, 96), (0x117, 128 * 96 * 3)];
    let pixels = [(0x111, Pointer(card().into_raw())), (0xc612, Bytes(vec![1, 4, 0, 0]))];
    let android =
        tiff::tiff(layout.map(|(tag, value)| (tag, Short(value))).into_iter().chain(pixels).collect());
    prepare(&android).assert_is_card("an uncompressed preview");

    let bare = tiff::tiff(vec![
        (0x106, Short(32803)),
        (0x111, Pointer(vec![0; 4096])),
        (0xc612, Bytes(vec![1, 4, 0, 0])),
    ]);
    assert_eq!(rejection_code(try_prepare(&bare, &Default::default())), "unsupported_format");
}

#[test]
fn a_sidecars_orientation_replaces_exifs_and_no_tag_changes_the_digest_of_the_pixels() {
    let stored = jpeg(&stored_card(8));
    let digest = prepare(&stored).info.pixels.remove(0);
    for in_file in [1, 3, 6, 8] {
        let photo = prepare_turned(&with_exif(&stored, &tiff::oriented(in_file)), 8);
        photo.assert_is_card(&format!("{in_file} in the file"));
        assert_eq!(photo.info.pixels[0], digest);
    }
    assert_ne!(prepare(&jpeg(&card())).info.pixels[0], digest);
}

#[test]
fn an_animation_that_fades_in_is_shown_by_its_picture_and_any_other_by_its_first_frame() {
    let exact_colours = ",split[a][b];[a]palettegen[p];[b][p]paletteuse";
    for output in
        [&format!("{exact_colours} a.gif"), " -f apng a.png", " -c:v libwebp_anim -lossless 1 a.webp"]
    {
        for filter in ["fade=in:st=0.2:d=1.3", "fade=out:st=0.4:d=0.5"] {
            let options = format!("-loop 1 -r 10 -t 2 -i in -vf {filter}{output}");
            prepare(&ffmpeg(&card_png(), &options)).assert_is_card(&options);
        }
    }
}

#[test]
fn animations_that_only_open_alike_have_different_pixels() {
    let [one, other] = ["negate", "hflip"].map(|filter| {
        let options = format!("-loop 1 -r 10 -t 2 -i in -vf {filter}=enable=gt(t\\,1) -f apng a.png");
        prepare(&ffmpeg(&card_png(), &options))
    });
    assert!(one.thumbnail == other.thumbnail && one.info.pixels[0] != other.info.pixels[0]);
}
