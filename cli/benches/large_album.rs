//! Times searches, the matching of a new face and a change of time zone, in a generated album of 100,000 media and faces.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/system/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};

use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::PersonId;
use mekiki_domain::media_info::Kind;
use mekiki_domain::search::Filters;
use mekiki_store::AlbumChanges;

use crate::harness::Stored;

const RUNS: usize = 15;
const PAGE: i64 = 100;

async fn report(what: &str, mut work: impl AsyncFnMut()) {
    let mut times: Vec<Duration> = Vec::new();
    for _ in 0..RUNS {
        let began = Instant::now();
        work().await;
        times.push(began.elapsed());
    }
    times.sort();
    println!("{what:<44} median {:>6.1} ms", times[RUNS / 2].as_secs_f64() * 1e3);
}

#[tokio::main]
async fn main() {
    let stored = Stored::on_own_server().await;
    let (store, album) = (&stored.store, stored.album().await);
    let first = stored.admit(album, "first.jpg").await;
    stored.publish_with_faces(&first, 0.0, 0.5, 1).await;
    sqlx::raw_sql(include_str!("large_album.sql")).execute(&stored.database).await.unwrap();
    sqlx::raw_sql("vacuum analyze").execute(&stored.database).await.unwrap();

    let id = async |query: &'static str| {
        sqlx::query_scalar::<_, String>(query).fetch_one(&stored.database).await.unwrap()
    };
    let child: PersonId = id("select id::text from people where name = '0'").await.parse().unwrap();
    let sibling: PersonId = id("select id::text from people where name = '1'").await.parse().unwrap();
    let parent: PersonId = id("select id::text from people where name = '2'").await.parse().unwrap();
    let visitor: PersonId = id("select id::text from people where name = '777'").await.parse().unwrap();
    let like = id("select medium_id::text from uploads where name = '500.jpg'").await.parse().ok();
    let (all, beach) = (Filters::default, Some("beach".to_owned()));
    for (what, filters) in [
        ("no filter", all()),
        ("best shots", Filters { best: true, ..all() }),
        ("a month", Filters { period: "2018-04".parse().ok(), ..all() }),
        ("a child", Filters { people: vec![child], ..all() }),
        ("either of two children", Filters { people: vec![child, sibling], ..all() }),
        ("a visitor", Filters { people: vec![visitor], ..all() }),
        (
            "two children together, in no photo",
            Filters { people: vec![child, sibling], together: true, ..all() },
        ),
        (
            "child and parent together, in a tenth",
            Filters { people: vec![child, parent], together: true, ..all() },
        ),
        ("a rare subject", Filters { subject: Some("zebra".into()), ..all() }),
        ("a rare label", Filters { labels: vec!["safety:bath".into()], ..all() }),
        ("favourites", Filters { favorite: true, ..all() }),
        (
            "a child smiling on a beach, videos",
            Filters {
                people: vec![child],
                smiling: true,
                scenes: Vec::from_iter(beach),
                kind: Some(Kind::Video),
                ..all()
            },
        ),
        ("like this", Filters { like, ..all() }),
    ] {
        report(&format!("search: {what}"), async || {
            drop(store.search(AlbumView::whole(album), &filters, None, PAGE).await.unwrap())
        })
        .await;
    }

    let mut count = 0;
    for faces in [0, 1] {
        let publish = async || {
            count += 1;
            let job = stored.admit(album, &format!("new-{count}.jpg")).await;
            assert!(stored.publish_with_faces(&job, 0.0, 0.5, faces).await);
        };
        report(&format!("admit, save and publish with {faces} faces"), publish).await;
    }

    // Each medium is then dated by a sidecar, to the second, in the album's zone.
    stored.execute("update uploads set sidecar_at = taken from publications where publications.medium_id = uploads.medium_id").await;
    stored.execute("vacuum analyze").await;
    let (began, timezone) = (Instant::now(), Some("Europe/Berlin".to_owned()));
    store.change_album(album, AlbumChanges { timezone, ..Default::default() }).await.unwrap();
    println!("{:<44} once {:>8.1} s", "change the album's time zone", began.elapsed().as_secs_f64());
}
