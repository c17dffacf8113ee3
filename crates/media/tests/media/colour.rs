use image::ImageEncoder;
use image::codecs::{png::PngEncoder, tiff::TiffEncoder, webp::WebPEncoder};
use moxcms::ColorProfile;

use crate::heif::Heic;
use crate::support::*;
use crate::tiff::{self, Value::*};

/// The card's colours in other spaces, by their published matrices and curves.
pub const IN_DISPLAY_P3: [[u8; 3]; 4] = [[185, 71, 58], [98, 168, 90], [54, 69, 183], [218, 210, 109]];
const IN_ADOBE_RGB: [[u8; 3]; 4] = [[173, 62, 54], [110, 168, 87], [59, 72, 185], [216, 209, 99]];

fn with_profile(mut encoder: impl ImageEncoder, image: &image::RgbImage, icc: &[u8]) {
    encoder.set_icc_profile(icc.to_vec()).unwrap();
    encoder.write_image(image, image.width(), image.height(), image::ExtendedColorType::Rgb8).unwrap();
}

#[test]
fn profiles_are_converted_in_every_format() {
    for (space, profile, colours) in [
        ("P3", ColorProfile::new_display_p3(), IN_DISPLAY_P3),
        ("Adobe RGB", ColorProfile::new_adobe_rgb(), IN_ADOBE_RGB),
        ("sRGB", ColorProfile::new_srgb(), CARD),
    ] {
        let (image, icc) = (quarters(CARD_SIZE, colours), profile.encode().unwrap());
        let (first, second) = icc.split_at(100);
        let jpeg = with_segment(&jpeg(&image), 0xe2, &[b"ICC_PROFILE\0\x01\x02", first]);
        let jpeg = with_segment(&jpeg, 0xe2, &[b"ICC_PROFILE\0\x02\x02", second]);
        let (mut png, mut webp, mut tiff) = (Vec::new(), Vec::new(), Vec::new());
        with_profile(PngEncoder::new(&mut png), &image, &icc);
        with_profile(WebPEncoder::new_lossless(&mut webp), &image, &icc);
        with_profile(TiffEncoder::new(std::io::Cursor::new(&mut tiff)), &image, &icc);
        let heic = |is_tiled| Heic { is_tiled, icc: Some(icc.clone()), ..Default::default() }.of(&image);
        for bytes in [jpeg, png, webp, tiff, heic(false), heic(true)] {
            let photo = prepare(&bytes);
            photo.assert_is_card(&format!("{space} in {}", photo.info.mime_type));
        }
    }
}

#[test]
fn a_cameras_adobe_rgb_has_no_profile() {
    let exif = vec![(0xa001, Short(0xffff)), (0xa005, Directory(vec![(1, Text("R03"))]))];
    let exif = tiff::tiff(vec![(tiff::EXIF, Directory(exif))]);
    prepare(&with_exif(&jpeg(&quarters(CARD_SIZE, IN_ADOBE_RGB)), &exif)).assert_is_card("R03");
}

#[test]
fn a_broken_profile_counts_as_srgb() {
    prepare(&with_segment(&jpeg(&card()), 0xe2, &[b"ICC_PROFILE\0\x01\x01", &[7; 300]]))
        .assert_is_card("broken");
}

#[test]
fn video_follows_its_matrix_range_and_primaries() {
    for tags in ["-colorspace bt709", "-colorspace smpte170m", "-colorspace bt709 -color_range pc"] {
        prepare(&clip(card(), &format!("{tags} -crf 8 a.mp4"))).assert_is_card(tags);
    }
    let wide =
        clip(quarters(CARD_SIZE, IN_DISPLAY_P3), "-vf setparams=color_primaries=smpte432 -crf 8 a.mov");
    prepare(&wide).assert_is_card("P3");
}

#[test]
fn hdr_keeps_its_mid_tones_and_its_whites_are_white() {
    // The signals of BT.2408 for an 18% grey card and for diffuse white, then the peak, and a colour in
    // BT.2020 that is sRGB's (200, 60, 50).
    for (transfer, signals) in [
        ("arib-std-b67", [[97; 3], [191; 3], [255; 3], [157, 76, 54]]),
        ("smpte2084", [[97; 3], [148; 3], [255; 3], [123, 87, 73]]),
    ] {
        let image = quarters(CARD_SIZE, signals);
        let tags = format!(
            "-vf setparams=color_primaries=bt2020:color_trc={transfer} -pix_fmt yuv420p10le -colorspace bt2020nc"
        );
        for file in [
            "-c:v libx265 -x265-params log-level=none:qp=8 a.mov",
            "-frames:v 1 -cpu-used 8 -crf 4 a.avif",
            "-frames:v 1 -pix_fmt rgb48be -colorspace rgb a.png",
        ] {
            let picture = prepare(&clip(image.clone(), &format!("{tags} {file}"))).picture();
            assert_quarters(&picture, [[100; 3], [237; 3], [254; 3], CARD[0]], &format!("{transfer} {file}"));
        }
    }
}
