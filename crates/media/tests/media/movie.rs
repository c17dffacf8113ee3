use image::{ImageEncoder, Rgb, RgbImage, imageops};
use libheif_rs::ImageOrientation;
use mekiki_domain::geometry::Rect;
use mekiki_domain::media_info::Origin;
use mekiki_domain::picture::Picture;
use mekiki_media::render::Shot;

use crate::heif::{Heic, tiled};
use crate::rendering::*;
use crate::support::*;

const TITLE_FRAMES: usize = 60;
const GREY: [u8; 3] = [110; 3];

fn is_white(pixel: [u8; 3]) -> bool {
    pixel.iter().all(|&value| value > 215)
}

#[test]
fn every_kind_of_source_is_upright_in_its_colours_and_in_its_place() {
    let mut wide_gamut = Vec::new();
    let mut encoder = image::codecs::png::PngEncoder::new(&mut wide_gamut);
    encoder.set_icc_profile(moxcms::ColorProfile::new_display_p3().encode().unwrap()).unwrap();
    quarters(CARD_SIZE, crate::colour::IN_DISPLAY_P3).write_with_encoder(encoder).unwrap();
    let heic = Heic { orientation: Some(ImageOrientation::Rotate90Cw), ..Default::default() };
    let private = format!("-metadata location=+35.66+139.70/ -metadata make={CAMERA}");
    let mirrored = format!("-display_rotation 90 -display_hflip -i in -c copy {private} a.mov");
    // BT.2408's grey card and diffuse white, the peak, and the card's red.
    let hlg = quarters(CARD_SIZE, [[97; 3], [191; 3], [255; 3], [157, 76, 54]]);
    let as_hlg = "-vf setparams=color_primaries=bt2020:color_trc=arib-std-b67 -pix_fmt yuv420p10le \
        -colorspace bt2020nc -c:v libx265 -x265-params log-level=none:qp=8 a.mov";
    let combed = RgbImage::from_fn(128, 96, |_, y| Rgb(CARD[y as usize % 2]));
    let as_fields = "-vf setfield=tff -pix_fmt yuv422p -c:v libx264 -flags +ildct+ilme -crf 8 a.mts";
    let sources = [
        (with_camera_and_place(&jpeg(&stored_card(7)), 7), CARD),
        (clip(hlg, as_hlg), [[100; 3], [237; 3], [254; 3], CARD[0]]),
        (heic.of(&stored_card(6)), CARD),
        (clip(combed, as_fields), [CARD[0]; 4]),
        (wide_gamut, CARD),
        (clip(card(), "-colorspace bt709 -vf setsar=1 -crf 8 a.mp4"), CARD),
        (tiled(&quarters(size(160, 136), CARD), &[]), CARD),
        (clip(card(), "-s 127x95 -c:v mjpeg -pix_fmt yuvj422p -q:v 2 a.avi"), CARD),
        (ffmpeg(&clip(stored_card(7), "-crf 8 a.mp4"), &mirrored), CARD),
    ];
    let clips = sources.each_ref().map(|(source, _)| clip_of(source, &shot(CARD_SIZE), LANDSCAPE));
    let movie = movie_of(&title("Spring", "2026"), &clips, None, LANDSCAPE);

    let frames = frames_of(&movie, "1", size(32, 18));
    assert_eq!(frames.len(), 2 * TITLE_FRAMES + 30 * sources.len());
    for (index, frame) in frames[TITLE_FRAMES..frames.len() - TITLE_FRAMES].iter().enumerate() {
        let picture = Picture { size: size(32, 18), rgb: frame.to_vec() };
        assert_quarters(&picture, sources[index / 30].1, &format!("frame {index}"));
    }

    let entries = "stream=codec_name,width,height,pix_fmt,color_range,color_space,color_transfer,\
        color_primaries,sample_rate,channels,avg_frame_rate,start_time,duration";
    assert_eq!(
        printed("ffprobe", &movie, &format!("-v warning -of csv=p=0 -show_entries {entries} in")),
        "h264,1920,1080,yuv420p,tv,bt709,bt709,bt709,30/1,0.000000,13.000000\naac,48000,2,0/0,0.000000,13.000000\n"
    );
    assert!(position(&movie, b"moov").unwrap() < position(&movie, b"mdat").unwrap());
    let info = prepare(&movie).info;
    assert_eq!(
        (info.origin, info.location, info.camera, info.dates.found),
        (Origin::Mekiki, None, None, vec![])
    );
    assert_eq!(position(&movie, CAMERA.as_bytes()), None);
}

#[test]
fn faces_are_whole_and_square_from_the_first_frame_to_the_last() {
    let photo = |size, face| (jpeg(&with_faces(size, GREY, &[face])), size, face);
    // Its pixels are twice as wide as high, so the face is a square.
    let (stored, narrow) = (size(240, 640), Rect([170.0, 420.0, 40.0, 80.0]));
    let sources = [
        photo(size(900, 1200), Rect([30.0, 1000.0, 150.0, 150.0])),
        photo(size(1200, 900), Rect([1000.0, 100.0, 150.0, 150.0])),
        (clip(with_faces(stored, GREY, &[narrow]), "-vf setsar=2 -crf 8 a.mp4"), stored, narrow),
    ];
    let clips = sources.each_ref().map(|(source, size, face)| {
        clip_of(source, &Shot { faces: vec![*face], date: "3 May 2026".into(), ..shot(*size) }, PORTRAIT)
    });
    let movie = movie_of(&title("", ""), &clips, None, PORTRAIT);
    assert_eq!(prepare(&movie).info.size, PORTRAIT);

    let frames = frames_of(&movie, "between(n,60,149)*not(between(mod(n,30),1,28))", size(540, 960));
    assert_eq!(frames.len(), 6);
    for (index, frame) in frames.iter().enumerate() {
        let (face, date) = (bounds_of(frame, is_face).unwrap(), bounds_of(frame, is_white).unwrap());
        assert!(holds(whole(size(540, 960)), face, -8.0), "{index}: {face:?}");
        assert!(face.0[2] > 60.0 && (face.0[2] - face.0[3]).abs() <= 2.0, "{index}: {face:?}");
        assert!(date.0[2] > 100.0 && date.overlap(face) == 0.0, "{index}: {date:?}");
    }
    // The landscape photo lies on a darker ground of its own colour.
    let [ground, picture] = [20, 480].map(|y| frames[2].get_pixel(100, y).0[1]);
    assert!(picture.abs_diff(GREY[1]) <= TOLERANCE && (50..90).contains(&ground), "{ground} {picture}");
}

#[test]
fn a_photo_moves_by_the_same_fraction_of_a_pixel_in_every_frame() {
    let (picture, face) = (size(2016, 1134), Rect([1300.0, 500.0, 100.0, 100.0]));
    let spot = |x: u32, y: u32| 250.0 * (-((x as f32 - 1000.0).hypot(y as f32 - 550.0) / 25.0).powi(2)).exp();
    let photo = jpeg(&RgbImage::from_fn(picture.width, picture.height, |x, y| Rgb([spot(x, y) as u8; 3])));
    let clips = [clip_of(&photo, &Shot { faces: vec![face], ..shot(picture) }, LANDSCAPE)];
    let movie = movie_of(&title("", ""), &clips, None, LANDSCAPE);

    let frames = ffmpeg(&movie, "-ss 2 -t 1 -i in -vf crop=200:200:850:420 -pix_fmt gray -f rawvideo a.raw");
    let centre = |frame: &[u8]| {
        let weights = || frame.iter().map(|&value| f64::from(value.saturating_sub(8)));
        weights().enumerate().map(|(at, weight)| (at % 200) as f64 * weight).sum::<f64>()
            / weights().sum::<f64>()
    };
    let centres: Vec<_> = frames.chunks(200 * 200).map(centre).collect();
    let steps: Vec<_> = centres.windows(2).map(|pair| pair[0] - pair[1]).collect();
    // Whole pixels would give steps of 0 and 1.
    assert!(steps.len() == 29 && steps.iter().all(|step| (0.3..0.85).contains(step)), "{steps:?}");
}

#[test]
fn a_video_gives_its_own_second_at_any_frame_rate_and_holds_its_end() {
    // Brightness counts thirtieths of a second, and starts again every 50.
    let clock = |options: &str| {
        let source = "color=s=64x36:r=120:d=7,geq=lum='20+4*mod(floor(T*30+0.01),50)':cb=128:cr=128";
        ffmpeg(b"", &format!("-f lavfi -i {source} {options}"))
    };
    let (thirty, recording) =
        (clock("-r 30 -vf fps=30 -g 20 -crf 4 a.mp4"), clock("-vf fps=30 -c:v libx264 -crf 4 a.mts"));
    let cases = [
        (thirty.clone(), 5.0, 150, 1, 209),
        (thirty, 6.5, 195, 1, 209),
        (clock("-vf fps=60 -crf 4 a.mkv"), 3.0, 90, 1, 209),
        (clock("-vf fps=15:round=up -c:v mpeg4 -q:v 2 a.avi"), 2.0, 60, 2, 208),
        ([&recording[..], &recording].concat(), 9.0, 60, 1, 209),
    ];
    let clips = cases.each_ref().map(|(source, second, ..)| {
        clip_of(source, &Shot { second: Some(*second), ..shot(size(64, 36)) }, LANDSCAPE)
    });
    let frames = frames_of(&movie_of(&title("", ""), &clips, None, LANDSCAPE), "gte(n,60)", size(2, 2));
    assert_eq!(frames.len(), 30 * cases.len() + TITLE_FRAMES);
    for (frames, (_, second, first, step, last)) in frames.chunks(30).zip(cases) {
        let tick =
            |frame: &RgbImage| ((f32::from(frame[(0, 0)].0[1]) * 219.0 / 255.0 - 4.0) / 4.0).round() as u32;
        let expected: Vec<_> = (0..30).map(|index| (first + index / step * step).min(last) % 50).collect();
        assert_eq!(frames.iter().map(tick).collect::<Vec<_>>(), expected, "from {second} s");
    }
}

#[test]
fn emoji_are_drawn_in_colour_and_thai_takes_its_room() {
    let photo = jpeg(&with_faces(size(64, 36), GREY, &[]));
    let dated = |date: &str| clip_of(&photo, &Shot { date: date.into(), ..shot(size(64, 36)) }, LANDSCAPE);
    let movie = movie_of(&title("", ""), &[dated("I"), dated("I สวัสดีครับ"), dated("I 🍎")], None, LANDSCAPE);
    let frames = frames_of(&movie, "not(mod(n,30))", LANDSCAPE);
    let width = |frame| bounds_of(frame, is_white).unwrap().0[2];
    assert!(width(&frames[3]) > width(&frames[2]) + 100.0);
    let is_red = |[red, green, _]: [u8; 3]| red > 180 && green < 110;
    assert!(bounds_of(&frames[2], is_red).is_none() && bounds_of(&frames[4], is_red).unwrap().0[2] > 25.0);
    assert_eq!(mekiki_media::render::unprintable("👨‍👩‍👧 ❤️ ไทย はな कक\n").unwrap(), ['क']);
}

#[test]
fn any_text_is_only_drawn_and_stays_in_the_frame() {
    let photo = jpeg(&with_faces(size(64, 36), GREY, &[]));
    let dated = |date: &str| clip_of(&photo, &Shot { date: date.into(), ..shot(size(64, 36)) }, LANDSCAPE);
    let clips =
        [dated("5月3日"), dated("5月3日 क\u{200d}\u{10ffff}\0"), dated(SYNTAX), dated(&SYNTAX.repeat(50))];
    let heading = format!("はな\n{SYNTAX}\n{}", "とても長い題名".repeat(40));
    let movie = movie_of(&title(&heading, SYNTAX), &clips, None, LANDSCAPE);

    let frames = frames_of(&movie, "not(mod(n,30))", LANDSCAPE);
    let texts: Vec<_> = frames.iter().map(|frame| bounds_of(frame, is_white).unwrap()).collect();
    assert!(texts.iter().all(|&text| holds(whole(LANDSCAPE), text, -54.0)), "{texts:?}");
    assert!(texts[0].0[2] > 1300.0 && texts[0].0[3] > 250.0, "{texts:?}");
    // What no font has leaves no box behind, and what looks like syntax takes its room as letters.
    assert!(texts[2] == texts[3] && texts[2].0[2] > 120.0 && texts[4].0[2] > 600.0, "{texts:?}");
    // The two kanji differ, as two boxes would not.
    let Rect([x, y, ..]) = texts[2];
    let kanji = |offset: u32| imageops::crop_imm(&frames[2], x as u32 + offset, y as u32, 44, 44).to_image();
    let (month, day) = (kanji(26), kanji(98));
    assert!(month.pixels().zip(day.pixels()).filter(|(a, b)| is_white(a.0) != is_white(b.0)).count() > 150);
}
