//! What earlier releases stored opens whole. `tests/releases/record` made the fixtures.

use std::collections::BTreeSet;
use std::path::Path;

use mekiki_domain::ids::sha256_hex;
use mekiki_domain::pipeline::BUILT_IN_PIPELINES;
use mekiki_domain::upload::{Place, fingerprint};
use mekiki_servers::Postgres;
use mekiki_steps::Kinds;
use serde_json::{Value, json};
use sqlx::types::Json;
use tokio::process::Command;

use crate::checkout::items;
use crate::embedded::Home;
use crate::harness::manual::follow;
use crate::harness::media::{filtered, marked, sample};
use crate::harness::{Caller, built_in, eventually};
use crate::identity::Desk;

/// Two exports of the subject detector are in use, and a worker loads only the one that was registered.
const RECORDED_DETECTOR: &str = "695e750a5d5754bb5a8d5325643b59282191a7e7a564e435a415fd3c578eab14";

/// Unpacks a release's data folder, and returns what its API answered.
async fn restore(release: &str, data: &Path) -> Value {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases").join(release);
    let printed = async |command: &mut Command| {
        let output = command.current_dir(&fixture).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let detector = built_in().await[0].pose.clone().unwrap().detector.sha256;
    let unzip = async |file| {
        printed(Command::new("gzip").args(["-dc", file])).await.replace(RECORDED_DETECTOR, &detector)
    };
    std::fs::create_dir_all(data).unwrap();
    std::fs::write(data.join("mekiki.lock"), "").unwrap();
    printed(Command::new("tar").args(["-xzf", "objects.tar.gz", "-C"]).arg(data)).await;
    // Events are kept for 30 days, so they move to the last hour.
    let mut dump = unzip("database.sql.gz").await
        + "update public.events set timestamp = timestamp + (select now() - max(timestamp) from public.events);";
    if fixture.join("pictures.tar.gz").exists() {
        let home = data.ancestors().nth(2).unwrap().canonicalize().unwrap();
        printed(Command::new("tar").args(["-xzf", "pictures.tar.gz", "-C"]).arg(&home)).await;
        dump = dump.replace("\"/Pictures/", &format!("\"{}/Pictures/", home.display()));
    }
    let (mut postgres, script) =
        (Postgres::start(data).await.unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&script, dump).unwrap();
    printed(Command::new("psql").args(["-v", "ON_ERROR_STOP=1", &postgres.url(), "-f"]).arg(script.path()))
        .await;
    refresh_fingerprints(&postgres.url()).await;
    if release == "0.1.0" {
        an_interrupted_migration_changes_nothing(&postgres.url()).await;
    }
    postgres.service.stop().await;
    serde_json::from_str(&unzip("answers.json.gz").await).unwrap()
}

/// They cover each file's path, which differs in every run.
async fn refresh_fingerprints(url: &str) {
    let database = mekiki_store::connect(url, 1).unwrap();
    let files = sqlx::query_scalar("select place from uploads where place ->> 'in' = 'file'");
    for place in files.fetch_all(&database).await.unwrap() as Vec<Json<Place>> {
        let update = sqlx::query("update uploads set fingerprint = $2 where place = $1");
        update
            .bind(&place)
            .bind(fingerprint(&place, None, &Default::default()))
            .execute(&database)
            .await
            .unwrap();
    }
    database.close().await;
}

/// It loses its connection at nearly the last statement.
async fn an_interrupted_migration_changes_nothing(url: &str) {
    let database = mekiki_store::connect(url, 2).unwrap();
    let interrupt = "create function interrupt() returns event_trigger language plpgsql
                         as 'begin perform pg_terminate_backend(pg_backend_pid()); end';
                     create event trigger interrupt on ddl_command_end when tag in ('CREATE VIEW') execute function interrupt()";
    sqlx::raw_sql(interrupt).execute(&database).await.unwrap();
    mekiki_store::migrate(&mekiki_store::connect(url, 1).unwrap()).await.unwrap_err();
    let old_tables = "drop function interrupt cascade; select analysis from publications join embeddings using (medium_id)";
    assert!(!sqlx::raw_sql(old_tables).fetch_all(&database).await.unwrap().is_empty());
    database.close().await;
}

/// A later release may add fields, and nothing else.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (field, then) in then {
                assert_holds(now.get(field).unwrap_or(&json!("missing")), then, &format!("{place}.{field}"));
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        (Value::Number(now), Value::Number(then)) => assert_eq!(now.as_f64(), then.as_f64(), "{place}"),
        _ => assert_eq!(now, then, "{place}"),
    }
}

async fn assert_unchanged(admin: &Caller, answers: &Value) {
    for (path, then) in answers["documents"].as_object().unwrap() {
        let mut then = then.clone();
        // 0.1.0 gave a face that could not be read a share in these reasons.
        for reason in ["/quality/eyes_open", "/quality/smiles"] {
            let unknown =
                |value: &&mut Value| value.as_f64().is_some_and(|value| (0.4..=0.6).contains(&value));
            if then["faces"].as_array().is_some_and(|faces| faces.len() == 1) {
                then.pointer_mut(reason).filter(unknown).map(Value::take);
            }
        }
        let mut now = admin.get(path).await.expect(200);
        if let Some(pipelines) = now.as_array_mut().filter(|_| path == "/v1/pipelines") {
            let is_later = |name: &Value| {
                BUILT_IN_PIPELINES.contains(&name.as_str().unwrap())
                    && !items(&then).any(|it| it["name"] == *name)
            };
            pipelines.retain(|pipeline| !is_later(&pipeline["name"]));
        }
        if path.contains("/search") {
            [&mut now, &mut then].into_iter().for_each(|page| {
                *page = page["items"].as_array().unwrap().iter().map(|record| record["id"].clone()).collect();
            });
        }
        assert_holds(&now, &then, path);
    }
    for (path, digest) in answers["files"].as_object().unwrap() {
        assert_eq!(sha256_hex(admin.get(path).await.bytes), *digest, "{path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn all_that_release_0_1_0_stored_is_unchanged_and_its_unfinished_media_finish() {
    opens_whole("0.1.0").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn all_that_release_0_2_0_stored_is_unchanged_and_its_unfinished_media_finish() {
    opens_whole("0.2.0").await;
}

async fn opens_whole(release: &str) {
    let home = Home::new();
    let answers = restore(release, &home.data()).await;
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let ((_up, admin), album) = (home.up(&[]).await, text(&answers["album"]));
    assert_unchanged(&admin, &answers).await;
    let migrated = admin.get("/v1/pipelines").await.expect(200);
    let first = migrated.as_array().unwrap().iter().find(|pipeline| pipeline["name"] == "standard-1");
    assert_eq!(
        first,
        Some(&json!(built_in().await[0].definition)),
        "it has the settings that were constants"
    );
    let [reader, writer] =
        ["read", "write"].map(|access| Caller::new(&admin.base, &text(&answers["keys"][access])));
    reader.get(&album).await.expect(200);
    reader.patch(&album, json!({})).await.expect(403);
    let any = text(&reader.all(&format!("{album}/search?period=2024-04-01")).await[0]["id"]);
    assert_eq!(
        reader.get(&format!("{album}/media/{any}/original")).await.status,
        200,
        "a key keeps what it had"
    );

    for medium in answers["unfinished"].as_array().unwrap().iter().map(text) {
        assert_eq!(admin.settled(&medium).await["status"], "analyzed");
    }
    let changes = writer
        .get(&format!("{album}/changes?limit=500&cursor={}", text(&answers["cursor"])))
        .await
        .expect(200);
    let mut then = answers["changes"].as_array().unwrap().clone();
    then.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().remove("timestamp")));
    let (before, since) = changes["items"].as_array().unwrap().split_at(then.len());
    assert_holds(&json!(before), &json!(then), "the feed");
    assert_eq!(Vec::from_iter(since.iter().map(|event| &event["type"])), ["published"; 2]);

    let pruned = admin.post("/v1/prune", json!({})).await.expect(200);
    assert_eq!(pruned["results"], 1, "only the older `prepare` of the medium that was half done");
    assert_unchanged(&admin, &answers).await;

    let people = admin.all(&format!("{album}/people")).await;
    let named = format!("{album}/people/{}", text(&people[0]["id"]));
    writer.patch(&named, json!({"name": people[0]["name"]})).await.expect(200);
    let regroup = format!("{album}/regroup?wait=30");
    let settled =
        async || (admin.post(&regroup, json!({})).await.expect(200)["settled"] == true).then_some(());
    eventually("a regrouping", settled).await;
    for (path, then) in
        answers["documents"].as_object().unwrap().iter().filter(|(_, then)| then["faces"].is_array())
    {
        let (now, then) =
            (&admin.get(path).await.expect(200)["faces"][0]["person"], &then["faces"][0]["person"]);
        assert!(
            now == then || (then.is_null() && *now != people[0]["id"]),
            "the corrections still hold in {path}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pictures_that_release_0_2_0_refers_to_are_recognised() {
    let home = Home::new();
    let answers = restore("0.2.0", &home.data()).await;
    let desk = Desk::start(home).await;
    let folder = desk.known_folder("Pictures", answers["folder"].as_str().unwrap().to_owned());
    let then = |file: &str| {
        let mut records = answers["documents"].as_object().unwrap().values();
        records.find(|record| record["file"] == file).unwrap().clone()
    };
    // The user deletes this one only now, when it has no digest yet.
    desk.admin.delete(&folder.medium(&then("20240601_120000.jpg"))).await.expect(204);
    let hidden = std::fs::read(folder.path("hidden.jpg")).unwrap();
    folder.save("elsewhere/copy.jpg", &marked(&hidden, "rating 5"));
    ["favourite.jpg", "20240601_120000.jpg"].into_iter().for_each(|file| folder.retag(file));
    folder.save("edited.jpg", &filtered("astronaut", "scale=400:-2,eq=brightness=0.04"));
    folder.save("hidden.jpg", &sample("rocket"));

    let now = folder.analyze().await;
    for file in ["favourite.jpg", "edited.jpg"] {
        for field in ["id", "favorite", "drawn_faces", "captured", "place"] {
            assert_holds(&now[file][field], &then(file)[field], &format!("{file}: {field}"));
        }
        assert_ne!(now[file]["sha256"], then(file)["sha256"]);
    }
    assert_eq!([&now["elsewhere/copy.jpg"]["hidden"], &now["hidden.jpg"]["hidden"]], [true, false]);
    assert_eq!([&now["deleted.jpg"], &now["20240601_120000.jpg"]], [&Value::Null; 2]);
    for file in ["locked.jpg", "trashed.jpg"] {
        assert_eq!(
            (&then(file)["hidden"], &folder.now(&then(file)).await["hidden"]),
            (&json!(false), &json!(true))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manuals_rollout_of_standard_3_keeps_names_marks_and_pins() {
    let home = Home::new();
    let answers = restore("0.1.0", &home.data()).await;
    let ((_up, admin), album) = (home.up(&[]).await, answers["album"].as_str().unwrap());
    for medium in answers["unfinished"].as_array().unwrap() {
        assert_eq!(admin.settled(medium.as_str().unwrap()).await["pipeline"], "standard-1");
    }
    let printed = follow("docs/rollouts.md", "Rolling out", &home.command()).await;
    assert!(printed.contains("standard-3 is available"), "{printed}");
    let found = printed.rsplit("\nId ").next().unwrap().lines().nth(1).unwrap();
    assert!(found.contains("coffee") || found.contains("cup"), "{printed}");
    assert!(!home.run(&["status"]).await.stdout.contains("is available"));

    let named = admin.all(&format!("{album}/people")).await.remove(0);
    assert_eq!([&named["name"], &named["birth_date"]], ["Astronaut", "2020-02-02"]);
    let records =
        answers["documents"].as_object().unwrap().iter().filter(|(_, then)| then["status"] == "analyzed");
    for (path, then) in records {
        let now = admin.get(path).await.expect(200);
        assert_eq!(now["pipeline"], "standard-3");
        for said in ["/favorite", "/hidden", "/pinned", "/captured"] {
            assert_eq!(now.pointer(said), then.pointer(said), "{path}{said}");
        }
        if then["pinned"] == true {
            assert_eq!(now["burst"]["best"], true, "{path}");
        }
        let shows_named = |record: &Value| record["faces"][0]["person"] == named["id"];
        assert_eq!(shows_named(&now), shows_named(then), "{path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backfill_reads_the_files_of_release_0_1_0_again_and_runs_no_model() {
    let home = Home::new();
    let answers = restore("0.1.0", &home.data()).await;
    let mut postgres = Postgres::start(&home.data()).await.unwrap();
    let database = mekiki_store::connect(&postgres.url(), 1).unwrap();
    // As that release rejected a RAW photo.
    let reject = r#"update media set state = 'rejected', due_at = null,
                        error = '{"code": "unsupported_format", "message": "The RAW photo holds no preview picture."}'
                    where state = 'pending'"#;
    let rejected = sqlx::query(reject).execute(&database).await.unwrap().rows_affected();
    assert!(rejected > 0);
    database.close().await;
    postgres.service.stop().await;

    let backfill = ["backfill", "--pipeline", "standard-1", "--wait"];
    assert_eq!(home.run(&backfill).await.code, 0);
    let mut postgres = Postgres::start(&home.data()).await.unwrap();
    let database = mekiki_store::connect(&postgres.url(), 1).unwrap();
    let counts = "select (select count(*) from step_results where step <> 'prepare' and revision > 1),
                         (select count(*) from publications join step_revisions on id = prepare_result where revision = 1),
                         (select count(*) from media where error ->> 'message' like 'The RAW photo%')";
    assert_eq!(sqlx::query_as::<_, (i64, i64, i64)>(counts).fetch_one(&database).await.unwrap(), (0, 0, 0));
    database.close().await;
    postgres.service.stop().await;
    let (_up, admin) = home.up(&[]).await;
    for (path, then) in
        answers["documents"].as_object().unwrap().iter().filter(|(_, then)| then["status"] == "analyzed")
    {
        let now = admin.get(path).await.expect(200);
        assert_eq!(
            (&now["captured"], now["place"].is_null()),
            (&then["captured"], then["location"].is_null())
        );
        admin.get(&format!("{path}/thumbnail")).await.expect(200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backfill_rates_the_media_of_release_0_2_0_and_runs_no_model() {
    let home = Home::new();
    restore("0.2.0", &home.data()).await;
    // Of each medium: whether it has a rating, and its models' results.
    let published = async || {
        let mut postgres = Postgres::start(&home.data()).await.unwrap();
        let database = mekiki_store::connect(&postgres.url(), 1).unwrap();
        let query = "select medium_id::text, summary #>> '{quality,rating}' is not null,
                            array(select step_id from step_results where medium_id = own.medium_id and step <> 'prepare' order by 1)
                     from publications own where pipeline = 'standard-2'";
        let rows: Vec<(String, bool, Vec<i32>)> = sqlx::query_as(query).fetch_all(&database).await.unwrap();
        database.close().await;
        postgres.service.stop().await;
        rows
    };
    let before = published().await;
    assert_eq!(home.run(&["backfill", "--pipeline", "standard-2", "--wait"]).await.code, 0);
    let after = published().await;
    assert!(!before.is_empty());
    for (medium, was_rated, results) in before {
        let rated = (medium, true, results);
        assert!(!was_rated && after.contains(&rated), "{rated:?} in {after:?}");
    }
}

/// A new pipeline shares stored results only while equal settings give the digests that they gave in 0.1.0.
#[tokio::test]
async fn step_versions_are_those_of_release_0_1_0() {
    let versions = built_in().await.into_iter().take(2).map(|pipeline| {
        let mut definition = json!(pipeline.definition);
        definition
            .pointer_mut("/pose/detector/sha256")
            .into_iter()
            .for_each(|it| *it = RECORDED_DETECTOR.into());
        json!(Kinds::default().define(serde_json::from_value(definition).unwrap()).unwrap().versions)
    });
    let (prepare, scene) = ("d7e4063ac8f76dbf", "4d85480019f965da");
    let standard =
        json!({"prepare": prepare, "faces": "a7c830cc91ab95f1", "pose": "cb6374f053cb4948", "scene": scene});
    let lite = json!({"prepare": prepare, "faces": "f1c8da2bbbe0648f", "scene": scene});
    assert_eq!(Vec::from_iter(versions), [standard, lite]);
}

#[tokio::test]
async fn stored_pipelines_keep_their_settings_their_versions_and_the_thresholds_that_search_had() {
    for (release, count) in [("0.1.0", 3), ("0.2.0", 5)] {
        let dump =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/releases/{release}/database.sql.gz"));
        let dump =
            String::from_utf8(Command::new("gzip").arg("-dc").arg(dump).output().await.unwrap().stdout)
                .unwrap();
        let rows = dump.split_once("COPY public.pipelines ").unwrap().1.lines().skip(1);
        let rows =
            Vec::from_iter(rows.take_while(|row| *row != r"\.").map(|row| Vec::from_iter(row.split('\t'))));
        assert_eq!(rows.len(), count);
        for row in rows {
            let (name, definition, versions) = (row[0], row[1], row[2]);
            let defined = Kinds::default().define(serde_json::from_str(definition).unwrap()).unwrap();
            assert_eq!(
                defined.definition,
                serde_json::from_str(definition).unwrap(),
                "as the store reads {name}"
            );
            let now = json!(defined.definition);
            assert_holds(&now, &serde_json::from_str(definition).unwrap(), name);
            assert_eq!(now["scene"]["search"], json!({"least_similarity": 0.075, "furthest_behind": 0.045}));
            let stored = versions.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 16);
            assert_eq!(BTreeSet::from_iter(defined.all_versions()), stored.collect(), "{name}");
        }
    }
}
