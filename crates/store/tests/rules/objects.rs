//! The object store in a folder. The system tests hold S3 to the same promises.

use crate::harness::Stored;
use crate::harness::objects::{stores_streams_and_deletes, sweeps_only_what_was_broken_off};

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_keeps_the_promises_of_an_object_store() {
    let stored = Stored::start().await;
    stores_streams_and_deletes(&stored.store.objects).await;
    sweeps_only_what_was_broken_off(&stored, stored.store.clone()).await;
}
