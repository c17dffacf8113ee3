//! Reads the plans of all that Postgres runs for an upload, triggers and foreign keys included.

use std::collections::BTreeSet;

use jiff::Timestamp;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::upload::Place;
use mekiki_store::{Admission, Store};
use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};

use crate::harness::Stored;
use crate::harness::waiting::eventually;

/// These hold a few rows for the whole fleet.
const SMALL: [&str; 4] = ["feed", "pipelines", "rollout", "step_revisions"];

struct Scan {
    table: String,
    statement: String,
    /// Whether an index leads it to one album.
    names_album: bool,
    rows_read: f64,
}

fn find_scans(node: &Value, statement: &str, found: &mut Vec<Scan>) {
    if let (Some(table), true) = (node["Relation Name"].as_str(), node["Node Type"] != "ModifyTable") {
        let condition = node["Index Cond"].as_str().or(node["Recheck Cond"].as_str()).unwrap_or_default();
        let number = |name: &str| node[name].as_f64().unwrap_or(0.0);
        found.push(Scan {
            table: table.to_owned(),
            statement: format!("{table} ({}) in {statement}", node["Index Name"]),
            names_album: condition.contains(if table == "albums" { "(id = " } else { "(album_id = " }),
            rows_read: (number("Actual Rows") + number("Rows Removed by Filter")) * number("Actual Loops"),
        });
    }
    node["Plans"].as_array().into_iter().flatten().for_each(|child| find_scans(child, statement, found));
}

/// A file in a folder, which takes the most statements.
async fn analyse(stored: &Stored, album: AlbumId, name: &str) {
    let place = Place::File { path: format!("/{name}"), size: 1, modified: Timestamp::UNIX_EPOCH };
    let Admission::Accepted { job: Some(job), .. } =
        stored.store.admit(album, stored.upload(name, place)).await.unwrap()
    else {
        panic!("{name} is not a new medium")
    };
    stored.store.job_facts(&job).await.unwrap();
    stored.store.work(&job, &stored.pipeline).await.unwrap().unwrap();
    assert!(stored.publish_with_faces(&job, 0.0, 0.5, 2).await);
    stored.store.record(AlbumView::whole(album), job.medium_id).await.unwrap();
}

/// The scans of a burst's two uploads into the album, with custom plans and with generic ones.
async fn scans_of_uploads(stored: &mut Stored, album: AlbumId) -> Vec<Scan> {
    for (day, mode) in [(1, "force_custom_plan"), (2, "force_generic_plan")] {
        // Some tables are still so small that reading them whole is cheapest. Now only a missing index leads to that.
        let options = stored.postgres.url.parse::<PgConnectOptions>().unwrap().options([
            ("session_preload_libraries", "auto_explain"),
            ("auto_explain.log_min_duration", "0"),
            ("auto_explain.log_analyze", "on"),
            ("auto_explain.log_nested_statements", "on"),
            ("auto_explain.log_format", "json"),
            ("enable_seqscan", "off"),
            ("plan_cache_mode", mode),
        ]);
        let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
        stored.store = Store::new(pool, stored.store.objects.clone());
        for second in 0..2 {
            analyse(stored, album, &format!("IMG_2024060{day}_12000{second}.jpg")).await;
        }
        for shows_hidden in [true, false] {
            stored
                .store
                .events(Some(AlbumView { shows_hidden, ..AlbumView::whole(album) }), None, 10)
                .await
                .unwrap();
        }
    }
    let (log, mut scans) =
        (std::fs::read_to_string(stored.folder.path().join("postgres.log")).unwrap(), Vec::new());
    for entry in log.split("plan:\n").skip(1) {
        let plan: Value = serde_json::Deserializer::from_str(entry).into_iter().next().unwrap().unwrap();
        find_scans(&plan["Plan"], plan["Query Text"].as_str().unwrap(), &mut scans);
    }
    scans.retain(|scan| !SMALL.contains(&scan.table.as_str()) && !scan.table.starts_with("pg_"));
    for table in
        ["albums", "media", "uploads", "results", "publications", "faces", "exemplars", "events_other"]
    {
        assert!(scans.iter().any(|scan| scan.table == table), "no plan of {table} was read");
    }
    scans
}

fn fleet(albums: usize) -> String {
    include_str!("fleet.sql").replace(":albums", &albums.to_string())
}

#[track_caller]
fn assert_none(scans: &[Scan], is_fault: impl Fn(&Scan) -> bool) {
    let faults = BTreeSet::from_iter(scans.iter().filter(|scan| is_fault(scan)).map(|scan| &*scan.statement));
    assert!(faults.is_empty(), "{}", Vec::from_iter(faults).join("\n\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_statement_of_an_upload_reaches_its_album_through_an_index() {
    let mut stored = Stored::on_own_server().await;
    let first = stored.admit(stored.album().await, "IMG_20240503_145207.jpg").await;
    stored.publish_with_faces(&first, 0.0, 0.5, 2).await;
    stored.execute(&(fleet(500) + "analyze")).await;
    let album = sqlx::query_scalar("select id from albums order by position desc limit 1");
    let album = AlbumId(album.fetch_one(&stored.database).await.unwrap());
    assert_none(&scans_of_uploads(&mut stored, album).await, |scan| !scan.names_album);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_does_not_read_its_whole_album_while_the_album_is_new() {
    const PHOTOS: usize = 240;
    // The first album, one beside another as large, and one among many small ones.
    for (large_albums, small_albums) in [(0, 0), (1, 0), (0, 500)] {
        let mut stored = Stored::on_own_server().await;
        stored.execute("alter system set autovacuum_naptime = 1").await;
        stored.execute("select pg_reload_conf()").await;
        let new_album = async |photos: usize| {
            let album = stored.album().await;
            for minute in 0..photos {
                analyse(&stored, album, &format!("IMG_20240503_{:02}{:02}00.jpg", minute / 60, minute % 60))
                    .await;
            }
            album
        };
        if large_albums + small_albums > 0 {
            new_album((large_albums * PHOTOS).max(1)).await;
            stored.execute(&(fleet(small_albums) + "analyze")).await;
        }
        let album = new_album(PHOTOS).await;
        // Its connections report their changes as they end.
        stored.store.close().await;
        stored.database = mekiki_store::connect(&stored.postgres.url, 1).unwrap();
        let is_known = async || {
            let stale = sqlx::query(
                "select from pg_stat_user_tables where n_mod_since_analyze > 60 and relname not like 'events%' and relname <> 'albums'",
            );
            stale.fetch_all(&stored.database).await.unwrap().is_empty().then_some(())
        };
        eventually("autovacuum", is_known).await;
        // The other test covers scans of a whole table, which are cheap while it is this small.
        let is_of_upload = |scan: &Scan| scan.names_album && !scan.table.starts_with("events");
        assert_none(&scans_of_uploads(&mut stored, album).await, |scan| {
            is_of_upload(scan) && scan.rows_read >= PHOTOS as f64
        });
    }
}
