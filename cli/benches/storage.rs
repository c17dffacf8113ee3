//! Measures what a photo with two faces and two poses takes in Postgres, on 100,000 copies of a real one.

#[path = "../tests/system/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod harness;

use crate::harness::media::{from_a_phone, two_people};
use crate::harness::{Deployment, Part};

const PHOTOS: f64 = 100_000.0;

#[tokio::main]
async fn main() {
    let mut deployment = Deployment::as_shipped(&[harness::LITE]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let upload = [("name", "IMG_20240503_145207.jpg"), ("external_id", "photo-123456789")];
    let medium =
        harness::Caller::medium_of(&album, &admin.send(&album, &upload, &from_a_phone(&two_people())).await);
    let record = admin.settled(&medium).await;
    assert_eq!(["faces", "poses"].map(|found| record[found].as_array().unwrap().len()), [2, 2]);
    deployment.kill(Part::CpuWorker).await;
    sqlx::raw_sql(include_str!("storage.sql")).execute(&deployment.database).await.unwrap();
    // An index that grows inside each album's range is left with half-full pages.
    for (when, upkeep) in [("As they arrived", "vacuum"), ("With rebuilt indexes", "reindex schema public")] {
        sqlx::raw_sql(upkeep).execute(&deployment.database).await.unwrap();
        let sizes = sqlx::query_as(
            "select coalesce(pg_partition_root(oid), oid)::regclass::text, sum(pg_table_size(oid))::float8,
                    sum(pg_indexes_size(oid))::float8
             from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace group by 1 order by 2 desc",
        );
        let sizes: Vec<(String, f64, f64)> = sizes.fetch_all(&deployment.database).await.unwrap();
        let total = sizes.iter().map(|(_, rows, indexes)| rows + indexes).sum::<f64>();
        println!("{when}: {:.0} bytes for each photo", total / PHOTOS);
        for (table, rows, indexes) in sizes.iter().filter(|(_, rows, _)| *rows > PHOTOS) {
            println!("  {table:<14} {:>6.0}, and {:>4.0} in indexes", rows / PHOTOS, indexes / PHOTOS);
        }
    }
}
