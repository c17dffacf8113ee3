//! An operator adds steps to a stack that keeps running.

mod decisions;
mod each_face;
mod exports;
mod external;
mod revisions;
mod silent_workers;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::harness::manual::{CHECKOUT, follow};
use crate::harness::media::{clip, filtered};
use crate::harness::{Album, Deployment, eventually, onnx};
use crate::rollouts::{add_pipeline, succeeds, until_pipelines_exist};

/// A logit for red, green and blue: ten times that channel's mean.
const CHANNELS: &str = "channels (float[N, 3, 224, 224] picture) => (float[N, 3] logits) <float ten = {10}> {
    means = ReduceMean <axes = [2, 3], keepdims = 0> (picture)
    logits = Mul (means, ten)
}";
const BRIGHTNESS: &str = "brightness (float[N, 3, H, W] picture) => (float[N] mean) {
    mean = ReduceMean <axes = [1, 2, 3], keepdims = 0> (picture)
}";

const THREE_STEPS: &str = r#"
name = "mine-1"
base = "lite-2"

[safety]
kind = "classifier"
model = "safety.onnx"
size = [224, 224]
mean = [0.485, 0.456, 0.406]
std = [0.229, 0.224, 0.225]
labels = ["fine", "Bath", "document"]

[aesthetic]
kind = "score"
model = "aesthetic.onnx"
size = [224, 224]

[text]
kind = "external"
queue = "my-ocr"
version = "2027-01"
"#;

fn write_model(deployment: &Deployment, file: &str, bytes: Vec<u8>) {
    fs::write(deployment.folder.path().join(file), bytes).unwrap();
}

fn plain(colour: &str) -> Vec<u8> {
    filtered("cat", &format!("format=rgb24,drawbox=t=fill:c={colour}"))
}

async fn promote(deployment: &Deployment, toml: &str) {
    let (status, printed) = add_pipeline(deployment, toml).await;
    assert_eq!(status, 0, "{printed}");
    let name = printed.lines().next().unwrap().strip_prefix("Registered ").unwrap().trim_end_matches('.');
    succeeds(deployment, &format!("pipeline promote {name}")).await;
}

pub async fn example_worker(deployment: &Deployment, queue: &str) -> Child {
    python_worker(deployment, queue, &["worker.py"]).await
}

/// In the folder of the examples.
async fn python_worker(deployment: &Deployment, queue: &str, arguments: &[&str]) -> Child {
    let key = succeeds(deployment, &format!("pipeline key {queue}")).await;
    let mut command = Command::new("python");
    command
        .current_dir(Path::new(CHECKOUT).join("examples/python-step"))
        .arg("-B")
        .args(arguments)
        .kill_on_drop(true);
    command.env("TEMPORAL_ADDRESS", deployment.temporal.address().authority()).env("TASK_QUEUE", queue);
    command.env("MEKIKI_SERVER", &deployment.admin.base).env("MEKIKI_STEP_KEY", key.trim()).spawn().unwrap()
}

async fn status(deployment: &Deployment) -> Value {
    deployment.admin.get("/v1/status").await.expect(200)
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> Option<&'a Value> {
    list.as_array().unwrap().iter().find(|item| item[key] == name)
}

#[tokio::test(flavor = "multi_thread")]
async fn three_kinds_of_step_are_added_and_only_they_are_backfilled() {
    let deployment = Deployment::start(&[]).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let [green, blue] = [
        album.add_bytes("a.jpg", &plain("0x00ff00")).await,
        album.add_bytes("b.jpg", &plain("0x0000ff")).await,
    ];
    let video = album.add_bytes("c.mov", &clip("astronaut", 5, "title=a")).await;
    let before = admin.get(&video).await.expect(200);
    assert_eq!(before["outputs"], json!({}));
    write_model(&deployment, "safety.onnx", onnx(CHANNELS));
    write_model(&deployment, "aesthetic.onnx", onnx(BRIGHTNESS));
    assert_eq!(add_pipeline(&deployment, THREE_STEPS).await.0, 0);
    let _worker = example_worker(&deployment, "my-ocr").await;

    succeeds(&deployment, "pipeline shadow mine-1 --sample 1").await;
    let report: Value =
        serde_json::from_str(&succeeds(&deployment, "pipeline compare mine-1 --wait --json").await).unwrap();
    assert!(
        report["steps"]["text"]["candidate_ms"].is_f64() && report["steps"]["scene"]["difference"] == 0.0,
        "{report}"
    );
    assert!(album.search("label=safety:bath").await.is_empty(), "a shadow publishes nothing");

    succeeds(&deployment, "pipeline promote mine-1").await;
    succeeds(&deployment, "backfill --pipeline mine-1 --wait").await;
    let outputs = &admin.get(&green).await.expect(200)["outputs"];
    assert_eq!(outputs["safety"], json!([{"label": "Bath", "score": 1.0}]));
    assert!((outputs["aesthetic"].as_f64().unwrap() - 1.0 / 3.0).abs() < 0.01, "{outputs}");
    assert_eq!(outputs["text"], json!([{"label": "green", "score": 1.0}]));
    let mut after = admin.get(&video).await.expect(200);
    assert_eq!(after["outputs"].as_object().unwrap().len(), 3);
    (after["outputs"], after["pipeline"], after["analyzed_at"]) =
        (json!({}), json!("lite-2"), before["analyzed_at"].clone());
    assert_eq!(after, before);
    assert_eq!(album.search("label=Safety:%20bath").await, [green.as_str()]);
    assert_eq!(album.search("label=text:blue&kind=photo").await, [blue.as_str()]);
    admin.get(&format!("{}/search?label=bath", album.path)).await.expect(400);
    for (query, found) in [
        ("label=safety:bath&label=text:green", vec![&green]),
        ("label=safety:bath&label=text:blue", vec![]),
        ("without_label=safety:bath&kind=photo", vec![&blue]),
        ("min_score=aesthetic:0.36", vec![&video]),
        ("min_score=safety:bath:0.9&min_score=Aesthetic:0.3", vec![&green]),
        ("label=safety:bath&min_score=1.1", vec![]),
    ] {
        assert_eq!(Vec::from_iter(&album.search(query).await), found, "{query}");
    }
    let misspelt = admin.get(&format!("{}/search?label=saftey:bath", album.path)).await.expect(400);
    assert!(misspelt["detail"].as_str().unwrap().ends_with("aesthetic, safety, text"), "{misspelt}");
    let facets = admin.get(&format!("{}/facets", album.path)).await.expect(200);
    assert_eq!(named(&facets["labels"], "value", "safety:bath").unwrap()["count"], 1);
    let name = admin.get(&album.path).await.expect(200)["name"].as_str().unwrap().to_owned();
    assert!(
        succeeds(&deployment, &format!("search --album {name} --label safety:bath")).await.contains("a.jpg")
    );
    let no_step =
        deployment.command().args(["search", "--album", &name, "--label", "bath"]).output().await.unwrap();
    assert_eq!(no_step.status.code(), Some(2));
    assert_eq!(
        succeeds(&deployment, &format!("export --album {name}")).await.matches("aesthetic").count(),
        3
    );

    let fresh = album.add_bytes("d.jpg", &plain("0x00ee00")).await;
    let counted = async || {
        let status = status(&deployment).await;
        let runs = ["faces", "safety", "aesthetic", "text"]
            .map(|step| Some(named(&status["steps"], "name", step)?["time"]["count"].clone()));
        (json!(runs) == json!([4, 4, 4, 4])).then_some(status)
    };
    let status = eventually("each step to have run once for each medium", counted).await;
    for step in ["safety", "text"] {
        assert!(named(&status["cost"]["lines"], "step", step).unwrap()["per_month"].as_f64() > Some(0.0));
    }
    let watched =
        "select count(*) from rollups where label in ('safety:Bath', 'aesthetic:0.3', 'text:≤32 bytes')";
    eventually("drift's tallies", async || (deployment.count(watched).await == 3).then_some(())).await;
    let workflow = format!("medium/{}/mine-1/1", crate::harness::id_of(&fresh));
    let mut show = Command::new("temporal");
    show.args([
        "workflow",
        "show",
        "--detailed",
        "-w",
        &workflow,
        "--address",
        deployment.temporal.address().authority(),
    ]);
    let history = String::from_utf8(show.output().await.unwrap().stdout).unwrap();
    assert!(
        history.contains("/v1/steps/mine-1/text/") && !history.contains("green") && !history.contains("Bath"),
        "{history}"
    );

    assert_eq!(succeeds(&deployment, "prune").await.trim(), "Dropped 0 results.");
    succeeds(&deployment, "pipeline rollback").await;
    crate::rollouts::until_tasks_end(&deployment).await;
    let mut after = admin.get(&video).await.expect(200);
    after["analyzed_at"] = before["analyzed_at"].clone();
    assert_eq!(after, before);
    assert_eq!(succeeds(&deployment, "prune").await.trim(), format!("Dropped {} results.", 4 * 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manuals_walks_run_as_they_are_written() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let mut client = deployment.command();
    client
        .env("TEMPORAL_ADDRESS", deployment.temporal.address().authority())
        .current_dir(deployment.folder.path());
    let printed = follow("docs/rollouts.md", "Adding a step", &client).await;
    let searches = Vec::from_iter(printed.split("Registered ").skip(1));
    assert_eq!(searches.len(), 2, "{printed}");
    assert!(
        searches.iter().all(|found| found.contains("rocket.jpg") && !found.contains("cat.jpg")),
        "{printed}"
    );
}
