use mekiki_domain::media_info::Origin::{Camera, Mekiki, Screen};

use crate::metadata::png_ending_with;
use crate::rendering::{LANDSCAPE, movie_of, title};
use crate::support::*;
use crate::tiff::{self, EXIF, MAKE, Value::*};

const SOFTWARE: u16 = 0x131;
const USER_COMMENT: u16 = 0x9286;

#[test]
fn screenshots_are_known_by_their_marks() {
    let exif = |tags| with_exif(&jpeg(&card()), &tiff::tiff(tags));
    let comment = |text: &[u8]| exif(vec![(EXIF, Directory(vec![(USER_COMMENT, Bytes(text.into()))]))]);
    let png = |keyword: &str, text: &str| {
        png_ending_with(|writer| writer.write_text_chunk(&png::text_metadata::ITXtChunk::new(keyword, text)))
    };
    let packet = |description| png("XML:com.adobe.xmp", &xmp(description));
    let translated = "><exif:UserComment><rdf:Alt>\n<rdf:li>Screenshot</rdf:li></rdf:Alt></exif:UserComment>";
    let android = || (SOFTWARE, Text("Android UP1A.231005.007"));
    let cases = [
        (comment(b"ASCII\0\0\0Screenshot"), Screen),
        (comment(b"ASCII\0\0\0Better than a Screenshot"), Camera),
        (packet("><exif:UserComment>Screenshot</exif:UserComment>"), Screen),
        (packet(translated), Screen),
        (exif(vec![android()]), Screen),
        (exif(vec![(MAKE, Text("Sony")), android()]), Camera),
        (exif(vec![(SOFTWARE, Text("Android Gallery"))]), Camera),
        (png("Software", "gnome-screenshot"), Screen),
        (png("Software", "Greenshot"), Screen),
        (png("Software", "GIMP 3.0"), Camera),
        (card_png(), Camera),
    ];
    for (index, (photo, origin)) in cases.into_iter().enumerate() {
        assert_eq!(prepare(&photo).info.origin, origin, "case {index}");
    }
}

#[test]
fn screen_recordings_are_known_by_their_author() {
    for (options, origin) in [
        ("-movflags use_metadata_tags -metadata com.apple.quicktime.author=ReplayKitRecording a.mov", Screen),
        ("-metadata author=ReplayKitRecording a.3gp", Screen),
        ("-metadata artist=Papa -metadata comment=Picnic a.mp4", Camera),
    ] {
        assert_eq!(prepare(&clip(card(), options)).info.origin, origin, "{options}");
    }
}

#[test]
fn our_own_movie_is_known_in_another_container_too() {
    let movie = movie_of(&title("", ""), &[], None, LANDSCAPE);
    assert_eq!(prepare(&ffmpeg(&movie, "-i in -c copy a.mov")).info.origin, Mekiki);
}
