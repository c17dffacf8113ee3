use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Precision::{Day, Guess, Second};
use super::Source::*;
use super::*;

const UPLOADED: &str = "2025-01-01T00:00:00Z";
const WHEN_UPLOADED: &str = "2025-01-01T09:00:00+09:00";

fn zone(name: &str) -> TimeZone {
    TimeZoneDatabase::bundled().get(name).unwrap()
}

fn upload(name: &str) -> UploadDates {
    UploadDates {
        name: name.into(),
        known: Known::default(),
        sidecar: None,
        modified: None,
        uploaded: UPLOADED.parse().unwrap(),
    }
}

fn embedded(dates: &[(Source, &str)], zone: Option<&str>) -> EmbeddedDates {
    let found = dates.iter().filter_map(|&(source, text)| Some((source, Moment::parse(text)?))).collect();
    EmbeddedDates { found, zone: zone.map(Into::into) }
}

fn in_tokyo(embedded: &EmbeddedDates, uploads: &[UploadDates]) -> (String, Source, Precision) {
    let captured = capture_time(embedded, uploads, &zone("Asia/Tokyo"));
    (format!("{}{}", captured.local, captured.offset), captured.source, captured.precision)
}

#[test]
fn each_source_gives_way_only_to_those_before_it() {
    let order = [
        Exif,
        Quicktime,
        ExifDigitized,
        Xmp,
        Iptc,
        Container,
        Gps,
        Sidecar,
        FileName,
        ExifModified,
        Modified,
        Upload,
    ];
    for (rank, &expected) in order.iter().enumerate() {
        let present = &order[rank..];
        let dates: Vec<_> = (present.iter().rev())
            .filter(|source| ![Sidecar, FileName, Modified, Upload].contains(source))
            .map(|&source| (source, "2020:02:02 02:02:02"))
            .collect();
        let instant = |source| present.contains(&source).then(|| "2019-01-01T00:00:00Z".parse().unwrap());
        let name = if present.contains(&FileName) { "IMG_20180101_000000.jpg" } else { "IMG_1.jpg" };
        let upload = UploadDates { sidecar: instant(Sidecar), modified: instant(Modified), ..upload(name) };
        let (_, source, precision) = in_tokyo(&embedded(&dates, None), &[upload]);
        let is_guess = [Gps, ExifModified, Modified, Upload].contains(&expected);
        assert_eq!((source, precision), (expected, if is_guess { Guess } else { Second }));
    }
}

#[test]
fn written_dates() {
    let new_york = Some("America/New_York");
    for (text, gps_zone, expected) in [
        ("2023:05:03 14:52:07", None, "2023-05-03T14:52:07+09:00"),
        ("2023:05:03 14:52:07", new_york, "2023-05-03T14:52:07-04:00"),
        ("2023:01:03 14:52:07", new_york, "2023-01-03T14:52:07-05:00"),
        ("2023:05:03 14:52:07", Some("Mars/Olympus"), "2023-05-03T14:52:07+09:00"),
        ("2023:03:12 02:30:00", new_york, "2023-03-12T02:30:00-05:00"),
        ("2023:11:05 01:30:00", new_york, "2023-11-05T01:30:00-04:00"),
        ("2023-05-03T14:52:07-0700", new_york, "2023-05-03T14:52:07-07:00"),
        ("2023-05-03T14:52:07.644+05:45", None, "2023-05-03T14:52:07+05:45"),
        ("2023-05-03T14:52:07-00:30", None, "2023-05-03T14:52:07-00:30"),
        ("2023-05-03T14:52:07+99:00", None, "2023-05-03T14:52:07+09:00"),
        ("2023-05-03T14:52:07.000000Z", None, "2023-05-03T23:52:07+09:00"),
        ("2023-05-03T14:52:07Z", new_york, "2023-05-03T10:52:07-04:00"),
        ("2023/ 5/ 3  4:52", None, "2023-05-03T04:52:00+09:00"),
        ("2023:05:03 24:10:00", None, "2023-05-03T00:10:00+09:00"),
        ("2023:05:03   :  :  ", None, "2023-05-03T12:00:00+09:00"),
        ("1970:06:15 10:00:00", None, "1970-06-15T10:00:00+09:00"),
        ("1980:01:01 10:00:00", None, "1980-01-01T10:00:00+09:00"),
        ("2023:05:03 2:52:07 pm", None, "2023-05-03T14:52:07+09:00"),
        ("2023-05-03 12:52:07\u{202f}A.M. +02:00", None, "2023-05-03T00:52:07+02:00"),
        ("2023:05:03 12:52 PM", None, "2023-05-03T12:52:00+09:00"),
        ("2023:05:03 14:52:07.526GMT+02:00", None, "2023-05-03T14:52:07+02:00"),
        ("2023:05:03 14:52:07 UTC-7", None, "2023-05-03T14:52:07-07:00"),
        ("1970", None, "1970-01-01T12:00:00+09:00"),
        ("1991-10", None, "1991-10-01T12:00:00+09:00"),
        ("1991:08:00 00:00:00", None, "1991-08-01T12:00:00+09:00"),
        ("1978:  :     :  :  ", None, "1978-01-01T12:00:00+09:00"),
        ("2002:12:08 12:00:01", None, "2002-12-08T12:00:01+09:00"),
        ("2002:12:08 12:00:00", None, WHEN_UPLOADED),
        ("0000:00:00 00:00:00", None, WHEN_UPLOADED),
        ("0001:01:01 00:00:00", None, WHEN_UPLOADED),
        ("1904-01-01T00:00:00Z", None, WHEN_UPLOADED),
        ("1970:01:01 09:00:00", None, WHEN_UPLOADED),
        ("1969:12:31 16:00:00", None, WHEN_UPLOADED),
        ("1980-01-01T00:00:00Z", None, WHEN_UPLOADED),
        ("9999:12:31 23:59:59", None, WHEN_UPLOADED),
        ("2023:02:30 10:00:00", None, WHEN_UPLOADED),
        ("    :  :     :  :  ", None, WHEN_UPLOADED),
    ] {
        assert_eq!(in_tokyo(&embedded(&[(Exif, text)], gps_zone), &[upload("a.jpg")]).0, expected, "{text}");
    }
}

#[test]
fn among_other_embedded_dates_a_time_beats_a_day() {
    let dates = embedded(&[(Xmp, "2023-05-03"), (Container, "2023-05-03T05:52:07Z")], None);
    assert_eq!(in_tokyo(&dates, &[upload("a.mp4")]), ("2023-05-03T14:52:07+09:00".into(), Container, Second));
}

#[test]
fn a_known_time_beats_the_camera_unless_it_only_repeats_it() {
    let (camera, zoned) = ("2023:05:03 14:52:07", "2023:05:03 14:52:07+02:00");
    for (in_file, known, expected, source) in [
        (camera, "2019-04-13T07:09:51Z", "2019-04-13T16:09:51+09:00", Sidecar),
        (camera, "2023-05-04T05:52:07Z", "2023-05-04T14:52:07+09:00", Sidecar),
        (camera, "2023-05-03T05:59:00Z", "2023-05-03T14:59:00+09:00", Sidecar),
        (camera, "2023-05-03T21:52:08Z", "2023-05-03T14:52:07+09:00", Exif),
        (camera, "2023-05-03T09:07:07Z", "2023-05-03T14:52:07+09:00", Exif),
        (camera, "2023-05-03T15:52:07", "2023-05-03T15:52:07+09:00", Sidecar),
        (camera, "2023-05-03T14:52:07", "2023-05-03T14:52:07+09:00", Exif),
        (camera, "2023-05-03T14:52:07-10:00", "2023-05-03T14:52:07-10:00", Sidecar),
        (zoned, "2023-05-03T21:52:07+09:00", "2023-05-03T14:52:07+02:00", Exif),
        (camera, "2023-05-04", "2023-05-04T12:00:00+09:00", Sidecar),
        (camera, "2023-05", "2023-05-03T14:52:07+09:00", Exif),
        (camera, "1978", "1978-01-01T12:00:00+09:00", Sidecar),
        (camera, "1970-01-01T00:00:00Z", "2023-05-03T14:52:07+09:00", Exif),
    ] {
        let upload =
            UploadDates { known: Known { time: known.parse().ok(), ..Known::default() }, ..upload("a.jpg") };
        let found = in_tokyo(&embedded(&[(Exif, in_file)], None), &[upload]);
        assert_eq!((found.0.as_str(), found.1), (expected, source), "{known}");
    }
}

#[test]
fn a_callers_time_is_read_whole_or_refused() {
    for text in [
        "1978",
        "1991-08",
        "2024-05-03",
        "2024-05-03T14:52:07",
        "2024-05-03T14:52:07Z",
        "2024-05-03T14:52:07-03:30",
    ] {
        assert_eq!(text.parse::<Moment>().unwrap().to_string(), text);
    }
    for (typed, meant) in [
        ("2018/05/03", "2018-05-03"),
        ("2018-5-3", "2018-05-03"),
        ("2018.5", "2018-05"),
        ("2018年", "2018"),
        ("2018年5月", "2018-05"),
        ("2018年5月3日", "2018-05-03"),
        ("2018年5月3日9時05分", "2018-05-03T09:05:00"),
        ("２０１８／５／３　９：０５", "2018-05-03T09:05:00"),
        ("２０１８ー０５ー０３", "2018-05-03"),
        (" 2018-05-03 9:05:07.5+09:00 ", "2018-05-03T09:05:07+09:00"),
    ] {
        assert_eq!(typed.parse::<Moment>().map(|moment| moment.to_string()).as_deref(), Ok(meant), "{typed}");
    }
    for text in [
        "",
        "03/05/2018",
        "18-5-3",
        "2018-5-3 9",
        "May",
        "1700",
        "2024-00",
        "2024-13",
        "2024-02-30",
        "2024-05-00",
        "2024-05-03T24:00",
        "2024-05-03T14:52+15:00",
        "2024-05-03 x",
    ] {
        assert_eq!(text.parse::<Moment>(), Err(NotATime), "{text}");
    }
}

#[test]
fn file_names() {
    let (time, day) = ("2023-05-03T14:52:07+09:00", "2023-05-03T12:00:00+09:00");
    for (name, expected, precision) in [
        ("IMG_20230503_145207.jpg", time, Second),
        ("VID20230503145207.mp4", time, Second),
        ("20230503_145207(1).heic", time, Second),
        ("IMG_20230503_145207123_HDR.jpg", time, Second),
        ("00001IMG_00001_BURST20230503145207_COVER.jpg", time, Second),
        ("PXL_20230503_055207123.MP.jpg", time, Second),
        ("DJI_20230503145207_0001_D.JPG", time, Second),
        ("2023-05-03 14.52.07.jpg", time, Second),
        ("2023_05_03_14_52_07.jpg", time, Second),
        ("Screenshot_20230503-145207_Maps.png", time, Second),
        ("Screenshot_2023-05-03-14-52-07-123_com.app.jpg", time, Second),
        ("Screenshot_2023-05-03-14-52-07-12_40deb401b9ffe8e1df2f1cc5ba480b12.jpg", time, Second),
        ("Screenshot 2023-05-03 145207.png", time, Second),
        ("Screenshot 2023-05-03 at 2.52.07\u{202f}PM.png", time, Second),
        ("Screen Shot 2023-05-03 at 12.52.07 AM.png", "2023-05-03T00:52:07+09:00", Second),
        ("Bildschirmfoto 2023-05-03 um 14.52.07.png", time, Second),
        ("スクリーンショット 2023-05-03 午後2.52.07.png", time, Second),
        ("写真 2023-05-03 午後0 52 07.jpg", "2023-05-03T12:52:07+09:00", Second),
        ("2023年5月3日 14時52分07秒.jpg", time, Second),
        ("WhatsApp Image 2023-05-03 at 14.52.07.jpeg", time, Guess),
        ("signal-2023-05-03-145207.jpg", time, Guess),
        ("photo_2023-05-03_14-52-07.jpg", time, Guess),
        ("FB_IMG_1683093127000.jpg", time, Guess),
        ("1683093127123.jpg", time, Guess),
        ("IMG-20230503-WA0007.jpg", day, Day),
        ("2023-05-03 picnic.jpg", day, Day),
        ("WP_20230503_001.jpg", day, Day),
        ("IMG_20230503_995207.jpg", day, Day),
        ("IMG_0412.HEIC", WHEN_UPLOADED, Guess),
        ("IMG_20231303_145207.jpg", WHEN_UPLOADED, Guess),
        ("IMG_20900503_145207.jpg", WHEN_UPLOADED, Guess),
        ("IMG_19700101_000012.jpg", WHEN_UPLOADED, Guess),
        ("received_1683093127000123.jpeg", WHEN_UPLOADED, Guess),
        ("342023050377_n.jpg", WHEN_UPLOADED, Guess),
        ("20230503-9f3c-4e1a-8b7d-2c6f0e5a1b9d.jpg", WHEN_UPLOADED, Guess),
    ] {
        let (found, _, found_precision) = in_tokyo(&EmbeddedDates::default(), &[upload(name)]);
        assert_eq!((found.as_str(), found_precision), (expected, precision), "{name}");
    }
}

#[test]
fn of_several_uploads_the_more_precise_wins_and_then_the_earliest() {
    let uploads =
        ["IMG-20220101-WA0001.jpg", "IMG_20230504_000000.jpg", "IMG_20230503_145207.jpg"].map(upload);
    assert_eq!(in_tokyo(&EmbeddedDates::default(), &uploads).0, "2023-05-03T14:52:07+09:00");
}

fn instants() -> impl Strategy<Value = Timestamp> {
    let seconds =
        prop_oneof![1_600_000_000..1_600_100_000i64, Timestamp::MIN.as_second()..Timestamp::MAX.as_second()];
    (seconds, 0..999_999_999).prop_map(|(second, nanosecond)| Timestamp::new(second, nanosecond).unwrap())
}

fn uploads() -> impl Strategy<Value = Vec<UploadDates>> {
    let name = r"(IMG_|PXL_|signal-|\PC{0,4})(2020091[23](_1[0-2]0000)?|\PC{0,20})\.jpg";
    let one = (name, prop::option::weighted(0.2, instants()), prop::option::of(instants()), instants())
        .prop_map(|(name, sidecar, modified, uploaded)| UploadDates {
            sidecar,
            modified,
            uploaded,
            ..upload(&name)
        });
    prop::collection::vec(one, 1..5)
}

fn zones() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&[
        "Asia/Tokyo",
        "America/St_Johns",
        "Australia/Lord_Howe",
        "Europe/London",
        "Pacific/Apia",
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_order_of_uploads_does_not_matter(
        (uploads, shuffled) in uploads().prop_flat_map(|uploads| (Just(uploads.clone()), Just(uploads).prop_shuffle())),
        album in zones(),
    ) {
        let captured = capture_time(&EmbeddedDates::default(), &uploads, &zone(album));
        prop_assert_eq!(captured.local.subsec_nanosecond(), 0);
        prop_assert_eq!(captured, capture_time(&EmbeddedDates::default(), &shuffled, &zone(album)));
    }

    #[test]
    fn a_wall_clock_stays_and_an_instant_keeps_its_place_in_time(
        second in 400_000_000..4_000_000_000i64,
        gps in prop::option::of(zones()),
        album in zones(),
        uploads in uploads(),
    ) {
        let instant = Timestamp::from_second(second).unwrap();
        let wall = TimeZone::UTC.to_datetime(instant);
        let capture = |moment| {
            let dates = EmbeddedDates { found: vec![(Container, moment)], zone: gps.map(Into::into) };
            capture_time(&dates, &uploads, &zone(album))
        };
        prop_assert_eq!(capture(Moment::Wall(wall, None)).local, wall);

        let shown = capture(Moment::Utc(instant));
        prop_assert_eq!(format!("{}{}", shown.local, shown.offset).parse::<Timestamp>().unwrap(), instant);
        prop_assert_eq!(shown.local, zone(gps.unwrap_or(album)).to_datetime(instant));
    }
}
