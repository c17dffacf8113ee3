//! Every change that a reader can see has an event. The routes come from the OpenAPI document, so none can be forgotten.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::media::{filtered, numbered_pictures, sample};
use crate::harness::{Album, Answer, Caller, Deployment, eventually, http, id_of};
use crate::undo::Action;

/// They change nothing that a reader of an album sees.
const SILENT: [&str; 6] = [
    "POST keys",
    "PATCH keys/{key}",
    "POST records",
    "DELETE keys/{key}",
    "POST lookup",
    "POST presigned-uploads",
];

struct Listener<'a> {
    admin: &'a Caller,
    album: &'a str,
    tried: BTreeSet<String>,
}

impl Listener<'_> {
    async fn cursor(&self) -> String {
        let page = self.admin.get(&format!("{}/changes?limit=500", self.album)).await.expect(200);
        page["next"].as_str().unwrap().to_owned()
    }

    /// Calls a route, with `ids` for its parameters, and waits for an event of this type.
    async fn call(&mut self, route: &str, ids: &[&str], body: impl Into<Body>, expected: &str) -> Value {
        let ((method, template), cursor) = (route.split_once(' ').unwrap(), self.cursor().await);
        let mut ids = ids.iter();
        let parts = template
            .split('/')
            .map(|part| if part.starts_with('{') { id_of(ids.next().unwrap()) } else { part });
        let path = format!("{}/{}", self.album, Vec::from_iter(parts).join("/"));
        let request = self.admin.request(method.parse::<Method>().unwrap(), path.trim_end_matches('/'));
        let answer = match body.into() {
            Body::Json(body) => Answer::of(request.json(&body)).await,
            Body::Bytes(body) => Answer::of(request.body(body)).await,
        };
        assert!(answer.status < 300, "{route}: {answer:?}");
        let announced = async || {
            let page = self.admin.get(&format!("/v1/changes?limit=500&cursor={cursor}")).await.expect(200);
            page["items"].as_array().unwrap().iter().find(|event| event["type"] == expected).cloned()
        };
        let event = eventually(&format!("{expected} after {route}"), announced).await;
        self.tried.insert(route.to_owned());
        event
    }
}

enum Body {
    Json(Value),
    Bytes(Vec<u8>),
}

impl From<Value> for Body {
    fn from(body: Value) -> Self {
        Self::Json(body)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_writing_route_announces_what_it_changes() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let mut listener = Listener { admin, album: &album.path, tried: SILENT.map(String::from).into() };
    uploads_and_marks(&mut listener, &deployment).await;
    people(&mut listener, &album).await;
    keepsakes(&mut listener, &album).await;
    listener.call("PUT music", &[], Body::Bytes(crate::harness::media::tone()), "album_changed").await;
    listener.call("DELETE music", &[], json!({}), "album_changed").await;
    listener.call("PATCH ", &[], json!({"photobooks": false}), "album_changed").await;
    listener.call("DELETE ", &[], json!({}), "album_deleted").await;

    // Only the embedded stack takes it. It goes the same way as `objects` from there on.
    listener.tried.insert("POST files".into());
    // So it is with this one, whose events the tests of missing files check.
    listener.tried.insert("POST folder-checks".into());
    let mut documented = BTreeSet::new();
    for (template, methods) in admin.get("/openapi.json").await.expect(200)["paths"].as_object().unwrap() {
        if let Some(route) = template.strip_prefix("/v1/albums/{album}") {
            let writing = methods.as_object().unwrap().keys().filter(|method| *method != "get");
            documented.extend(
                writing.map(|method| format!("{} {}", method.to_uppercase(), route.trim_start_matches('/'))),
            );
        }
    }
    assert_eq!(listener.tried, documented);
}

async fn uploads_and_marks(listener: &mut Listener<'_>, deployment: &Deployment) {
    let (admin, album, cat) = (listener.admin, listener.album, sample("cat"));
    let medium =
        text(&listener.call("POST uploads", &[], Body::Bytes(cat.clone()), "published").await["medium_id"]);
    listener.call("POST uploads", &[], Body::Bytes(cat.clone()), "uploads_changed").await;
    let third = text(&admin.send(album, &[], &cat).await.expect(202)["id"]);
    listener.call("DELETE uploads/{upload}", &[&third], json!({}), "uploads_changed").await;
    for (marks, expected) in [
        (json!({"favorite": true}), "marked"),
        (json!({"pinned": true}), "marked"),
        (json!({"hidden": true}), "hidden"),
        (json!({"hidden": false}), "unhidden"),
    ] {
        assert_eq!(
            listener.call("PATCH media/{medium}", &[&medium], marks, expected).await["medium_id"],
            medium
        );
    }
    listener
        .call("POST corrections", &[], json!({"media": [medium], "place": "35,135"}), "republished")
        .await;
    let cursor = listener.cursor().await;
    admin
        .patch(&format!("{album}/media/{medium}"), json!({"favorite": true, "hidden": false}))
        .await
        .expect(200);
    assert_eq!(listener.cursor().await, cursor, "nothing changed");
    listener.call("POST marks", &[], json!({"media": [medium], "favorite": false}), "marked").await;
    listener.call("DELETE media/{medium}", &[&medium], json!({}), "deleted").await;

    let (photo, motion) = crate::harness::media::live_photo("rocket", "pair");
    let live = text(&listener.call("POST uploads", &[], Body::Bytes(photo), "published").await["medium_id"]);
    listener.call("POST uploads", &[], Body::Bytes(motion), "republished").await;
    listener.call("POST media/{medium}/part", &[&live], json!({}), "published").await;

    let broken =
        text(&listener.call("POST uploads", &[], Body::Bytes(b"text".into()), "rejected").await["medium_id"]);
    listener.call("POST media/{medium}/retry", &[&broken], json!({}), "rejected").await;
    listener.call("POST deletions", &[], json!({"media": [broken]}), "deleted").await;
    deployment.s3.objects("library", "x").await.put("a.jpg", sample("coffee").into()).await.unwrap();
    listener.call("POST objects", &[], json!({"bucket": "library", "key": "x/a.jpg"}), "published").await;
    let presigned =
        admin.post(&format!("{album}/presigned-uploads"), json!({"size": cat.len()})).await.expect(201);
    Answer::of(http().put(text(&presigned["url"])).body(cat)).await.expect(200);
    listener
        .call("POST presigned-uploads/{upload}/complete", &[&text(&presigned["id"])], json!({}), "published")
        .await;
}

async fn people(listener: &mut Listener<'_>, album: &Album<'_>) {
    let media = [album.add("astronaut", "20230501").await, album.add("astronaut", "20230502").await];
    album.regroup().await;
    let (person, face) =
        (text(&album.who(&media[0]).await), json!({"faces": [{"medium_id": id_of(&media[1]), "face": 0}]}));
    let changed =
        listener.call("PATCH people/{person}", &[&person], json!({"name": "A"}), "person_changed").await;
    assert_eq!(changed["person_id"], person);
    listener.call("PATCH people/{person}", &[&person], json!({"hidden": true}), "person_hidden").await;
    listener.call("PATCH people/{person}", &[&person], json!({"hidden": false}), "person_changed").await;
    listener.call("POST people/{person}/split", &[&person], face.clone(), "regrouped").await;
    let other = album.who(&media[1]).await;
    let merged = listener
        .call("POST people/{person}/merge", &[&person], json!({"from": other}), "person_deleted")
        .await;
    assert_eq!(merged["person_id"], other);
    listener.call("POST people", &[], face, "person_changed").await;
    listener
        .call("PATCH media/{medium}/faces/{face}", &[&media[1], "0"], json!({"is": person}), "regrouped")
        .await;
    let faces = [json!({"medium_id": id_of(&media[1]), "face": 0})];
    for says in ["forget", "is"] {
        listener
            .call("POST answers", &[], json!({"answers": [{"faces": faces, says: person}]}), "regrouped")
            .await;
    }
    let action = Action::new(listener.admin);
    action
        .post(&format!("{}/answers", album.path), json!({"answers": [{"faces": faces, "is_not": person}]}))
        .await;
    listener.call("POST undo", &[], json!({"action": action.id}), "regrouped").await;
    let drawn = json!({"box": [400, 400, 50, 50], "person": person});
    listener.call("POST media/{medium}/drawn-faces", &[&media[0]], drawn, "regrouped").await;
    listener
        .call("DELETE media/{medium}/drawn-faces/{face}", &[&media[0], "0"], json!({}), "regrouped")
        .await;
    listener.call("DELETE people/{person}", &[&person], json!({}), "person_deleted").await;
    listener.call("POST regroup", &[], json!({}), "person_changed").await;
}

async fn keepsakes(listener: &mut Listener<'_>, album: &Album<'_>) {
    let pictures = numbered_pictures(13);
    let add = async |(day, jpeg): (usize, &Vec<u8>)| {
        album.add_bytes(&format!("IMG_202404{:02}_120000.jpg", day + 1), jpeg).await
    };
    let photos = futures::future::join_all(pictures.iter().enumerate().map(add)).await;
    let made = listener
        .call("POST keepsakes", &[], json!({"kind": "movie", "period": "2024-04"}), "keepsake_changed")
        .await;
    let (movie, changed) = (text(&made["keepsake_id"]), "keepsake_changed");
    listener.call("PATCH keepsakes/{keepsake}", &[&movie], json!({"title": "April"}), changed).await;
    listener
        .call("DELETE keepsakes/{keepsake}/items/{medium}", &[&movie, &photos[1]], json!({}), changed)
        .await;
    let swap = json!({"with": id_of(&photos[1])});
    listener.call("PUT keepsakes/{keepsake}/items/{medium}", &[&movie, &photos[2]], swap, changed).await;
    listener
        .call("DELETE keepsakes/{keepsake}/items/{medium}", &[&movie, &photos[3]], json!({}), changed)
        .await;
    let back = json!({"medium_id": id_of(&photos[3])});
    listener.call("POST keepsakes/{keepsake}/items", &[&movie], back, changed).await;
    listener
        .call(
            "PUT keepsakes/{keepsake}/music",
            &[&movie],
            Body::Bytes(crate::harness::media::tone()),
            changed,
        )
        .await;
    listener.call("DELETE keepsakes/{keepsake}/music", &[&movie], json!({}), changed).await;

    // A chat app's copy: smaller, and dated by the day on which it was sent.
    let copy = filtered("astronaut", "crop=iw*0.7:ih*0.7:0:0,scale=320:180,setsar=1");
    let copy = album.add_bytes("IMG-20240901-WA0001.jpg", &copy).await;
    let (admin, path) = (listener.admin, format!("{}/keepsakes/{movie}", album.path));
    let shows = async |caller: &Caller, photo: &str| {
        let mut keepsake = caller.get(&path).await.expect(200);
        // There a hidden item waits for the admin. A reader must not see even that.
        if std::ptr::eq(caller, admin) {
            keepsake["set_aside"].take();
        }
        keepsake.to_string().contains(id_of(photo))
    };
    assert!(shows(admin, &photos[0]).await);
    listener.call("PATCH media/{medium}", &[&copy], json!({"hidden": true}), changed).await;
    assert!(!shows(admin, &photos[0]).await, "hiding a copy takes the picture out");
    admin
        .post(&format!("{}/keepsakes", album.path), json!({"kind": "movie", "period": "2024-04"}))
        .await
        .expect(202);
    assert!(!shows(admin, &photos[0]).await, "and a new choice leaves it out");
    admin.patch(&photos[2], json!({"hidden": true})).await.expect(200);
    let reader = admin.with_new_key(&album.path, "read").await;
    assert!(shows(admin, &photos[2]).await && !shows(&reader, &photos[2]).await, "it is listed as dropped");
    listener.call("DELETE keepsakes/{keepsake}", &[&movie], json!({}), "keepsake_deleted").await;
}
