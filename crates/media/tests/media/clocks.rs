//! Videos whose header may hold a wall clock where UTC belongs.

use mekiki_domain::capture::Moment;

use crate::support::*;

const HEADER: &str = "-metadata creation_time=2023-05-03T14:52:07Z";
/// In Los Angeles, in ten millionths of a degree.
const POSITION: [i32; 2] = [340_500_000, -1_182_500_000];

/// FFmpeg writes the `moov` box last, so what is added to its end moves nothing.
fn with_user_data(mut video: Vec<u8>, boxes: &[u8]) -> Vec<u8> {
    let start = video.windows(4).rposition(|kind| kind == b"moov").unwrap() - 4;
    video.extend(iso_box(b"udta", &[boxes]));
    let length = (video.len() - start) as u32;
    video[start..][..4].copy_from_slice(&length.to_be_bytes());
    video
}

fn gpmf(key: &[u8; 4], kind: u8, content: &[u8]) -> Vec<u8> {
    let padding = vec![0; content.len().next_multiple_of(4) - content.len()];
    [key, &[kind, 1][..], &(content.len() as u16).to_be_bytes(), content, &padding].concat()
}

fn numbers(key: &[u8; 4], values: &[i32]) -> Vec<u8> {
    gpmf(key, b'l', &Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes())))
}

fn gps5(fix: i32, time: &str) -> Vec<u8> {
    let scales = numbers(b"SCAL", &[10_000_000; 5]);
    [numbers(b"GPSF", &[fix]), gpmf(b"GPSU", b'U', time.as_bytes()), scales, numbers(b"GPS5", &POSITION)]
        .concat()
}

/// The streams of its clock and of its position.
fn karma(unix_milliseconds: u64) -> Vec<u8> {
    let clocks = [61_000_000, unix_milliseconds].map(u64::to_be_bytes).concat();
    let clock = [numbers(b"SCAL", &[1_000_000, 1000]), gpmf(b"SYST", b'?', &clocks)];
    let position = [
        numbers(b"SCAL", &[1000, 10_000_000, 10_000_000]),
        numbers(b"GLPI", &[61_000, POSITION[0], POSITION[1]]),
    ];
    [clock, position].map(|stream| gpmf(b"STRM", 0, &stream.concat())).concat()
}

/// With a packet a second in its GPS track. FFmpeg writes them as raw pictures, and their track is then renamed.
fn gopro(streams: &[Vec<u8>]) -> Vec<u8> {
    let mut packets = Vec::new();
    for (index, stream) in streams.iter().enumerate() {
        let is_whole_device = stream.starts_with(b"STRM");
        packets.extend(gpmf(
            b"DEVC",
            0,
            &if is_whole_device { stream.clone() } else { gpmf(b"STRM", 0, stream) },
        ));
        packets.resize((index + 1) * 192, 0);
    }
    let inputs = "-f lavfi -i color=s=64x64:d=2 -f rawvideo -pix_fmt rgb24 -s 64x1 -r 1 -i in";
    let mut video = ffmpeg(&packets, &format!("{inputs} -map 0 -map 1 -c:v:1 copy {HEADER} a.mov"));
    for (old, new) in [(&b"mhlrvide"[..], &b"mhlrmeta"[..]), (b"raw \0", b"gpmd\0")] {
        let at = video.windows(old.len()).rposition(|part| part == old).unwrap();
        video[at..][..new.len()].copy_from_slice(new);
    }
    with_user_data(video, &iso_box(b"FIRM", &[b"HD7.01"]))
}

/// The capture time, and whether it is exact.
fn time_of(video: &[u8]) -> (String, bool) {
    let video = prepare(video);
    (video.captured().0, !matches!(video.info.dates.found[0].1, Moment::Ambiguous(_)))
}

#[test]
fn a_gps_track_gives_the_place_and_says_what_the_header_holds() {
    let no_fix = gps5(0, "151018000000.000");
    let scales = numbers(b"SCAL", &[10_000_000, 10_000_000, 1, 1, 1, 1, 1000]);
    let gps9 = [scales, numbers(b"GPS9", &[POSITION[0], POSITION[1], 0, 0, 0, 8523, 53_530_000, 3])].concat();
    for (case, stream, expected) in [
        ("a wall clock", gps5(3, "230503215140.000"), "2023-05-03T14:52:07-07:00"),
        ("UTC", gps5(3, "230503145140.000"), "2023-05-03T07:52:07-07:00"),
        ("UTC, in a later camera", gps9, "2023-05-03T07:52:07-07:00"),
        ("a drone's own streams", karma(1_704_139_201_000), "2024-01-01T12:00:00-08:00"),
        ("a clock that is wrong", gps5(2, "240101200001.000"), "2024-01-01T12:00:00-08:00"),
    ] {
        let video = gopro(&[no_fix.clone(), stream]);
        assert_eq!(time_of(&video), (expected.to_owned(), true), "{case}");
        assert_eq!(prepare(&video).info.location.map(|at| (at.lat, at.lon)), Some((34.05, -118.25)));
    }
    let indoors = gopro(&[no_fix, karma(61_000)]);
    assert_eq!(time_of(&indoors), ("2023-05-03T14:52:07+09:00".to_owned(), false));
    assert_eq!(prepare(&indoors).info.location, None);
}

#[test]
fn makers_tags_say_what_the_header_holds() {
    let video = clip(card(), &format!("{HEADER} a.mov"));
    let entry = |tag: u32, text: &str| {
        [&tag.to_be_bytes()[..], &[0, 2, 0, text.len() as u8], text.as_bytes()].concat()
    };
    let nikon = |tags: &[u8]| iso_box(b"NCDT", &[&iso_box(b"NCTG", &[&entry(1, "NIKON\0"), tags])]);
    let dated = |time| nikon(&[entry(0x12, time), entry(0x19, "+02:00\0")].concat());
    let zone = gpmf(b"DEVC", 0, &gpmf(b"TZON", b's', &(-420i16).to_be_bytes()));
    for (boxes, expected, is_exact) in [
        (Vec::new(), "2023-05-03T23:52:07+09:00", true),
        (dated("2023:05:03 14:52:07\0"), "2023-05-03T14:52:07+02:00", true),
        (dated("2023:05:03 16:52:07\0"), "2023-05-03T16:52:07+02:00", true),
        (nikon(&[0, 0, 0, 0x12, 0, 2, 0xff, 0xff]), "2023-05-03T14:52:07+09:00", false),
        (iso_box(b"GPMF", &[&zone]), "2023-05-03T07:52:07-07:00", true),
        (iso_box(b"TAGS", &[b"PENTAX DIGITAL CAMERA\0"]), "2023-05-03T14:52:07+09:00", false),
        (iso_box(b"MVTG", &[b"FUJIFILM\0 2023:05:03 14:52:05\0"]), "2023-05-03T14:52:05+09:00", true),
    ] {
        assert_eq!(
            time_of(&with_user_data(video.clone(), &boxes)),
            (expected.to_owned(), is_exact),
            "{boxes:?}"
        );
    }
}
