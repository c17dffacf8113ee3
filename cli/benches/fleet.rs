//! The store's whole path for an upload in a fleet of 100,000 albums, and the chores that concern them all.
//!
//! `MEKIKI_FLEET_ALBUMS` sets the size. Each album has ten media.

#[path = "shared/cpu.rs"]
mod cpu;
#[path = "../tests/system/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod harness;
#[path = "fleet/load.rs"]
mod load;

use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt, stream};
use mekiki_domain::ids::AlbumId;
use mekiki_domain::job::Job;
use mekiki_store::objects::{Folder, Objects};
use mekiki_store::{NewAlbum, Store};
use serde_json::json;
use sqlx::{AssertSqlSafe, PgPool};

use crate::harness::media::{from_a_phone, two_people};
use crate::harness::{Caller, Deployment, Part, eventually};
use crate::load::Load;

const EMPTY_ALBUMS: usize = 200;
const WARM_UP: usize = 600;
const UPLOADS: usize = 3000;

async fn run(database: &PgPool, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(database).await.unwrap();
}

#[tokio::main]
async fn main() {
    let albums: usize =
        std::env::var("MEKIKI_FLEET_ALBUMS").map_or(100_000, |text| text.parse().expect("a number"));
    let mut deployment = Deployment::as_shipped(&[]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let upload = [("name", "IMG_20240503_145207.jpg"), ("external_id", "photo-123456789")];
    let sent = admin.send(&album, &upload, &from_a_phone(&two_people())).await;
    let record = admin.settled(&Caller::medium_of(&album, &sent)).await;
    assert_eq!(["faces", "poses"].map(|found| record[found].as_array().unwrap().len()), [2, 2]);
    for part in [Part::Api, Part::CpuWorker, Part::GpuWorker, Part::Temporal, Part::S3] {
        deployment.kill(part).await;
    }

    let database = mekiki_store::connect(&deployment.postgres.url, 20).unwrap();
    let objects = Folder::create(deployment.folder.path().join("objects"), 0).unwrap();
    let store = Store::new(database.clone(), Objects::Folder(Arc::new(objects)));
    let load = Load::of_first_photo(&store, &database).await;
    let mut empty = Vec::new();
    for _ in 0..EMPTY_ALBUMS {
        let new = NewAlbum { timezone: "UTC".into(), ..Default::default() };
        empty.push(store.create_album(new).await.unwrap().0.id);
    }
    load.measure("Warming up", &empty, WARM_UP).await;
    run(&database, "vacuum analyze").await;
    let when_empty = load.measure("An empty database", &empty, UPLOADS).await;

    let began = Instant::now();
    run(&database, "vacuum").await;
    run(
        &database,
        &include_str!("../../crates/store/tests/rules/fleet.sql").replace(":albums", &albums.to_string()),
    )
    .await;
    for upkeep in ["vacuum analyze", "checkpoint"] {
        run(&database, upkeep).await;
    }
    println!("Made {albums} albums with {} media in {:.0?}", albums * 10, began.elapsed());
    let bytes_per_photo = bytes_per_photo(&database).await;
    let ids =
        sqlx::query_scalar("select id from albums order by random()").fetch_all(&database).await.unwrap();
    let fleet = Vec::from_iter(ids.into_iter().map(AlbumId));
    load.measure("Warming up", &fleet[fleet.len() / 2..], WARM_UP).await;
    let media_per_second = load.measure("The fleet", &fleet, UPLOADS).await;

    run(
        &database,
        "update albums set regroup_at = null, keepsakes_due_at = now() + interval '1 year'
                    where regroup_at is not null or keepsakes_due_at < now() + interval '1 month'",
    )
    .await;
    run(
        &database,
        "update media set queued_at = now() - interval '1 hour' where queued_at > now() - interval '1 hour'",
    )
    .await;
    deployment.revive(Part::Temporal).await;
    plan_a_months_end(&deployment, &store).await;
    deployment.revive(Part::S3).await;
    let lost = load.admit(fleet[0]).await;
    restart_lost_jobs(&mut deployment, lost, albums * 10).await;
    let slowdown = when_empty / media_per_second;
    println!(
        "{}",
        json!({"media_per_second": media_per_second, "slowdown": slowdown, "bytes_per_photo": bytes_per_photo})
    );
}

async fn bytes_per_photo(database: &PgPool) -> f64 {
    let sizes = sqlx::query_as(
        "select coalesce(pg_partition_root(oid), oid)::regclass::text, sum(pg_table_size(oid))::float8 / photos,
                sum(pg_indexes_size(oid))::float8 / photos
         from pg_class, (select count(*) as photos from media) media
         where relkind = 'r' and relnamespace = 'public'::regnamespace group by 1, photos order by 2 desc",
    );
    let sizes: Vec<(String, f64, f64)> = sizes.fetch_all(database).await.unwrap();
    for (table, rows, indexes) in sizes.iter().filter(|(_, rows, _)| *rows > 10.0) {
        println!("  {table:<14} {rows:>6.0} bytes for each photo, and {indexes:>4.0} in indexes");
    }
    sizes.iter().map(|(_, rows, indexes)| rows + indexes).sum::<f64>().round()
}

/// The calls of the planning activity, with no worker running, so that no render takes the cores. Half of the
/// albums go to one planner, and half to two.
async fn plan_a_months_end(deployment: &Deployment, store: &Store) {
    let temporal = deployment.temporal.client();
    let plan = async |album| {
        let made = store.make_due_keepsakes(&album, jiff::Timestamp::now()).await.unwrap();
        for keepsake in &made {
            temporal.start_render(keepsake).await.unwrap();
        }
        made.len()
    };
    let planner = async || {
        let mut made = Vec::new();
        while let albums = store.take_albums_due_for_keepsakes(100).await.unwrap()
            && !albums.is_empty()
        {
            made.extend(stream::iter(albums).map(&plan).buffer_unordered(4).collect::<Vec<_>>().await);
        }
        made
    };
    for planners in [1, 2] {
        let half =
            format!("update albums set keepsakes_due_at = now() where position / 20 % 2 = {planners} - 1");
        run(&deployment.database, &half).await;
        let (began, before) = (Instant::now(), cpu::of_servers());
        let made = futures::future::join_all((0..planners).map(|_| planner())).await.concat();
        let (albums, keepsakes) = (made.len(), made.iter().sum::<usize>());
        println!(
            "A month's end, {planners} planning: {albums} albums and {keepsakes} keepsakes in {:.1?}",
            began.elapsed()
        );
        cpu::report(&before, albums);
    }
    run(&deployment.database, "update albums set keepsakes_due_at = now() + interval '1 year' where keepsakes_due_at < now() + interval '1 day'").await;
}

/// The development server could not take such a backlog. So it knows none of it, which keeps the reconciler as
/// busy as it can be. No worker has the pipeline, so whatever is started stays pending.
async fn restart_lost_jobs(deployment: &mut Deployment, lost: Job, backlog: usize) {
    let sql = format!(
        "insert into media (album_id, id, pipeline, bulk, due_at, queued_at)
         select id, uuidv7(), 'absent', true, 'infinity', now() - interval '1 hour' from albums, generate_series(1, 10) limit {backlog};
         delete from keepsakes;
         update media set pipeline = 'absent', due_at = now() + interval '1 day' where album_id = '{}' and id = '{}';
         analyze media",
        lost.album_id, lost.medium_id
    );
    run(&deployment.database, &sql).await;
    // A new Temporal, without the renders.
    deployment.wipe_temporal().await;
    deployment.revive(Part::Temporal).await;
    deployment.revive(Part::CpuWorker).await;
    let at_work = "select count(*) from reconciler where medium_id is not null";
    eventually("the reconciler", async || (deployment.count(at_work).await > 0).then_some(())).await;

    let lost = Job { pipeline: "absent".into(), ..lost };
    let as_if_uploaded = format!(
        "update media set queued_at = now(), due_at = now() + interval '10 seconds' where album_id = '{}' and id = '{}'",
        lost.album_id, lost.medium_id
    );
    run(&deployment.database, &as_if_uploaded).await;
    for what in ["was never started", "was terminated"] {
        let began = Instant::now();
        eventually("the job to run", async || deployment.is_running(&lost).await.then_some(())).await;
        println!("Behind a backlog of {backlog}, a job that {what} ran after {:.0?}", began.elapsed());
        deployment.terminate(&lost).await;
    }
}
