//! To a read key, hidden media and hidden people do not exist.

use serde_json::{Value, json};

use crate::harness::media::{filtered, live_photo, numbered_pictures, sample};
use crate::harness::{Album, Caller, Deployment, id_of};
use crate::rollouts::{succeeds, until_pipelines_exist};

#[tokio::test(flavor = "multi_thread")]
async fn a_read_key_finds_no_trace_of_what_is_hidden() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let (photo, video) = live_photo("astronaut", "pair");
    let upload = admin
        .send(&album.path, &[("name", "IMG_20240501_120000.jpg"), ("external_id", "secret")], &photo)
        .await;
    let hidden = Caller::medium_of(&album.path, &upload);
    admin.settled(&hidden).await;
    let alias = album.add_bytes("a.mov", &video).await;
    let shown = album.add_bytes("IMG_20240501_120001.jpg", &filtered("astronaut", "gblur=sigma=1")).await;
    let passers_by =
        [album.add("grace-hopper", "20240502").await, album.add("grace-hopper", "20240503").await];
    let failed = album.add_bytes("failed.jpg", &sample("cat")).await;
    let fail = sqlx::query(
        r#"update media set state = 'failed', error = '{"code": "x", "message": "y"}' where id::text = $1"#,
    );
    fail.bind(id_of(&failed)).execute(&deployment.database).await.unwrap();
    let faces = [&hidden, &shown].map(|medium| json!({"medium_id": id_of(medium), "face": 0}));
    admin.post(&format!("{}/people", album.path), json!({"faces": faces})).await.expect(201);
    album.regroup().await;
    let (child, stranger) = (album.who(&hidden).await, album.who(&passers_by[0]).await);
    let reader = admin.with_new_key(&album.path, "read").await;
    assert_eq!(reader.get(&shown).await.expect(200)["burst"]["size"], 2);
    let cursor = reader.get(&format!("{}/changes", album.path)).await.expect(200)["next"].clone();

    for path in [&hidden, &failed, &album.person(&stranger)] {
        admin.patch(path, json!({"hidden": true})).await.expect(200);
    }
    album.regroup().await;
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let secrets = [
        ("{medium}", id_of(&hidden).to_owned()),
        ("{medium}", id_of(&alias).to_owned()),
        ("{medium}", id_of(&failed).to_owned()),
        ("{upload}", text(&upload.expect(202)["id"])),
        ("{person}", text(&stranger)),
    ];
    let document = admin.get("/openapi.json").await.expect(200);
    let mut paths = vec![];
    for (template, _) in document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, methods)| methods["get"].is_object() && !path.starts_with("/v1/steps/"))
    {
        let path = template.replace("{album}", id_of(&album.path)).replace("{face}", "0");
        for (parameter, id) in secrets.iter().filter(|(parameter, _)| path.contains(parameter)) {
            let is_for_writers = path.ends_with("/before-birth");
            reader.get(&path.replace(parameter, id)).await.expect(if is_for_writers { 403 } else { 404 });
        }
        paths.extend([path].into_iter().filter(|path| !path.contains('{') && !path.ends_with("/changes")));
    }
    let burst = text(&admin.get(&hidden).await.expect(200)["burst"]["id"]);
    let queries = [
        "search?hidden=true".to_owned(),
        "search?hidden=true&best=true".to_owned(),
        "people?hidden=true".to_owned(),
        "uploads?external_id=secret".to_owned(),
        "media?external_id=secret".to_owned(),
        "media?status=failed".to_owned(),
        "media/ext:secret".to_owned(),
        "uploads/ext:secret".to_owned(),
        format!("search?burst={burst}"),
        format!("search?like={}", id_of(&shown)),
        format!("search?hidden=true&like={}", id_of(&shown)),
        format!("search?people={}", text(&child)),
        format!("media?ids={},{}", id_of(&hidden), id_of(&alias)),
    ];
    for path in paths.into_iter().chain(queries.map(|query| format!("{}/{query}", album.path))) {
        let body = String::from_utf8_lossy(&reader.get(&path).await.bytes).into_owned();
        assert!(secrets.iter().all(|(_, id)| !body.contains(id)), "{path}: {body}");
    }
    let batch =
        reader.post(&format!("{}/records", album.path), json!({"ids": ["ext:secret", id_of(&alias)]})).await;
    assert!(batch.expect(200)["items"].as_array().unwrap().iter().all(|item| item["record"].is_null()));
    let feed = reader.all("/v1/changes?records=true").await;
    let carried = Vec::from_iter(feed.iter().filter_map(|event| event["record"]["id"].as_str()));
    assert!(
        carried.contains(&id_of(&shown)) && secrets.iter().all(|(_, id)| !carried.contains(&id.as_str()))
    );
    reader.get(&format!("{shown}?embeddings=true")).await.expect(403);
    reader.get(&format!("{}/search?like={}", album.path, id_of(&hidden))).await.expect(404);
    assert_eq!(reader.all(&format!("{}/search?people={}", album.path, text(&stranger))).await.len(), 0);
    assert_eq!(reader.get(&shown).await.expect(200)["burst"], Value::Null);
    let person = reader.get(&album.person(&child)).await.expect(200);
    assert_eq!((&person["media_count"], &person["cover"]["medium_id"]), (&json!(1), &json!(id_of(&shown))));
    let facets = reader.get(&format!("{}/facets", album.path)).await.expect(200);
    let among_hidden = reader.get(&format!("{}/facets?hidden=true", album.path)).await.expect(200);
    let of_stranger =
        reader.get(&format!("{}/facets?people={}", album.path, text(&stranger))).await.expect(200);
    assert_eq!([&among_hidden["total"], &of_stranger["total"], &person["hidden_count"]], [0; 3]);
    assert_eq!(facets["months"], json!([{"value": "2024-05", "count": 3}]));

    // A mirror that holds only a read key must still learn what to take down, and what is back.
    let about_secrets = async |cursor: &str| {
        let events = reader.get(&format!("/v1/changes?cursor={cursor}")).await.expect(200)["items"].take();
        let is_secret = |event: &&Value| secrets.iter().any(|(_, id)| event.to_string().contains(id));
        Vec::from_iter(events.as_array().unwrap().iter().filter(is_secret).map(|event| text(&event["type"])))
    };
    assert_eq!(about_secrets("0").await, ["deleted", "deleted", "person_deleted"]);
    admin.patch(&hidden, json!({"hidden": false})).await.expect(200);
    assert!(about_secrets(&text(&cursor)).await.contains(&"published".to_owned()));

    admin.patch(&hidden, json!({"hidden": true})).await.expect(200);
    admin.patch(&shown, json!({"hidden": true})).await.expect(200);
    reader.get(&album.person(&child)).await.expect(404);
    let writer = admin.with_new_key(&album.path, "write").await;
    assert_eq!(writer.get(&album.person(&child)).await.expect(200)["media_count"], 2);
    assert!(writer.get(&format!("{hidden}/original")).await.bytes == photo);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merged_person_is_hidden_if_either_was_unless_the_request_says_otherwise() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let reader = admin.with_new_key(&album.path, "read").await;
    for (day, (hidden_one, asked, is_hidden)) in (10..).zip([
        (0, None, true),
        (1, None, true),
        (1, Some(false), false),
        (2, Some(true), true),
        (2, None, false),
    ]) {
        let (mut people, mut media) = (Vec::new(), Vec::new());
        for (index, name) in ["astronaut", "grace-hopper"].into_iter().enumerate() {
            media.push(album.add(name, &format!("202405{day}")).await);
            let face = json!({"faces": [{"medium_id": id_of(&media[index]), "face": 0}]});
            people.push(admin.post(&format!("{}/people", album.path), face).await.expect(201)["id"].take());
            admin
                .patch(&album.person(&people[index]), json!({"name": name, "hidden": index == hidden_one}))
                .await
                .expect(200);
        }
        let (kept, call) = (album.person(&people[0]), json!({"from": people[1], "hidden": asked}));
        assert_eq!(
            admin.post(&format!("{kept}/merge"), call).await.expect(200)["hidden"],
            is_hidden,
            "{day}"
        );
        reader.get(&kept).await.expect(if is_hidden { 404 } else { 200 });
        for medium in media {
            assert_eq!(
                reader.get(&medium).await.expect(200)["faces"][0]["person"].is_null(),
                is_hidden,
                "{day}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_of_a_hidden_photo_stays_out_of_keepsakes_whatever_the_scene_model() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    until_pipelines_exist(&deployment).await;
    let add = async |day: usize, pipeline: &str, jpeg: &[u8]| {
        let name = format!("IMG_202404{day:02}_120000.jpg");
        let accepted = admin.send(&album.path, &[("name", &name), ("pipeline", pipeline)], jpeg).await;
        let medium = Caller::medium_of(&album.path, &accepted);
        admin.settled(&medium).await;
        medium
    };
    for (day, jpeg) in (1..).zip(&numbered_pictures(16)[5..]) {
        add(day, "lite-2", jpeg).await;
    }
    let keepsakes = format!("{}/keepsakes", album.path);
    let has = async |medium: &str| {
        admin.patch(medium, json!({"favorite": true})).await.expect(200);
        let movie = admin.post(&keepsakes, json!({"kind": "movie", "period": "2024-04"})).await.expect(202);
        movie["items"].to_string().contains(id_of(medium))
    };
    for (day, name, [own, other]) in
        [(20, "coffee", ["standard-3", "lite-2"]), (22, "rocket", ["lite-2", "standard-3"])]
    {
        let original = add(day, own, &filtered(name, "hflip")).await;
        assert!(has(&original).await);
        admin.patch(&original, json!({"hidden": true})).await.expect(200);
        assert!(!has(&add(day + 1, other, &filtered(name, "hflip,scale=iw/2:-1")).await).await, "{name}");
    }

    // Only the same model finds a crop, so the movie has this one until a backfill publishes it again.
    let original = add(25, "lite-2", &filtered("cat", "hflip")).await;
    admin.patch(&original, json!({"hidden": true})).await.expect(200);
    let crop = add(26, "standard-3", &filtered("cat", "hflip,crop=iw*0.9:ih*0.9:0:0,scale=iw/2:-1")).await;
    assert!(has(&crop).await);
    succeeds(&deployment, "backfill --pipeline lite-2 --wait").await;
    let mut movie = admin.all(&keepsakes).await.remove(0);
    assert!(movie["set_aside"].take().to_string().contains(id_of(&crop)));
    assert!(!movie.to_string().contains(id_of(&crop)));
}
