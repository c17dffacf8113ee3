//! `mekiki export --all`, read back by DuckDB as a warehouse would.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use mekiki_export::{ExportError, RowFile};
use serde_json::{Value, json};

use crate::checkout::{self, output_of};
use crate::harness::garage::{KEY_ID, SECRET};
use crate::harness::media::{sample, two_people};
use crate::harness::{Deployment, Part};

/// More than two pages.
const COPIES: usize = 2500;

/// The rows of a query over the view `rows`.
fn query(folder: &Path, sql: &str) -> Vec<Value> {
    let program = "import duckdb, sys
duckdb.sql('set autoinstall_known_extensions = false')
duckdb.read_parquet('*.parquet').create_view('rows')
for (row,) in duckdb.sql(f'select to_json(found) from ({sys.argv[1]}) found').fetchall(): print(row)";
    lines(&output_of(Command::new("python").args(["-c", program, sql]).current_dir(folder)))
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Parquet's floats have 32 bits, and DuckDB writes times its own way.
#[track_caller]
fn assert_same(column: &Value, field: &Value, place: &str) {
    match (column, field) {
        (Value::Object(columns), Value::Object(fields)) => {
            for (name, field) in fields {
                assert_same(
                    columns.get(name).unwrap_or(&json!("no column")),
                    field,
                    &format!("{place}.{name}"),
                );
            }
        }
        (Value::Array(column), Value::Array(items)) => {
            assert_eq!(column.len(), items.len(), "{place}");
            column.iter().zip(items).for_each(|(column, item)| assert_same(column, item, place));
        }
        (Value::Number(column), Value::Number(field)) => {
            assert_eq!(column.as_f64().unwrap() as f32, field.as_f64().unwrap() as f32, "{place}")
        }
        (Value::String(column), Value::String(field)) if place.ends_with("_at") => {
            assert_eq!(column.parse::<jiff::Timestamp>().unwrap(), field.parse::<jiff::Timestamp>().unwrap())
        }
        (Value::String(column), Value::String(field)) if place.ends_with(".local") => {
            assert_eq!(column.replace(' ', "T"), *field)
        }
        _ => assert_eq!(column, field, "{place}"),
    }
}

#[test]
fn the_results_of_an_operators_steps_stay_json_and_a_value_of_another_type_is_refused() {
    let outputs =
        json!({"text": {"lines": ["\"京都\"\n", [], {}], "sure": true}, "more": [false, null, -1, 0.25]});
    let rows = [json!({"outputs": outputs}), json!({"outputs": null}), json!({"outputs": {}})];
    let (folder, mut file) = (tempfile::tempdir().unwrap(), RowFile::parquet().unwrap());
    rows.iter().for_each(|row| file.add(&row.to_string()).unwrap());
    std::fs::write(folder.path().join("part.parquet"), file.finish().unwrap()).unwrap();
    assert_eq!(query(folder.path(), "select outputs from rows"), rows);

    let mut file = RowFile::parquet().unwrap();
    let written = file.add(r#"{"faces": "two"}"#).and_then(|()| file.finish());
    assert!(matches!(written, Err(ExportError::Misfit(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_warehouse_gets_every_record_once_and_then_the_changes() {
    let mut deployment = Deployment::start(&[]).await;
    let (admin, folder) = (deployment.admin.clone(), deployment.folder.path().join("warehouse"));
    let to_folder =
        ["export", "--all", "--format", "parquet", "--embeddings", "-o", folder.to_str().unwrap()];
    let mut records = BTreeMap::new();
    for (album, photos) in
        [("a", vec![two_people(), sample("cat"), b"no picture".to_vec()]), ("b", vec![sample("cat")])]
    {
        admin.post("/v1/albums", json!({"external_id": album, "recognition": false})).await.expect(201);
        for (number, photo) in photos.iter().enumerate() {
            let (path, id) = (format!("/v1/albums/ext:{album}"), format!("{album}{number}"));
            admin.send(&path, &[("external_id", &id)], photo).await.expect(202);
            let medium = format!("{path}/media/ext:{id}");
            admin.settled(&medium).await;
            records.insert(id, admin.get(&format!("{medium}?embeddings=true")).await.expect(200));
        }
    }
    deployment.kill(Part::CpuWorker).await;

    let cursor = deployment.run(&to_folder).await;
    let rows = query(&folder, "select * from rows order by external_id");
    assert_eq!(rows.len(), records.len());
    rows.iter().zip(&records).for_each(|(row, (id, record))| assert_same(row, record, id));
    let types = "select distinct typeof(captured.local) a, typeof(analyzed_at) b, typeof(poses[1].keypoints) c, typeof(width) d, typeof(outputs) e from rows";
    assert_eq!(
        query(&folder, types),
        [
            json!({"a": "TIMESTAMP", "b": "TIMESTAMP WITH TIME ZONE", "c": "FLOAT[][]", "d": "BIGINT", "e": "JSON"})
        ]
    );

    admin.patch("/v1/albums/ext:a/media/ext:a0", json!({"favorite": true})).await.expect(200);
    admin.delete("/v1/albums/ext:a/media/ext:a1").await.expect(204);
    admin.delete("/v1/albums/ext:b").await.expect(204);
    let changes = lines(&deployment.run(&["export", "--all", "--since", cursor.trim()]).await);
    let gist = |row: &Value| {
        json!([row["album_external_id"], row["id"], row["deleted"], row["favorite"], row["external_ids"]])
    };
    assert_eq!(
        Vec::from_iter(changes.iter().map(gist)),
        [
            json!(["a", records["a0"]["id"], false, true, null]),
            json!(["a", records["a1"]["id"], true, null, ["a1"]]),
            json!(["b", null, true, null, []]),
        ]
    );
    for _ in 0..2 {
        deployment.run(&to_folder).await;
        assert_eq!(query(&folder, "select count(*) as rows from rows"), [json!({"rows": 7})]);
    }
    let manual = checkout::read("docs/export.md");
    let current = manual.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    let current = query(&folder, &format!("select external_id, favorite from ({current}) order by 1"));
    assert_eq!(
        current,
        [json!({"external_id": "a0", "favorite": true}), json!({"external_id": "a2", "favorite": false})]
    );
    let other_format =
        deployment.command().args(["export", "--all", "-o"]).arg(&folder).output().await.unwrap();
    assert_eq!(other_format.status.code(), Some(2));

    a_run_that_was_cut_off_goes_on(&deployment).await;
}

async fn a_run_that_was_cut_off_goes_on(deployment: &Deployment) {
    let copy = sqlx::query(
        "with copies as (insert into media (id, album_id, pipeline, bulk, state)
                         select gen_random_uuid(), album_id, pipeline, bulk, state from media, generate_series(1, $1)
                         where state = 'rejected' returning *)
         insert into uploads (id, album_id, medium_id, name, size, place, restores_deleted)
         select id, album_id, id, 'copy', 1, '{}', false from copies",
    );
    copy.bind(COPIES as i32).execute(&deployment.database).await.unwrap();
    let folder = deployment.folder.path().join("cut off");
    let arguments =
        ["export", "--all", "--format", "parquet", "--part-mb", "0", "-o", folder.to_str().unwrap()];
    let (first, obstacle) = (folder.join("part-000000.parquet"), folder.join("part-000001.parquet"));
    std::fs::create_dir_all(&obstacle).unwrap();
    assert_eq!(deployment.command().args(arguments).output().await.unwrap().status.code(), Some(1));
    std::fs::remove_dir(obstacle).unwrap();
    let written = std::fs::read(&first).unwrap();
    deployment.run(&arguments).await;
    assert!(std::fs::read(first).unwrap() == written, "the first part is not made again");
    let counts = query(&folder, "select count(*) as rows, count(distinct id) as media from rows");
    assert_eq!(counts, [json!({"rows": COPIES + 2, "media": COPIES + 2})]);

    let bucket = deployment.s3.objects("warehouse", "photos").await;
    bucket.put("made", "the bucket".into()).await.unwrap();
    for _ in 0..2 {
        let mut command = deployment.command();
        command
            .env("MEKIKI_S3_ENDPOINT", &deployment.s3.endpoint)
            .env("AWS_ACCESS_KEY_ID", KEY_ID)
            .env("AWS_SECRET_ACCESS_KEY", SECRET);
        let output = command.args(["export", "--all", "-o", "s3://warehouse/photos"]).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let part = bucket.get("part-000000.jsonl").await.unwrap();
    assert_eq!(lines(str::from_utf8(&part).unwrap()).len(), COPIES + 2);
    bucket.get("part-000001.jsonl").await.unwrap_err();
}
