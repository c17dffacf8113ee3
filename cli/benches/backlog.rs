//! Times the embedded stack: its start, one photo when idle, and uploads behind another album's import.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/system/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::media::{filtered, marked, sample};
use crate::harness::{Caller, mekiki};

const BACKLOG: usize = 2000;
const SAMPLES: usize = 40;

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| times[((times.len() as f64 * share).ceil() as usize).max(1) - 1].as_secs_f64();
    println!("{what:<52} median {:.2} s, p95 {:.2} s, of {}", at(0.5), at(0.95), times.len());
}

#[tokio::main]
async fn main() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name));
    let up = async || {
        let (began, process) = (
            Instant::now(),
            mekiki(folder.path()).arg("up").stdout(std::process::Stdio::null()).spawn().unwrap(),
        );
        let address = harness::eventually("the stack", async || read("address").ok()).await;
        (process, Caller::new(&address, &read("admin.key").unwrap()), began.elapsed())
    };
    let mut starts = Vec::new();
    for _ in 0..6 {
        let (mut process, _, took) = up().await;
        starts.push(took);
        kill_process(Pid::from_raw(process.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
        process.wait().await.unwrap();
    }
    report("start on a new folder", vec![starts.remove(0)]);
    report("warm start", starts);

    let (_process, admin, _) = up().await;
    let (importing, other) = (admin.new_album().await, admin.new_album().await);
    let photo = filtered("astronaut", "scale=4032:3024,noise=c0s=7");
    let latencies = async |album: &str, bulk: &str, label: &str| {
        let mut times = Vec::new();
        for index in 0..SAMPLES {
            let (bytes, began) = (marked(&photo, format!("{label} {index}")), Instant::now());
            let medium = Caller::medium_of(album, &admin.send(album, &[("bulk", bulk)], &bytes).await);
            assert_eq!(admin.settled(&medium).await["status"], "analyzed");
            times.push(began.elapsed());
        }
        report(label, times);
    };
    println!("Each upload is a 12 MP JPEG of {:.1} MB.", photo.len() as f64 / 1e6);
    latencies(&other, "false", "idle").await;

    let (small, sent) = (sample("astronaut"), std::cell::Cell::new(0));
    let waiting = async || {
        let (mut cursor, mut published) = ("0".to_owned(), 0);
        loop {
            let page = admin.get(&format!("{importing}/changes?limit=500&cursor={cursor}")).await.expect(200);
            let items = page["items"].as_array().unwrap();
            published += items.iter().filter(|change| change["type"] == "published").count();
            if items.len() < 500 {
                return sent.get() - published;
            }
            cursor = page["next"].as_str().unwrap().to_owned();
        }
    };
    for (bulk, label) in
        [("false", "an upload behind the import"), ("true", "another album's import behind it")]
    {
        while let missing @ 1.. = BACKLOG.saturating_sub(waiting().await) {
            let send = async |_| {
                drop(
                    admin
                        .send(&importing, &[("bulk", "true")], &marked(&small, sent.replace(sent.get() + 1)))
                        .await
                        .expect(202),
                )
            };
            stream::iter(0..missing + 100).for_each_concurrent(16, send).await;
        }
        let before = waiting().await;
        latencies(&other, bulk, label).await;
        println!("  the backlog went from {before} to {}", waiting().await);
    }
}
