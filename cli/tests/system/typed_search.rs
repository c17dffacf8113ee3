//! One box for names, dates, ages, places and the family's own words.

use serde_json::{Value, json};

use crate::harness::media::{marked, sample};
use crate::harness::{Album, Caller, Deployment, id_of};
use crate::rollouts::succeeds;

async fn typed(caller: &Caller, album: &Album<'_>, text: &str) -> (Vec<String>, Vec<String>) {
    let query = serde_html_form::to_string([("text", text)]).unwrap();
    let page = caller.get(&format!("{}/search?{query}", album.path)).await.expect(200);
    let each = |list: &Value, field: &str| {
        Vec::from_iter(list.as_array().into_iter().flatten().map(|it| it[field].as_str().unwrap().to_owned()))
    };
    let mut files = each(&page["items"], "file");
    files.sort();
    (files, each(&page["understood"], "kind"))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_text_finds_what_the_album_knows_and_tells_a_read_key_no_secret() {
    let deployment = Deployment::start(&[("MEKIKI_FIRST_PIPELINE", "standard-3")]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let mut media = Vec::new();
    for (file, picture, time, place, more) in [
        ("a", "astronaut", "2022-05-03", "Shibuya", ("caption", "Hana at Wexcombe")),
        ("b", "astronaut", "2024-05-03", "Kyoto", ("folder", "2024/秋の運動会")),
        ("c", "cat", "2024-08-01", "Kyoto", ("caption", "Wexcombe")),
        ("d", "cat", "2023-01-01", "Naha", ("caption", "Tama")),
        ("IMG_2881", "coffee", "2023-01-02", "Paris", ("caption", "Tama")),
    ] {
        let query = [("name", file), ("known_time", time), ("known_place", place), more];
        media.push(Caller::medium_of(
            &album.path,
            &admin.send(&album.path, &query, &marked(&sample(picture), file)).await,
        ));
        admin.settled(media.last().unwrap()).await;
    }
    let face = json!({"faces": [{"medium_id": id_of(&media[0]), "face": 0}, {"medium_id": id_of(&media[1]), "face": 0}]});
    let hana = album.person(&admin.post(&format!("{}/people", album.path), face).await.expect(201)["id"]);
    admin.patch(&hana, json!({"name": "Hana", "birth_date": "2022-02-01"})).await.expect(200);

    for (text, files, kinds) in [
        ("hana", "a b", "person"),
        ("Hana at 2 years old", "b", "person age"),
        ("生後3か月", "a", "age"),
        ("2024年5月", "b", "period"),
        ("2023 to 2024", "IMG_2881 b c d", "period"),
        ("Tokyo", "a", "place"),
        ("京都の猫", "c", "place"),
        ("a cat in Okinawa", "d", "place"),
        ("ペット", "c d", "scene"),
        ("Wexcombe", "a c", "written"),
        ("a cat at wexcombe", "c", "written"),
        ("ＩＭＧ_2881", "IMG_2881", "written"),
        ("運動会", "b", "scene"),
        ("xqzvbn", "", ""),
        ("?!", "", ""),
    ] {
        let (found, understood) = typed(admin, &album, text).await;
        assert_eq!([found.join(" "), understood.join(" ")], [files, kinds], "{text}");
    }
    let (found, understood) = typed(admin, &album, "\"Hana\"").await;
    assert!(
        understood.is_empty() && found.contains(&"a".into()) && !found.contains(&"b".into()),
        "{found:?}"
    );
    assert_eq!(album.search("age=0..1").await, [media[0].as_str()]);
    assert_eq!(album.search("period=2022-06..2023-01-01&place=Naha%20Japan").await, [media[3].as_str()]);
    assert!(album.search("place=Kyoto,France").await.is_empty());
    let name = admin.get(&album.path).await.expect(200)["name"].as_str().unwrap().to_owned();
    let printed = succeeds(&deployment, &format!("search --album {name} Hana in Kyoto --age 2")).await;
    assert!(
        printed.contains("Understood: Hana (person), Kyoto (place).") && printed.contains(id_of(&media[1])),
        "{printed}"
    );

    admin.patch(&album.path, json!({"language": "ja"})).await.expect(200);
    let place = json!({"town": "渋谷区", "city": "東京", "region": "東京都", "country": "日本"});
    assert_eq!(admin.get(&media[0]).await.expect(200)["place"], place);
    for facet in admin.get(&format!("{}/facets", album.path)).await.expect(200)["places"].as_array().unwrap()
    {
        let value = facet["value"].as_str().unwrap();
        assert!(
            !value.is_ascii() && facet["count"] == album.search(&format!("place={value}")).await.len(),
            "{facet}"
        );
    }

    let reader = admin.with_new_key(&album.path, "read").await;
    admin.patch(&hana, json!({"hidden": true})).await.expect(200);
    admin.patch(&media[4], json!({"hidden": true})).await.expect(200);
    for text in ["Hana", "生後3か月", "Paris", "IMG_2881"] {
        let (found, understood) = typed(&reader, &album, text).await;
        assert!(understood.is_empty() && !found.contains(&"a".into()), "{text}: {found:?} {understood:?}");
    }
    assert!(reader.all(&format!("{}/search?age=0..5", album.path)).await.is_empty());
    assert_eq!(typed(admin, &album, "Hana").await.0, ["a", "b"]);
}
