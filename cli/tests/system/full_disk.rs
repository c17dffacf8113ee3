//! `mekiki up` on a small file system of its own, which something else fills to the last byte.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::harness::media::sample;
use crate::harness::{Answer, Caller, LITE, eventually, mekiki};

const MOUNT_THEN_RUN: &str =
    r#"mount -t tmpfs -o size=400m tmpfs "$0" && echo && read -r _ && exec "$1" up >/dev/null"#;

struct SmallDisk {
    up: Child,
    /// The disk, as it is reached from outside its mount namespace.
    root: PathBuf,
    folder: TempDir,
}

impl SmallDisk {
    /// `mekiki up` waits for [`Self::start`].
    async fn mount() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mount = folder.path().join("disk");
        fs::create_dir(&mount).unwrap();
        let (mut command, mekiki) = (Command::new("unshare"), mekiki(&mount.join("data")).into_std());
        for (name, value) in mekiki.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.envs([LITE]);
        if !geteuid().is_root() {
            command.args(["--map-current-user", "--keep-caps"]);
        }
        command.args(["--mount", "sh", "-c", MOUNT_THEN_RUN]).arg(&mount).arg(mekiki.get_program());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut up = command.stderr(File::create(folder.path().join("said")).unwrap()).spawn().unwrap();
        up.stdout.take().unwrap().read_u8().await.expect("the right to mount a tmpfs in a namespace");
        let root = format!("/proc/{}/root{}", up.id().unwrap(), mount.display()).into();
        Self { up, root, folder }
    }

    async fn start(&mut self) {
        self.up.stdin.take().unwrap().write_all(b"\n").await.unwrap();
    }

    fn fill(&self) {
        let mut filler = File::options().create(true).append(true).open(self.root.join("filler")).unwrap();
        assert_eq!(io::copy(&mut io::repeat(1), &mut filler).unwrap_err().kind(), ErrorKind::StorageFull);
    }

    fn make_room(&self) {
        fs::remove_file(self.root.join("filler")).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.root.join("data").join(name)).ok()
    }

    fn said(&self) -> String {
        fs::read_to_string(self.folder.path().join("said")).unwrap()
    }

    async fn until<T>(&mut self, what: &str, look: impl AsyncFn(&Self) -> Option<T>) -> T {
        eventually(what, async || {
            assert_eq!(self.up.try_wait().unwrap(), None, "mekiki up ended: {}", self.said());
            look(self).await
        })
        .await
    }

    async fn until_it_says(&mut self, words: &str) {
        self.until(words, async |disk| disk.said().contains(words).then_some(())).await;
    }

    async fn until_ready_is(&mut self, admin: &Caller, status: u16) -> Value {
        // Without an answer, the next look says why `mekiki up` ended.
        let ready = async || Answer::try_of(admin.request(reqwest::Method::GET, "/ready")).await.ok();
        let look = async |_: &Self| ready().await.filter(|ready| ready.status == status);
        serde_json::from_slice(&self.until("/ready", look).await.bytes).unwrap()
    }

    /// Writes until Postgres needs a new file for its write-ahead log.
    async fn use_up_the_log(&self) {
        let socket = self.read("postgres/postmaster.pid").unwrap().lines().nth(4).unwrap().to_owned();
        let pool =
            mekiki_store::connect(&format!("postgres:///postgres?host={socket}&port=5432&user=mekiki"), 1);
        let write = sqlx::query("select pg_logical_emit_message(true, 'test', repeat('x', 40000000))");
        self.fill();
        write.execute(&pool.unwrap()).await.expect_err("there is no room for another file");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_stack_waits_out_a_full_disk_and_says_so() {
    let mut disk = SmallDisk::mount().await;
    disk.fill();
    disk.start().await;
    disk.until_it_says("the disk is full: mekiki waits").await;
    disk.make_room();
    let address = disk.until("the stack", async |disk| disk.read("address")).await;
    let admin = Caller::new(&address, &disk.read("admin.key").unwrap());
    let album = admin.new_album().await;
    let finished = admin.upload(&album, "finished.jpg", &sample("cat")).await;
    let record = admin.settled(&finished).await;
    let in_flight = admin.upload(&album, "in-flight.jpg", &sample("astronaut")).await;
    let ui = disk.read("temporal.log").unwrap().split_once("http://localhost:").unwrap().1.to_owned();
    let ui_port: u16 = ui.lines().next().unwrap().parse().unwrap();

    disk.use_up_the_log().await;
    disk.until_it_says("the disk is full: postgres waits").await;
    disk.until_it_says("the disk is full: temporal waits").await;
    // As another stack would, unless one has already.
    let _taken = std::net::TcpListener::bind(("127.0.0.1", ui_port));
    let health = disk.until_ready_is(&admin, 503).await;
    assert_eq!([&health["postgres"], &health["objects"]], ["down", "down"]);
    admin.send(&album, &[], &sample("rocket")).await.expect(503);

    disk.make_room();
    disk.until_ready_is(&admin, 200).await;
    let later = admin.upload(&album, "later.jpg", &sample("rocket")).await;
    for medium in [in_flight, later] {
        assert_eq!(admin.settled(&medium).await["status"], "analyzed");
        assert_eq!(admin.changes_of(&medium).await, ["published"]);
    }
    assert_eq!(admin.get(&finished).await.expect(200)["scenes"], record["scenes"]);
    assert!(admin.get(&format!("{finished}/original")).await.bytes == sample("cat"));

    disk.fill();
    assert_eq!(disk.until_ready_is(&admin, 503).await["objects"], "down");
    kill_process(Pid::from_raw(disk.up.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
    assert!(disk.up.wait().await.unwrap().success(), "Ctrl-C ends it on a full disk too");
}
