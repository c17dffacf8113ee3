//! Nobody in the wrong album. The routes come from the OpenAPI document, so none can be forgotten.

use mekiki_domain::ids::KeepsakeId;
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::media::{live_photo, sample};
use crate::harness::{Answer, Caller, Deployment, eventually, http};

const KEYLESS: [&str; 3] = ["/health", "/ready", "/openapi.json"];

/// One family's album, with an id of its own for every parameter that a path may have.
struct Family {
    album: String,
    ids: Vec<(&'static str, String)>,
}

impl Family {
    async fn new(deployment: &Deployment) -> Self {
        let admin = &deployment.admin;
        let (album, (photo, video)) = (admin.new_album().await, live_photo("astronaut", "pair"));
        let upload = admin.send(&album, &[("external_id", "1")], &photo).await;
        admin.settled(&Caller::medium_of(&album, &upload)).await;
        admin.settled(&admin.upload(&album, "a.mov", &video).await).await;
        let key = admin.post(&format!("{album}/keys"), json!({"access": "read"})).await.expect(201);
        admin.settled(&admin.upload(&album, "b.jpg", &sample("astronaut")).await).await;
        admin.post(&format!("{album}/regroup?wait=60"), json!({})).await.expect(200);
        let person = admin.all(&format!("{album}/people")).await.remove(0);
        let (upload, text) = (upload.expect(202), |value: &Value| value.as_str().unwrap().to_owned());
        // Put there directly, since no route makes one of so few photos.
        let (album_id, period) = (text(&key["album_id"]).parse().unwrap(), "2024".parse().unwrap());
        let keepsake = Keepsake::new(KeepsakeId::random(), album_id, KeepsakeKind::Movie, period);
        let insert = sqlx::query(
            "insert into keepsakes (id, album_id, kind, period, document) values ($1, $2, 'movie', '2024', $3)",
        );
        insert
            .bind(keepsake.id.0)
            .bind(album_id.0)
            .bind(json!(keepsake))
            .execute(&deployment.database)
            .await
            .unwrap();
        let ids = vec![
            ("{keepsake}", keepsake.id.to_string()),
            ("{album}", text(&key["album_id"])),
            ("{key}", text(&key["id"])),
            ("{upload}", text(&upload["id"])),
            ("{medium}", text(&upload["medium_id"])),
            ("{person}", text(&person["id"])),
        ];
        Self { album, ids }
    }

    /// One that the route accepts, so that it is the ids which decide the answer.
    fn body_for(&self, template: &str) -> Value {
        match template.rsplit('/').next().unwrap() {
            "merge" => json!({"from": self.fill("{person}")}),
            "split" => json!({"faces": [{"medium_id": self.fill("{medium}"), "face": 0}]}),
            "{face}" => json!({"is": self.fill("{person}")}),
            "items" => json!({"medium_id": self.fill("{medium}")}),
            "undo" => json!({"action": self.fill("{medium}")}),
            "drawn-faces" => json!({"box": [0, 0, 20, 20]}),
            "marks" | "deletions" => json!({"media": [self.fill("{medium}")]}),
            "answers" => {
                let faces = [json!({"medium_id": self.fill("{medium}"), "face": 0})];
                json!({"answers": [{"faces": faces, "is": self.fill("{person}")}]})
            }
            _ => json!({}),
        }
    }

    fn fill(&self, template: &str) -> String {
        let path =
            self.ids.iter().fold(template.replace("{face}", "0"), |path, (name, id)| path.replace(name, id));
        assert!(!path.contains('{'), "give this test an id for {template}");
        if path.ends_with("/before-birth") { path + "?birth_date=2020-01-01" } else { path }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_reach_their_own_album_and_nothing_else() {
    let deployment = Deployment::start(&[("MEKIKI_CONCURRENT_UPLOADS", "2")]).await;
    let admin = &deployment.admin;
    let (ours, theirs) = (Family::new(&deployment).await, Family::new(&deployment).await);
    every_route_keeps_albums_apart(admin, &ours, &theirs).await;
    objects_are_registered_only_from_the_albums_own_folder(&deployment, &ours).await;
    limits_are_refused_with_their_status(admin, &ours, &theirs).await;
    a_revoked_key_is_dead_and_none_is_stored(&deployment, &ours).await;
}

async fn every_route_keeps_albums_apart(admin: &Caller, ours: &Family, theirs: &Family) {
    let (writer, reader) = (
        admin.with_new_key(&ours.album, "write").await,
        admin.with_key(&ours.album, json!({"access": "read", "originals": true})).await,
    );
    let step_key = admin.post("/v1/step-keys", json!({"queue": "any"})).await.expect(201);
    let worker = Caller::new(&admin.base, step_key["secret"].as_str().unwrap());
    let stranger = Caller::new(&admin.base, "mk_not_a_key");
    assert_ne!(ours.fill("{medium}"), theirs.fill("{medium}"), "the same bytes in two albums are two media");
    let before = admin.all(&format!("{}/media", theirs.album)).await;
    let document = admin.get("/openapi.json").await.expect(200);
    let mut checked = 0;
    for (template, operations) in document["paths"].as_object().unwrap() {
        for method in operations.as_object().unwrap().keys() {
            let method: Method = method.to_uppercase().parse().unwrap();
            let call = async |caller: &Caller, path: String| {
                let answer =
                    Answer::of(caller.request(method.clone(), &path).json(&theirs.body_for(template))).await;
                (answer.status, String::from_utf8_lossy(&answer.bytes).into_owned())
            };
            let route = format!("{method} {template}");
            assert_eq!(
                call(&stranger, template.clone()).await.0,
                if KEYLESS.contains(&template.as_str()) { 200 } else { 401 },
                "{route}"
            );
            checked += 1;
            if template.starts_with("/v1/steps/") {
                for caller in [admin, &writer, &reader] {
                    assert_eq!(call(caller, template.clone()).await.0, 401, "{route} takes a step key alone");
                }
                continue;
            } else if !KEYLESS.contains(&template.as_str()) {
                assert_eq!(call(&worker, template.clone()).await.0, 401, "{route} takes no step key");
            }
            if template == "/v1/session" && method != Method::GET {
                // Any key may sign a browser in and out.
                continue;
            }
            if template.contains('{') && !template.contains("{album}") {
                let path = template.split('/').map(|part| if part.starts_with('{') { "x" } else { part });
                assert_eq!(call(&writer, Vec::from_iter(path).join("/")).await.0, 403, "{route}");
                continue;
            }
            if template.contains('{') {
                assert_eq!(call(&writer, theirs.fill(template)).await.0, 404, "{route}");
            } else {
                let (status, body) = call(&writer, template.clone()).await;
                assert!(method == Method::GET || status == 403, "{route}");
                assert!(theirs.ids.iter().all(|(_, id)| !body.contains(id)), "{route} shows another album");
            }
            if template.matches('{').count() > 1 {
                // Their ids under our album, with the key that may do anything there.
                let mixed = theirs.fill(&template.replace("{album}", &ours.fill("{album}")));
                assert_eq!(call(admin, mixed).await.0, 404, "{route}");
            }
            if template.ends_with("/records") {
                let batch = json!({"ids": [ours.fill("{medium}"), theirs.fill("{medium}")]});
                let items = reader.post(&ours.fill(template), batch).await.expect(200)["items"].take();
                assert!(items[0]["record"].is_object() && items[1]["record"].is_null(), "{items}");
            } else if method != Method::GET {
                assert_eq!(call(&reader, ours.fill(template)).await.0, 403, "{route}");
            } else if template.contains("{medium}") {
                let wait = if template.ends_with("/playback") { "?wait=60" } else { "" };
                assert_eq!(call(&reader, ours.fill(template) + wait).await.0, 200, "{route}");
            }
        }
    }
    assert!(checked > 25, "only {checked} routes are documented");
    assert_eq!(
        writer.all(&format!("{}/media?ids={}", ours.album, theirs.fill("{medium}"))).await,
        [Value::Null; 0]
    );
    assert_eq!(admin.all(&format!("{}/media", theirs.album)).await, before);
    writer.post(&format!("{}/keys", ours.album), json!({"access": "write"})).await.expect(403);
    for change in [json!({"source_folder": "library"}), json!({"name": "ours"}), json!({"paused": true})] {
        writer.patch(&ours.album, change).await.expect(403);
    }
    writer.post(&format!("{}/files", ours.album), json!({"path": "/any.jpg"})).await.expect(403);
    for route in ["uploads", "presigned-uploads/00000000-0000-0000-0000-000000000001/complete"] {
        let path = format!("{}/{route}?pipeline=lite-1", ours.album);
        writer.post(&path, json!({})).await.expect(403);
    }
    writer.delete(&ours.album).await.expect(403);
    for path in ["/v1/status", "/v1/status/history", "/metrics", "/v1/export", "/v1/trace?id=1"] {
        writer.get(path).await.expect(403);
    }
    writer.get(&format!("{}/search?like={}", ours.album, theirs.fill("{medium}"))).await.expect(404);
    assert_eq!(
        writer.all(&format!("{}/search?people={}", ours.album, theirs.fill("{person}"))).await,
        [Value::Null; 0]
    );
    reader.get(&format!("{}/review", ours.album)).await.expect(403);
    for route in ["people/{person}/merge", "people/{person}/split", "marks", "deletions", "answers"] {
        let template = &format!("/v1/albums/{{album}}/{route}");
        writer.post(&ours.fill(template), theirs.body_for(template)).await.expect(404);
    }
    writer
        .patch(&ours.fill("/v1/albums/{album}/media/{medium}/faces/0"), theirs.body_for("{face}"))
        .await
        .expect(404);
}

async fn objects_are_registered_only_from_the_albums_own_folder(deployment: &Deployment, ours: &Family) {
    let admin = &deployment.admin;
    for (bucket, key) in [("library", "1/a.jpg"), ("library", "12/a.jpg"), ("unlisted", "1/a.jpg")] {
        deployment.s3.objects(bucket, "families").await.put(key, sample("cat").into()).await.unwrap();
    }
    let writer = admin.with_new_key(&ours.album, "write").await;
    let register = async |caller: &Caller, bucket: &str, key: &str| {
        caller.post(&format!("{}/objects", ours.album), json!({"bucket": bucket, "key": key})).await.status
    };
    assert_eq!(register(&writer, "library", "families/1/a.jpg").await, 403, "no folder is set yet");
    admin.patch(&ours.album, json!({"source_folder": "library/families/1"})).await.expect(200);
    assert_eq!(register(&writer, "library", "families/1/a.jpg").await, 202);
    let choosing = format!("{}/objects?pipeline=lite-1", ours.album);
    writer.post(&choosing, json!({"bucket": "library", "key": "families/1/a.jpg"})).await.expect(403);
    assert_eq!(register(&writer, "library", "families/12/a.jpg").await, 403);
    assert_eq!(register(&writer, "library", "families/1/../12/a.jpg").await, 403);
    assert_eq!(register(admin, "unlisted", "families/1/a.jpg").await, 403);
    let stored = format!("mekiki/{}", deployment.keys_under("albums/").await[0]);
    assert_eq!(register(admin, "mekiki", &stored).await, 403, "albums share no objects");
}

async fn limits_are_refused_with_their_status(admin: &Caller, ours: &Family, theirs: &Family) {
    admin.get(&format!("{}/media?limit=501", ours.album)).await.expect(413);
    admin.post("/v1/albums", json!({"name": "x".repeat(300_000)})).await.expect(413);
    admin.post("/v1/albums", json!({"name": "a\0b"})).await.expect(400);
    admin.post("/v1/albums", json!({"timezone": "Tokyo"})).await.expect(400);
    admin.get("/v1/nothing").await.expect(404);
    admin.get(&format!("{}/media/nonsense", ours.album)).await.expect(404);

    let secret =
        admin.post(&format!("{}/keys", ours.album), json!({"access": "write"})).await.expect(201)["secret"]
            .clone();
    let begin_upload = async |length: u64| {
        let mut connection =
            tokio::net::TcpStream::connect(admin.base.trim_start_matches("http://")).await.unwrap();
        let (album, key) = (&ours.album, secret.as_str().unwrap());
        let head = format!(
            "POST {album}/uploads HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {key}\r\nexpect: 100-continue\r\ncontent-length: {length}\r\n\r\n"
        );
        connection.write_all(head.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        connection.read_exact(&mut status).await.unwrap();
        (connection, String::from_utf8_lossy(&status[9..]).into_owned())
    };
    assert_eq!(begin_upload(1 << 40).await.1, "413");
    let (stalled, status) = begin_upload(1000).await;
    assert_eq!(status, "100");
    assert_eq!(admin.send(&ours.album, &[], b"more").await.expect(429)["code"], "too_many_uploads");
    admin.send(&theirs.album, &[], b"another family").await.expect(202);
    drop(stalled);
    eventually("the slot", async || {
        (admin.send(&ours.album, &[], b"more").await.status == 202).then_some(())
    })
    .await;
}

async fn a_revoked_key_is_dead_and_none_is_stored(deployment: &Deployment, ours: &Family) {
    let (admin, keys) = (&deployment.admin, format!("{}/keys", ours.album));
    let key = admin.post(&keys, json!({"access": "read"})).await.expect(201);
    let holder = Caller::new(&admin.base, key["secret"].as_str().unwrap());
    holder.get(&ours.album).await.expect(200);
    let cookie =
        holder.post("/v1/session", json!({})).await.headers["set-cookie"].to_str().unwrap().to_owned();
    let in_browser = async |method| {
        let request = http().request(method, format!("{}{}", admin.base, ours.album));
        Answer::of(request.header("cookie", cookie.split(';').next().unwrap())).await
    };
    in_browser(Method::GET).await.expect(200);
    assert!(in_browser(Method::PATCH).await.expect(403)["detail"].as_str().unwrap().contains("own page"));
    assert_eq!(
        deployment.count("select count(*) from album_keys where album_keys::text like '%mk\\_%'").await,
        0
    );
    admin.delete(&format!("{keys}/{}", key["id"].as_str().unwrap())).await.expect(204);
    holder.get(&ours.album).await.expect(401);
    in_browser(Method::GET).await.expect(401);
}
