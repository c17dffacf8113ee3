//! An operator's steps decide what families see.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{BRIGHTNESS, promote, python_worker, write_model};
use crate::harness::manual::{CHECKOUT, follow};
use crate::harness::media::{clip, filtered, loud_at, numbered_pictures};
use crate::harness::{Album, Caller, Deployment, eventually, id_of, onnx};
use crate::rollouts::{add_pipeline, succeeds, until_pipelines_exist, until_tasks_end};

fn items_of(keepsake: &Value) -> BTreeSet<String> {
    keepsake["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["medium_id"].as_str().unwrap().into())
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manuals_score_and_label_change_the_next_movie_and_a_rollback_undoes_that() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, folder) = (&deployment.admin, deployment.folder.path());
    fs::create_dir(folder.join("photos")).unwrap();
    for (number, jpeg) in numbered_pictures(20).iter().enumerate() {
        fs::write(folder.join(format!("photos/IMG_202404{:02}_120000.jpg", number + 1)), jpeg).unwrap();
    }
    let mut client = deployment.command();
    let printed = follow("docs/rollouts.md", "Letting your steps decide", client.current_dir(folder)).await;

    let album = format!("/v1/albums/{}", admin.all("/v1/albums").await[0]["id"].as_str().unwrap());
    let (dark, movie) = (
        admin.all(&format!("{album}/search?label=light:dark")).await,
        admin.all(&format!("{album}/keepsakes")).await.remove(0),
    );
    let lost = Vec::from_iter(printed.lines().filter(|line| line.starts_with("    loses ")));
    assert!(!lost.is_empty() && items_of(&movie).len() >= 10, "{printed}");
    for record in &dark {
        assert!(!items_of(&movie).contains(record["id"].as_str().unwrap()));
        assert_eq!(record["decisions"]["kept_out"], json!(["light:dark"]));
        assert!(
            (record["quality"]["rating"].as_f64().unwrap()
                - record["outputs"]["brightness"].as_f64().unwrap())
            .abs()
                < 1e-3
        );
    }
    assert!(
        lost.iter().all(|line| dark.iter().any(|record| line.contains(record["id"].as_str().unwrap()))),
        "{printed}"
    );
    for item in movie["items"].as_array().unwrap() {
        assert!(
            item["reasons"]
                .as_array()
                .unwrap()
                .ends_with(&[json!("passed:light"), json!("rated_by:brightness")]),
            "{item}"
        );
    }

    assert!(succeeds(&deployment, "pipeline rollback").await.starts_with("Withdrew bright-1."));
    until_tasks_end(&deployment).await;
    let again =
        admin.post(&format!("{album}/keepsakes"), json!({"kind": "movie", "period": "2024-04"})).await;
    let again: Value = serde_json::from_slice(&again.bytes).unwrap();
    assert_eq!(items_of(&again).len(), items_of(&movie).len() + lost.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn another_rating_changes_a_best_shot_and_runs_no_model() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    write_model(&deployment, "light.onnx", onnx(BRIGHTNESS));
    promote(&deployment, "name = 'scored'\n[light]\nkind = 'score'\nmodel = 'light.onnx'\nsize = [32, 32]")
        .await;
    let sharp = album.add_bytes("IMG_20240501_120000.jpg", &filtered("coffee", "null")).await;
    let bright = album
        .add_bytes("IMG_20240501_120001.jpg", &filtered("coffee", "gblur=sigma=1.5,eq=brightness=0.05"))
        .await;
    assert_eq!(album.search("best=true").await, [sharp.as_str()]);

    let results = deployment.count("select count(*) from results").await;
    let (_, printed) = add_pipeline(&deployment, "name = 'rated'\n[decisions]\nrating = 'light'").await;
    assert!(printed.contains("decisions.rating: \"light\" in place of none"), "{printed}");
    succeeds(&deployment, "pipeline shadow rated --sample 2").await;
    let report = succeeds(&deployment, "pipeline compare rated --wait").await;
    assert!(report.contains(&format!("({}) → IMG_20240501_120001.jpg", id_of(&sharp))), "{report}");
    assert_eq!(album.search("best=true").await, [sharp.as_str()]);
    succeeds(&deployment, "backfill --pipeline rated --wait").await;
    assert_eq!(album.search("best=true").await, [bright.as_str()]);
    assert_eq!(admin.get(&bright).await.expect(200)["decisions"]["rating"], "light");
    assert_eq!(deployment.count("select count(*) from results").await, results);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_step_passes_nothing_and_sound_sets_the_best_second() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let example = fs::read_to_string(format!("{CHECKOUT}/examples/python-step/liveliest.toml")).unwrap();
    let late = "[check]\nkind = 'external'\nqueue = 'check'\nversion = '1'\nreads = ['original']\noptional = true\nwait_seconds = 1";
    promote(&deployment, &format!("{example}keep_out = ['check:unfit']\n{late}")).await;
    let bytes = loud_at(4);
    let video = admin.upload(&album.path, "VID_20240501_120000.mov", &bytes).await;

    let work_of = async |step: &str, queue: &str| {
        let key = succeeds(&deployment, &format!("pipeline key {queue}")).await;
        let worker = Caller::new(&admin.base, key.trim());
        let path = format!("/v1/steps/lively-1/{step}/{}/{}/run-1", id_of(&album.path), id_of(&video));
        let work =
            eventually("the work", async || Some(worker.get(&path).await).filter(|it| it.status == 200))
                .await;
        (worker, path, work.expect(200))
    };
    let (hearing, path, work) = work_of("lively", "sound").await;
    assert!(
        work["original"].is_null()
            && hearing.get(work["sound"].as_str().unwrap()).await.bytes.starts_with(b"RIFF")
    );
    hearing.get(&format!("{path}/original")).await.expect(403);
    let (checking, path, work) = work_of("check", "check").await;
    assert!(work["sound"].is_null() && checking.get(work["original"].as_str().unwrap()).await.bytes == bytes);
    checking.get(&format!("{path}/sound")).await.expect(403);

    let _worker = python_worker(&deployment, "sound", &["liveliest.py"]).await;
    let record = admin.settled(&video).await;
    assert_eq!(
        (&record["best_second"], &record["decisions"]["best_second"]),
        (&json!(4.0), &json!("lively"))
    );
    let silent = album.add_bytes("VID_20240502_120000.mov", &clip("cat", 3, "title=a")).await;
    let record = admin.get(&silent).await.expect(200);
    assert!(record["best_second"].is_f64() && record["decisions"]["best_second"].is_null(), "{record}");

    let refusal = async || {
        let answer = admin
            .post(&format!("{}/keepsakes", album.path), json!({"kind": "movie", "period": "2024-05"}))
            .await;
        answer.expect(422)["detail"].as_str().unwrap().to_owned()
    };
    let before = refusal().await;
    assert!(before.contains("2024-05 has 0 ") && before.contains("not yet checked"), "{before}");
    let _worker = python_worker(&deployment, "check", &["worker.py"]).await;
    eventually("the late results", async || refusal().await.contains("2024-05 has 2 ").then_some(())).await;
    let has_sound = async || deployment.keys_under("albums/").await.iter().any(|key| key.ends_with(".wav"));
    eventually("the sound to go", async || (!has_sound().await).then_some(())).await;
}
