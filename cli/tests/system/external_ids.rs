//! An application that knows its families and photos only by its own ids.

use mekiki_domain::ids::sha256_hex;
use serde_json::{Value, json};

use crate::checkout::items;
use crate::harness::media::sample;
use crate::harness::{Caller, Deployment};

const ALBUM: &str = "/v1/albums/ext:family%2F1";
const PHOTO: &str = "/v1/albums/ext:family%2F1/media/ext:photo,%201";

#[tokio::test(flavor = "multi_thread")]
async fn an_application_needs_none_of_mekikis_ids() {
    let deployment = Deployment::start(&[]).await;
    let admin = &deployment.admin;
    let album = admin.post("/v1/albums", json!({"external_id": "family/1"})).await.expect(201);
    let upload = admin.send(ALBUM, &[("external_id", "photo, 1")], &sample("astronaut")).await.expect(202);
    admin.send(ALBUM, &[("external_id", "copy")], &sample("astronaut")).await.expect(202);
    admin.send(ALBUM, &[("external_id", "broken")], b"no picture").await.expect(202);
    let record = admin.settled(PHOTO).await;
    assert_eq!((&record["album_id"], &record["album_external_id"]), (&album["id"], &json!("family/1")));
    assert_eq!(record["uploads"][0], json!({"id": upload["id"], "external_id": "photo, 1"}));
    assert_eq!(record["uploads"][1]["external_id"], "copy");
    assert_eq!(record["sha256"], sha256_hex(sample("astronaut")));
    let time = |value: &Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(time(&record["analyzed_at"]) > time(&upload["created_at"]));
    assert_eq!(admin.get(&format!("{ALBUM}/uploads/ext:photo,%201")).await.expect(200), upload);

    the_focal_box_is_around_the_head(&record);
    lists_and_batches_give_what_was_asked(admin, &record).await;
    other_keys_learn_nothing_from_an_id(admin).await;
    embeddings_are_there_unless_recognition_was_off_from_the_start(admin).await;
    a_sidecar_may_come_later(&deployment).await;
    commands_manage_albums_and_keys(&deployment).await;
    failures_and_events_have_the_ids_even_after_a_deletion(&deployment).await;
}

fn the_focal_box_is_around_the_head(record: &Value) {
    let corners = |rect: &Value| {
        let [x, y, width, height]: [f64; 4] = serde_json::from_value(rect.clone()).unwrap();
        [x, y, x + width, y + height]
    };
    let (focus, face) = (corners(&record["focal_box"]), corners(&record["faces"][0]["box"]));
    assert!(focus[0] < face[0] && focus[1] < face[1] && focus[2] > face[2] && focus[3] > face[3]);
    assert!(
        focus[0] >= 0.0 && focus[1] >= 0.0 && focus[3] < record["height"].as_f64().unwrap() * 0.7,
        "{focus:?}"
    );
}

async fn lists_and_batches_give_what_was_asked(admin: &Caller, record: &Value) {
    let broken = admin.settled(&format!("{ALBUM}/media/ext:broken")).await;
    for (query, expected) in [
        ("status=rejected", vec![&broken["id"]]),
        ("status=analyzed", vec![&record["id"]]),
        ("status=failed", vec![]),
        ("external_id=copy", vec![&record["id"]]),
        ("external_id=copy&status=rejected", vec![]),
        ("external_id=none", vec![]),
    ] {
        let found = admin.all(&format!("{ALBUM}/media?{query}")).await;
        assert_eq!(Vec::from_iter(found.iter().map(|record| &record["id"])), expected, "{query}");
    }
    admin.get(&format!("{ALBUM}/media?status=lost")).await.expect(400);

    let (path, asked) = (
        format!("{ALBUM}/records"),
        json!(["ext:broken", "ext:none", record["id"], "ext:photo, 1", "ext:broken", record["album_id"]]),
    );
    let batch = admin.post(&path, json!({"ids": asked})).await.expect(200);
    assert_eq!(Value::from_iter(items(&batch["items"]).map(|item| item["id"].clone())), asked);
    let found = Value::from_iter(items(&batch["items"]).map(|item| item["record"]["id"].clone()));
    assert_eq!(found, json!([broken["id"], null, record["id"], record["id"], broken["id"], null]));
    admin.post(&path, json!({"ids": ["copy"]})).await.expect(400);
    admin.post(&path, json!({"ids": vec!["ext:copy"; 501]})).await.expect(413);
}

async fn other_keys_learn_nothing_from_an_id(admin: &Caller) {
    let neighbour = admin.with_new_key(&admin.new_album().await, "write").await;
    let stranger = Caller::new(&admin.base, "mk_not_a_key");
    for (caller, status) in [(&neighbour, 404), (&stranger, 401)] {
        let unknown = caller.get("/v1/albums/ext:none").await.expect(status);
        for path in [ALBUM, PHOTO] {
            assert_eq!(caller.get(path).await.expect(status), unknown);
        }
    }
    admin.with_new_key(ALBUM, "read").await.get(PHOTO).await.expect(200);
    admin.get("/v1/albums/ext:%00").await.expect(400);
}

async fn embeddings_are_there_unless_recognition_was_off_from_the_start(admin: &Caller) {
    let settings =
        json!({"external_id": "private", "recognition": false, "movies": "off", "photobooks": false});
    let album = admin.post("/v1/albums", settings.clone()).await.expect(201);
    assert!(settings.as_object().unwrap().iter().all(|(name, value)| album[name] == *value), "{album}");
    admin.send("/v1/albums/ext:private", &[("external_id", "1")], &sample("astronaut")).await.expect(202);
    for (medium, steps) in
        [(PHOTO, json!(["faces", "scene"])), ("/v1/albums/ext:private/media/ext:1", json!(["scene"]))]
    {
        assert_eq!(admin.settled(medium).await.get("embeddings"), None);
        let embeddings =
            admin.get(&format!("{medium}?embeddings=true")).await.expect(200)["embeddings"].take();
        assert_eq!(Value::from_iter(items(&embeddings).map(|of_step| of_step["step"].clone())), steps);
        let squares: f64 = items(&embeddings[0]["vectors"][0]).map(|it| it.as_f64().unwrap().powi(2)).sum();
        assert!((squares - 1.0).abs() < 0.01, "{squares}");
    }
}

async fn a_sidecar_may_come_later(deployment: &Deployment) {
    let (admin, library) = (&deployment.admin, deployment.s3.objects("library", "x").await);
    library.put("a.jpg", sample("cat").into()).await.unwrap();
    library.put("b.jpg", sample("grace-hopper").into()).await.unwrap();
    let register = async |key: &str, query: &str| {
        admin
            .post(
                &format!("{ALBUM}/objects?external_id=cat{query}"),
                json!({"bucket": "library", "key": key}),
            )
            .await
    };
    let (first, medium) = (register("x/a.jpg", "").await.expect(202), format!("{ALBUM}/media/ext:cat"));
    admin.settled(&medium).await;
    let dated = "&sidecar_time=2019-04-06T10:00:00Z";
    for query in [dated, dated, ""] {
        assert_eq!(register("x/a.jpg", query).await.expect(202), first);
        assert_eq!(admin.get(&medium).await.expect(200)["captured"]["local"], "2019-04-06T10:00:00");
    }
    register("x/b.jpg", dated).await.expect(409);
}

async fn commands_manage_albums_and_keys(deployment: &Deployment) {
    let json =
        async |arguments: &[&str]| serde_json::from_str::<Value>(&deployment.run(arguments).await).unwrap();
    assert_eq!(deployment.run(&["export", "--album", "family/1"]).await.lines().count(), 3);
    let album = json(&["album", "create", "--external-id", "f2", "--recognition", "false", "--json"]).await;
    assert_eq!(album["recognition"], false);
    assert_eq!(json(&["album", "rename", "f2", "Sato", "--json"]).await["name"], "Sato");
    assert!(deployment.run(&["album", "list"]).await.contains("Sato  (f2)"));
    deployment.admin.patch(ALBUM, json!({"name": "Sato"})).await.expect(409);

    let secret = deployment.run(&["key", "create", "frame", "--album", "Sato"]).await;
    let holder = Caller::new(&deployment.admin.base, secret.trim());
    assert_eq!(holder.get("/v1/session").await.expect(200)["access"], "read");
    let key = json(&["key", "list", "--album", "f2", "--json"]).await["id"].take();
    let key = key.as_str().unwrap();
    assert_eq!(
        json(&["key", "rename", key, "tablet", "--album", "ext:f2", "--json"]).await["name"],
        "tablet"
    );
    deployment.run(&["key", "remove", key, "--album", album["id"].as_str().unwrap()]).await;
    holder.get("/v1/session").await.expect(401);

    let unconfirmed = deployment.command().args(["album", "remove", "Sato"]).output().await.unwrap();
    assert_eq!(unconfirmed.status.code(), Some(2));
    deployment.run(&["album", "remove", "Sato", "--yes"]).await;
    deployment.admin.get("/v1/albums/ext:f2").await.expect(404);
}

async fn failures_and_events_have_the_ids_even_after_a_deletion(deployment: &Deployment) {
    let admin = &deployment.admin;
    let park = sqlx::query("update media set state = 'failed' where state = 'rejected'");
    park.execute(&deployment.database).await.unwrap();
    let [failure] = admin.all("/v1/failures").await.try_into().unwrap();
    assert_eq!(
        (&failure["album_external_id"], &failure["external_ids"]),
        (&json!("family/1"), &json!(["broken"]))
    );
    assert_eq!(admin.all(&format!("{ALBUM}/media?status=failed")).await[0]["id"], failure["medium_id"]);

    let record = admin.get(PHOTO).await.expect(200);
    let own = async || {
        let events = admin.all("/v1/changes?records=true").await;
        Vec::from_iter(events.into_iter().filter(|event| event["medium_id"] == record["id"]))
    };
    assert_eq!(own().await[0]["record"]["sha256"], record["sha256"]);
    admin.delete(PHOTO).await.expect(204);
    admin.delete(ALBUM).await.expect(204);
    let events = own().await;
    assert_eq!(
        (&events[0]["type"], &events.last().unwrap()["type"]),
        (&json!("published"), &json!("deleted"))
    );
    assert_eq!(events.last().unwrap()["external_ids"], json!(["photo, 1", "copy"]));
    for event in events {
        assert_eq!(
            (&event["album_external_id"], &event["external_ids"][0]),
            (&json!("family/1"), &json!("photo, 1"))
        );
        assert_eq!(event.get("record"), None);
    }
    let last =
        admin.all("/v1/changes").await.into_iter().rfind(|event| event["type"] == "album_deleted").unwrap();
    assert_eq!(last["album_external_id"], "family/1");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_and_a_query_name_media_by_external_ids_too() {
    let deployment = Deployment::shared().await;
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    for name in ["cat", "rocket"] {
        admin.send(&album, &[("external_id", name)], &sample(name)).await.expect(202);
        admin.settled(&format!("{album}/media/ext:{name}")).await;
    }
    assert_eq!(admin.all(&format!("{album}/search?like=ext:cat")).await[0]["external_id"], "rocket");
    admin.get(&format!("{album}/search?like=ext:dog")).await.expect(404);
    let cat = format!("{album}/media/ext:cat");
    for (route, mut call, status) in [
        ("marks", json!({"favorite": true}), 204),
        ("corrections", json!({"time": "1984"}), 200),
        ("deletions", json!({}), 204),
    ] {
        let before = admin.get(&cat).await.bytes;
        for (other, status) in [("ext:dog", 404), ("rocket", 400), ("ext:rocket", status)] {
            assert_eq!(admin.get(&cat).await.bytes, before, "all of them, or none");
            call["media"] = json!(["ext:cat", other]);
            admin.post(&format!("{album}/{route}"), call.clone()).await.expect(status);
        }
        assert_ne!(admin.get(&cat).await.bytes, before, "{route}");
    }
}
