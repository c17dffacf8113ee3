//! What is the same picture, as files are saved again, swapped, cut short and deleted in a user's folder.

mod copies;
mod random_changes;

use std::fs;

use serde_json::{Value, json};
use tokio::process::Child;

use crate::embedded::Home;
use crate::harness::media::{
    clip, dated, filtered, live_photo, marked, numbered_pictures, oriented, sample, xmp,
};
use crate::harness::{Caller, eventually};

const NOON: &str = "2020-05-03T12:00:00";

pub struct Desk {
    pub home: Home,
    pub admin: Caller,
    _up: Child,
}

/// A folder, and the album of its name.
pub struct Folder<'a> {
    desk: &'a Desk,
    name: &'a str,
    pub album: String,
}

impl Desk {
    pub async fn start(home: Home) -> Self {
        let (_up, admin) = home.up(&[]).await;
        Self { home, admin, _up }
    }

    pub async fn folder<'a>(&'a self, name: &'a str) -> Folder<'a> {
        let new =
            self.admin.post("/v1/albums", json!({"name": name, "timezone": "Asia/Tokyo"})).await.expect(201);
        self.known_folder(name, format!("/v1/albums/{}", new["id"].as_str().unwrap()))
    }

    pub fn known_folder<'a>(&'a self, name: &'a str, album: String) -> Folder<'a> {
        Folder { desk: self, name, album }
    }
}

impl Folder<'_> {
    pub fn path(&self, file: &str) -> std::path::PathBuf {
        self.desk.home.path(self.name).join(file)
    }

    pub fn save(&self, file: &str, bytes: &[u8]) {
        self.desk.home.save(&format!("{}/{file}", self.name), bytes);
    }

    pub fn retag(&self, file: &str) {
        self.save(file, &marked(&fs::read(self.path(file)).unwrap(), "rating 5"));
    }

    /// The records by their files' names, and the summary.
    pub async fn analyze_with(&self, flags: &[&str]) -> (Value, String) {
        let arguments = ["analyze", self.name, "--album", self.album.rsplit('/').next().unwrap(), "--json"];
        let printed = self.desk.home.run(&[&arguments, flags].concat()).await;
        let by_name =
            |record: Value| (record["file"].as_str().unwrap()[self.name.len() + 1..].to_owned(), record);
        (printed.records.into_iter().map(by_name).collect(), printed.stderr)
    }

    pub async fn analyze(&self) -> Value {
        self.analyze_with(&[]).await.0
    }

    pub fn medium(&self, record: &Value) -> String {
        format!("{}/media/{}", self.album, record["id"].as_str().unwrap())
    }

    pub async fn now(&self, record: &Value) -> Value {
        self.desk.admin.get(&self.medium(record)).await.expect(200)
    }

    async fn mark(&self, record: &Value, mark: &str) {
        self.desk.admin.patch(&self.medium(record), json!({mark: true})).await.expect(200);
    }

    async fn correct(&self, record: &Value, field: &str, value: &str) {
        let call = json!({"media": [record["id"]], field: value});
        self.desk.admin.post(&format!("{}/corrections", self.album), call).await.expect(200);
    }

    async fn draw(&self, record: &Value, rect: [u32; 4]) {
        self.desk
            .admin
            .post(&format!("{}/drawn-faces", self.medium(record)), json!({"box": rect}))
            .await
            .expect(201);
    }

    pub async fn timeline(&self) -> Vec<Value> {
        let found = self.desk.admin.all(&format!("{}/search", self.album)).await;
        found.into_iter().map(|mut record| record["id"].take()).collect()
    }
}

/// The same video in other bytes.
fn with_empty_box(video: &[u8]) -> Vec<u8> {
    [video, b"\0\0\0\x08free"].concat()
}

#[track_caller]
fn assert_near(rect: &Value, expected: [f64; 4]) {
    assert!((0..4).all(|index| (rect[index].as_f64().unwrap() - expected[index]).abs() <= 4.0), "{rect}");
}

#[tokio::test(flavor = "multi_thread")]
async fn another_picture_at_a_path_takes_nothing_from_the_earlier_one() {
    let desk = Desk::start(Home::new()).await;
    let card = desk.folder("card").await;
    for (file, name) in [("1.jpg", "astronaut"), ("2.jpg", "cat")] {
        card.save(file, &dated(&sample(name), NOON));
    }
    card.save("3.jpg", &sample("coffee"));
    let first = card.analyze().await;
    card.mark(&first["1.jpg"], "favorite").await;
    card.mark(&first["2.jpg"], "hidden").await;
    card.correct(&first["3.jpg"], "time", "1984").await;
    // The second card's camera has a clock that stands still.
    card.save("1.jpg", &dated(&sample("grace-hopper"), NOON));
    card.save("2.jpg", &dated(&filtered("cat", "crop=iw/2:ih/2"), "2024-01-01T10:00:00"));
    card.save("3.jpg", &sample("rocket"));
    for (file, record) in card.analyze().await.as_object().unwrap() {
        assert!(
            record["id"] != first[file]["id"] && record["favorite"] == false && record["hidden"] == false
        );
        assert_ne!(record["captured"]["source"], "user");
    }
    assert_eq!(
        (card.timeline().await.len(), &card.now(&first["1.jpg"]).await["favorite"]),
        (5, &json!(true))
    );

    // Two shots of one second are renumbered.
    let burst = desk.folder("burst").await;
    let shots = ["null", "eq=brightness=0.03"].map(|filter| dated(&filtered("coffee", filter), NOON));
    burst.save("1.jpg", &shots[0]);
    let first = burst.analyze().await;
    burst.mark(&first["1.jpg"], "favorite").await;
    burst.save("2.jpg", &shots[0]);
    burst.save("1.jpg", &shots[1]);
    let second = burst.analyze().await;
    assert_eq!(
        (&second["2.jpg"]["id"], &second["1.jpg"]["favorite"]),
        (&first["1.jpg"]["id"], &json!(false))
    );

    let cut = desk.folder("cut").await;
    let whole = dated(&sample("astronaut"), NOON);
    cut.save("a.jpg", &whole);
    let good = cut.analyze().await["a.jpg"].take();
    cut.mark(&good, "hidden").await;
    let preview = desk.admin.get(&format!("{}/preview", cut.medium(&good))).await.bytes;
    cut.save("a.jpg", &whole[..whole.len() / 2]);
    let damaged = cut.analyze().await["a.jpg"].take();
    assert!(damaged["damaged"] == true && damaged["hidden"] == true && damaged["id"] != good["id"]);
    assert!(desk.admin.get(&format!("{}/preview", cut.medium(&good))).await.bytes == preview);
    assert_eq!(cut.now(&good).await["missing"], false);
    cut.save("a.jpg", &whole);
    assert_eq!(cut.analyze().await["a.jpg"]["id"], good["id"]);
    assert_eq!(cut.now(&damaged).await["missing"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_is_saved_again_keeps_its_id_and_all_that_was_said_of_it() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Pictures").await);
    let name = |number: usize| format!("IMG_202404{:02}_120000.jpg", number + 1);
    for (number, picture) in numbered_pictures(14).iter().enumerate() {
        folder.save(&name(number), picture);
    }
    let first = folder.analyze().await;
    let [drawn, dropped, deleted, hidden] = [1, 2, 3, 4].map(|number| &first[name(number)]);
    folder.draw(drawn, [100, 40, 60, 80]).await;
    folder.mark(hidden, "hidden").await;
    admin.delete(&folder.medium(deleted)).await.expect(204);
    let keepsakes = format!("{}/keepsakes", folder.album);
    let choose =
        async || admin.post(&keepsakes, json!({"kind": "movie", "period": "2024-04"})).await.expect(202);
    let movie = format!("{keepsakes}/{}", choose().await["id"].as_str().unwrap());
    assert!(admin.delete(&format!("{movie}/items/{}", dropped["id"].as_str().unwrap())).await.status < 300);

    (1..=4).for_each(|number| folder.retag(&name(number)));
    folder.save(&name(5), &dated(&fs::read(folder.path(&name(5))).unwrap(), "2024-04-20T08:00:00"));
    let second = folder.analyze().await;
    for number in [1, 2, 4, 5] {
        assert_eq!(second[name(number)]["id"], first[name(number)]["id"]);
    }
    assert_eq!(second[name(1)]["drawn_faces"][0]["box"], json!([100.0, 40.0, 60.0, 80.0]));
    assert_eq!((&second[name(3)], &second[name(4)]["hidden"]), (&Value::Null, &json!(true)));
    assert_eq!(second[name(5)]["captured"]["local"], "2024-04-20T08:00:00");
    assert!(!choose().await["items"].to_string().contains(dropped["id"].as_str().unwrap()));
    assert_eq!(admin.all(&format!("{}/media", folder.album)).await.len(), 13);

    // A tag turns it, and then a sidecar turns it the other way. The face follows.
    folder.save(&name(1), &oriented(&fs::read(folder.path(&name(1))).unwrap(), 6));
    let turned = folder.analyze().await[name(1)].take();
    assert_eq!((&turned["id"], &turned["width"]), (&drawn["id"], &json!(360)));
    assert_near(&turned["drawn_faces"][0]["box"], [240.0, 100.0, 80.0, 60.0]);
    folder.save(&format!("{}.xmp", name(1)), &xmp(r#"tiff:Orientation="8""#));
    let turned = folder.analyze().await[name(1)].take();
    assert_eq!((&turned["id"], &turned["width"]), (&drawn["id"], &json!(360)));
    assert_near(&turned["drawn_faces"][0]["box"], [40.0, 480.0, 80.0, 60.0]);

    let edits = desk.folder("edits").await;
    edits.save("a.jpg", &dated(&filtered("coffee", "scale=600:400"), NOON));
    let whole = edits.analyze().await["a.jpg"].take();
    edits.draw(&whole, [300, 200, 40, 40]).await;
    edits.draw(&whole, [10, 10, 40, 40]).await;
    edits.save(
        "a.jpg",
        &dated(&filtered("coffee", "scale=600:400,crop=400:300:150:80,eq=contrast=1.2"), NOON),
    );
    let cropped = edits.analyze().await["a.jpg"].take();
    assert_eq!((&cropped["id"], cropped["drawn_faces"].as_array().unwrap().len()), (&whole["id"], 1));
    assert_near(&cropped["drawn_faces"][0]["box"], [150.0, 120.0, 40.0, 40.0]);

    let copies = desk.folder("copies").await;
    let (photo, video) = live_photo("astronaut", "pair");
    let files = [("hidden.jpg", sample("cat")), ("live.jpg", photo), ("live.mov", video.clone())];
    files.iter().for_each(|(file, bytes)| copies.save(file, bytes));
    let (first, _) = copies.analyze_with(&["--copy"]).await;
    copies.mark(&first["hidden.jpg"], "hidden").await;
    admin.delete(&copies.medium(&first["live.jpg"])).await.expect(204);
    ["hidden.jpg", "live.jpg"].into_iter().for_each(|file| copies.retag(file));
    copies.save("live.mov", &with_empty_box(&video));
    let (second, _) = copies.analyze_with(&["--copy"]).await;
    assert_eq!((second.as_object().unwrap().len(), &second["hidden.jpg"]["hidden"]), (1, &json!(true)));
    let (restored, _) = copies.analyze_with(&["--copy", "--restore-deleted"]).await;
    assert_eq!(restored["live.jpg"]["live"], true);

    // Only the photo is deleted. When it is saved again, it must not take its clip along.
    let upload = restored["live.jpg"]["uploads"][0]["id"].as_str().unwrap();
    admin.delete(&format!("{}/uploads/{upload}", copies.album)).await.expect(204);
    let kept = admin.settled(&copies.medium(&restored["live.jpg"])).await;
    copies.retag("live.jpg");
    assert_eq!(copies.analyze_with(&["--copy"]).await.0["live.jpg"], Value::Null);
    assert_eq!(copies.now(&kept).await["kind"], "video");
}

#[tokio::test(flavor = "multi_thread")]
async fn halves_join_only_by_given_names_and_keep_what_was_said_and_can_be_parted() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Pictures").await);
    let (photo, motion) =
        (dated(&sample("astronaut"), NOON), clip("astronaut", 2, "creation_time=2020-05-03T03:00:00Z"));
    let unnamed = admin.new_album().await;
    for bytes in [&photo, &motion] {
        admin.settled(&Caller::medium_of(&unnamed, &admin.send(&unnamed, &[], bytes).await)).await;
    }
    assert_eq!(admin.all(&format!("{unnamed}/media")).await.len(), 2);

    let (identified_photo, identified_motion) = live_photo("grace-hopper", "pair");
    for (stem, photo, motion) in [("a", photo, motion), ("b", identified_photo, identified_motion)] {
        let [photo_file, clip_file] = ["jpg", "mov"].map(|extension| format!("{stem}.{extension}"));
        folder.save(&clip_file, &motion);
        let clip = folder.analyze().await[&clip_file].take();
        folder.correct(&clip, "place", "Osaka, Japan").await;
        folder.mark(&clip, "favorite").await;
        let face = json!({"faces": [{"medium_id": clip["id"], "face": 0}]});
        let person = admin.post(&format!("{}/people", folder.album), face).await.expect(201)["id"].take();
        folder.save(&photo_file, &photo);
        let joined = folder.analyze().await[&photo_file].take();
        assert_eq!([&joined["live"], &joined["favorite"]], [true; 2], "{joined} {clip}");
        assert_eq!((&joined["place"]["country"], &joined["faces"][0]["person"]), (&json!("Japan"), &person));

        let part = format!("{}/part", folder.medium(&joined));
        let parted = admin.post(&part, json!({})).await.expect(200)["items"][0].take();
        let parted = admin.settled(&folder.medium(&parted)).await;
        assert_eq!((&parted["kind"], &parted["place"]), (&json!("video"), &joined["place"]));
        assert_eq!(folder.now(&clip).await["id"], parted["id"]);
        admin.post(&part, json!({})).await.expect(409);
        folder.retag(&photo_file);
        folder.save(&clip_file, &with_empty_box(&motion));
        let again = folder.analyze().await;
        assert_eq!((&again[&photo_file]["live"], &again[&clip_file]["id"]), (&json!(false), &parted["id"]));
        admin.delete(&folder.medium(&joined)).await.expect(204);
        assert_eq!(admin.get(&format!("{}/original", folder.medium(&parted))).await.status, 200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_leaves_its_folder_is_missing_until_it_returns() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Pictures").await);
    folder.save("sharp.jpg", &dated(&sample("coffee"), NOON));
    folder.save("blurred.jpg", &dated(&filtered("coffee", "gblur=sigma=2"), NOON));
    folder.save("drive/a.jpg", &sample("cat"));
    let first = folder.analyze().await;
    let gone = &first["sharp.jpg"];
    folder.mark(gone, "favorite").await;
    let before = folder.now(gone).await;
    assert_eq!(before["burst"]["best"], true);

    let away = desk.home.path("away");
    fs::rename(folder.path("sharp.jpg"), &away).unwrap();
    fs::remove_file(folder.path("drive/a.jpg")).unwrap();
    let (_, summary) = folder.analyze_with(&[]).await;
    assert!(summary.contains("lists them): 1"), "{summary}");
    assert_eq!(folder.now(gone).await["missing"], true);
    assert_eq!(folder.now(&first["blurred.jpg"]).await["burst"], Value::Null);
    assert_eq!(admin.all(&format!("{}/search?best=true", folder.album)).await.len(), 2);
    assert!(!folder.timeline().await.contains(&gone["id"]));
    assert_eq!(admin.all(&format!("{}/search?missing=true", folder.album)).await[0]["id"], gone["id"]);
    let movie = json!({"kind": "movie", "period": "2020-05"});
    let refusal = admin.post(&format!("{}/keepsakes", folder.album), movie).await.expect(422);
    assert!(refusal["detail"].as_str().unwrap().contains("1 missing"), "{refusal}");

    fs::rename(&away, folder.path("sharp.jpg")).unwrap();
    folder.analyze().await;
    assert_eq!(folder.now(gone).await, before);
    let changes = admin.changes_of(&folder.medium(gone)).await;
    assert_eq!(changes.iter().filter(|change| *change == "uploads_changed").count(), 2, "{changes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_put_away_in_google_photos_stays_away() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Takeout").await);
    for (name, flag) in
        [("cat", "trashed"), ("coffee", "inLockedFolder"), ("rocket", "archived"), ("astronaut", "favorited")]
    {
        folder.save(&format!("{name}.jpg"), &sample(name));
        folder.save(&format!("{name}.jpg.json"), json!({flag: true}).to_string().as_bytes());
    }
    folder.save("Takeout 2/cat.mp4", &clip("cat", 2, "comment=motion"));
    let (records, summary) = folder.analyze_with(&[]).await;
    assert!(
        summary.contains("put away in Google Photos: 2") && summary.contains("trash of Google Photos: 2")
    );
    assert_eq!(admin.all(&format!("{}/media", folder.album)).await.len(), 3);
    assert_eq!(folder.timeline().await, [records["astronaut.jpg"]["id"].clone()]);
    let reader = admin.with_new_key(&folder.album, "read").await;
    assert!(
        !json!(reader.all("/v1/changes").await)
            .to_string()
            .contains(records["coffee.jpg"]["id"].as_str().unwrap())
    );

    // A later export has thrown away what the album has.
    folder.save("Trash/a.jpg", &sample("astronaut"));
    folder.save("Trash/a.jpg.json", br#"{"trashed": true}"#);
    assert_eq!(folder.analyze().await["astronaut.jpg"]["hidden"], false, "the export also keeps it");
    fs::remove_file(folder.path("astronaut.jpg")).unwrap();
    folder.analyze().await;
    assert_eq!(folder.now(&records["astronaut.jpg"]).await["hidden"], true);

    // The user's later word holds, also when the file moves or is saved again.
    admin.patch(&folder.medium(&records["rocket.jpg"]), json!({"hidden": false})).await.expect(200);
    folder.retag("rocket.jpg");
    assert_eq!(folder.analyze().await["rocket.jpg"]["hidden"], false);
    for extension in ["jpg", "jpg.json"] {
        fs::rename(folder.path(&format!("rocket.{extension}")), folder.path(&format!("moved.{extension}")))
            .unwrap();
    }
    assert_eq!(folder.analyze().await["moved.jpg"]["hidden"], false);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_key_gets_nothing_of_a_moved_file_before_it_is_known_not_to_be_hidden() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Pictures").await);
    folder.save("a.jpg", &sample("cat"));
    let hidden = folder.analyze().await["a.jpg"].take();
    folder.mark(&hidden, "hidden").await;
    let reader = admin.with_key(&folder.album, json!({"access": "read", "originals": true})).await;
    admin.patch(&folder.album, json!({"paused": true})).await.expect(200);
    fs::rename(folder.path("a.jpg"), folder.path("moved.jpg")).unwrap();
    let accepted =
        admin.post(&format!("{}/files", folder.album), json!({"path": folder.path("moved.jpg")})).await;
    let pending = Caller::medium_of(&folder.album, &accepted);
    assert_eq!(admin.get(&format!("{pending}/original")).await.status, 200);
    reader.get(&format!("{pending}/original")).await.expect(404);
    assert_eq!(reader.all(&format!("{}/media", folder.album)).await.len(), 0);
    admin.patch(&folder.album, json!({"paused": false})).await.expect(200);
    eventually("the duplicate", async || (admin.settled(&pending).await["id"] == hidden["id"]).then_some(()))
        .await;
    reader.get(&pending).await.expect(404);
}
