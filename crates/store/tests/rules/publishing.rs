//! What the store promises whatever the order and concurrency of its callers.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::access::AlbumView;
use mekiki_domain::circumstances::{Shift, TimeChange};
use mekiki_domain::event::Change;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use mekiki_domain::record::{FailureState, Status};
use mekiki_domain::rollout::RolloutChange;
use mekiki_domain::upload::Place;
use mekiki_store::{AlbumChanges, Corrections, NewUpload, Paging};
use rand::prelude::*;

use crate::harness::Stored;

const EVERYTHING: Paging = Paging { after: 0, limit: 500 };

/// The second, likeness and quality of each. The one at 08 is all that joins 00 and 16.
const SHOTS: [(u32, f32, f32); 7] = [
    (0, 0.0, 0.5),
    (1, 1.0, 0.6),
    (8, 0.0, 0.9),
    (16, 1.0, 0.4),
    (17, 0.0, 0.4),
    (9, 90.0, 0.99),
    (50, 0.0, 0.99),
];

fn name(second: u32) -> String {
    format!("IMG_20240503_1200{second:02}.jpg")
}

/// Each burst as the seconds of its photos, the best one starred.
async fn bursts(stored: &Stored, album: AlbumId) -> BTreeSet<String> {
    let mut bursts: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for record in stored.store.list_records(AlbumView::whole(album), EVERYTHING).await.unwrap().items {
        if let Some(burst) = record.content.burst {
            bursts.entry(burst.id).or_default().insert(format!(
                "{}{}",
                &record.file[17..19],
                if burst.best { "*" } else { "" }
            ));
        }
    }
    bursts.into_values().map(|members| Vec::from_iter(members).join(" ")).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn bursts_do_not_depend_on_order_or_concurrency_and_are_mended() {
    let (stored, mut random) = (Stored::start().await, StdRng::seed_from_u64(1));
    let mut after_deletion = BTreeSet::new();
    for round in 0..12 {
        let (album, mut shots) = (stored.album().await, SHOTS);
        shots.shuffle(&mut random);
        let add = async |(second, degrees, quality)| {
            let job = stored.admit(album, &name(second)).await;
            assert!(stored.publish(&job, degrees, quality).await);
            (second, job.medium_id)
        };
        let mut media = BTreeMap::new();
        for together in shots.chunks(if round % 2 == 0 { 1 } else { shots.len() }) {
            media.extend(join_all(together.iter().copied().map(add)).await);
        }
        assert_eq!(bursts(&stored, album).await, ["00 01 08* 16 17".to_owned()].into(), "{shots:?}");
        stored.store.delete_medium(album, media[&8]).await.unwrap();
        after_deletion.insert(bursts(&stored, album).await);
    }
    let [mended] =
        Vec::from_iter(after_deletion).try_into().expect("the tie is broken the same way every time");
    assert_eq!(mended.first().unwrap(), "00 01*");
    assert_eq!(mended.last().unwrap().replace('*', ""), "16 17");
}

#[tokio::test(flavor = "multi_thread")]
async fn guessed_times_make_no_burst_and_follow_the_albums_zone() {
    let stored = Stored::start().await;
    let album = stored.album().await;
    let modified: Timestamp = "2024-05-03T20:00:00Z".parse().unwrap();
    for file in ["a.jpg", "b.jpg", "IMG-20240503-WA0001.jpg", "IMG-20240503-WA0002.jpg", &name(0)] {
        let new =
            NewUpload { modified: Some(modified), ..stored.upload(file, Place::Store { key: file.into() }) };
        let mekiki_store::Admission::Accepted { job, .. } = stored.store.admit(album, new).await.unwrap()
        else {
            panic!()
        };
        stored.publish(&job.unwrap(), 0.0, 0.5).await;
    }
    assert_eq!(bursts(&stored, album).await, BTreeSet::new());
    let first_and_last = async || {
        let records = stored.store.list_records(AlbumView::whole(album), EVERYTHING).await.unwrap().items;
        [&records[0], &records[4]].map(|record| {
            record.content.captured.as_ref().map(|at| format!("{}{}", at.local, at.offset)).unwrap()
        })
    };
    assert_eq!(first_and_last().await, ["2024-05-04T05:00:00+09:00", "2024-05-03T12:00:00+09:00"]);
    let changes = AlbumChanges { timezone: Some("America/New_York".into()), ..Default::default() };
    stored.store.change_album(album, changes).await.unwrap();
    assert_eq!(first_and_last().await, ["2024-05-03T16:00:00-04:00", "2024-05-03T12:00:00-04:00"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_medium_that_keeps_failing_is_parked_and_only_its_newest_generation_publishes() {
    let stored = Stored::start().await;
    let (store, album) = (&stored.store, stored.album().await);
    let first = stored.admit(album, "a.jpg").await;
    let (mut job, mut waits) = (first.clone(), Vec::new());
    loop {
        // Two steps of one generation report the same trouble.
        for _ in 0..2 {
            store.fail(&job, &Cause::new("model_failed", "no")).await.unwrap();
        }
        let failure = store.failures(None, EVERYTHING).await.unwrap().items.remove(0);
        let Some(retry_at) = failure.retry_at else {
            assert_eq!((failure.state, failure.failures), (FailureState::Parked, 5));
            break;
        };
        waits.push((retry_at.duration_since(Timestamp::now()).as_secs_f64() / 60.0).round());
        assert_eq!(store.take_due_jobs(10).await.unwrap(), []);
        sqlx::query("update media set due_at = now()").execute(&stored.database).await.unwrap();
        job = store.take_due_jobs(10).await.unwrap().remove(0);
    }
    assert_eq!(waits, [1.0, 10.0, 60.0, 600.0]);
    assert_eq!(store.record(AlbumView::whole(album), job.medium_id).await.unwrap().status, Status::Failed);

    let again = store.retry(album, job.medium_id).await.unwrap().unwrap();
    assert_eq!(again, Job { generation: 6, ..first.clone() });
    assert!(!stored.publish(&first, 0.0, 0.5).await);
    assert!(stored.publish(&again, 0.0, 0.5).await);
    assert!(!stored.publish(&again, 0.0, 0.5).await);
    let changes: Vec<_> = store
        .events(Some(AlbumView::whole(album)), None, 10)
        .await
        .unwrap()
        .0
        .iter()
        .map(|event| event.change)
        .collect();
    assert_eq!(changes, [Change::Parked, Change::Published]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_candidate_never_publishes_after_its_rollback() {
    let mut stored = Stored::start().await;
    stored.pipeline.definition.name = "candidate".into();
    let (store, album) = (&stored.store, stored.album().await);
    store.register_pipeline(&stored.pipeline, None).await.unwrap();
    store
        .advance_rollout(
            &RolloutChange::Canary {
                pipeline: "candidate".into(),
                share: 1.0,
                albums: Vec::new(),
                bounds: Default::default(),
            },
            "test",
            None,
        )
        .await
        .unwrap();
    let (released, overlooked) = (stored.admit(album, "a.jpg").await, stored.admit(album, "b.jpg").await);
    assert_eq!(released.pipeline, "candidate");

    // The rollback passes over a row that is locked, so only the check at publishing can stop this one.
    let mut busy = stored.database.begin().await.unwrap();
    sqlx::query("select from media where id = $1 for share")
        .bind(overlooked.medium_id.0)
        .execute(&mut *busy)
        .await
        .unwrap();
    store.advance_rollout(&RolloutChange::RollBack { pipeline: None }, "test", None).await.unwrap();
    busy.commit().await.unwrap();

    assert!(!stored.publish(&released, 0.0, 0.5).await && !stored.publish(&overlooked, 0.0, 0.5).await);
    let due = store.take_due_jobs(10).await.unwrap();
    assert_eq!(
        Vec::from_iter(due.iter().map(|job| (job.pipeline.as_str(), job.generation))),
        [("standard-1", 2); 2]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_album_that_is_locked_holds_up_no_other() {
    let stored = Stored::start().await;
    let (slow, other) = (stored.album().await, stored.album().await);
    let mut holder = stored.database.begin().await.unwrap();
    sqlx::query("select from albums where id = $1 for update")
        .bind(slow.0)
        .execute(&mut *holder)
        .await
        .unwrap();
    let more_than_the_pool =
        join_all((0..20).map(async |index| stored.admit(slow, &format!("{index}.jpg")).await));
    let (admitted, ()) = tokio::join!(more_than_the_pool, async {
        stored.admit(other, "a.jpg").await;
        holder.commit().await.unwrap();
    });
    assert_eq!(admitted.len(), 20);
}

#[tokio::test(flavor = "multi_thread")]
async fn work_in_flight_brings_back_nothing_that_was_deleted() {
    let stored = Stored::start().await;
    let (album, doomed) = (stored.album().await, stored.album().await);
    let (job, in_doomed) = (stored.admit(album, "a.jpg").await, stored.admit(doomed, "a.jpg").await);
    stored.store.delete_medium(album, job.medium_id).await.unwrap();
    stored.store.delete_album(doomed).await.unwrap();
    for job in [job, in_doomed] {
        assert!(!stored.publish(&job, 0.0, 0.5).await);
        // An activity wrote this and then died, so only the last pass over the trash can remove it.
        let late =
            mekiki_store::layout::preview(job.album_id, job.medium_id, &stored.pipeline.stamp("prepare", 1));
        stored.store.objects.put(&late, "pixels".into()).await.unwrap();
    }
    sqlx::query("update trash set due_at = now(), last_pass_at = now()")
        .execute(&stored.database)
        .await
        .unwrap();
    stored.store.empty_trash().await.unwrap();
    assert_eq!(stored.store.objects.keys_older_than("albums/", Timestamp::MAX).await.unwrap(), [""; 0]);
    let rows = "select (select count(*) from results) + (select count(*) from publications) + (select count(*) from trash)";
    assert_eq!(sqlx::query_scalar::<_, i64>(rows).fetch_one(&stored.database).await.unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shift_moves_a_burst_as_one_and_joins_it_to_what_it_comes_near() {
    let stored = Stored::start().await;
    let (album, mut media) = (stored.album().await, Vec::new());
    for (second, degrees, quality) in SHOTS {
        let job = stored.admit(album, &name(second)).await;
        stored.publish(&job, degrees, quality).await;
        media.push(job.medium_id);
    }
    let burst_id = async || {
        stored.store.record(AlbumView::whole(album), media[0]).await.unwrap().content.burst.unwrap().id
    };
    let first_id = burst_id().await;
    for (moved, seconds, expected) in [
        (&media[..], 3600, &["00 01 08* 16 17"][..]),
        (&media[2..3], 40, &["00 01*", "08 50*", "16 17"]),
        (&media[2..3], -40, &["00 01 08* 16 17"]),
    ] {
        let shift = TimeChange::Shift(Shift::new(SignedDuration::from_secs(seconds), None));
        stored.store.correct(album, moved, Corrections { time: Some(shift), location: None }).await.unwrap();
        let found = bursts(&stored, album).await.into_iter();
        assert_eq!(
            Vec::from_iter(found.map(|it| if it.starts_with("16") { it.replace('*', "") } else { it })),
            expected
        );
        assert!(seconds != 3600 || burst_id().await == first_id);
    }
}
