//! A parent's stories: the `mekiki` command on a folder of their own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::harness::media::{clip, marked, sample};
use crate::harness::{Caller, LITE, eventually, mekiki};

pub struct Home {
    folder: TempDir,
    settings: &'static [(&'static str, &'static str)],
}

pub struct Printed {
    pub code: i32,
    pub records: Vec<Value>,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Self {
        Self { settings: &[LITE], ..Self::as_shipped() }
    }

    /// With the default pipeline.
    pub fn as_shipped() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), settings: &[] }
    }

    /// Inside the pictures, with a path that is awkward and too long for a socket.
    pub fn data(&self) -> PathBuf {
        self.folder.path().join(format!("Pictures/my data? é #{}", "x".repeat(100)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn save(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn command(&self) -> Command {
        let mut command = mekiki(&self.data());
        command.current_dir(self.folder.path()).envs(self.settings.iter().copied());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Printed {
        let output = self.command().args(arguments).output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let records = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        eprintln!("mekiki {arguments:?}: {stderr}");
        Printed { code: output.status.code().unwrap(), records, stdout, stderr }
    }

    pub async fn up(&self, settings: &[(&str, &str)]) -> (Child, Caller) {
        fs::remove_file(self.data().join("address")).ok();
        let mut up =
            self.command().arg("up").envs(settings.iter().copied()).stdout(Stdio::null()).spawn().unwrap();
        let announced = async || {
            assert_eq!(up.try_wait().unwrap(), None, "mekiki up ended");
            fs::read_to_string(self.data().join("address")).ok()
        };
        let address = eventually("the stack", announced).await;
        (up, Caller::new(&address, &fs::read_to_string(self.data().join("admin.key")).unwrap()))
    }

    /// Each server holds its lock for as long as any process of it lives.
    fn servers_are_gone(&self) -> bool {
        ["postgres", "temporal"]
            .iter()
            .all(|name| fs::File::open(self.data().join(format!("{name}.lock"))).unwrap().try_lock().is_ok())
    }
}

fn signal(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
}

pub async fn default_album(admin: &Caller) -> String {
    format!("/v1/albums/{}", admin.all("/v1/albums?name=default").await[0]["id"].as_str().unwrap())
}

fn column(records: &[Value], field: &str) -> Vec<Value> {
    records.iter().map(|record| record[field].clone()).collect()
}

/// Replaces a file's bytes, but not its size or time.
fn spoil_unnoticed(path: &Path) {
    let before = fs::metadata(path).unwrap();
    fs::write(path, vec![0; before.len() as usize]).unwrap();
    fs::File::options().write(true).open(path).unwrap().set_modified(before.modified().unwrap()).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_is_analysed_once_and_the_results_stay() {
    let home = Home::as_shipped();
    let astronaut = home.save("Pictures/a お宮参り.jpg", &sample("astronaut"));
    home.save("Pictures/a お宮参り.jpg.json", br#"{"photoTakenTime": {"timestamp": "1683093127"}}"#);
    home.save("Pictures/b.mov", &clip("cat", 2, "comment=cat"));
    home.save("Pictures/c.jpg", b"");
    home.save("Pictures/d/copy.jpg", &sample("astronaut"));
    home.save("Pictures/.DS_Store", b"");

    let first = home.run(&["analyze", "Pictures", "--timezone", "Asia/Tokyo", "--json"]).await;
    assert_eq!(
        column(&first.records, "file"),
        ["a お宮参り.jpg", "b.mov", "c.jpg", "d/copy.jpg"].map(|name| format!("Pictures/{name}"))
    );
    assert_eq!(column(&first.records, "status"), ["analyzed", "analyzed", "rejected", "analyzed"]);
    assert_eq!(first.code, 1);
    assert_eq!(first.records[0]["id"], first.records[3]["id"]);
    assert_eq!(first.records[3]["captured"]["local"], "2023-05-03T14:52:07");
    assert!(
        first.stderr.contains("Sidecars skipped: 1")
            && first.stderr.contains("System and hidden entries skipped: 2")
    );
    assert!(home.servers_are_gone());
    assert_eq!(fs::metadata(home.data()).unwrap().permissions().mode() & 0o777, 0o700);
    let stored = walkdir::WalkDir::new(home.data().join("objects")).into_iter().flatten();
    assert_eq!(
        stored.filter(|entry| entry.file_name() == "originals").count(),
        0,
        "files are referenced in place"
    );

    spoil_unnoticed(&astronaut);
    let second = home.run(&["analyze", "Pictures", "--json"]).await;
    assert_eq!(second.records, first.records, "unchanged files are not read");
    assert!(second.stderr.contains("Unchanged since an earlier run: 4"));
    assert_eq!(home.run(&["export"]).await.records.len(), 3);

    let (one, other) = tokio::join!(home.run(&["export"]), home.run(&["search", "--json"]));
    assert_eq!((one.records.len(), other.records.len()), (3, 2), "commands share a stack");

    let table = home.run(&["analyze", "Pictures/d/copy.jpg"]).await;
    assert!(table.code == 0 && table.stdout.contains("2023-05-03 14:52  photo      1"), "{}", table.stdout);
    for wrong in [
        &["analyze", "nowhere"][..],
        &["analyze", "Pictures", "--timezone", "Mars"],
        &["export", "--album", "none"],
    ] {
        assert_eq!(home.run(wrong).await.code, 2, "{wrong:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn files_may_be_moved_copied_unmounted_and_deleted() {
    let home = Home::new();
    let (_up, admin) = home.up(&[]).await;
    let move_folder = |from: &str, to: &str| {
        fs::rename(home.folder.path().join(from), home.folder.path().join(to)).unwrap()
    };
    home.save("old/cat.jpg", &sample("cat"));
    let id = home.run(&["analyze", "old", "--json"]).await.records[0]["id"].clone();
    let album = default_album(&admin).await;
    let medium = format!("{album}/media/{}", id.as_str().unwrap());

    move_folder("old", "new");
    assert_eq!(home.run(&["analyze", "new", "--json"]).await.records[0]["id"], id);
    assert!(admin.get(&format!("{medium}/original")).await.bytes == sample("cat"));
    assert_eq!(home.run(&["analyze", "new", "--copy", "--json"]).await.records[0]["id"], id);
    move_folder("new", "away");
    assert!(admin.get(&format!("{medium}/original")).await.bytes == sample("cat"));

    admin.delete(&medium).await.expect(204);
    for again in [&["analyze", "away"][..], &["analyze", "away"], &["analyze", "away", "--copy"]] {
        assert!(home.run(again).await.stderr.contains("Deleted from the album earlier"));
        assert_eq!(admin.all(&format!("{album}/media")).await.len(), 0);
    }
    assert_eq!(
        home.run(&["analyze", "away", "--restore-deleted", "--json"]).await.records[0]["status"],
        "analyzed"
    );

    // Temporal stands still while the drive is taken away, so that no worker is quicker.
    let temporal = fs::read_to_string(home.data().join("temporal.lock")).unwrap().parse().unwrap();
    signal(temporal, Signal::STOP);
    let accepted = admin
        .post(&format!("{album}/files"), json!({"path": home.save("drive/a.jpg", &sample("rocket"))}))
        .await;
    move_folder("drive", "unmounted");
    signal(temporal, Signal::CONT);
    let waiting =
        eventually("the outage to show", async || home.run(&["failures", "--json"]).await.records.pop())
            .await;
    assert_eq!((&waiting["state"], &waiting["failures"]), (&json!("waiting"), &json!(0)));
    move_folder("unmounted", "drive");
    assert_eq!(admin.settled(&Caller::medium_of(&album, &accepted)).await["status"], "analyzed");

    signal(temporal, Signal::STOP);
    let unread = admin
        .post(&format!("{album}/files"), json!({"path": home.save("before/a.jpg", &sample("coffee"))}))
        .await;
    move_folder("before", "after");
    signal(temporal, Signal::CONT);
    assert_eq!(
        home.run(&["analyze", "after", "--json"]).await.records[0]["id"],
        unread.expect(202)["medium_id"]
    );
    assert_eq!(
        admin.all("/v1/failures").await.len(),
        0,
        "a file that moved before it was read leaves no ghost"
    );
    assert_eq!(home.run(&["analyze", "drive", "--pipeline", "none", "--album", "other"]).await.code, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_stack_survives_being_killed_and_a_full_disk_and_stops_clean() {
    let home = Home::new();
    let (mut up, admin) = home.up(&[]).await;
    assert!(home.run(&["up"]).await.stderr.contains("already running"));
    let (album, mut media) = (admin.new_album().await, Vec::new());
    for mark in 0..4 {
        media.push(admin.upload(&album, "cat.jpg", &marked(&sample("cat"), mark)).await);
    }
    up.kill().await.unwrap();

    let (mut up, admin) = home.up(&[]).await;
    signal(fs::read_to_string(home.data().join("postgres.lock")).unwrap().parse().unwrap(), Signal::KILL);
    eventually("Postgres to be restarted", async || (admin.get(&album).await.status == 200).then_some(()))
        .await;
    for medium in &media {
        let analysed = async || {
            (admin.get(medium).await.bytes.windows(10).any(|word| word == br#""analyzed""#)).then_some(())
        };
        eventually(medium, analysed).await;
    }
    signal(up.id().unwrap(), Signal::INT);
    assert!(up.wait().await.unwrap().success());
    assert!(home.servers_are_gone());

    let (_up, admin) = home.up(&[("MEKIKI_MIN_FREE_MB", "1000000000")]).await;
    assert_eq!(admin.send(&album, &[], b"one more").await.expect(507)["code"], "disk_full");
    assert_eq!(column(&admin.all(&format!("{album}/media")).await, "status"), ["analyzed"; 4]);
    admin.delete(&media[0]).await.expect(204);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_of_the_data_folder_is_a_backup() {
    let (home, restored) = (Home::new(), Home::new());
    home.save("cat.jpg", &sample("cat"));
    assert_eq!(home.run(&["analyze", "cat.jpg", "--copy"]).await.code, 0);
    let records = home.run(&["export"]).await.records;
    fs::create_dir_all(restored.data().parent().unwrap()).unwrap();
    assert!(
        Command::new("cp").arg("-a").arg(home.data()).arg(restored.data()).status().await.unwrap().success()
    );
    drop(home);

    let (_up, admin) = restored.up(&[]).await;
    assert_eq!(restored.run(&["export"]).await.records, records);
    let original =
        format!("{}/media/{}/original", default_album(&admin).await, records[0]["id"].as_str().unwrap());
    assert!(admin.get(&original).await.bytes == sample("cat"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_benchmark_accounts_for_every_part_and_keeps_nothing() {
    let home = Home::new();
    home.save("Pictures/a.jpg", &sample("astronaut"));
    let report = home.run(&["bench", "Pictures", "--json"]).await.records.remove(0);
    assert_eq!(report["files"], 1);
    for part in ["decoders", "faces", "pose", "scene", "postgres", "temporal"] {
        assert!(report["cpu_ms_per_file"][part].is_f64(), "{part} in {report}");
    }
    assert!(!home.data().exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_steps_alone_run_with_fixed_shapes_and_agree_with_the_plain_path() {
    let home = Home::new();
    for name in ["astronaut", "grace-hopper", "cat"] {
        home.save(&format!("Pictures/{name}.jpg"), &sample(name));
    }
    // Floats and integers may merge other tokens.
    for (pipeline, least_cosine) in [("standard-2", 0.99), ("standard-3", 0.97)] {
        let bench =
            format!("bench Pictures --steps-only --fixed-shapes --pipeline {pipeline} --seconds 0 --json");
        let report = home.run(&Vec::from_iter(bench.split(' '))).await.records.remove(0);
        assert_eq!(json!([report["files"], report["agrees_with_cpu"]]), json!([3, true]), "{report}");
        assert!(report["against_cpu"]["scene"]["cosine"].as_f64().unwrap() > least_cosine, "{report}");
        // Each session has run its largest batch. docs/models.md adds what a card needs besides.
        assert!((500..2000).contains(&report["arena_mb"].as_u64().unwrap()), "{report}");
        let models = report["models"].as_array().unwrap();
        assert!(models.len() == 6 && models.iter().all(|it| it["most_shapes_in_a_session"] == 1), "{report}");
    }
    assert!(!home.data().exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_with_other_files_is_not_taken_over() {
    let home = Home::new();
    fs::create_dir_all(home.data()).unwrap();
    fs::write(home.data().join("diary.txt"), "mine").unwrap();
    assert!(home.run(&["export"]).await.stderr.contains("holds other files"));
    assert_eq!(fs::read_dir(home.data()).unwrap().count(), 1);
}
