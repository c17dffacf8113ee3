//! Each frame of these videos shows its own number, so a sample can be checked against its second.

use image::{Rgb, RgbImage};
use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::PrepareSettings;
use mekiki_media::decode_frame;

use crate::support::*;

const RATE: u32 = 10;
const SIZE: Size = Size { width: 32, height: 32 };

/// The quarters are the number's digits in base 8.
fn counting(seconds: u32, options: &str) -> Vec<u8> {
    let frame =
        |number: u32| quarters(SIZE, [9, 6, 3, 0].map(|shift| [(number >> shift & 7) as u8 * 32 + 16; 3]));
    let frames: Vec<u8> = (0..seconds * RATE).flat_map(|number| frame(number).into_raw()).collect();
    let input = format!("-f rawvideo -pix_fmt rgb24 -s 32x32 -framerate {RATE} -i in");
    ffmpeg(
        &frames,
        &format!("{input} -pix_fmt yuv420p -c:v libx264 -crf 10 -sc_threshold 0 -b_strategy 0 {options}"),
    )
}

/// Each sample's second, and the second at which the frame that it shows was filmed.
fn samples(video: &Prepared) -> Vec<(f64, f64)> {
    let filmed = video.frames.iter().map(|frame| {
        let digits = quarters_of(&decode_frame(frame).unwrap());
        f64::from(digits.iter().fold(0, |number, digit| number * 8 + u32::from(digit[1] / 32)))
            / f64::from(RATE)
    });
    video.info.frames.iter().map(|at| at.unwrap()).zip(filmed).collect()
}

/// A grainy film of a fixed, patterned room at one frame a second, after `paint` has added to each.
fn fixed_camera(seconds: u32, paint: impl Fn(u32, &mut RgbImage)) -> Vec<f64> {
    let frame = |second| {
        let mut room = RgbImage::from_fn(1280, 720, |x, y| Rgb([(90 + (x / 50 + y / 70) % 3 * 30) as u8; 3]));
        paint(second, &mut room);
        room.into_raw()
    };
    let input = "-f rawvideo -pix_fmt rgb24 -s 1280x720 -framerate 1 -i in";
    let options = "-vf format=yuv420p,noise=c0s=8:c0f=t -c:v libx264 -preset ultrafast -g 2 -crf 26 a.mp4";
    let frames = (0..seconds).map(frame).collect::<Vec<_>>().concat();
    prepare(&ffmpeg(&frames, &format!("{input} {options}"))).info.frames.into_iter().flatten().collect()
}

fn longest_gap(video: &Prepared) -> f64 {
    let seconds: Vec<_> =
        [Some(0.0)].iter().chain(&video.info.frames).chain([&video.info.duration]).flatten().collect();
    seconds.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max)
}

#[test]
fn samples_are_at_most_two_seconds_apart_whatever_the_keyframes() {
    for options in [
        "-g 1 a.mp4",
        "-g 10 a.mp4",
        "-g 13 a.mkv",
        "-g 35 -x264-params open-gop=1 a.mp4",
        "-g 999 -bf 5 a.mp4",
        "-g 50 -bf 0 -intra-refresh 1 a.mp4",
        "-g 17 a.mts",
        "-g 17 -bf 0 a.avi",
        "-c:v libx265 -x265-params log-level=none:keyint=27:scenecut=0:ctu=16 a.mov",
        "-c:v mpeg2video -q:v 2 -g 15 -bf 2 a.mkv",
        "-c:v libvpx-vp9 -cpu-used 8 -g 45 a.webm",
    ] {
        let video = prepare(&counting(21, options));
        let samples = samples(&video);
        assert!(longest_gap(&video) < 2.01 && samples.len() <= 21, "{options}: {samples:?}");
        assert!(samples.iter().all(|(at, filmed)| (at - filmed).abs() < 0.05), "{options}: {samples:?}");
    }
}

#[test]
fn a_held_frame_is_sampled_at_a_second_when_it_is_on_screen_and_not_repeated() {
    let video = prepare(&counting(14, r"-vf select=not(between(t\,3.25\,9.05)) -fps_mode vfr -g 999 a.mp4"));
    let expected = [(0.0, 0.0), (2.0, 2.0), (4.0, 3.2), (10.0, 10.0), (12.0, 12.0)];
    assert_eq!(samples(&video), expected);
}

#[test]
fn a_still_stretch_keeps_one_sample_in_ten_seconds_and_the_last() {
    assert_eq!(fixed_camera(19, |_, _| ()), [0.0, 2.0, 4.0, 14.0, 18.0]);
}

#[test]
fn a_small_faint_figure_is_seen_to_come_and_to_go() {
    // It covers a five-thousandth of the picture, and lies across the cells' borders.
    let seconds = fixed_camera(15, |second, room| {
        for pixel in (0..9 * 21).filter(|_| (7..9).contains(&second)) {
            room.get_pixel_mut(1204 + pixel % 9, 403 + pixel / 9).0.iter_mut().for_each(|value| *value -= 30);
        }
    });
    assert_eq!(seconds, [0.0, 2.0, 4.0, 8.0, 10.0, 14.0]);
}

#[test]
fn a_change_too_slow_to_show_between_neighbours_adds_up() {
    let seconds = fixed_camera(13, |second, room| {
        (0..400).for_each(|pixel| room.put_pixel(pixel % 20, pixel / 20, Rgb([90 + 2 * second as u8; 3])));
    });
    assert!(matches!(seconds[..], [0.0, 2.0, 4.0, 8.0..=10.0, ..]), "{seconds:?}");
}

#[test]
fn a_trimmed_clip_starts_where_it_was_cut() {
    let video = prepare(&ffmpeg(&counting(12, "-g 50 a.mp4"), "-ss 3 -i in -c copy a.mp4"));
    let samples = samples(&video);
    assert!(longest_gap(&video) < 2.01, "{samples:?}");
    assert!(samples.iter().all(|(at, filmed)| (0.0..0.1).contains(&(at + 3.001 - filmed))), "{samples:?}");
}

#[test]
fn joined_recordings_play_one_after_the_other() {
    let part = counting(6, "-g 10 a.mts");
    let video = prepare(&[&part[..], &part].concat());
    assert!((video.info.duration.unwrap() - 12.0).abs() < 0.1, "{:?}", video.info.duration);
    assert_eq!(samples(&video), [(0.0, 0.0), (2.0, 2.0), (4.0, 4.0), (6.0, 0.0), (8.0, 2.0), (10.0, 4.0)]);
}

#[test]
fn past_the_cap_samples_spread_evenly() {
    let settings = PrepareSettings { max_frames: 6, ..Default::default() };
    for options in
        ["-g 10 a.mp4", "-g 170 a.mp4", "-g 9999 a.mp4", "-g 30 a.mkv", "-g 30 a.mts", "-g 30 -bf 0 a.avi"]
    {
        let samples = samples(&try_prepare(&counting(60, options), &settings).unwrap());
        let shares: Vec<_> = samples.iter().map(|(at, _)| (at / 10.0) as u32).collect();
        assert_eq!(shares, [0, 1, 2, 3, 4, 5], "{options}: {samples:?}");
        assert!(samples.iter().all(|(at, filmed)| (at - filmed).abs() < 0.05), "{options}: {samples:?}");
    }
}

#[test]
fn near_the_cap_early_keyframes_do_not_use_up_the_samples() {
    let settings = PrepareSettings { max_frames: 11, ..Default::default() };
    let video = try_prepare(&counting(21, "-g 11 a.mp4"), &settings).unwrap();
    assert!(video.frames.len() == 11 && longest_gap(&video) < 2.01, "{:?}", video.info.frames);
}

#[test]
fn a_file_that_flags_no_keyframe_is_decoded_throughout() {
    let mut bytes = counting(9, "-c:v wmv2 -q:v 2 -g 30 a.mov");
    // The table of keyframes now names a frame that does not exist.
    let table = position(&bytes, b"stss").unwrap();
    bytes[table + 8..table + 16].copy_from_slice(&[0, 0, 0, 1, 0, 0, 9, 9]);
    assert_eq!(samples(&prepare(&bytes)), [0.0, 2.0, 4.0, 6.0, 8.0].map(|second| (second, second)));
}

#[test]
fn a_cut_off_video_gives_what_is_there() {
    let whole = counting(20, "-g 10 -movflags faststart a.mp4");
    let data = position(&whole, b"mdat").unwrap();
    let samples = samples(&prepare(&whole[..(data + whole.len()) / 2]));
    assert!(
        (4..=6).contains(&samples.len()) && samples.iter().all(|(at, filmed)| at == filmed),
        "{samples:?}"
    );
}
