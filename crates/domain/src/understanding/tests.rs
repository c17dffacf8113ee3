use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uuid::Uuid;

use super::*;
use crate::places::{locate, name_at};

fn album() -> Vocabulary {
    let names = ["Hana", "Ren", "May", "はな", "れん", "さくら", "Marisol Vega", "花"];
    let person = |(name, number): (&str, u128)| KnownPerson {
        id: PersonId(Uuid::from_u128(number)),
        name: Some(name.into()),
        has_birth_date: name != "May",
    };
    let towns = ["Kyoto", "Shibuya", "Naha", "Bath, UK"];
    Vocabulary {
        people: names.into_iter().zip(1..).map(person).collect(),
        places: towns.map(|town| name_at(locate(town).unwrap()).unwrap()).into(),
        scenes: vec!["kites".into()],
        today: jiff::civil::date(2027, 1, 4),
        zone: "Asia/Tokyo".into(),
        language: Language::English,
    }
}

fn read(text: &str, album: &Vocabulary) -> (Filters, Vec<Understood>, Option<Description>) {
    let mut filters = Filters::default();
    let (parts, rest) = Understanding::of(text, album, &mut filters).finish(album);
    (filters, parts, rest)
}

/// The parts, and after a bar what the model gets.
fn summary(text: &str, album: &Vocabulary) -> String {
    let (_, parts, rest) = read(text, album);
    let shown = parts.iter().map(|part| if part.kind == Meaning::Person { &part.label } else { &part.value });
    Vec::from_iter(shown.cloned()).join(" + ")
        + &rest.map(|rest| format!("|{}", rest.text)).unwrap_or_default()
}

#[test]
fn a_text_is_read_as_a_parent_means_it() {
    let album = album();
    let cases = [
        ("Hana", "Hana"),
        ("photos of hana and REN together", "Hana + Ren"),
        ("Hana's birthday", "Hana + birthday|birthday"),
        ("Marisol on a swing", "Marisol Vega|on a swing"),
        ("Hanako", "|Hanako"),
        ("はなと公園", "はな + playground|a playground"),
        ("ハナちゃんとれんくんの写真", "はな + れん"),
        ("はなのでんしゃ", "はな + trains|a train"),
        ("はなび", "fireworks|fireworks"),
        ("花火", "fireworks|fireworks"),
        ("かれんだー", "|かれんだー"),
        ("2023", "2023"),
        ("May 2023", "2023-05"),
        ("May in 2023", "May + 2023"),
        ("3rd of May, 2023", "2023-05-03"),
        ("Dec 24 2026", "2026-12-24"),
        ("２０２３年５月", "2023-05"),
        ("2023/5/3の犬", "2023-05-03|犬"),
        ("dog 2019-2021", "2019..2021|dog"),
        ("last summer", "2026-06..2026-08"),
        ("this winter", "2026-12..2027-02"),
        ("last December", "2026-12"),
        ("last week", "2026-12-28..2027-01-03"),
        ("去年", "2026"),
        ("去年の夏の海", "2026-06..2026-08 + beach|a beach"),
        ("2 years ago", "2025"),
        ("IMG_2019", "|IMG_2019"),
        ("2099", "|2099"),
        ("Ren at 2 years old", "Ren + 2"),
        ("Ren at 2 in the snow", "Ren + 2 + snow|in the snow"),
        ("May aged three", "May + 3"),
        ("れん 2歳", "れん + 2"),
        ("れん1歳半のころ", "れん + 18m..23m"),
        ("生後3ヶ月", "3m"),
        ("looking at 2 cats", "|looking at 2 cats"),
        ("a dog in Kyoto", "Kyoto|a dog"),
        ("京都の犬", "Kyoto|犬"),
        ("東京都", "Tokyo"),
        ("沖縄旅行", "Okinawa|旅行"),
        ("Okinawa", "Okinawa"),
        ("Osaka", "|Osaka"),
        ("bath", "bath|bath"),
        ("a dog in Bath", "Bath|a dog"),
        ("お風呂", "bath|a bath"),
        ("ｺﾞﾊﾝ", "mealtime|eating a meal"),
        ("Kites", "kites|Kites"),
        ("A dog runs on the beach.", "|A dog runs on the beach."),
        ("ａ　ｄｏｇ", "|a dog"),
        ("\"May\" 2023", "2023|May"),
        ("「さくら」", "|cherry blossoms"),
        ("さくらの誕生日", "さくら + birthday|a birthday party"),
    ]
    .map(|(text, expected)| (text, expected, summary(text, &album)));
    let wrong = Vec::from_iter(cases.iter().filter(|(_, expected, got)| expected != got));
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn several_people_and_places_combine_as_the_words_say() {
    let album = album();
    let filters = |text| read(text, &album).0;
    let sizes = |text| Vec::from_iter(filters(text).typed_people.iter().map(Vec::len));
    assert_eq!([sizes("Hana and Ren"), sizes("Hana or Ren")], [vec![1, 1], vec![2]]);
    assert_eq!(filters("Hana and Ren at 2").ages[0].people, [album.people[1].id]);
    assert_eq!(
        ["Japan", "Kyoto, Japan", "Kyoto and Naha"].map(|text| filters(text).typed_places.unwrap().len()),
        [3, 1, 2]
    );
}

#[test]
fn a_part_can_be_removed_from_the_text() {
    let without = |text| Vec::from_iter(read(text, &album()).1.into_iter().map(|part| part.without));
    assert_eq!(
        without("Hana and a dog in Kyoto in 2023"),
        ["a dog in Kyoto in 2023", "Hana and a dog in 2023", "Hana and a dog in Kyoto"]
    );
    assert_eq!(without("はなと公園"), ["公園", "はな"]);
}

#[test]
fn seasons_follow_the_albums_zone_and_an_age_needs_a_birth_date() {
    let album = Vocabulary { zone: "Australia/Sydney".into(), people: Vec::new(), ..album() };
    assert_eq!(summary("last summer", &album), "2025-12..2026-02");
    assert_eq!(summary("a 2 year old boy", &album), "|a 2 year old boy");
    assert_eq!(
        ["2", "3m", "6m..2"].map(|text| text.parse::<Ages>().unwrap().to_string()),
        ["2", "3m", "6m..35m"]
    );
    assert!(["", "2..1", "999", "two"].iter().all(|text| text.parse::<Ages>().is_err()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(300) })]

    #[test]
    fn each_part_is_from_the_text(text in "(Hana|はな|の|と|2023|年|5月|京都|歳| |\"|'s|in|at|[0-9]|\\PC){0,12}") {
        for part in read(&text, &album()).1 {
            prop_assert!(crate::spelling::usual_width(&text).split_whitespace().collect::<Vec<_>>().join(" ").contains(&part.text));
        }
    }
}
