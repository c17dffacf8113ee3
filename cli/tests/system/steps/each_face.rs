//! Steps that run on every face.

use serde_json::{Value, json};

use super::{BRIGHTNESS, CHANNELS, plain, promote, write_model};
use crate::harness::media::{filtered, two_people, two_scenes};
use crate::harness::{Album, Deployment, onnx};
use crate::rollouts::{succeeds, until_pipelines_exist};

const PER_FACE: &str = r#"
name = "faces-1"

[tint]
kind = "classifier"
each = "face"
model = "tint.onnx"
size = [224, 224]
labels = ["red", "green", "blue"]

[light]
kind = "score"
each = "face"
model = "light.onnx"
size = [32, 48]
"#;

#[tokio::test(flavor = "multi_thread")]
async fn each_face_gets_its_own_result_which_is_searched_and_exported() {
    let deployment = Deployment::start(&[]).await;
    until_pipelines_exist(&deployment).await;
    let (admin, album) = (&deployment.admin, Album::new(&deployment.admin).await);
    let stored = album.add_bytes("a.jpg", &two_people()).await;
    write_model(&deployment, "tint.onnx", onnx(CHANNELS));
    write_model(&deployment, "light.onnx", onnx(BRIGHTNESS));
    promote(&deployment, PER_FACE).await;
    succeeds(&deployment, "backfill --pipeline faces-1 --wait").await;
    let on_blue = album.add_bytes("b.jpg", &filtered("astronaut", "pad=1200:600:color=blue")).await;
    let nobody = album.add_bytes("c.jpg", &plain("0xff0000")).await;
    let video = album.add_bytes("d.mov", &two_scenes("coffee", "astronaut", 3)).await;

    let faces = async |medium: &str| admin.get(medium).await.expect(200)["faces"].as_array().unwrap().clone();
    let light = |face: &Value| face["outputs"]["light"].as_f64().unwrap();
    let (pair, alone) = (faces(&stored).await, faces(&on_blue).await.remove(0));
    assert_eq!(alone["outputs"]["tint"][0]["label"], "red", "the crop is of the face, not of the blue frame");
    for face in &pair {
        let is_astronaut = face["box"][0].as_f64() < Some(512.0);
        assert_eq!((light(face) - light(&alone)).abs() < 0.03, is_astronaut, "{face} {alone}");
    }
    let seen = faces(&video).await;
    assert!(
        !seen.is_empty() && seen.iter().all(|face| (light(face) - light(&alone)).abs() < 0.1),
        "{seen:?}"
    );
    assert_eq!(admin.get(&nobody).await.expect(200)["outputs"], json!({}));

    assert_eq!(album.search("label=tint:red&min_score=0.5").await.len(), 3);
    assert_eq!(album.search("without_label=tint:red").await, [nobody.as_str()]);
    assert_eq!(
        [album.search("min_score=light:0.1").await.len(), album.search("min_score=light:0.99").await.len()],
        [3, 0]
    );
    let name = admin.get(&album.path).await.expect(200)["name"].as_str().unwrap().to_owned();
    let exported = succeeds(&deployment, &format!("export --album {name}")).await;
    assert_eq!(exported.matches("\"light\":").count(), 3 + seen.len());
}
