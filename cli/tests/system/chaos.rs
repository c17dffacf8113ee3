//! Every part is killed again and again while media are uploaded and deleted, and a pipeline with an external
//! step is rolled out. The result must equal that of an undisturbed run. `./dev chaos` runs this at full size.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use futures::future::join_all;
use futures::{StreamExt, stream};
use rand::prelude::*;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::media::{clip, filtered, live_photo, marked};
use crate::harness::{Answer, Caller, Deployment, Part, eventually};
use crate::rollouts::{add_pipeline, succeeds, until_pipelines_exist, until_tasks_end};
use crate::steps::example_worker;

const PARTS: [Part; 6] =
    [Part::Api, Part::CpuWorker, Part::GpuWorker, Part::Temporal, Part::Postgres, Part::S3];
/// Every part is killed once for this many media, and in a large run for more.
const MEDIA_A_ROUND: usize = 40;
const MOST_ROUNDS: usize = 20;
const ALBUMS: usize = 3;

struct File {
    album: usize,
    name: String,
    bytes: Vec<u8>,
    /// How many clients send it at the same moment.
    senders: usize,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// Bursts of photos, with some videos, Live Photos and broken files among them.
fn files(count: usize, random: &mut StdRng) -> Vec<File> {
    const SAMPLES: [&str; 5] = ["astronaut", "grace-hopper", "cat", "coffee", "rocket"];
    let looks = SAMPLES.map(|name| {
        ["null", "gblur=sigma=2", "eq=brightness=-0.3", "crop=iw*0.9:ih*0.9"].map(|look| filtered(name, look))
    });
    let mut files = Vec::new();
    for moment in 0.. {
        let (album, sample) = (random.random_range(0..ALBUMS), random.random_range(0..SAMPLES.len()));
        let contents = match moment % 12 {
            3 => vec![clip(SAMPLES[sample], 4, &format!("comment={moment}"))],
            5 => <[_; 2]>::from(live_photo(SAMPLES[sample], &format!("pair-{moment}"))).to_vec(),
            7 => vec![format!("broken {moment}").into_bytes()],
            _ => (0..random.random_range(1..=4))
                .map(|shot| marked(looks[sample].choose(random).unwrap(), moment * 4 + shot))
                .collect(),
        };
        for (shot, bytes) in contents.into_iter().enumerate() {
            let (day, hour, minute) = (3 + moment / (24 * 60), moment / 60 % 24, moment % 60);
            let name = format!("IMG_202405{day:02}_{hour:02}{minute:02}{:02}", shot * 2);
            files.push(File { album, name, bytes, senders: if random.random_bool(0.2) { 2 } else { 1 } });
        }
        if files.len() >= count + count / 20 {
            break;
        }
    }
    files.shuffle(random);
    files
}

/// Sends until it has a 202, as a real client would.
async fn upload(admin: &Caller, albums: &[String], file: &File) -> Value {
    let path = format!("{}/uploads", albums[file.album]);
    let attempt = async || {
        let request =
            admin.request(Method::POST, &path).query(&[("name", &file.name)]).body(file.bytes.clone());
        let answer = Answer::try_of(request).await.ok().filter(|answer| answer.status != 503)?;
        Some(answer.expect(202))
    };
    join_all((0..file.senders).map(|_| eventually("a 202", attempt))).await.remove(0)
}

/// An extra shot beside `file`, which is deleted at some stage of its analysis. It shows no face, since a deleted
/// face may have changed who the others are.
async fn upload_and_delete(admin: &Caller, albums: &[String], file: &File, picture: Vec<u8>, wait: Duration) {
    let extra = File { album: file.album, name: format!("{}_extra", file.name), bytes: picture, senders: 1 };
    let medium = upload(admin, albums, &extra).await["medium_id"].take();
    let path = format!("{}/media/{}", albums[file.album], medium.as_str().unwrap());
    tokio::time::sleep(wait).await;
    let is_gone = async || {
        let status = Answer::try_of(admin.request(Method::DELETE, &path)).await.ok()?.status;
        assert!([204, 404, 503].contains(&status), "{status}");
        (status != 503).then_some(())
    };
    eventually("the deletion", is_gone).await;
}

/// Each album's records by file name, with the ids of bursts and people replaced by who shares them.
async fn outcome(admin: &Caller, albums: &[String]) -> BTreeMap<String, Value> {
    let mut outcome = BTreeMap::new();
    for (index, album) in albums.iter().enumerate() {
        let regrouped = async || {
            (admin.post(&format!("{album}/regroup?wait=30"), json!({})).await.expect(200)["settled"] == true)
                .then_some(())
        };
        eventually("people to settle", regrouped).await;
        let records = admin.all(&format!("{album}/media")).await;
        let mut files_by_id = BTreeMap::<_, BTreeSet<_>>::new();
        for record in &records {
            let people = record["faces"].as_array().unwrap().iter().map(|face| &face["person"]);
            for id in people.chain([&record["burst"]["id"]]).filter_map(Value::as_str) {
                files_by_id.entry(id).or_default().insert(record["file"].as_str().unwrap());
            }
        }
        let sharing = |id: &Value| json!(files_by_id[id.as_str().unwrap()]);
        for mut record in records.iter().cloned() {
            for of_this_run in ["id", "album_id", "uploads", "analyzed_at"] {
                record[of_this_run].take();
            }
            // A backfill leaves a rejected file with the pipeline that first saw it.
            if record["status"] == "rejected" {
                record["pipeline"].take();
            }
            if let Some(burst) = record["burst"].get_mut("id") {
                *burst = sharing(burst);
            }
            for face in
                record["faces"].as_array_mut().unwrap().iter_mut().filter(|face| face["person"].is_string())
            {
                face["person"] = sharing(&face["person"]);
            }
            let doubled = outcome.insert(format!("{index}/{}", record["file"]), record);
            assert_eq!(doubled, None, "a file became two media");
        }
    }
    outcome
}

/// A connection may still be broken from the last fault, so each call is repeated.
async fn roll_out(admin: &Caller) {
    for (path, body) in [
        ("/v1/rollout", json!({"stage": "promote", "pipeline": "new"})),
        ("/v1/tasks", json!({"kind": "backfill", "pipeline": "new"})),
    ] {
        let status = eventually(path, async || {
            Some(admin.post(path, body.clone()).await.status).filter(|&status| status != 503)
        });
        assert!(status.await < 300, "{path}");
    }
}

async fn until_settled(deployment: &Deployment) {
    let pending = "select count(*) from media where state in ('pending', 'failed') or (pipeline <> 'new' and state <> 'rejected')";
    let mut least = i64::MAX;
    while least > 0 {
        least =
            eventually("progress", async || Some(deployment.count(pending).await).filter(|&now| now < least))
                .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn chaos_changes_no_result() {
    let (count, seed) = (setting("MEKIKI_CHAOS_MEDIA", 40) as usize, setting("MEKIKI_CHAOS_SEED", 1));
    let mut random = StdRng::seed_from_u64(seed);
    let (files, mut deployment) = (files(count, &mut random), Deployment::as_shipped(&[]).await);
    let admin = deployment.admin.clone();
    let new_albums = || join_all((0..ALBUMS).map(|_| admin.new_album()));
    until_pipelines_exist(&deployment).await;
    for version in ["old", "new"] {
        let toml = format!(
            "name = '{version}'\n[colours]\nkind = 'external'\nqueue = 'colours'\nversion = '{version}'\ntimeout_seconds = 20"
        );
        assert_eq!(add_pipeline(&deployment, &toml).await.0, 0);
    }
    let (_worker, cat) = (example_worker(&deployment, "colours").await, filtered("cat", "null"));

    succeeds(&deployment, "pipeline promote new").await;
    let calm = new_albums().await;
    stream::iter(&files).for_each_concurrent(4, async |file| drop(upload(&admin, &calm, file).await)).await;
    until_settled(&deployment).await;
    let expected = outcome(&admin, &calm).await;

    succeeds(&deployment, "pipeline promote old").await;
    let stormy = new_albums().await;
    let mut faults: Vec<_> = PARTS.repeat(count.div_ceil(MEDIA_A_ROUND).min(MOST_ROUNDS));
    faults.shuffle(&mut random);
    let (mut calm_again, mut deleted) = (Instant::now(), 0);
    for (index, &part) in faults.iter().enumerate() {
        let batch = &files[index * files.len() / faults.len()..(index + 1) * files.len() / faults.len()];
        let [before, down] =
            [600, 1500].map(|longest| Duration::from_millis(random.random_range(0..longest)));
        let uploading = stream::iter(batch)
            .for_each_concurrent(2, async |file| drop(upload(&admin, &stormy, file).await));
        let deleting = batch.iter().step_by(10).map(|file| {
            let picture = marked(&cat, format!("extra {}", file.name));
            upload_and_delete(
                &admin,
                &stormy,
                file,
                picture,
                Duration::from_millis(random.random_range(0..5000)),
            )
        });
        let deleting = stream::iter(Vec::from_iter(deleting)).buffer_unordered(4).count();
        if index == faults.len() / 2 {
            roll_out(&admin).await;
        }
        deleted += tokio::join!(deleting, uploading, async {
            tokio::time::sleep(before).await;
            deployment.kill(part).await;
            tokio::time::sleep(down).await;
            deployment.revive(part).await;
            calm_again = Instant::now();
        })
        .0;
    }
    until_settled(&deployment).await;
    until_tasks_end(&deployment).await;
    until_settled(&deployment).await;
    let (recovery, got) = (calm_again.elapsed(), outcome(&admin, &stormy).await);

    let lost = expected.keys().filter(|file| !got.contains_key(*file)).count();
    let doubled = deployment
        .count(
            "select count(*) - count(distinct medium_id) from events where type in ('published', 'rejected')",
        )
        .await;
    let charged =
        deployment.count("select count(*) from media where generation > 1 + (task_id is not null)::int or state = 'failed'").await;
    let differing: Vec<_> = got.iter().filter(|(file, record)| expected.get(*file) != Some(record)).collect();
    println!(
        "chaos, seed {seed}: {} files ({} sent twice at once), {} media, {deleted} more deleted, {} kills; lost {lost}, doubled {doubled}, \
         charged an attempt {charged}, differing {}; settled {:.0} s after the last fault",
        files.len(),
        files.iter().filter(|file| file.senders > 1).count(),
        expected.len(),
        faults.len(),
        differing.len(),
        recovery.as_secs_f64(),
    );
    if let Some((file, record)) = differing.first() {
        assert_eq!(Some(*record), expected.get(*file));
    }
    assert_eq!((lost, doubled, charged), (0, 0, 0));
    assert!(deployment.count("select count(task_id) from media").await > 0, "the backfill had work");
    assert!(expected.len() >= count && expected.values().any(|record| record["burst"]["best"] == true));

    for file in &files {
        let media = admin.send(&stormy[file.album], &[("name", &file.name)], &file.bytes).await;
        let medium = Caller::medium_of(&stormy[file.album], &media);
        let halves =
            [admin.get(&format!("{medium}/original")).await, admin.get(&format!("{medium}/motion")).await];
        assert!(halves.iter().any(|half| half.bytes == file.bytes), "the bytes of {} are lost", file.name);
    }
}
