//! What the migrations make of a database.

use std::collections::BTreeSet;
use std::process::Command;

use mekiki_domain::findings::{Bodies, Pose, Subject};
use mekiki_domain::geometry::Rect;
use mekiki_store::check_versions;
use sqlx::types::Json;

use crate::harness::Stored;
use crate::harness::database::empty_database;

/// The statements that would make a database again, without comments and the names that Postgres makes up.
fn described(url: &str) -> BTreeSet<String> {
    let options =
        ["--schema-only", "--no-owner", "--restrict-key=x", "-T", "_sqlx_migrations", "-T", "events_2*"];
    let dump = Command::new("pg_dump").args(options).arg(url).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    let dump = String::from_utf8(dump.stdout).unwrap();
    let without_comments = regex::Regex::new(r"(?m)^ *--.*\n").unwrap().replace_all(&dump, "");
    let names = regex::Regex::new(r"CONSTRAINT \w+ |\w+_(idx|seq)\d*\b").unwrap();
    names
        .replace_all(&without_comments, "")
        .split(";\n\n")
        .map(|statement| statement.trim().to_owned())
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn schema_sql_equals_the_migrated_database() {
    let (stored, url) = (Stored::start().await, empty_database().await);
    let pool = mekiki_store::connect(&url, 1).unwrap();
    sqlx::raw_sql(include_str!("../../schema.sql")).execute(&pool).await.unwrap();
    let (migrated, written) = (described(&stored.postgres.url), described(&url));
    assert!(migrated.iter().any(|statement| statement.starts_with("CREATE TABLE public.media ")));
    let only = |one: &BTreeSet<String>, other| Vec::from_iter(one.difference(other).cloned()).join("\n");
    let (lacking, extra) = (only(&migrated, &written), only(&written, &migrated));
    assert!(migrated == written, "schema.sql lacks:\n{lacking}\n\nThe migrations lack:\n{extra}");
}

#[tokio::test(flavor = "multi_thread")]
async fn outputs_that_release_0_2_0_packed_are_unpacked_as_they_were_saved() {
    let pool = mekiki_store::connect(&empty_database().await, 1).unwrap();
    sqlx::migrate!().run_to(8, &pool).await.unwrap();
    sqlx::raw_sql(
        "insert into albums (id, name, timezone) values (uuidv7(), 'a', 'UTC');
         insert into step_revisions (step, version, revision) values ('pose', 'v', 1)",
    )
    .execute(&pool)
    .await
    .unwrap();
    let rect = Rect([0.0, 10.5, 4031.9, 0.1]);
    let bodies = |label: &str, score, at| Bodies {
        subjects: ["person", label].map(|label| Subject { label: label.into(), rect, score, at }).into(),
        poses: vec![Pose { rect, score, keypoints: vec![[-12.5, 0.5, 0.001]; 17], at }],
    };
    let (saved, is_packed): (Vec<_>, Vec<_>) = [
        (bodies("teddy bear", 0.9, None), true),
        (bodies("dog", 1.0, Some(12.25)), true),
        (Bodies::default(), true),
        (bodies("dog", 1e-9, None), false),
        (bodies("A,E1 %s", 0.5, None), false),
    ]
    .into_iter()
    .unzip();
    for (bodies, is_packed) in saved.iter().zip(is_packed) {
        let save = sqlx::query_scalar::<_, bool>(
            "with medium as (insert into media (album_id, id, pipeline, bulk) select id, uuidv7(), 'p', false from albums returning *)
             insert into results (album_id, medium_id, step_id, milliseconds, output, packed)
             select album_id, medium.id, (select id from step_revisions), 0, case when packed is null then output end, packed
             from medium, json_strip_nulls($1::json) output, pack_output('pose', output) packed returning output is null",
        );
        assert_eq!(
            save.bind(serde_json::to_string(bodies).unwrap()).fetch_one(&pool).await.unwrap(),
            is_packed
        );
    }

    mekiki_store::migrate(&pool).await.unwrap();
    let outputs = sqlx::query_scalar("select output from results order by medium_id");
    let outputs: Vec<Json<Bodies>> = outputs.fetch_all(&pool).await.unwrap();
    assert_eq!(Vec::from_iter(outputs.into_iter().map(|output| output.0)), saved);
}

#[test]
fn both_versions_must_be_new_enough() {
    for (postgres, pgvector, is_fit) in [
        ("16.0", Some("0.7.0"), true),
        ("18.1 (Debian 18.1-1)", Some("0.10.2"), true),
        ("19beta1", Some("1.0"), true),
        ("15.18 (Debian 15.18-0+deb12u1)", Some("0.8.0"), false),
        ("9.6.24", Some("0.8.0"), false),
        ("17.2", Some("0.6.2"), false),
        ("17.2", None, false),
    ] {
        assert_eq!(check_versions(postgres, pgvector).is_ok(), is_fit, "{postgres} {pgvector:?}");
    }
}
