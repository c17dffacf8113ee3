//! An application's stories, against the API and both workers as separate processes.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::{Value, json};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

use crate::harness::media::{clip, filtered, live_photo, marked, sample};
use crate::harness::{Answer, Caller, Deployment, eventually, http};

/// One deployment serves every story, each in an album of its own.
#[tokio::test(flavor = "multi_thread")]
async fn an_application_uses_a_deployment() {
    let deployment = Deployment::as_shipped(&[]).await;
    a_photo_is_analysed_on_both_queues(&deployment).await;
    a_video_is_analysed_throughout_and_its_frames_go(&deployment).await;
    repeated_requests_make_nothing_twice(&deployment).await;
    an_unreadable_file_is_rejected_at_the_first_attempt(&deployment).await;
    the_sharp_shot_of_a_burst_is_best(&deployment.admin).await;
    a_live_photo_is_one_item_in_either_order(&deployment.admin).await;
    originals_come_back_whole_or_in_ranges(&deployment.admin).await;
    an_object_in_s3_is_read_where_it_is(&deployment).await;
    a_client_writes_straight_to_s3(&deployment).await;
    deleting_leaves_nothing(&deployment).await;
}

fn prefix_of(album: &str) -> String {
    format!("{}/", album.trim_start_matches("/v1/"))
}

async fn a_photo_is_analysed_on_both_queues(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let medium = admin.upload(&album, "IMG_20240503_145207.jpg", &sample("astronaut")).await;
    let record = admin.settled(&medium).await;
    assert_eq!(
        (&record["status"], &record["kind"], &record["pipeline"]),
        (&json!("analyzed"), &json!("photo"), &json!("standard-3"))
    );
    assert_eq!((&record["width"], &record["height"]), (&json!(512), &json!(512)));
    assert_eq!(
        (&record["captured"]["local"], &record["captured"]["offset"]),
        (&json!("2024-05-03T14:52:07"), &json!("+09:00"))
    );
    let [x, y, width, height]: [f64; 4] = serde_json::from_value(record["faces"][0]["box"].clone()).unwrap();
    assert!((x..x + width).contains(&225.0) && (y..y + height).contains(&125.0) && width < 150.0, "{record}");
    assert_eq!(record["poses"][0]["keypoints"].as_array().unwrap().len(), 17);
    assert_eq!(record["subjects"][0]["label"], "person");

    deployment.workflow(&medium).await.get_result(Default::default()).await.unwrap();
    let (mut queues, mut workers, mut published_locally) = (BTreeMap::new(), BTreeSet::new(), false);
    for event in deployment.history(&medium).await {
        match event {
            Attributes::WorkflowExecutionStartedEventAttributes(start) => {
                queues.insert("workflow".to_owned(), start.task_queue.unwrap().name);
                let names = BTreeSet::from_iter(start.search_attributes.unwrap().indexed_fields.into_keys());
                assert_eq!(Vec::from_iter(names), ["MekikiAlbum", "MekikiMedium", "MekikiPipeline"]);
            }
            Attributes::ActivityTaskScheduledEventAttributes(task) => {
                let input: BTreeMap<String, Value> =
                    serde_json::from_slice(&task.input.unwrap().payloads[0].data).unwrap();
                let job = input
                    .get("job")
                    .map_or(input.clone(), |job| serde_json::from_value(job.clone()).unwrap());
                assert_eq!(
                    Vec::from_iter(job.keys()),
                    ["album_id", "bulk", "generation", "medium_id", "pipeline", "shadow"]
                );
                queues.insert(task.activity_type.unwrap().name, task.task_queue.unwrap().name);
            }
            Attributes::MarkerRecordedEventAttributes(marker) => {
                published_locally |=
                    marker.details["data"].payloads[0].data.windows(9).any(|name| name == b"best_shot")
            }
            Attributes::ActivityTaskStartedEventAttributes(task) => drop(workers.insert(task.identity)),
            _ => {}
        }
    }
    let (cpu, gpu) = ("mekiki-cpu", "mekiki-gpu");
    assert_eq!(json!(queues), json!({"prepare": cpu, "run_steps": gpu, "workflow": cpu}));
    assert!(published_locally, "best_shot runs within the workflow's task");
    assert_eq!(workers.len(), 2, "two processes shared the steps");
}

async fn a_video_is_analysed_throughout_and_its_frames_go(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let video = clip("astronaut", 7, "com.apple.quicktime.creationdate=2024-05-03T14:52:07-0700");
    let medium = admin.upload(&album, "clip.mov", &video).await;
    let record = admin.settled(&medium).await;
    assert_eq!((&record["kind"], &record["captured"]["offset"]), (&json!("video"), &json!("-07:00")));
    let times: Vec<_> =
        record["faces"].as_array().unwrap().iter().map(|face| face["at"].as_f64().unwrap()).collect();
    assert!(times[0] <= 2.0 && times[times.len() - 1] >= 5.0, "{times:?}");
    assert!(record["best_second"].is_f64());
    assert_eq!(admin.get(&format!("{medium}/preview")).await.headers["content-type"], "image/jpeg");
    let no_frames = async || {
        deployment
            .keys_under(&prefix_of(&album))
            .await
            .iter()
            .all(|key| !key.contains("frames"))
            .then_some(())
    };
    eventually("the frames to go", no_frames).await;
}

async fn repeated_requests_make_nothing_twice(deployment: &Deployment) {
    let admin = &deployment.admin;
    let created = admin.post("/v1/albums", json!({"external_id": "family 1"})).await.expect(201);
    assert_eq!(admin.post("/v1/albums", json!({"external_id": "family 1"})).await.expect(200), created);
    assert_eq!(admin.all("/v1/albums?external_id=family%201").await, std::slice::from_ref(&created));
    let (album, cat) = (format!("/v1/albums/{}", created["id"].as_str().unwrap()), sample("cat"));

    let query = [("external_id", "7"), ("name", "cat.jpg")];
    let (first, second) = tokio::join!(admin.send(&album, &query, &cat), admin.send(&album, &query, &cat));
    assert_eq!(first.expect(202), second.expect(202));
    assert_eq!(admin.get(&format!("{album}/uploads?external_id=7")).await.expect(200), first.expect(202));
    assert_eq!(admin.send(&album, &query, &sample("rocket")).await.expect(409)["code"], "conflict");

    let medium = Caller::medium_of(&album, &first);
    assert_eq!(admin.settled(&medium).await["captured"]["source"], "upload");
    assert_eq!(admin.upload(&album, "IMG_20240503_145207.jpg", &cat).await, medium);
    let [record] = admin.all(&format!("{album}/media")).await.try_into().unwrap();
    assert_eq!(
        (&record["external_id"], &record["captured"]["local"]),
        (&json!("7"), &json!("2024-05-03T14:52:07"))
    );
    assert_eq!(deployment.keys_under(&format!("{}originals/", prefix_of(&album))).await.len(), 1);

    deployment.objects.delete_prefix(&format!("{}originals/", prefix_of(&album))).await.unwrap();
    assert_eq!(admin.upload(&album, "to replace a lost original.jpg", &cat).await, medium);

    admin.delete(&format!("{album}/uploads/{}", first.expect(202)["id"].as_str().unwrap())).await.expect(204);
    assert!(admin.get(&format!("{medium}/original")).await.bytes == cat, "the other upload keeps it alive");
}

async fn an_unreadable_file_is_rejected_at_the_first_attempt(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let medium = admin.upload(&album, "page.jpg", b"<html><script>alert(1)</script></html>").await;
    let record = admin.settled(&medium).await;
    assert_eq!(record["status"], "rejected");
    assert!(record["error"]["code"].is_string() && record["error"]["message"].is_string());
    deployment.workflow(&medium).await.get_result(Default::default()).await.unwrap_err();
    let attempt = |event| {
        if let Attributes::ActivityTaskStartedEventAttributes(task) = event {
            Some(task.attempt)
        } else {
            None
        }
    };
    assert_eq!(Vec::from_iter(deployment.history(&medium).await.into_iter().filter_map(attempt)), [1]);
    assert_eq!(admin.changes_of(&medium).await, ["rejected"]);
    let headers = admin.get(&format!("{medium}/original")).await.headers;
    assert_eq!(
        [&headers["content-type"], &headers["x-content-type-options"]],
        ["application/octet-stream", "nosniff"]
    );
}

async fn the_sharp_shot_of_a_burst_is_best(admin: &Caller) {
    let album = admin.new_album().await;
    let mut media = Vec::new();
    for (second, (name, filter)) in [
        ("astronaut", "gblur=sigma=3"),
        ("astronaut", "null"),
        ("astronaut", "eq=brightness=-0.35"),
        ("coffee", "null"),
    ]
    .iter()
    .enumerate()
    {
        media.push(
            admin.upload(&album, &format!("IMG_20240503_14520{second}.jpg"), &filtered(name, filter)).await,
        );
    }
    futures::future::join_all(media.iter().map(|medium| admin.settled(medium))).await;
    let records = admin.all(&format!("{album}/media")).await;
    assert_eq!(
        Vec::from_iter(records.iter().map(|record| record["burst"]["best"].as_bool())),
        [Some(false), Some(true), Some(false), None]
    );

    admin.delete(&media[1]).await.expect(204);
    admin.delete(&media[2]).await.expect(204);
    assert_eq!(admin.get(&media[0]).await.expect(200)["burst"], Value::Null);
    assert!(admin.changes_of(&media[0]).await.contains(&"burst_changed".to_owned()));
}

async fn a_live_photo_is_one_item_in_either_order(admin: &Caller) {
    let (photo, video) = live_photo("cat", "7B5A0C3E-1111-2222-3333-444455556666");
    for halves in [[&photo, &video], [&video, &photo]] {
        let (album, mut media) = (admin.new_album().await, Vec::new());
        for half in halves {
            let medium = admin.upload(&album, "IMG_0001", half).await;
            admin.settled(&medium).await;
            media.push(medium);
        }
        let [record] = admin.all(&format!("{album}/media")).await.try_into().unwrap();
        assert_eq!((&record["kind"], &record["live"]), (&json!("photo"), &json!(true)));
        for medium in &media {
            assert_eq!(admin.get(medium).await.expect(200), record, "both ids keep answering");
            assert!(admin.get(&format!("{medium}/motion")).await.bytes == video);
        }
        admin.delete(&media[0]).await.expect(204);
        admin.get(&media[1]).await.expect(404);
    }

    let (album, mut media) = (admin.new_album().await, Vec::new());
    let edited = [marked(&photo, "edited"), [&video[..], b"\0\0\0\x08free"].concat()];
    for (name, bytes) in
        [("IMG_E1.jpg", &edited[0]), ("IMG_1.mov", &video), ("IMG_E1.MOV", &edited[1]), ("IMG_1.jpg", &photo)]
    {
        media.push(admin.upload(&album, name, bytes).await);
        admin.settled(media.last().unwrap()).await;
    }
    admin.delete(&media[0]).await.expect(204);
    assert!(
        admin.get(&format!("{}/motion", media[1])).await.bytes == video,
        "an edit does not take the original's video"
    );

    let album = admin.new_album().await;
    let still = admin.send(&album, &[], &photo).await;
    admin.settled(&Caller::medium_of(&album, &still)).await;
    let medium = admin.upload(&album, "IMG_0001.MOV", &video).await;
    admin.settled(&medium).await;
    admin.delete(&format!("{album}/uploads/{}", still.expect(202)["id"].as_str().unwrap())).await.expect(204);
    assert_eq!(admin.settled(&medium).await["kind"], "video", "the half that is left is not lost");

    let album = admin.new_album().await;
    let medium = admin.upload(&album, "IMG_0001.JPG", &photo).await;
    admin.settled(&medium).await;
    let motion = admin.send(&album, &[], &video).await;
    admin.settled(&Caller::medium_of(&album, &motion)).await;
    admin
        .delete(&format!("{album}/uploads/{}", motion.expect(202)["id"].as_str().unwrap()))
        .await
        .expect(204);
    assert_eq!(admin.settled(&medium).await["live"], false);
    assert_eq!(admin.changes_of(&medium).await, ["published", "republished", "republished"]);
}

async fn originals_come_back_whole_or_in_ranges(admin: &Caller) {
    let (album, bytes) = (admin.new_album().await, sample("rocket"));
    let medium = admin.upload(&album, "お宮\"\r\nx: y.jpg", &bytes).await;
    admin.settled(&medium).await;
    let path = format!("{medium}/original");
    let whole = admin.get(&path).await;
    assert!(whole.bytes == bytes);
    assert_eq!(
        whole.headers["content-disposition"],
        "attachment; filename*=UTF-8''%E3%81%8A%E5%AE%AE%22%0D%0Ax%3A%20y%2Ejpg"
    );
    let ranged =
        async |range: String| Answer::of(admin.request(Method::GET, &path).header("range", range)).await;
    let end = bytes.len();
    for (range, wanted) in [
        ("2-5".to_owned(), 2..6),
        ("-4".to_owned(), end - 4..end),
        (format!("{}-{}", end - 2, end + 9), end - 2..end),
    ] {
        let part = ranged(format!("bytes={range}")).await;
        assert_eq!(part.headers["content-range"], format!("bytes {}-{}/{end}", wanted.start, wanted.end - 1));
        assert_eq!((part.status, &part.bytes[..]), (206, &bytes[wanted]));
    }
    ranged(format!("bytes={end}-")).await.expect(416);
    assert_eq!(admin.get(&format!("{medium}/thumbnail")).await.bytes[..2], [0xff, 0xd8]);
}

async fn an_object_in_s3_is_read_where_it_is(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let (library, bytes) =
        (deployment.s3.objects("library", "families").await, marked(&sample("cat"), "library"));
    for key in ["1/猫 + 1.jpg", "1/copy.jpg"] {
        library.put(key, bytes.clone().into()).await.unwrap();
    }
    let register = async |key: &str, query: &str| {
        admin
            .post(
                &format!("{album}/objects{query}"),
                json!({"bucket": "library", "key": format!("families/{key}")}),
            )
            .await
    };
    let medium = Caller::medium_of(&album, &register("1/猫 + 1.jpg", "").await);
    let record = admin.settled(&medium).await;
    assert_eq!((&record["status"], &record["file"]), (&json!("analyzed"), &json!("猫 + 1.jpg")));
    let duplicate = Caller::medium_of(&album, &register("1/copy.jpg", "").await);
    assert_eq!(admin.settled(&duplicate).await["id"], record["id"]);
    assert_eq!(register("1/none.jpg", "").await.expect(404)["code"], "source_missing");

    library.put("1/猫 + 1.jpg", "overwritten".into()).await.unwrap();
    assert!(
        admin.get(&format!("{medium}/original")).await.bytes == bytes,
        "the copy that is unchanged serves"
    );

    admin.delete(&duplicate).await.expect(204);
    assert!(library.get("1/copy.jpg").await.unwrap() == bytes);
    assert_eq!(register("1/copy.jpg", "").await.expect(410)["code"], "deleted");
    let restored = Caller::medium_of(&album, &register("1/copy.jpg", "?restore_deleted=true").await);
    assert_eq!(admin.settled(&restored).await["status"], "analyzed");
}

async fn a_client_writes_straight_to_s3(deployment: &Deployment) {
    let (admin, album, bytes) = (&deployment.admin, deployment.admin.new_album().await, sample("coffee"));
    let presigned =
        admin.post(&format!("{album}/presigned-uploads"), json!({"size": bytes.len()})).await.expect(201);
    let complete =
        format!("{album}/presigned-uploads/{}/complete?name=coffee.jpg", presigned["id"].as_str().unwrap());
    let put = async |bytes: Vec<u8>| {
        Answer::of(http().put(presigned["url"].as_str().unwrap()).body(bytes)).await.status
    };
    admin.post(&complete, json!({})).await.expect(404);
    assert_eq!(put(marked(&bytes, "larger than announced")).await, 403);
    assert_eq!(put(bytes.clone()).await, 200);
    let medium = Caller::medium_of(&album, &admin.post(&complete, json!({})).await);
    assert_eq!(put(vec![0; bytes.len()]).await, 200);
    assert_eq!(Caller::medium_of(&album, &admin.post(&complete, json!({})).await), medium);
    assert_eq!(admin.settled(&medium).await["status"], "analyzed");
    assert!(admin.get(&format!("{medium}/original")).await.bytes == bytes, "a second write changes nothing");
    assert_eq!(deployment.keys_under("presigned/").await, [""; 0]);
}

async fn deleting_leaves_nothing(deployment: &Deployment) {
    let (admin, album) = (&deployment.admin, deployment.admin.new_album().await);
    let medium = admin.upload(&album, "a.jpg", &sample("grace-hopper")).await;
    admin.settled(&medium).await;
    admin.delete(&medium).await.expect(204);
    admin.get(&format!("{medium}/thumbnail")).await.expect(404);
    assert_eq!(admin.changes_of(&medium).await, ["published", "deleted"]);
    let in_flight = admin.upload(&album, "b.jpg", &sample("astronaut")).await;
    admin.delete(&in_flight).await.expect(204);
    eventually("the album's objects to go", async || {
        deployment.keys_under(&prefix_of(&album)).await.is_empty().then_some(())
    })
    .await;

    for album in admin.all("/v1/albums").await {
        admin.delete(&format!("/v1/albums/{}", album["id"].as_str().unwrap())).await.expect(204);
    }
    eventually("all objects to go", async || deployment.keys_under("").await.is_empty().then_some(())).await;
    let rows = "select (select count(*) from uploads) + (select count(*) from results)
                     + (select count(*) from publications) + (select count(*) from tombstones)";
    assert_eq!(deployment.count(rows).await, 0);
}
