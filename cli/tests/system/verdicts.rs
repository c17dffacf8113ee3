//! A worse model does not get through, and a rollback undoes what it did.

use std::fs;

use serde_json::{Value, json};

use crate::harness::media::{filtered, marked, random_crops, sample};
use crate::harness::{Album, Deployment, default_model, eventually, id_of, onnx, python};
use crate::rollouts::{
    EMBEDDER, add_pipeline, pipelines_of, run, succeeds, until_pipelines_exist, until_tasks_end,
};

/// A default model, after some lines of Python have changed `graph`.
fn spoiled(file: &str, change: &str) -> Vec<u8> {
    let lines = format!("import numpy\nmodel = onnx.load(sys.argv[1])\ngraph = model.graph\n{change}");
    python(&lines, default_model(file).to_str().unwrap())
}

const SHUFFLE: &str = "for weights in graph.initializer:
    values = onnx.numpy_helper.to_array(weights)
    if values.ndim > 1 and values.size > 64:
        shuffled = numpy.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)
        weights.CopyFrom(onnx.numpy_helper.from_array(shuffled, weights.name))";

/// Puts an operator with one constant between the input and the model.
fn before_input(operator: &str, constant: &str, attributes: &str) -> String {
    format!(
        "name = graph.input[0].name
for node in graph.node:
    node.input[:] = ['changed' if it == name else it for it in node.input]
graph.initializer.append(onnx.numpy_helper.from_array({constant}, 'constant'))
graph.node.insert(0, onnx.helper.make_node('{operator}', [name, 'constant'], ['changed'], {attributes}))"
    )
}

async fn add_with(deployment: &Deployment, name: &str, table: &str, model: Vec<u8>) -> (i32, String) {
    fs::write(deployment.folder.path().join("model.onnx"), model).unwrap();
    add_pipeline(deployment, &format!("name = '{name}'\nbase = 'lite-2'\n{table} = 'model.onnx'")).await
}

async fn compare(deployment: &Deployment, pipeline: &str) -> Value {
    serde_json::from_str(&succeeds(deployment, &format!("pipeline compare {pipeline} --wait --json")).await)
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_sample_pictures_expose_is_not_registered() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (swap, shrink) = (
        before_input("Gather", "numpy.array([2, 1, 0])", "axis=1"),
        before_input("Div", "numpy.float32(255)", ""),
    );
    for (table, file, change, reason) in [
        ("[faces]\ndetector", "yunet_n_dynamic.onnx", SHUFFLE, "finds no face"),
        ("[faces]\ndetector", "yunet_n_dynamic.onnx", &swap, "red and blue swapped"),
        ("[faces]\nembedder", EMBEDDER, &shrink, "two strangers for one person"),
        ("[pose]\ndetector", "yolox_nano.onnx", &shrink, "finds no person"),
        ("[pose]\ndetector", "yolox_nano.onnx", &swap, "red and blue swapped"),
    ] {
        let (status, printed) = add_with(&deployment, "bad", table, spoiled(file, change)).await;
        assert!(status == 1 && printed.contains(reason), "{table} {change}: {printed}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pipeline_that_fails_is_rolled_back_and_goes_no_further_unless_forced() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let score = |sign: &str| {
        let graph = "mean = ReduceMean <axes = [1, 2, 3], keepdims = 0> (picture)";
        onnx(&format!(
            "g (float[N, 3, H, W] picture) => (float[N] score) {{ {graph} score = {sign} (mean) }}"
        ))
    };
    let table = "[light]\nkind = 'score'\nsize = [32, 32]\nmodel";
    for (name, operator) in [("first", "Identity"), ("rescaled", "Sqrt"), ("reversed", "Neg")] {
        assert_eq!(add_with(&deployment, name, table, score(operator)).await.0, 0);
    }
    succeeds(&deployment, "pipeline promote first").await;
    assert_eq!(compare(&deployment, "reversed").await["verdict"], "undecided");

    let name = admin.get(&album.path).await.expect(200)["name"].as_str().unwrap().to_owned();
    succeeds(&deployment, &format!("pipeline canary reversed --album {name} --min-media 20")).await;
    let other = Album::new(admin).await;
    other.add("cat", "20240501").await;
    let photos = random_crops(56, 1, "scale=240:-2");
    let first = album.add_bytes("a.jpg", &photos[0]).await;
    assert_eq!(
        [pipelines_of(&deployment, &album).await, pipelines_of(&deployment, &other).await],
        [["reversed"], ["first"]]
    );
    for some in photos[1..].chunks(12) {
        futures::future::join_all(some.iter().map(|photo| album.add_bytes("a.jpg", photo))).await;
    }
    eventually("the rollback", async || (pipelines_of(&deployment, &album).await == ["first"]).then_some(()))
        .await;
    assert!(
        succeeds(&deployment, "pipeline log")
            .await
            .contains("because light: the share of two pictures that are ranked")
    );

    for (line, reason) in [
        ("pipeline rollback", "mekiki has rolled back reversed already"),
        ("pipeline rollback reversed", "reversed has been rolled back already"),
        ("pipeline rollback rescaled", "would withdraw first, not rescaled"),
    ] {
        let (status, printed) = run(&deployment, line).await;
        assert!(status == 1 && printed.contains(reason), "{printed}");
    }
    assert!(
        succeeds(&deployment, "pipeline log")
            .await
            .contains(&format!("canary reversed in 0% of albums, {name}"))
    );
    for line in
        ["pipeline canary reversed --share 7%", "pipeline promote reversed", "backfill --pipeline reversed"]
    {
        let (status, printed) = run(&deployment, line).await;
        assert!(status == 1 && printed.contains("reversed has failed"), "{printed}");
    }
    succeeds(&deployment, "pipeline shadow rescaled --sample 60").await;
    let report = compare(&deployment, "rescaled").await;
    assert_eq!(report["verdict"], "pass", "it differs, and is no worse: {report}");
    let shown =
        succeeds(&deployment, &format!("pipeline show rescaled {} --album {name}", id_of(&first))).await;
    let light = |record: &Value| record["outputs"]["light"].as_f64().unwrap();
    let published = admin.get(&first).await.expect(200);
    assert!(
        (light(&serde_json::from_str(&shown).unwrap()).powi(2) - light(&published)).abs() < 1e-4,
        "{shown}"
    );

    succeeds(&deployment, "pipeline promote reversed --force").await;
    assert!(succeeds(&deployment, "pipeline log").await.contains("force reversed, which failed: light"));
    assert_eq!(run(&deployment, "backfill --pipeline reversed").await.0, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_album_keeps_an_embedder_that_its_users_agree_with_and_a_rollback_gives_back_the_ids() {
    let deployment = Deployment::start(&[]).await;
    let (admin, named, unnamed) =
        (&deployment.admin, Album::new(&deployment.admin).await, Album::new(&deployment.admin).await);
    for album in [&named, &unnamed] {
        for (index, (person, look)) in ["astronaut", "grace-hopper"]
            .into_iter()
            .flat_map(|it| ["null", "hflip", "hue=s=0"].map(|look| (it, look)))
            .enumerate()
        {
            album.add_bytes(&format!("IMG_2024050{}_120000.jpg", index + 1), &filtered(person, look)).await;
        }
    }
    for second in 0..4 {
        unnamed
            .add_bytes(&format!("IMG_20240601_12000{second}.jpg"), &marked(&sample("rocket"), second))
            .await;
    }
    named.regroup().await;
    for person in admin.all(&format!("{}/people", named.path)).await {
        admin.patch(&named.person(&person["id"]), json!({"name": person["id"]})).await.expect(200);
    }
    let ids = async || {
        unnamed.regroup().await;
        let records = admin.all(&format!("{}/media", unnamed.path)).await;
        Vec::from_iter(
            records.iter().map(|record| json!([record["faces"][0]["person"], record["burst"]["id"]])),
        )
    };
    let before = ids().await;
    assert!(before[0][0].is_string() && before[3][0].is_string() && before[9][1].is_string(), "{before:?}");

    // Its thresholds let no two faces match, and no two photos make a burst.
    let strict = ["same_person", "may_join", "first_match", "unmistakable", "near_copy", "lowest_merge"]
        .map(|key| format!("{key} = 1.0"));
    let table = format!(
        "[prepare]\nphoto_pixels = 1000000\n[faces.grouping]\n{}\n[faces]\nembedder",
        strict.join("\n")
    );
    let (status, printed) =
        add_with(&deployment, "strict", &table, spoiled(EMBEDDER, "model.doc_string = 'another digest'"))
            .await;
    assert_eq!(status, 0, "{printed}");
    succeeds(&deployment, "pipeline promote strict").await;
    let (status, printed) = run(&deployment, "backfill --pipeline strict --wait").await;
    assert!(status == 1 && printed.contains("1 skipped"), "{printed}");
    assert_eq!(
        [pipelines_of(&deployment, &named).await, pipelines_of(&deployment, &unnamed).await],
        [["lite-2"], ["strict"]]
    );
    assert!(succeeds(&deployment, "pipeline log").await.contains("contradicts its users"));
    assert!(ids().await.iter().all(|ids| ids[0].is_null()));

    succeeds(&deployment, "pipeline rollback").await;
    until_tasks_end(&deployment).await;
    assert_eq!(ids().await, before);
}
