use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::Kind;
use mekiki_media::decode_frame;

use crate::support::*;

#[test]
fn every_container_shows_the_card() {
    for (options, mime_type) in [
        ("-crf 8 a.mp4", "video/mp4"),
        ("-crf 8 -movflags frag_keyframe+empty_moov a.mp4", "video/mp4"),
        ("-c:v libx265 -x265-params log-level=none:qp=8 a.mov", "video/quicktime"),
        ("-c:v libaom-av1 -cpu-used 8 -crf 4 a.mp4", "video/mp4"),
        ("-c:v h263 -q:v 2 a.3gp", "video/3gpp"),
        ("-c:v mjpeg -pix_fmt yuvj422p -q:v 2 a.avi", "video/x-msvideo"),
        ("-c:v mpeg4 -bf 2 -q:v 2 a.avi", "video/x-msvideo"),
        ("-c:v libx264 -crf 8 a.m2ts", "video/mp2t"),
        ("-crf 8 a.mkv", "video/x-matroska"),
        ("-c:v libvpx-vp9 -cpu-used 8 -crf 4 a.webm", "video/webm"),
        // A browser's recording states no duration.
        ("-c:v libvpx -crf 4 -live 1 a.webm", "video/webm"),
        ("-c:v mpeg2video -q:v 2 a.mpg", "video/mpeg"),
        ("-c:v wmv2 -q:v 2 a.wmv", "video/x-ms-wmv"),
        ("-q:v 2 a.flv", "video/x-flv"),
    ] {
        let video = prepare(&clip(card(), options));
        video.assert_is_card(options);
        assert_eq!((video.info.kind, video.info.mime_type.as_str()), (Kind::Video, mime_type));
        assert!((video.info.duration.unwrap() - 1.0).abs() < 0.15, "{options}: {:?}", video.info.duration);
        assert!(video.frames.len() >= 2, "{options}");
    }
}

#[test]
fn the_display_matrix_applies_as_ffmpeg_applies_it() {
    let stored = clip(card(), "-crf 8 a.mp4");
    for degrees in [0, 90, 180, 270] {
        for flip in ["", "-display_hflip"] {
            let turned = ffmpeg(&stored, &format!("-display_rotation {degrees} {flip} -i in -c copy a.mov"));
            let expected = prepare(&ffmpeg(&turned, "-i in -frames:v 1 a.png"));
            let video = prepare(&turned);
            assert_eq!(video.info.size, expected.info.size);
            assert_quarters(&video.picture(), quarters_of(&expected.picture()), &format!("{degrees} {flip}"));
        }
    }
}

#[test]
fn anamorphic_frames_have_the_displayed_shape() {
    let video = prepare(&clip(card(), "-vf setsar=3/2 -c:v libx264 -crf 8 a.mts"));
    video.assert_is_card("anamorphic");
    assert_eq!(video.picture().size, Size { width: 192, height: 96 });
}

#[test]
fn interlaced_frames_are_not_combed() {
    // The fields are black and white, as at the edge of something that moves.
    let combed = image::RgbImage::from_fn(128, 96, |_, y| image::Rgb([if y % 2 == 0 { 0 } else { 255 }; 3]));
    let video = prepare(&clip(combed, "-vf setfield=tff -c:v libx264 -flags +ildct+ilme -crf 8 a.mts"));
    assert_eq!(video.picture().size, CARD_SIZE);
    assert!(
        video.frames.iter().all(|frame| decode_frame(frame).unwrap().rgb.iter().all(|&value| value < 20))
    );
}

#[test]
fn the_main_track_is_the_video() {
    let tracks = "-filter_complex [0]split=3[a][b][card];[a]negate,scale=256:192,trim=end_frame=2[still];[b]negate,scale=64:48[proxy]";
    let options =
        format!("{tracks} -map [still] -map [proxy] -map [card] -disposition:v default -crf 8 a.mp4");
    prepare(&clip(card(), &options)).assert_is_card("three tracks");
}

#[test]
fn the_poster_is_not_the_black_opening() {
    let video = prepare(&clip(card(), "-vf fade=in:d=0.3 -crf 8 a.mp4"));
    assert_quarters(&video.picture(), [[0; 3]; 4], "opening");
    for jpeg in [&video.poster.unwrap(), &video.thumbnail] {
        assert_quarters(&decode_frame(jpeg).unwrap(), CARD, "poster");
    }
}

#[test]
fn a_single_frame_is_a_video() {
    let video = prepare(&clip(card(), "-frames:v 1 -crf 8 a.mp4"));
    assert_eq!(video.info.frames, [Some(0.0)]);
}
