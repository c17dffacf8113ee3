use image::RgbImage;
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Picture;
use mekiki_media::render::{Shot, Title};

use crate::rendering::*;
use crate::support::*;

/// Two pixels a millimetre.
const SHEET_PIXELS: u32 = 412;

fn book_of(title: &Title, photos: &[(Vec<u8>, Shot)]) -> Vec<u8> {
    let page = |(place, (photo, shot)): (usize, &(Vec<u8>, Shot))| {
        RENDERER.page(&file_of(photo), std::slice::from_ref(shot), 0, place, &mut go_on).unwrap()
    };
    let pages: Vec<_> = photos.iter().enumerate().map(page).collect();
    contents(RENDERER.book(title, &pages.iter().collect::<Vec<_>>(), &mut go_on).unwrap())
}

/// With its bleed.
fn sheet(book: &[u8], place: usize) -> RgbImage {
    let folder = tempfile::tempdir().unwrap();
    let (number, stem) = (place + 1, folder.path().join("a"));
    printed(
        "pdftoppm",
        book,
        &format!("-f {number} -singlefile -png -scale-to {SHEET_PIXELS} in {}", stem.display()),
    );
    image::open(stem.with_extension("png")).unwrap().into_rgb8()
}

fn in_millimetres(Rect([x, y, width, height]): Rect) -> Rect {
    Rect([x / 2.0 - 3.0, y / 2.0 - 3.0, width / 2.0, height / 2.0])
}

fn text_of(book: &[u8], place: usize) -> String {
    printed("pdftotext", book, &format!("-raw -nopgbrk -f {0} -l {0} in -", place + 1))
}

/// The words of each row after the heading.
fn table(program: &str, book: &[u8], arguments: &str) -> Vec<Vec<String>> {
    let text = printed(program, book, arguments);
    text.lines().skip(2).map(|row| row.split_whitespace().map(String::from).collect()).collect()
}

#[test]
fn a_book_is_a_cover_and_22_pages_with_bleed_fonts_and_nothing_private() {
    let photo = |place: usize| {
        let colours = [CARD[0], CARD[1], CARD[2], [place as u8 * 11, 100, 100]];
        let stored = image::imageops::rotate270(&quarters(size(640, 480), colours));
        let people = vec!["はな · 1 year 2 months".into()];
        let shot = Shot { date: format!("2026年5月{}日", place + 1), people, ..shot(size(640, 480)) };
        ((with_camera_and_place(&jpeg(&stored), 6), shot), colours)
    };
    let (photos, colours): (Vec<_>, Vec<_>) = (0..23).map(photo).unzip();
    let book = book_of(&title("髙橋家のアルバム", "May 2026"), &photos);

    let info = printed("pdfinfo", &book, "-box -l 23 in").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(info.contains("Pages: 23"), "{info}");
    assert_eq!(info.matches("BleedBox: 0.00 0.00 583.94 583.94").count(), 23, "{info}");
    assert_eq!(info.matches("TrimBox: 8.50 8.50 575.43 575.43").count(), 23, "{info}");
    let fonts = table("pdffonts", &book, "in");
    let is_embedded_subset = |font: &Vec<String>| font[font.len() - 5..][..3] == ["yes"; 3];
    assert!(fonts.len() == 2 && fonts.iter().all(is_embedded_subset), "{fonts:?}");
    assert!([CAMERA, "Exif", "GPS"].iter().all(|private| position(&book, private.as_bytes()).is_none()));

    assert_eq!(text_of(&book, 0), "髙橋家のアルバム\nMay 2026");
    for place in [0, 1, 2, 11, 22] {
        let sheet = sheet(&book, place);
        let is_coloured = |[r, g, b]: [u8; 3]| r.max(g).max(b) - r.min(g).min(b) > 60;
        let [x, y, width, height] = bounds_of(&sheet, is_coloured).unwrap().0.map(|length| length as u32);
        // 640 pixels are 81 mm at 200 dpi.
        assert!(width.abs_diff(163) <= 2, "{place}: {width}");
        let rgb = image::imageops::crop_imm(&sheet, x, y, width, height).to_image().into_raw();
        assert_quarters(&Picture { size: Size { width, height }, rgb }, colours[place], &format!("{place}"));
        if place > 0 {
            assert_eq!(text_of(&book, place), format!("2026年5月{}日\nはな · 1 year 2 months", place + 1));
        }
    }
}

#[test]
fn large_photos_have_300_dpi_and_their_faces_are_safe() {
    let face = |x: f32, y: f32| Rect([x, y, 300.0, 300.0]);
    // With whether the photo reaches the sheet's left edge and its bottom.
    let cases = [
        (size(4032, 3024), face(500.0, 400.0), [true, false]),
        (size(4032, 3024), face(400.0, 2450.0), [true, true]),
        (size(3024, 4032), face(2700.0, 20.0), [false, false]),
        (size(6000, 1500), face(5000.0, 500.0), [true, false]),
        (size(3024, 4032), face(2700.0, 2000.0), [false, false]),
    ];
    let photos = cases.map(|(size, face, _)| {
        let shot = Shot { faces: vec![face], date: "3 May 2026".into(), ..shot(size) };
        (jpeg(&with_faces(size, CARD[1], &[face])), shot)
    });
    let book = book_of(&title("Hana", "May 2026"), &photos);

    let images = table("pdfimages", &book, "-list in");
    let is_for_print = |image: &Vec<String>| {
        image[5] == "icc" && image[12..14].iter().all(|dpi| dpi == "300" || dpi == "301")
    };
    assert!(images.len() == cases.len() && images.iter().all(is_for_print), "{images:?}");
    for (place, (.., bleeds)) in cases.into_iter().enumerate() {
        let sheet = sheet(&book, place);
        let face = in_millimetres(bounds_of(&sheet, is_face).unwrap());
        let left = if place > 0 && place % 2 == 0 { 5.0 } else { 14.0 };
        assert!(holds(Rect([left, 5.0, 181.0, 190.0]), face, 0.5), "{place}: {face:?}");
        assert!(face.0[2] > 10.0 && (face.0[2] - face.0[3]).abs() <= 1.0, "{place}: {face:?}");
        let text = bounds_of(&sheet, |[r, g, b]| r.max(g).max(b) < 160 && r.abs_diff(g) < 10).unwrap();
        assert_eq!(in_millimetres(text).overlap(face), 0.0, "{place}");
        let is_photo = |at| sheet[at].0[0] < 100;
        assert_eq!([(0, 200), (200, SHEET_PIXELS - 1)].map(is_photo), bleeds, "{place}");
    }
}

#[test]
fn photos_that_share_a_page_have_one_caption() {
    let named = |date: &str, place: Option<&str>, who: &str| Shot {
        date: date.into(),
        place: place.map(Into::into),
        people: vec![who.into()],
        ..shot(size(1024, 768))
    };
    let shots =
        [named("3 May", None, "Hana"), named("4 May", Some("Kyoto"), "Hana"), named("5 May", None, "Ren")];
    let photo = jpeg(&quarters(size(1024, 768), CARD));
    let page = |shots: &[Shot], index, place| {
        RENDERER.page(&file_of(&photo), shots, index, place, &mut go_on).unwrap()
    };
    let pages = [
        page(&shots[..1], 0, 0),
        page(&shots, 0, 1),
        page(&shots, 1, 1),
        page(&shots, 2, 1),
        page(&shots[2..], 0, 2),
    ];
    let book = contents(RENDERER.book(&title("", ""), &pages.each_ref(), &mut go_on).unwrap());
    let images = table("pdfimages", &book, "-list in");
    assert_eq!(Vec::from_iter(images.iter().map(|image| &image[0])), ["1", "2", "2", "2", "3"]);
    assert!(images.iter().all(|image| image[12].parse::<u32>().unwrap() >= 200), "{images:?}");
    assert_eq!([text_of(&book, 1), text_of(&book, 2)], ["3 May – 5 May · Kyoto\nHana\nRen", "5 May\nRen"]);
}

#[test]
fn no_line_breaks_within_a_full_width_number() {
    let photo = [(jpeg(&card()), shot(CARD_SIZE))];
    for length in 22..28 {
        let cover =
            text_of(&book_of(&title(&format!("{}２０２４年の春休み", "あ".repeat(length)), ""), &photo), 0);
        assert!(cover.contains("２０２４年") && cover.contains('\n'), "{cover}");
    }
}

#[test]
fn a_raw_files_small_preview_is_printed_smaller() {
    let photo = (jpeg(&quarters(size(1200, 900), CARD)), shot(size(6000, 4500)));
    let images = table("pdfimages", &book_of(&title("", ""), &[photo]), "-list in");
    assert_eq!([3, 4, 12, 13].map(|column| &images[0][column]), ["1200", "900", "200", "200"]);
}

#[test]
fn any_text_is_printed_as_it_is_and_within_the_safe_area() {
    let white = jpeg(&with_faces(CARD_SIZE, [255; 3], &[]));
    let page = |date: &str, people: Vec<String>| {
        (white.clone(), Shot { date: date.into(), people, ..shot(CARD_SIZE) })
    };
    let crowd = |count: usize| (1..=count).map(|number| format!("そうた{number} · 3 years")).collect();
    let photos = [
        page("", Vec::new()),
        page(SYNTAX, vec!["one\r\n\ntwo\0".into(), "Zoëक\u{200d} Łukasz ☺ Ωμέγα".into(), "🦖".into()]),
        page("12 people", crowd(12)),
        page(&"W".repeat(400), crowd(300)),
    ];
    let book = book_of(&title(&"とても長い題名".repeat(7), SYNTAX), &photos);

    let cover = text_of(&book, 0);
    assert!(
        cover.replace('\n', "") == "とても長い題名".repeat(7) + SYNTAX && cover.lines().count() > 2,
        "{cover}"
    );
    assert_eq!(text_of(&book, 1), format!("{SYNTAX}\none\ntwo\nZoë Łukasz ☺ Ωμέγα\n🦖"));
    assert_eq!(text_of(&book, 2).replace('\n', "").matches("そうた").count(), 12);
    assert!(text_of(&book, 3).ends_with('…'));
    for place in 0..photos.len() {
        let ink = in_millimetres(bounds_of(&sheet(&book, place), |[red, ..]| red < 220).unwrap());
        assert!(holds(Rect([14.0, 10.0, 172.0, 180.0]), ink, 0.0), "{place}: {ink:?}");
    }
}
