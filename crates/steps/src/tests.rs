use mekiki_domain::media_info::PrepareSettings;
use mekiki_domain::pipeline::{External, Registered};
use mekiki_domain::results::Revisions;
use serde_json::{Value, json};

use crate::kinds::{Classifier, Score};
use crate::{Kind, Kinds, LocalKind, Observation, Runnable};

fn model() -> Value {
    json!({"file": "model.onnx", "sha256": "0".repeat(64)})
}

/// The least pipeline, with each `/step/key` of `changes` set.
fn define(changes: Value) -> Result<Registered, String> {
    let mut pipeline = json!({
        "name": "p",
        "prepare": PrepareSettings::default(),
        "faces": {"detector": model(), "embedder": model(), "mesh": model(), "min_score": 0.5, "max_faces": 1},
        "scene": {"classifier": model()},
        "safety": {"kind": "classifier", "model": model(), "size": [8, 8], "labels": ["fine", "bath"]},
        "text": {"kind": "external", "queue": "ocr", "version": "1", "needs": ["faces"]},
    });
    for (path, value) in changes.as_object().unwrap() {
        *path.split('/').fold(&mut pipeline, |within, key| &mut within[key]) = value.clone();
    }
    Kinds::default().define(serde_json::from_value(pipeline).unwrap())
}

fn load(changes: Value) -> Runnable {
    Kinds::default().load(define(changes).unwrap()).unwrap()
}

fn planned(pipeline: &Runnable, stored: Value) -> Vec<String> {
    let plan = pipeline.plan(&serde_json::from_value(stored).unwrap(), false);
    let names = |stage: mekiki_domain::plan::Stage| {
        [stage.built_in, stage.external.into_iter().map(|step| step.name).collect()].concat().join(" ")
    };
    plan.into_iter().map(names).collect()
}

#[test]
fn a_version_changes_with_what_decides_the_output_and_with_nothing_else() {
    let before = define(json!({})).unwrap().versions;
    let changed = |changes: Value| {
        let after = define(changes).unwrap().versions;
        Vec::from_iter(before.keys().filter(|step| before[*step] != after[*step]).cloned()).join(" ")
    };
    assert_eq!(changed(json!({"safety/labels": ["a", "b"]})), "safety");
    assert_eq!(changed(json!({"text/version": "2"})), "text");
    assert_eq!(changed(json!({"text/reads": ["sound"]})), "text");
    assert_eq!(changed(json!({"safety/each": "face"})), "safety");
    assert_eq!(changed(json!({"faces/min_score": 0.6})), "faces text");
    assert_eq!(changed(json!({"prepare/max_frames": 3})), "faces prepare safety scene text");
    let same = json!({"scene/burst_similarity": 0.9, "scene/search": {"least_similarity": 0.2, "furthest_behind": 0.1},
                      "text/optional": true, "text/wait_seconds": 1, "text/heartbeat_seconds": 0, "text/reads": [],
                      "decisions": {"rating": "text", "keep_out": ["safety:Bath"], "best_second": "text"},
                      "safety/activation": "softmax", "faces/kind": "faces", "name": "other"});
    assert_eq!(changed(same), "");
}

#[test]
fn a_defined_pipeline_is_defined_the_same_again() {
    let named_after_its_kind = json!({"queue": "q", "version": "1", "optional": true, "needs": ["text"]});
    let defined = define(json!({"external": named_after_its_kind, "left_out": null, "decisions/rating": "text", "safety/each": "face"})).unwrap();
    let stored = serde_json::to_string(&defined.definition).unwrap();
    assert_eq!(Kinds::default().define(serde_json::from_str(&stored).unwrap()).unwrap(), defined);
    assert_eq!(Vec::from_iter(defined.steps()), ["external", "faces", "safety", "scene", "text"]);
    assert_eq!(Vec::from_iter(defined.required_steps()), ["prepare", "faces", "safety", "scene", "text"]);
    assert_eq!(
        (defined.face_steps(), defined.needs("safety")),
        (vec!["safety".into()], &["faces".into()][..])
    );
    assert_eq!(defined.external("external").unwrap().queue, "q");
}

#[test]
fn a_faulty_step_is_refused_with_its_name() {
    for (changes, reason) in [
        (
            json!({"safety/kind": "classify"}),
            "[safety] needs a kind, which is one of classifier, external, score",
        ),
        (json!({"safety/label": []}), "[safety] has no label; it has"),
        (json!({"safety/labels": []}), "safety.labels needs at least one"),
        (json!({"safety/std": [58.4, 57.1, 57.4]}), "safety.std must be from"),
        (json!({"safety/optional": true}), "only an external step can"),
        (json!({"safety/needs": ["pose"]}), "[safety] needs pose, which is no step"),
        (json!({"safety/needs": ["text"], "text/optional": true}), "cannot need text, which is optional"),
        (json!({"faces/needs": ["text"]}), "wait for each other: faces, text"),
        (json!({"faces/min_score": "0.6"}), "[faces] min_score: invalid type"),
        (json!({"text/queue": "mekiki-gpu"}), "one of mekiki's own"),
        (json!({"text/kind": "faces"}), "go by their own names"),
        (json!({"render": {"kind": "external", "queue": "q", "version": "1"}}), "may not be called render"),
        (json!({"a:b": {"kind": "external", "queue": "q", "version": "1"}}), "a step's name must be"),
        (json!({"scene/labels": {"kites": {"shows": ["a kite"]}}}), "labels need family \"siglip\""),
        (json!({"scene/tokenizer": model()}), "try base = \"lite-2\""),
        (json!({"safety/each": "person"}), "unknown variant `person`, expected `face`"),
        (json!({"text/reads": ["video"]}), "unknown variant `video`"),
        (json!({"decisions/ratings": "text"}), "[decisions] has no ratings"),
        (json!({"decisions/rating": "scene"}), "no step of your own; this pipeline has safety, text"),
        (json!({"decisions/rating": "safety"}), "decisions.rating needs one number"),
        (json!({"decisions/best_second": "safety"}), "an external step can"),
        (json!({"decisions/keep_out": ["bath"]}), "takes labels as step:label"),
        (json!({"decisions/keep_out": ["safety:bth"]}), "never gives; it has fine, bath"),
        (
            json!({"scene/search": {"least_similarity": 7, "furthest_behind": 0}}),
            "least_similarity must be from",
        ),
        (json!({"scene": null}), "needs the scene step"),
    ] {
        let fault = define(changes).unwrap_err();
        assert!(fault.contains(reason), "{fault}");
    }
}

#[test]
fn a_plan_has_the_steps_that_are_due_each_after_what_it_needs() {
    let pipeline = load(json!({}));
    assert_eq!(planned(&pipeline, json!({})), ["faces safety scene", "text"]);
    assert_eq!(planned(&pipeline, json!({"prepare": 1, "faces": 1, "scene": 1})), ["safety text"]);
    let all =
        |prepare, faces| json!({"prepare": prepare, "faces": faces, "scene": 1, "safety": 1, "text": 1});
    assert!(planned(&pipeline, all(1, 1)).is_empty());
    assert_eq!(planned(&pipeline, all(1, 2)), ["text"], "a later release made the faces");
    assert!(pipeline.is_due("prepare", &Revisions::from([("prepare".to_owned(), 1)])));
    assert!(planned(&pipeline, all(3, 1)).is_empty(), "those revisions left the frames as they were");
    assert_eq!(pipeline.latest_revision(), 4);
    assert_eq!(planned(&load(json!({"safety/needs": ["faces"]})), json!({})), ["faces scene safety", "text"]);
    assert_eq!(
        planned(&load(json!({"safety/needs": ["text"]})), json!({})),
        ["faces scene", "text", "safety"]
    );

    let optional = load(json!({"text/optional": true}));
    let wait = |waits_for_all| optional.plan(&Revisions::new(), waits_for_all)[1].external[0].wait_seconds;
    assert_eq!([wait(false), wait(true)], [Some(30), None]);
}

#[test]
fn the_frames_of_a_video_combine_as_the_settings_say() {
    let labels = |more: Value| {
        let mut settings = json!({"model": model(), "size": [8, 8], "labels": ["fine", "bath", "document"]});
        settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let frames = vec![vec![0.9, 0.05, 0.05], vec![0.1, 0.8, 0.1], vec![0.2, 0.35, 0.45]];
        let output = serde_json::from_value::<Classifier>(settings).unwrap().combine(frames).output;
        serde_json::from_str::<Value>(&output).unwrap()
    };
    assert_eq!(labels(json!({})), json!([{"label": "fine", "score": 0.9}, {"label": "bath", "score": 0.8}]));
    assert_eq!(labels(json!({"combine": "min"})), json!([{"label": "fine", "score": 0.1}]));
    assert_eq!(labels(json!({"combine": "mean", "activation": "sigmoid"})), json!([]));
    let score: Score = serde_json::from_value(json!({"model": model(), "size": [8, 8]})).unwrap();
    assert_eq!(score.combine(vec![1.0, 2.0]).output, "1.5");
}

#[test]
fn drift_sees_few_values_and_none_of_a_workers_text() {
    for (output, value) in [
        (json!(0.61), "0.6"),
        (json!(-73), "-70"),
        (json!(0.004), "0"),
        (json!([{"label": "a name"}]), "≤32 bytes"),
    ] {
        assert_eq!(External::observe(output), [Observation::Category(value.into())]);
    }
}
