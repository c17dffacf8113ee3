//! A family's movies and photobooks, from the API, the command and the schedule.

mod searched;

use std::path::Path;

use jiff::{Timestamp, ToSpan};
use mekiki_store::Store;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::harness::media::{clip, numbered_pictures, sample, sample_path};
use crate::harness::{Album, Answer, Caller, Deployment, Part, eventually, id_of};

const TITLE_SECONDS: usize = 2;

/// An album whose photos were taken last month, each a day after the one before.
struct Month<'a> {
    admin: &'a Caller,
    album: Album<'a>,
    period: String,
    photos: Vec<String>,
}

impl<'a> Month<'a> {
    async fn new(admin: &'a Caller) -> Self {
        let period =
            (Timestamp::now().in_tz("Asia/Tokyo").unwrap().date() - 1.month()).strftime("%Y-%m").to_string();
        Self { admin, album: Album::new(admin).await, period, photos: Vec::new() }
    }

    async fn add_photos_up_to(&mut self, count: usize) {
        let pictures = numbered_pictures(count).into_iter().enumerate().skip(self.photos.len());
        let name =
            |number: usize| format!("IMG_{}{:02}_120000.jpg", self.period.replace('-', ""), number + 1);
        let add = async |(number, jpeg): (usize, Vec<u8>)| self.album.add_bytes(&name(number), &jpeg).await;
        let added = futures::future::join_all(pictures.map(add)).await;
        self.photos.extend(added);
    }

    async fn ask_for(&self, kind: &str) -> Answer {
        self.admin.post(&self.keepsakes(), json!({"kind": kind, "period": self.period})).await
    }

    fn keepsakes(&self) -> String {
        format!("{}/keepsakes", self.album.path)
    }

    fn path_of(&self, keepsake: &Value) -> String {
        format!("{}/{}", self.keepsakes(), keepsake["id"].as_str().unwrap())
    }

    async fn rendered(&self, path: &str) -> Value {
        let settled = async || {
            Some(self.admin.get(&format!("{path}?wait=10")).await.expect(200))
                .filter(|it| it["state"] != "pending")
        };
        eventually("the render", settled).await
    }

    /// Which of the photos are its items.
    fn numbers_in(&self, keepsake: &Value) -> Vec<usize> {
        let number = |item: &Value| self.photos.iter().position(|photo| item["medium_id"] == id_of(photo));
        keepsake["items"].as_array().unwrap().iter().filter_map(number).collect()
    }
}

async fn printed(command: &mut Command) -> Vec<u8> {
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The number in the middle of each second between the two cards.
async fn numbers_shown(movie: &Path) -> Vec<usize> {
    let filter = "select='eq(mod(n,30),15)',crop=16:16,scale=1:1,format=rgb24";
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-i"]).arg(movie).args([
        "-vf",
        filter,
        "-fps_mode",
        "passthrough",
        "-f",
        "rawvideo",
        "-",
    ]);
    let seconds = printed(&mut ffmpeg).await;
    seconds[3 * TITLE_SECONDS..seconds.len() - 3 * TITLE_SECONDS]
        .chunks(3)
        .map(|rgb| (usize::from(rgb[1]) + 5) / 10)
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_movie_is_made_automatically_edited_and_never_shows_what_was_deleted() {
    let mut deployment = Deployment::start(&[]).await;
    let admin = &deployment.admin.clone();
    let mut month = Month::new(admin).await;
    admin.patch(&month.album.path, json!({"movies": "monthly"})).await.expect(200);
    month.add_photos_up_to(9).await;
    let undated = month.album.add_bytes("cat.jpg", &sample("cat")).await;
    let refusal = month.ask_for("movie").await.expect(422);
    assert!(refusal["detail"].as_str().unwrap().contains(&format!("{} has 9 ", month.period)), "{refusal}");

    month.add_photos_up_to(10).await;
    let on_the_28th = format!("VID_{}28_120000.mov", month.period.replace('-', ""));
    let video = month.album.add_bytes(&on_the_28th, &clip("rocket", 2, "location=+35.6812+139.7671/")).await;
    month.album.regroup().await;
    let long_ago = "with aged as (update media set queued_at = now() - interval '1 hour') update albums set keepsakes_due_at = now()";
    sqlx::query(long_ago).execute(&deployment.database).await.unwrap();
    let temporal = deployment.temporal.client();
    let schedule = temporal.client().await.unwrap().get_schedule_handle("mekiki-keepsakes");
    schedule.trigger(Default::default(), Default::default()).await.unwrap();
    let made = eventually("the schedule", async || admin.all(&month.keepsakes()).await.pop()).await;
    assert_eq!((&made["automatic"], &made["items"][10]["medium_id"]), (&json!(true), &json!(id_of(&video))));
    let (movie, saved) = (month.path_of(&made), deployment.folder.path().join("movie.mp4"));
    let file = format!("{movie}/file");

    let began = async || deployment.log("cpu").contains("rendering").then_some(());
    eventually("the render to begin", began).await;
    deployment.kill(Part::CpuWorker).await;
    admin.get(&file).await.expect(404);
    deployment.revive(Part::CpuWorker).await;
    assert_eq!(month.rendered(&movie).await["state"], "ready");
    admin.get(&format!("{file}?revision=0")).await.expect(404);
    let bytes = admin.get(&file).await.bytes;
    std::fs::write(&saved, &bytes).unwrap();
    let shown = numbers_shown(&saved).await;
    assert_eq!((shown.len(), &shown[..10]), (11, &Vec::from_iter(0..10)[..]));
    assert!(!bytes.windows(7).any(|window| window == b"35.6812"));
    let changes = admin.all(&format!("{}/changes", month.album.path)).await;
    assert!(
        changes
            .iter()
            .any(|change| change["type"] == "keepsake_ready" && change["keepsake_id"] == made["id"])
    );

    let own_movie = month.album.add_bytes(&on_the_28th.replace("120000.mov", "180000.mp4"), &bytes).await;
    let items = month.ask_for("movie").await.expect(202)["items"].to_string();
    assert!(!items.contains(id_of(&own_movie)) && !items.contains(id_of(&undated)));

    admin.delete(&format!("{movie}/items/{}", id_of(&video))).await.expect(202);
    admin.patch(&month.photos[5], json!({"hidden": true})).await.expect(200);
    admin.get(&file).await.expect(404);
    admin.delete(&month.photos[2]).await.expect(204);
    let prefix = format!("{}/", movie.strip_prefix("/v1/").unwrap());
    assert_eq!(deployment.keys_under(&prefix).await, [""; 0]);
    month.rendered(&movie).await;
    std::fs::write(&saved, admin.get(&file).await.bytes).unwrap();
    assert_eq!(numbers_shown(&saved).await, [0, 1, 3, 4, 6, 7, 8, 9]);

    admin.delete(&month.photos[0]).await.expect(204);
    admin.get(&file).await.expect(404);
    admin.delete(&movie).await.expect(204);
    assert_eq!(deployment.keys_under(&prefix).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn music_is_checked_before_it_replaces_the_song_that_worked() {
    let deployment = Deployment::start(&[]).await;
    let (admin, mut month) = (&deployment.admin, Month::new(&deployment.admin).await);
    month.add_photos_up_to(10).await;
    let movie = month.path_of(&month.ask_for("movie").await.expect(202));
    let tone = async |hertz: u32| {
        let arguments = format!("-v error -f lavfi -i sine=f={hertz}:d=1 -f wav -");
        printed(Command::new("ffmpeg").args(arguments.split(' '))).await
    };
    let put = async |music: &[u8]| {
        Answer::of(admin.request(Method::PUT, &format!("{movie}/music")).body(music.to_vec())).await
    };
    let stored_music = async || {
        let keys = deployment.keys_under(&format!("{}/", movie.strip_prefix("/v1/").unwrap())).await;
        let music = keys.iter().filter(|key| key.contains("/music")).map(|key| deployment.objects.get(key));
        futures::future::try_join_all(music).await.unwrap()
    };
    let (first, second) = (tone(440).await, tone(880).await);
    put(&first).await.expect(202);
    put(&second).await.expect(202);
    let (before, file) = (month.rendered(&movie).await, admin.get(&format!("{movie}/file")).await.bytes);
    assert_eq!(json!([before["state"], before["music"]]), json!(["ready", true]));

    for unreadable in [b"not a sound".to_vec(), sample("cat"), tone(0).await] {
        assert_eq!(put(&unreadable).await.expect(422)["code"], "unreadable_music");
    }
    assert_eq!(admin.get(&movie).await.expect(200), before);
    assert_eq!(admin.get(&format!("{movie}/file")).await.bytes, file);
    assert_eq!(stored_music().await, [&second]);

    let mut command = deployment.command();
    command.args(["movie", "--album", id_of(&month.album.path), "--period", &month.period]);
    command.arg("--music").arg(sample_path("cat")).arg("-o").arg(deployment.folder.path().join("a.mp4"));
    let refused = command.output().await.unwrap();
    let message = String::from_utf8_lossy(&refused.stderr);
    assert!(
        refused.status.code() == Some(1) && message.contains("was not changed: The music cannot be read"),
        "{message}"
    );

    let store = Store::new(deployment.database.clone(), deployment.objects.clone());
    let left_behind = futures::stream::iter([Ok(first.into())]);
    store
        .save_music_draft(
            before["album_id"].as_str().unwrap().parse().unwrap(),
            before["id"].as_str().unwrap().parse().ok(),
            left_behind,
        )
        .await
        .unwrap();
    store.empty_trash().await.unwrap();
    assert_eq!(stored_music().await.len(), 2, "its check may still be running");
    let a_day_later = "update trash set due_at = due_at - interval '1 day'";
    sqlx::query(a_day_later).execute(&deployment.database).await.unwrap();
    store.empty_trash().await.unwrap();
    assert_eq!(stored_music().await, [&second]);

    admin.delete(&format!("{movie}/music")).await.expect(202);
    assert_eq!(stored_music().await.len(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_writes_a_book_with_the_next_best_for_an_unreadable_photo() {
    let deployment = Deployment::shared().await;
    let mut month = Month::new(&deployment.admin).await;
    month.add_photos_up_to(24).await;
    let book = month.ask_for("photobook").await.expect(202);
    let (path, lost) = (month.path_of(&book), month.numbers_in(&book)[7]);
    let key =
        sqlx::query_scalar::<_, String>("select place ->> 'key' from uploads where medium_id = $1::uuid");
    let key = key.bind(id_of(&month.photos[lost])).fetch_one(&deployment.database).await.unwrap();
    deployment.objects.put(&key, "no longer a photo".into()).await.unwrap();

    let face = json!({"faces": [{"medium_id": id_of(&month.photos[0]), "face": 0}]});
    let child = month.admin.post(&format!("{}/people", month.album.path), face).await.expect(201);
    let born = format!("{}-01", month.period).parse::<jiff::civil::Date>().unwrap() - 14.months();
    month
        .admin
        .patch(&month.album.person(&child["id"]), json!({"name": "はな", "birth_date": born}))
        .await
        .expect(200);
    // So that the child is on a page: the cover names nobody.
    month.admin.patch(&month.photos[23], json!({"favorite": true})).await.expect(200);

    let (album, pdf) = (id_of(&month.album.path), deployment.folder.path().join("book.pdf"));
    let command = |extra: &[&str]| {
        let mut command = deployment.command();
        command.args(["photobook", "--album", album, "--period", &month.period, "-o"]).arg(&pdf).args(extra);
        command
    };
    let listed = String::from_utf8(printed(&mut command(&["--title", "春 (100%) \\ 'x'"])).await).unwrap();
    assert!(listed.lines().count() == 24 && listed.contains("favorite"), "{listed}");
    let rendered = month.rendered(&path).await;
    assert_eq!(rendered["file"]["unreadable"], json!([id_of(&month.photos[lost])]));
    let mut numbers = month.numbers_in(&rendered);
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter((0..24).filter(|&number| number != lost)));
    let text = String::from_utf8(printed(Command::new("pdftotext").arg(&pdf).arg("-")).await).unwrap();
    assert_eq!(text.matches('\x0c').count(), 23);
    assert!(text.contains("春 (100%) \\ 'x'") && text.contains("はな · 1 year 2 months"), "{text}");

    let before = std::fs::read(&pdf).unwrap();
    let refused = command(&["--drop", id_of(&month.photos[23])]).output().await.unwrap();
    let message = String::from_utf8_lossy(&refused.stderr);
    assert!(
        refused.status.code() == Some(1)
            && message.contains("has 22 ")
            && message.contains("1 could not be read"),
        "{message}"
    );
    assert_eq!(std::fs::read(&pdf).unwrap(), before);
}
