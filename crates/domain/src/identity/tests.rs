use jiff::SignedDuration;
use jiff::civil::date;

use super::Looks::{Alike, Faint, NearCopy, Unknown};
use super::Presence::{Gone, Overwritten, There};
use super::Relation::{Different, Edited, Halves, SameBytes, SavedAgain, Version};
use super::*;
use crate::capture::{EmbeddedDates, Source};
use crate::geometry::Size;
use crate::media_info::Kind;

const NOON: &str = "2020-05-03T12:00:00";

/// Its bytes and its pixels are called `own`. A `time` that is empty is none.
fn photo(own: &str, time: &str) -> Facts {
    let found = Vec::from_iter(time.parse().ok().map(|moment| (Source::Exif, moment)));
    let info = MediaInfo {
        kind: Kind::Photo,
        mime_type: String::new(),
        size: Size { width: 4, height: 3 },
        duration: None,
        dates: EmbeddedDates { found, zone: None },
        location: None,
        camera: None,
        origin: Default::default(),
        pair_id: None,
        damaged: false,
        plays_as_is: false,
        notes: Default::default(),
        orientation: None,
        pixels: Vec::new(),
        frames: vec![None],
    };
    let (own, clock) = (vec![own.to_owned()], Some(date(2020, 5, 3).at(12, 0, 0, 0)));
    Facts { info, sha256: own.clone(), pixels: own, names: Vec::new(), clock, parted: false }
}

fn video(own: &str, seconds: f64, last_frame: f64) -> Facts {
    let mut facts = photo(own, NOON);
    (facts.info.kind, facts.info.duration, facts.info.frames) =
        (Kind::Video, Some(seconds), vec![Some(last_frame)]);
    facts
}

fn at_one_path(looks: Looks) -> Evidence {
    Evidence { same_path: true, is_elsewhere: false, looks }
}

#[test]
fn a_file_at_the_same_path_needs_time_and_looks_to_be_an_edit() {
    let later = "2024-01-01T09:00:00";
    for (before, now, looks, expected) in [
        (NOON, NOON, NearCopy, Edited),
        (NOON, NOON, Alike, Edited),
        (NOON, NOON, Unknown, Version),
        (NOON, NOON, Faint, Version),
        ("", "", Faint, Different),
        (NOON, NOON, Looks::Different, Different),
        (NOON, later, NearCopy, Version),
        (NOON, later, Alike, Different),
        (NOON, "", NearCopy, Version),
        ("", NOON, Looks::Different, Different),
        ("", "", NearCopy, Edited),
        ("", "", Alike, Version),
        ("", "", Looks::Different, Different),
        // Many scans share a year.
        ("1988", "1988", Alike, Version),
    ] {
        let found = relation(&photo("a", before), &photo("b", now), at_one_path(looks));
        assert_eq!(found, expected, "{before:?} {now:?} {looks:?}");
    }
}

#[test]
fn bytes_count_anywhere_and_pixels_at_one_path_and_nothing_whole_gives_way_to_less() {
    let (earlier, edit, alike) = (photo("a", NOON), photo("b", NOON), at_one_path(NearCopy));
    let tagged = Facts { pixels: vec!["x".into(), "a".into()], ..photo("b", "2001-01-01T00:00:01") };
    let cut = |mut facts: Facts| {
        facts.info.damaged = true;
        facts
    };
    let (apart, elsewhere) =
        (Evidence { same_path: false, ..alike }, Evidence { is_elsewhere: true, ..alike });
    for (case, earlier, new, evidence, expected) in [
        ("moved", &earlier, &earlier, apart, SameBytes),
        ("tagged", &earlier, &tagged, alike, SavedAgain),
        ("tagged, with a copy", &earlier, &tagged, elsewhere, SavedAgain),
        ("tagged and moved", &earlier, &tagged, apart, Different),
        ("edited into another file", &earlier, &edit, apart, Different),
        ("edited, with a copy", &earlier, &edit, elsewhere, Version),
        ("cut short", &earlier, &cut(edit.clone()), alike, Version),
        ("whole again", &cut(earlier.clone()), &edit, alike, Edited),
        ("a video, encoded again", &video("a", 9.0, 8.9), &video("b", 9.04, 8.9), alike, Edited),
        ("a video, cut short", &video("a", 9.0, 8.9), &video("b", 9.0, 4.0), alike, Version),
        (
            "a video, trimmed",
            &video("a", 9.0, 8.9),
            &video("b", 5.0, 4.9),
            at_one_path(Looks::Different),
            Version,
        ),
        ("a video in place of a photo", &earlier, &video("b", 2.0, 1.9), alike, Different),
    ] {
        assert_eq!(relation(earlier, new, evidence), expected, "{case}");
    }
}

#[test]
fn the_halves_share_a_name_that_someone_gave_and_a_time_and_their_looks() {
    let named = |facts: Facts, name: &str| Facts { names: vec![name.to_owned()], ..facts };
    let alike = Evidence { same_path: false, ..at_one_path(Alike) };
    for (photos, clips, seconds, are_halves) in [
        ("IMG_1.HEIC", "img_1.mp4", -2, true),
        ("PXL_1.MP.jpg", "PXL_1.MP", 0, true),
        ("A-B.heic", "A-B_3.mov", 1, true),
        ("IMG_1.HEIC", "IMG_1.MOV", 19 * 3600 - 2, true),
        ("IMG_1.HEIC", "IMG_1.MOV", 60, false),
        ("IMG_1.HEIC", "IMG_1.MOV", 48 * 3600, false),
        ("IMG_1.HEIC", "IMG_13.MOV", 0, false),
        ("upload", "upload", 0, false),
        ("upload", "upload.mov", 0, false),
        ("file.bin", "file.bin", 0, false),
    ] {
        let (photo, mut clip) = (named(photo("a", NOON), photos), named(video("b", 3.0, 2.9), clips));
        clip.clock = clip.clock.map(|clock| clock + SignedDuration::from_secs(seconds));
        for (earlier, new) in [(&photo, &clip), (&clip, &photo)] {
            assert_eq!(relation(earlier, new, alike) == Halves, are_halves, "{photos} {clips} {seconds}");
        }
    }
    let (mut photo, clip) = (named(photo("a", NOON), "a.jpg"), named(video("b", 3.0, 2.9), "a.mov"));
    photo.info.pair_id = Some("one".into());
    let mut of_another = clip.clone();
    of_another.info.pair_id = Some("other".into());
    assert_eq!(relation(&photo, &clip, alike), Halves);
    assert_eq!(relation(&photo, &clip, Evidence { looks: Looks::Different, ..alike }), Different);
    for clip in [of_another, named(video("b", 9.0, 8.9), "a.mov"), Facts { parted: true, ..clip }] {
        assert_eq!(relation(&photo, &clip, alike), Different, "{clip:?}");
    }
}

#[test]
fn a_medium_is_missing_only_when_its_last_file_is_surely_gone() {
    for (files, is_broken, expected) in [
        (&[Gone][..], false, Some(true)),
        (&[Gone, Overwritten], false, Some(true)),
        (&[Gone, There], false, Some(false)),
        (&[Gone, Presence::Unknown], false, None),
        (&[Overwritten, Gone], false, None),
        (&[Overwritten], true, Some(true)),
    ] {
        assert_eq!(is_missing(files, is_broken), expected, "{files:?}");
    }
}
