//! An operator's stories: the `mekiki` command against a deployment that keeps serving.

use std::collections::BTreeSet;
use std::fs;

use mekiki_domain::pipeline::BUILT_IN_PIPELINES;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::harness::media::{marked, sample, two_people};
use crate::harness::{Album, Deployment, default_model, eventually, id_of};

pub const EMBEDDER: &str = "face_recognition_sface_2021dec_int8bq.onnx";

/// The exit status, and all that it printed.
pub async fn run(deployment: &Deployment, line: &str) -> (i32, String) {
    let mut command = deployment.command();
    let output = command
        .current_dir(deployment.folder.path())
        .env("USER", "operator")
        .args(line.split(' '))
        .output()
        .await
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

pub async fn succeeds(deployment: &Deployment, line: &str) -> String {
    let (status, printed) = run(deployment, line).await;
    assert_eq!(status, 0, "mekiki {line}: {printed}");
    printed
}

pub async fn add_pipeline(deployment: &Deployment, toml: &str) -> (i32, String) {
    fs::write(deployment.folder.path().join("pipeline.toml"), toml).unwrap();
    run(deployment, "pipeline add pipeline.toml").await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_without_a_base_builds_on_the_stable_pipeline() {
    let deployment = Deployment::start(&[("MEKIKI_FIRST_PIPELINE", "standard-2")]).await;
    until_pipelines_exist(&deployment).await;
    let (code, printed) =
        add_pipeline(&deployment, "name = 'mine'\npose = false\n[faces]\nmax_faces = 3").await;
    let expected = "It builds on standard-2, and changes:\n  faces.max_faces: 3 in place of ";
    assert!(code == 0 && printed.contains(expected) && printed.contains("\n  pose: removed\n"), "{printed}");
    assert_eq!(printed.matches("\n  ").count(), 2, "{printed}");
    let all = deployment.admin.get("/v1/pipelines").await.expect(200);
    let scene = |name: &str| &all.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["scene"];
    assert_eq!(scene("mine"), scene("standard-2"));
}

pub async fn pipelines_of(deployment: &Deployment, album: &Album<'_>) -> Vec<String> {
    let records = deployment.admin.all(&format!("{}/media", album.path)).await;
    Vec::from_iter(BTreeSet::from_iter(
        records.iter().map(|record| record["pipeline"].as_str().unwrap().to_owned()),
    ))
}

pub async fn until_pipelines_exist(deployment: &Deployment) {
    let listed = async || deployment.admin.get("/v1/pipelines").await.expect(200);
    let registered = async || (listed().await.as_array()?.len() >= BUILT_IN_PIPELINES.len()).then_some(());
    eventually("the built-in pipelines", registered).await;
}

pub async fn until_tasks_end(deployment: &Deployment) {
    let ended = async || {
        deployment.admin.all("/v1/tasks").await.iter().all(|task| task["state"] != "running").then_some(())
    };
    eventually("the tasks to end", ended).await;
}

/// Registers `own-1`, whose embedder is the default one with a comment added, which changes its digest.
pub async fn add_own_embedder(deployment: &Deployment) {
    let embedder = fs::read(default_model(EMBEDDER)).unwrap();
    let comment = [&[0x32, 8][..], &rand::random::<u32>().to_string().repeat(8).as_bytes()[..8]].concat();
    fs::write(deployment.folder.path().join("own.onnx"), [embedder, comment].concat()).unwrap();
    assert_eq!(add_pipeline(deployment, "name = 'own-1'\n[faces]\nembedder = 'own.onnx'").await.0, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_is_rolled_out_and_taken_back_and_what_users_said_survives() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    until_pipelines_exist(&deployment).await;
    succeeds(&deployment, "pipeline promote lite-1").await;
    let mut media = Vec::new();
    for (name, day) in [
        ("astronaut", "20240501"),
        ("astronaut", "20240502"),
        ("grace-hopper", "20240503"),
        ("grace-hopper", "20240504"),
    ] {
        media.push(album.add(name, day).await);
    }
    media.push(album.add_bytes("IMG_20240504_120001.jpg", &marked(&sample("grace-hopper"), "burst")).await);
    album.regroup().await;
    admin.patch(&album.person(&album.who(&media[0]).await), json!({"name": "named"})).await.expect(200);
    admin.patch(&media[4], json!({"pinned": true, "favorite": true})).await.expect(200);
    let what_users_see = async || {
        album.regroup().await;
        let records = admin.all(&format!("{}/media", album.path)).await;
        let seen = records[..5].iter().map(|record| {
            json!([record["faces"][0]["person"], record["favorite"], record["burst"]["pinned"]])
        });
        (
            Vec::from_iter(seen),
            BTreeSet::from_iter(
                admin
                    .all(&format!("{}/people", album.path))
                    .await
                    .iter()
                    .map(|person| json!([person["id"], person["name"]]).to_string()),
            ),
        )
    };
    let before = what_users_see().await;
    assert_eq!((before.1.len(), pipelines_of(&deployment, &album).await), (2, vec!["lite-1".to_owned()]));

    // Swapping a model and adding a step, first in the shadow.
    succeeds(&deployment, "pipeline shadow standard-1 --share 100% --sample 5").await;
    album.add("cat", "20240505").await;
    let report: Value =
        serde_json::from_str(&succeeds(&deployment, "pipeline compare standard-1 --wait --json").await)
            .unwrap();
    assert_eq!(
        (&report["media"], &report["faces"]["kept"], &report["bursts"]),
        (&json!(6), &json!(5), &json!(1)),
        "{report}"
    );
    assert!(
        report["steps"]["pose"]["baseline_ms"].is_null() && report["steps"]["pose"]["candidate_ms"].is_f64()
    );
    assert_eq!(pipelines_of(&deployment, &album).await, ["lite-1"], "a shadow publishes nothing");
    let results = "select count(*) from results";
    assert_eq!(deployment.count(results).await, 6 * 5, "prepare and scene are shared, so they ran once");

    succeeds(&deployment, "pipeline promote standard-1").await;
    succeeds(&deployment, "backfill --pipeline standard-1 --wait").await;
    assert_eq!(
        (pipelines_of(&deployment, &album).await, what_users_see().await),
        (vec!["standard-1".to_owned()], before.clone())
    );
    assert_eq!(admin.get(&media[0]).await.expect(200)["poses"].as_array().unwrap().len(), 1);
    assert_eq!(deployment.count(results).await, 6 * 5, "the backfill published what the shadow had stored");

    add_own_embedder(&deployment).await;
    succeeds(&deployment, "pipeline promote own-1").await;
    let (kept, fresh) = (album.add("astronaut", "20240506").await, Album::new(admin).await);
    fresh.add("cat", "20240501").await;
    assert_eq!(
        [pipelines_of(&deployment, &album).await, pipelines_of(&deployment, &fresh).await],
        [["standard-1"], ["own-1"]]
    );
    assert_eq!(album.who(&kept).await, album.who(&media[0]).await);

    succeeds(&deployment, "backfill --pipeline own-1 --rate 2").await;
    let switched_only_with_all_results = async || {
        let row: (bool, i64) = sqlx::query_as(
            "select pipeline = 'own-1', (select count(*) from step_results, pipelines where album_id = albums.id
                                         and name = 'own-1' and step = 'faces' and version = versions ->> step)
             from albums where id::text = $1",
        )
        .bind(id_of(&album.path))
        .fetch_one(&deployment.database)
        .await
        .unwrap();
        row.0.then(|| assert_eq!(row.1, 7))
    };
    eventually("the album to switch", switched_only_with_all_results).await;
    until_tasks_end(&deployment).await;
    assert_eq!(
        (pipelines_of(&deployment, &album).await, what_users_see().await),
        (vec!["own-1".to_owned()], before.clone())
    );

    let stored_before = deployment.count(results).await;
    succeeds(&deployment, "pipeline rollback").await;
    until_tasks_end(&deployment).await;
    assert_eq!(
        (pipelines_of(&deployment, &album).await, what_users_see().await),
        (vec!["standard-1".to_owned()], before)
    );
    assert_eq!(
        deployment.count(results).await,
        stored_before + 1,
        "only the new album's one photo lacked a result"
    );

    assert_eq!(succeeds(&deployment, "prune").await.trim(), format!("Dropped {} results.", 6 + 8));
    assert_eq!(admin.get(&format!("{}/faces/0/thumbnail", media[0])).await.status, 200);
    assert_eq!(
        deployment.keys_under("albums/").await.iter().filter(|key| key.contains("/faces-")).count(),
        6
    );
    let log = succeeds(&deployment, "pipeline log").await;
    assert!(log.lines().last().unwrap().ends_with("roll back own-1 to standard-1  (by operator)"), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn versioned_workers_get_work_once_their_version_is_current() {
    let deployment = Deployment::start(&[("MEKIKI_WORKER_VERSION", "build-1")]).await;
    let address = deployment.temporal.address();
    let temporal = async |arguments: &str| {
        let mut command = Command::new("temporal");
        command.args(["worker", "deployment"]).args(arguments.split(' ')).args([
            "--deployment-name",
            "mekiki",
            "--build-id",
            "build-1",
        ]);
        command.args(["--address", address.authority()]).output().await.unwrap()
    };
    let both_queues = async || {
        String::from_utf8(temporal("describe-version").await.stdout)
            .ok()
            .filter(|text| text.contains("mekiki-cpu") && text.contains("mekiki-gpu"))
    };
    eventually("both workers to poll", both_queues).await;
    assert!(temporal("set-current-version --yes").await.status.success());

    let album = Album::new(&deployment.admin).await;
    album.add("cat", "20240501").await;
    assert_eq!(pipelines_of(&deployment, &album).await, ["lite-2"]);
    assert_eq!(add_pipeline(&deployment, "name = 'checked'\nbase = 'lite-2'").await.0, 0);
    succeeds(&deployment, "backfill --pipeline lite-1 --wait").await;
    assert_eq!(pipelines_of(&deployment, &album).await, ["lite-1"]);
}

async fn start_with_standard_1() -> Deployment {
    let deployment = Deployment::start(&[("MEKIKI_FIRST_PIPELINE", "standard-1")]).await;
    until_pipelines_exist(&deployment).await;
    deployment
}

#[tokio::test(flavor = "multi_thread")]
async fn unfit_pipelines_are_refused_with_the_reason() {
    let deployment = &start_with_standard_1().await;
    fs::write(deployment.folder.path().join("junk.onnx"), "not a model").unwrap();
    for (toml, status, reason) in [
        ("name = 'a'\n[faces]\ndetector = 'junk.onnx'", 1, "junk.onnx cannot be used"),
        ("name = 'a'\n[faces]\ndetector = 'yolox_nano.onnx'", 1, "yolox_nano.onnx cannot be used"),
        ("name = 'a'\n[faces]\nmin_score = 1.0", 1, "finds no face"),
        ("name = 'a'\n[faces]\nmin_score = 60", 2, "faces.min_score must be from 0 to 1"),
        ("name = 'a'\n[faces]\nminscore = 0.6", 2, "[faces] has no minscore"),
        ("name = 'a'\n[faces]\nembedder = 'absent.onnx'", 2, "absent.onnx"),
        ("name = 'lite-1'", 1, "never changes"),
    ] {
        let (got, printed) = add_pipeline(deployment, toml).await;
        assert!(got == status && printed.contains(reason), "{toml}: {got} {printed}");
    }
    assert_eq!(run(deployment, "pipeline promote a").await.0, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_canary_that_loses_faces_is_rolled_back() {
    let deployment = &start_with_standard_1().await;
    assert_eq!(
        add_pipeline(deployment, "\u{feff}name = \"one-face\"\r\n[faces]\r\nmax_faces = 1\r\n").await.0,
        0
    );
    succeeds(deployment, "pipeline canary one-face --share 1 --min-media 2").await;
    let (album, photo) = (Album::new(&deployment.admin).await, two_people());
    let first = album.add_bytes("a.jpg", &photo).await;
    assert_eq!(pipelines_of(deployment, &album).await, ["one-face"]);
    album.add_bytes("b.jpg", &marked(&photo, "b")).await;
    eventually("the rollback", async || {
        (pipelines_of(deployment, &album).await == ["standard-1"]).then_some(())
    })
    .await;
    assert_eq!(deployment.admin.get(&first).await.expect(200)["faces"].as_array().unwrap().len(), 2);
    assert!(succeeds(deployment, "pipeline log").await.contains("(by mekiki, because 50% of faces changed"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sample_takes_media_that_the_stable_pipeline_has_not_analysed() {
    let deployment = &Deployment::start(&[]).await;
    until_pipelines_exist(deployment).await;
    let album = Album::new(&deployment.admin).await;
    album.add("astronaut", "20240501").await;
    album.add("cat", "20240502").await;
    assert_eq!(add_pipeline(deployment, "name = 'next'\n[faces]\nmax_faces = 3").await.0, 0);
    succeeds(deployment, "pipeline promote lite-1").await;
    succeeds(deployment, "pipeline shadow next --sample 60 --share 7%").await;
    let report = succeeds(deployment, "pipeline compare next --wait --json").await;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        json!([report["baseline"], report["media"], report["faces"]["kept"]]),
        json!(["lite-1", 2, 1])
    );
    assert!(succeeds(deployment, "pipeline log").await.contains("on 7% of uploads and 2 stored media"));
    assert_eq!(pipelines_of(deployment, &album).await, ["lite-2"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_can_be_paused_and_reports_what_it_could_not_take() {
    let deployment = &start_with_standard_1().await;
    let (library, mut manifest) = (deployment.s3.objects("library", "old").await, Vec::new());
    for index in 0..4 {
        library.put(&format!("{index}.jpg"), marked(&sample("rocket"), index).into()).await.unwrap();
        let (key, id) = (format!("old/{index}.jpg"), index.to_string());
        manifest.push(json!({"album": "imported", "timezone": "Asia/Tokyo", "bucket": "library", "key": key, "external_id": id, "taken": "2020-01-02T03:04:05Z"}));
    }
    manifest.push(json!({"album": "imported", "bucket": "library", "key": "old/gone.jpg"}));
    manifest.push(json!({"album": "imported", "bucket": "unlisted", "key": "a.jpg"}));
    fs::write(
        deployment.folder.path().join("manifest.jsonl"),
        Vec::from_iter(manifest.iter().map(Value::to_string)).join("\r\n"),
    )
    .unwrap();

    let task = succeeds(deployment, "import manifest.jsonl --rate 0.05").await[..36].to_owned();
    let started = async || {
        deployment.admin.get(&format!("/v1/tasks/{task}")).await.expect(200)["started"]
            .as_u64()
            .filter(|&count| count > 0)
    };
    assert_eq!(eventually("the first line", started).await, 1, "the rate holds the rest back");
    assert!(succeeds(deployment, &format!("task pause {task}")).await.contains("paused"));
    succeeds(deployment, &format!("task resume {task} --rate 50")).await;
    for line in [format!("task wait {task}"), "import manifest.jsonl --wait".to_owned()] {
        let (status, printed) = run(deployment, &line).await;
        assert!(
            status == 1
                && printed.contains("line 5  library/old/gone.jpg  source_missing")
                && printed.contains("line 6  unlisted/a.jpg  source_denied"),
            "{printed}"
        );
    }
    let album = deployment.admin.all("/v1/albums?external_id=imported").await.remove(0);
    let records = deployment.admin.all(&format!("/v1/albums/{}/media", album["id"].as_str().unwrap())).await;
    assert_eq!(
        Vec::from_iter(records.iter().map(|record| record["captured"]["local"].as_str())),
        [Some("2020-01-02T12:04:05"); 4]
    );

    let task = succeeds(deployment, "backfill --pipeline lite-1 --rate 0.05").await[..36].to_owned();
    assert!(succeeds(deployment, &format!("task cancel {task}")).await.contains("cancelled"));
    assert_eq!(run(deployment, &format!("task resume {task}")).await.0, 1);
}
