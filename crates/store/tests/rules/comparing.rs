//! What a comparison holds in memory.

use mekiki_domain::pipeline::{Table, Tables};
use mekiki_steps::Kinds;
use serde_json::json;

use crate::harness::Stored;

const MEDIA: usize = 400;

#[tokio::test(flavor = "multi_thread")]
async fn a_sample_of_large_results_is_abridged_and_has_fewer_media() {
    let stored = Stored::start().await;
    let album = stored.album().await;
    let with_step = |name: &str| {
        let mut pipeline = Tables::from(stored.pipeline.definition.clone());
        let step: Table =
            serde_json::from_value(json!({"kind": "external", "queue": "ocr", "version": name})).unwrap();
        pipeline.name = name.into();
        pipeline.steps.insert("text".into(), Some(step));
        Kinds::default().define(pipeline).unwrap()
    };
    let (baseline, candidate) = (with_step("old"), with_step("new"));
    for number in 0..MEDIA {
        stored.publish(&stored.admit(album, &format!("{number}.jpg")).await, 0.0, 0.5).await;
    }
    let [old, new] = [&baseline, &candidate].map(|pipeline| &pipeline.versions["text"]);
    let results = format!(
        "insert into step_revisions (step, version, revision) values ('text', '{old}', 1), ('text', '{new}', 1);
         insert into results (album_id, medium_id, step_id, milliseconds, output)
         select album_id, media.id, made.id, 1, json_build_array(json_build_object('label', 'sign', 'text', repeat(version, 16000)))
         from media, step_revisions made where step = 'text';
         insert into shadows (album_id, medium_id, pipeline, generation, state) select album_id, id, 'new', 1, 'done' from media"
    );
    stored.execute(&results).await;

    let pairs = stored.store.sample(&baseline, &candidate).await.unwrap().pairs;
    assert!((250..MEDIA).contains(&pairs.len()), "{}", pairs.len());
    for pair in pairs {
        let [before, after] = pair.sides.map(|side| side.outputs.0["text"].clone());
        assert!(before != after && after[0]["label"] == "sign" && after.to_string().len() < 100, "{after}");
    }
}
