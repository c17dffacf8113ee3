//! Pipelines that other releases registered.

use mekiki_store::StoreError;

use crate::harness::Stored;

#[tokio::test(flavor = "multi_thread")]
async fn one_of_a_later_release_is_refused_and_hides_no_other() {
    let stored = Stored::start().await;
    let before = stored.store.pipelines().await.unwrap();
    let later = r#"insert into pipelines (name, definition, versions)
                   select key, jsonb_set(definition, array['scene', key], '"new"'), versions
                   from pipelines, unnest(array['family', 'setting']) key where name = 'standard-1'"#;
    stored.execute(later).await;
    for name in ["family", "setting"] {
        let refused = stored.store.pipeline(name).await;
        assert!(matches!(refused, Err(StoreError::LaterPipeline(_))), "{refused:?}");
    }
    assert_eq!(stored.store.pipelines().await.unwrap(), before);
}
