//! People and search, with the real models.

use serde_json::{Value, json};

use crate::harness::media::{clip, filtered, two_people};
use crate::harness::{Album, Caller, Deployment, eventually, id_of};

#[tokio::test(flavor = "multi_thread")]
async fn a_family_finds_its_people_and_its_photos() {
    let deployment = Deployment::shared().await;
    tokio::join!(
        people_form_by_themselves_and_new_faces_join_them(&deployment.admin),
        a_named_person_keeps_their_faces_and_their_name(&deployment.admin),
        corrections_outlast_regrouping_and_reanalysis(&deployment),
        no_slip_takes_photos_from_a_child_for_good(&deployment.admin),
        searches_combine_filters(&deployment),
    );
}

async fn people_form_by_themselves_and_new_faces_join_them(admin: &Caller) {
    let album = Album::new(admin).await;
    let (first, second) =
        (album.add("astronaut", "20240501").await, album.add("astronaut", "20240502").await);
    let person = eventually("a regrouping that nobody asked for", async || {
        Some(album.who(&first).await).filter(Value::is_string)
    })
    .await;
    assert_eq!(admin.changes_of(&second).await, ["published", "regrouped"]);

    let (third, stranger) =
        (album.add("astronaut", "20200101").await, album.add("grace-hopper", "20240504").await);
    assert_eq!((album.who(&third).await, album.who(&stranger).await), (person.clone(), Value::Null));
    assert_eq!(admin.changes_of(&third).await, ["published"], "it was matched as it was published");
    assert_eq!(admin.get(&format!("{third}/faces/0/thumbnail")).await.bytes[..2], [0xff, 0xd8]);
    admin.get(&format!("{third}/faces/1/thumbnail")).await.expect(404);

    admin.patch(&album.person(&person), json!({"name": "<b>"})).await.expect(200);
    admin.patch(&album.person(&person), json!({"birth_date": "2023-02-02"})).await.expect(200);
    album.regroup().await;
    assert_eq!(
        (album.who(&second).await, album.who(&third).await),
        (person.clone(), Value::Null),
        "the third is from before the birth"
    );
    assert_eq!(admin.get(&first).await.expect(200)["faces"][0]["age_months"], 14);

    let alone = admin
        .post(
            &format!("{}/people", album.path),
            json!({"faces": [{"medium_id": id_of(&stranger), "face": 0}]}),
        )
        .await;
    album.regroup().await;
    assert_eq!(album.who(&stranger).await, alone.expect(201)["id"], "a user needs no second photo");

    admin.delete(&first).await.expect(204);
    album.regroup().await;
    assert_eq!(admin.get(&album.person(&person)).await.expect(200)["name"], "<b>");
    admin.delete(&second).await.expect(204);
    album.regroup().await;
    let without_faces = admin.all(&format!("{}/people", album.path)).await.remove(0);
    assert_eq!([&without_faces["name"], &without_faces["birth_date"]], ["<b>", "2023-02-02"]);
    admin.patch(&album.person(&person), json!({"birth_date": "2999-01-01"})).await.expect(400);
    admin.delete(&album.person(&person)).await.expect(204);
    admin.get(&album.person(&person)).await.expect(404);
}

async fn a_named_person_keeps_their_faces_and_their_name(admin: &Caller) {
    let album = Album::new(admin).await;
    let mut media = Vec::new();
    for day in 1..=5 {
        media.push(album.add("astronaut", &format!("2024050{day}")).await);
    }
    let both = album.add_bytes("both.jpg", &two_people()).await;
    album.regroup().await;
    let person = album.who(&media[0]).await;
    admin.patch(&album.person(&person), json!({"name": "X"})).await.expect(200);
    let faces = admin.get(&both).await.expect(200)["faces"].take();
    let second = faces.as_array().unwrap().iter().position(|face| face["person"] != person).unwrap();
    admin.patch(&format!("{both}/faces/{second}"), json!({"is": person})).await.expect(200);
    let one_face = json!({"faces": [{"medium_id": id_of(&media[4]), "face": 0}]});
    let twin =
        admin.post(&format!("{}/split", album.person(&person)), one_face).await.expect(201)["id"].take();
    album.regroup().await;
    assert_eq!(admin.get(&album.person(&person)).await.expect(200)["media_count"], 5);

    admin.patch(&album.person(&twin), json!({"name": "Y"})).await.expect(200);
    admin.patch(&format!("{}/faces/0", media[4]), json!({"is_not": twin})).await.expect(200);
    album.regroup().await;
    assert_eq!(admin.get(&album.person(&twin)).await.expect(200)["name"], "Y");
}

async fn corrections_outlast_regrouping_and_reanalysis(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let mut media = Vec::new();
    for (index, name) in ["astronaut", "astronaut", "astronaut", "astronaut", "grace-hopper", "grace-hopper"]
        .iter()
        .enumerate()
    {
        media.push(album.add(name, &format!("2024050{}", index + 1)).await);
    }
    album.regroup().await;
    let (one, other) = (album.who(&media[0]).await, album.who(&media[4]).await);
    assert!(one.is_string() && other.is_string() && one != other);

    admin.patch(&album.person(&other), json!({"name": "kept"})).await.expect(200);
    let merged =
        admin.post(&format!("{}/merge", album.person(&one)), json!({"from": other})).await.expect(200);
    assert_eq!((&merged["name"], &merged["media_count"]), (&json!("kept"), &json!(6)));
    let face = json!({"faces": [{"medium_id": id_of(&media[5]), "face": 0}]});
    let split_off =
        admin.post(&format!("{}/split", album.person(&one)), face).await.expect(201)["id"].clone();
    admin.patch(&format!("{}/faces/0", media[1]), json!({"is_not": one})).await.expect(200);
    admin.patch(&album.person(&split_off), json!({"hidden": true})).await.expect(200);
    let expected = [one.clone(), Value::Null, one.clone(), one.clone(), one.clone(), split_off];
    let everyone = async || futures::future::join_all(media.iter().map(|medium| album.who(medium))).await;
    assert_eq!(everyone().await, expected);
    album.regroup().await;
    assert_eq!(everyone().await, expected);

    admin.patch(&album.path, json!({"recognition": false})).await.expect(200);
    let while_off = album.add("astronaut", "20240601").await;
    assert_eq!(everyone().await, [const { Value::Null }; 6]);
    let kept = sqlx::query_scalar::<_, i64>(
        "select (select count(*) from step_results, unnest(embeddings) where album_id::text = $1 and step = 'faces')
              + (select count(*) from exemplars where album_id::text = $1)",
    );
    assert_eq!(kept.bind(id_of(&album.path)).fetch_one(&deployment.database).await.unwrap(), 0);

    admin.patch(&album.path, json!({"recognition": true})).await.expect(200);
    for medium in media.iter().chain([&while_off]) {
        eventually("re-analysis", async || {
            admin.changes_of(medium).await.contains(&"republished".to_owned()).then_some(())
        })
        .await;
    }
    album.regroup().await;
    assert_eq!((everyone().await, album.who(&while_off).await), (expected.to_vec(), one));
    let [listed] =
        admin.all(&format!("{}/people", album.path)).await.try_into().expect("the hidden one is left out");
    assert_eq!(listed["name"], "kept");
}

/// The model sees two people. The user's child is a part of each, and a sibling is the rest of the first.
async fn no_slip_takes_photos_from_a_child_for_good(admin: &Caller) {
    let (album, mut media) = (Album::new(admin).await, Vec::new());
    for (year, name) in
        (2010..).zip([["grace-hopper"; 2], ["astronaut"; 2], ["astronaut"; 2], ["astronaut"; 2]].concat())
    {
        media.push(album.add(name, &format!("{year}0501")).await);
    }
    album.regroup().await;
    let (baby, child) = (album.who(&media[0]).await, album.who(&media[2]).await);
    admin.post(&format!("{}/merge", album.person(&child)), json!({"from": baby})).await.expect(200);
    let last = json!({"faces": [{"medium_id": id_of(&media[7]), "face": 0}]});
    let sibling = admin.post(&format!("{}/split", album.person(&child)), last).await.expect(201)["id"].take();
    let count = async |person: &Value| {
        album.regroup().await;
        admin.get(&album.person(person)).await.expect(200)["media_count"].take()
    };
    assert_eq!([count(&child).await, count(&sibling).await], [7, 1]);

    let early = admin.get(&format!("{}/before-birth?birth_date=2014-01-01", album.person(&child))).await;
    assert_eq!(early.expect(200)["media_count"], 4);
    for (born, left) in [("2014-01-01", 3), ("2004-01-01", 7)] {
        admin.patch(&album.person(&child), json!({"birth_date": born})).await.expect(200);
        assert_eq!(count(&child).await, left, "{born}");
        // Tidying away the group that has left must not hold its faces back.
        let first = album.who(&media[0]).await;
        admin.patch(&album.person(&first), json!({"hidden": first != child})).await.expect(200);
    }

    for recognition in [false, true] {
        admin.patch(&album.path, json!({"recognition": recognition})).await.expect(200);
    }
    for medium in &media {
        admin.settled(medium).await;
    }
    assert_eq!([count(&child).await, count(&sibling).await], [7, 1]);

    admin.delete(&album.person(&child)).await.expect(204);
    assert_eq!(count(&sibling).await, 1);
    let unnamed = album.who(&media[2]).await;
    admin.post(&format!("{}/merge", album.person(&sibling)), json!({"from": unnamed})).await.expect(200);
    assert_eq!(count(&sibling).await, 6, "the user may still say that they are one");
}

async fn searches_combine_filters(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let sharp = album.add("astronaut", "20240331").await;
    let blurred = album.add_bytes("IMG_20240331_120001.jpg", &filtered("astronaut", "gblur=sigma=1.5")).await;
    let (hopper, cat) = (album.add("grace-hopper", "20240401").await, album.add("cat", "20240502").await);
    let both = album.add_bytes("IMG_20240630_235959.jpg", &two_people()).await;
    let video = album.add_bytes("VID_20240701_000000.mov", &clip("cat", 2, "comment=cat")).await;
    album.regroup().await;
    let (one, other) = (album.who(&sharp).await, album.who(&hopper).await);
    let people = format!("people={},{}", one.as_str().unwrap(), other.as_str().unwrap());
    let finds = async |query: &str, expected: &[&String]| {
        assert_eq!(Vec::from_iter(&album.search(query).await), expected, "{query}")
    };

    finds("", &[&video, &both, &cat, &hopper, &blurred, &sharp]).await;
    finds(&people, &[&both, &hopper, &blurred, &sharp]).await;
    finds(&format!("{people}&together=true"), &[&both]).await;
    finds("period=2024-Q2", &[&both, &cat, &hopper]).await;
    finds("subject=cat", &[&video, &cat]).await;
    finds("scene=pets&kind=photo", &[&cat]).await;
    finds("smiling=true&best=true&period=2024-03", &[&sharp]).await;
    finds("smiling=true&subject=cat", &[]).await;
    let alike = album.search(&format!("like={}", id_of(&sharp))).await;
    assert_eq!((&alike[0], alike.len()), (&blurred, 5));
    admin.get(&format!("{}/search?favourite=true", album.path)).await.expect(400);

    admin.patch(&blurred, json!({"pinned": true, "favorite": true})).await.expect(200);
    admin.patch(&cat, json!({"hidden": true})).await.expect(200);
    finds("best=true", &[&video, &both, &hopper, &blurred]).await;
    admin.patch(&sharp, json!({"favorite": true})).await.expect(200);
    finds("favorite=true&best=true", &[&blurred]).await;
    admin.patch(&blurred, json!({"favorite": false})).await.expect(200);
    finds("favorite=true&best=true", &[&sharp]).await;
    finds(&format!("{people}&favorite=true&best=true"), &[&sharp]).await;
    finds("favorite=true", &[&sharp]).await;
    finds("hidden=true", &[&cat]).await;
    let facets = admin.get(&format!("{}/facets", album.path)).await.expect(200);
    assert_eq!(facets["months"][3], json!({"value": "2024-03", "count": 2}));

    admin.patch(&album.person(&other), json!({"name": "Grace"})).await.expect(200);
    let run = async |arguments: &[&str]| {
        let output = deployment
            .command()
            .args(arguments)
            .args(["--album", id_of(&album.path)])
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run(&["mark", "pinned", "--remove", id_of(&blurred)]).await;
    finds("best=true&period=2024-03", &[&sharp]).await;
    assert!(run(&["people"]).await.lines().next().unwrap().ends_with("2 media  Grace"));
    let printed = run(&["search", "--person", "grace", "--period", "2024-04"]).await;
    assert!(printed.lines().count() == 2 && printed.contains(id_of(&hopper)), "{printed}");
}
