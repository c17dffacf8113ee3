//! Pictures that an album has, or had, in several forms and places.

use std::fs;

use serde_json::{Value, json};

use super::{Desk, NOON, with_empty_box};
use crate::embedded::Home;
use crate::harness::media::{clip, dated, filtered, marked, sample};

#[tokio::test(flavor = "multi_thread")]
async fn deleting_one_copy_never_costs_the_other() {
    let desk = Desk::start(Home::new()).await;
    let (admin, folder) = (&desk.admin, desk.folder("Pictures").await);
    let motion = clip("rocket", 2, "creation_time=2020-05-03T03:00:00Z");
    folder.save("live.jpg", &dated(&sample("rocket"), NOON));
    folder.save("live.mov", &motion);
    folder.save("copy.mov", &with_empty_box(&motion));
    folder.save("kept.jpg", &sample("cat"));
    folder.save("copy.jpg", &marked(&sample("cat"), 1));
    let first = folder.analyze().await;
    for file in ["copy.mov", "copy.jpg"] {
        admin.delete(&folder.medium(&first[file])).await.expect(204);
    }
    let parted =
        admin.post(&format!("{}/part", folder.medium(&first["live.jpg"])), json!({})).await.expect(200);
    assert_eq!(admin.settled(&folder.medium(&parted["items"][0])).await["kind"], "video");

    folder.retag("copy.jpg");
    assert_eq!(folder.analyze().await["copy.jpg"], Value::Null);
    fs::rename(folder.path("kept.jpg"), folder.path("trip.jpg")).unwrap();
    folder.retag("trip.jpg");
    assert_eq!(folder.analyze().await["trip.jpg"]["status"], "analyzed");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_form_of_a_hidden_picture_is_hidden() {
    let desk = Desk::start(Home::new()).await;
    let folder = desk.folder("Pictures").await;
    let form = |name, filter| dated(&filtered(name, filter), NOON);
    folder.save("a.jpg", &form("astronaut", "null"));
    folder.save("shown.jpg", &form("coffee", "null"));
    folder.save("crop.jpg", &form("coffee", "crop=iw*0.7:ih*0.7"));
    folder.save("broken.jpg", &sample("cat")[..20]);
    let first = folder.analyze().await;
    for file in ["a.jpg", "crop.jpg", "broken.jpg"] {
        folder.mark(&first[file], "hidden").await;
    }
    folder.save("a.jpg", &form("astronaut", "eq=brightness=0.05"));
    folder.save("broken.jpg", &sample("cat"));
    fs::rename(folder.path("crop.jpg"), folder.path("shown.jpg")).unwrap();
    folder.retag("shown.jpg");
    folder.analyze().await;
    folder.save("unedited.jpg", &form("astronaut", "null"));
    let edits = [
        "crop=110:110:170:60",
        "drawbox=0:ih*0.6:iw:ih:t=fill",
        "crop=iw*0.8:ih,pad=iw:ih+60:color=white",
        "crop=iw*0.7:ih,pad=iw+120:ih+120:60:60:white",
    ];
    // Each edit is undone before the next, since a file is only compared with what its path held last.
    for filter in edits.into_iter().flat_map(|edit| [edit, "null"]) {
        folder.save("a.jpg", &form("astronaut", filter));
        for (file, record) in folder.analyze().await.as_object().unwrap() {
            assert_eq!(record["hidden"], true, "{file} after {filter}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_that_was_renamed_is_no_drive_that_may_come_back() {
    let desk = Desk::start(Home::new()).await;
    let folder = desk.folder("Pictures").await;
    folder.save("old/a.jpg", &sample("cat"));
    folder.save("old/b.jpg", &sample("coffee"));
    let first = folder.analyze().await;
    fs::rename(folder.path("old"), folder.path("new")).unwrap();
    folder.analyze().await;
    fs::remove_file(folder.path("new/a.jpg")).unwrap();
    folder.save("new/b.jpg", &filtered("coffee", "eq=brightness=0.03"));
    assert_eq!(folder.analyze().await["new/b.jpg"]["id"], first["old/b.jpg"]["id"]);
    assert_eq!(folder.timeline().await, [first["old/b.jpg"]["id"].clone()]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_motion_clip_that_is_cut_short_leaves_the_whole_copy() {
    let desk = Desk::start(Home::new()).await;
    let folder = desk.folder("Pictures").await;
    let (photo, motion) = crate::harness::media::live_photo("cat", "pair");
    folder.save("a.jpg", &photo);
    folder.save("a.mov", &motion);
    let playback = format!("{}/playback?wait=60", folder.medium(&folder.analyze().await["a.jpg"]));
    let whole = desk.admin.get(&playback).await;
    folder.save("a.mov", &clip("cat", 1, "com.apple.quicktime.content.identifier=pair"));
    assert_eq!(folder.analyze().await["a.mov"]["live"], true);
    assert!(whole.status == 200 && desk.admin.get(&playback).await.bytes == whole.bytes);
}
