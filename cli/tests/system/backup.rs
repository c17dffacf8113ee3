//! Backup and restore by the manual's own commands, as Compose's role, which is no superuser.

use std::fs;
use std::path::Path;

use mekiki_servers::Postgres;
use mekiki_store::Store;
use serde_json::json;
use tokio::process::Command;

use crate::checkout::{self, output_of};
use crate::harness::media::sample;
use crate::harness::{Caller, Deployment, Part};
use crate::recovery::assert_published_once;

const ROLES: [Part; 3] = [Part::Api, Part::CpuWorker, Part::GpuWorker];

/// Runs Compose's first-start script, and returns the address of mekiki's database.
fn set_up_as_compose_does(postgres: &Postgres) -> String {
    let psql = |url: &str, arguments: &[&str]| {
        let passwords =
            ["MEKIKI_DATABASE_PASSWORD", "TEMPORAL_DATABASE_PASSWORD"].map(|name| (name, "secret"));
        let mut psql = std::process::Command::new("psql");
        psql.current_dir(checkout::path("")).envs(passwords);
        output_of(psql.args(["--set=ON_ERROR_STOP=on", url]).args(arguments));
    };
    // The embedded server's superuser has the name that the script gives to a plain role.
    psql(&postgres.url(), &["--command=create role postgres superuser login"]);
    let superuser = postgres.url().replace("user=mekiki", "user=postgres");
    psql(
        &superuser,
        &["--command=alter role mekiki rename to founder", "--file=deploy/compose/databases.sql"],
    );
    postgres.url_of("mekiki")
}

/// Runs the line of the manual that starts so, in a folder that represents the checkout.
async fn documented(start: &str, folder: &Path, url: &str) -> bool {
    let manual = checkout::read("docs/reliability.md");
    let line = manual.lines().find(|line| line.starts_with(start)).expect(start);
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).current_dir(folder).env("MEKIKI_DATABASE_URL", url);
    shell.status().await.unwrap().success()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_database_finishes_what_was_unfinished_harms_no_original_and_shows_nothing_withdrawn() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(checkout::path("deploy"), folder.path().join("deploy")).unwrap();
    let postgres = Postgres::start(folder.path()).await.unwrap();
    let url = set_up_as_compose_does(&postgres);
    let restore = async |url: &str| documented("deploy/postgres/restore.sh", folder.path(), url).await;
    let mut deployment = Deployment::start(&[("MEKIKI_DATABASE_URL", &url)]).await;
    deployment.database = mekiki_store::connect(&url, 2).unwrap();
    assert_eq!(deployment.count("select count(*) from pg_user where usename = user and usesuper").await, 0);

    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    let finished = admin.upload(&album, "finished.jpg", &sample("astronaut")).await;
    let record = admin.settled(&finished).await;
    let (deleted, hidden) = (
        admin.upload(&album, "deleted.jpg", &sample("coffee")).await,
        admin.upload(&album, "hidden.jpg", &sample("grace-hopper")).await,
    );
    for medium in [&deleted, &hidden] {
        admin.settled(medium).await;
    }
    let face = json!({"faces": [{"medium_id": record["id"], "face": 0}]});
    let person = admin.post(&format!("{album}/people"), face).await.expect(201)["id"].take();
    let person = format!("{album}/people/{}", person.as_str().unwrap());
    admin.patch(&person, json!({"name": "A"})).await.expect(200);
    let record = admin.get(&finished).await.expect(200);
    let reader = admin.with_new_key(&album, "read").await;
    let revoked = admin.post(&format!("{album}/keys"), json!({"access": "write"})).await.expect(201);
    deployment.kill(Part::GpuWorker).await;
    let unfinished = admin.upload(&album, "unfinished.jpg", &sample("cat")).await;
    assert!(documented("pg_dump", folder.path(), &url).await);

    deployment.revive(Part::GpuWorker).await;
    let migrate = async |deployment: &Deployment| {
        assert!(deployment.role_command().arg("migrate").status().await.unwrap().success());
    };
    migrate(&deployment).await;
    let later = admin.upload(&album, "later.jpg", &sample("rocket")).await;
    assert_published_once(&deployment, &[unfinished.clone(), later.clone()]).await;
    for gone in [&deleted, &person] {
        admin.delete(gone).await.expect(204);
    }
    admin.patch(&hidden, json!({"hidden": true})).await.expect(200);
    admin.delete(&format!("{album}/keys/{}", revoked["id"].as_str().unwrap())).await.expect(204);
    for role in ROLES {
        deployment.kill(role).await;
    }
    let later_migration = "create type later_kind as enum ('a');
        create table of_a_later_release (id serial, album uuid references albums, kind later_kind)
            partition by list (kind);
        create table later_part partition of of_a_later_release default";
    sqlx::raw_sql(later_migration).execute(&deployment.database).await.unwrap();

    let dump = folder.path().join("mekiki.dump");
    let whole = fs::read(&dump).unwrap();
    fs::write(&dump, &whole[..whole.len() - 100]).unwrap();
    assert!(!restore(&url).await);
    assert_eq!(deployment.count("select count(*) from media").await, 4, "a broken dump changes nothing");
    fs::write(&dump, whole).unwrap();
    assert!(restore(&url).await);
    assert_eq!(deployment.count("select count(to_regclass('of_a_later_release'))").await, 0);

    migrate(&deployment).await;
    for role in ROLES {
        deployment.revive(role).await;
    }
    assert_published_once(&deployment, &[unfinished]).await;
    assert_eq!(admin.get(&finished).await.expect(200), record);
    admin.get(&later).await.expect(404);
    for (path, status) in [(&finished, 200), (&deleted, 404), (&hidden, 404), (&person, 404)] {
        reader.get(path).await.expect(status);
        admin.get(path).await.expect(200);
    }
    Caller::new(&admin.base, revoked["secret"].as_str().unwrap()).get(&album).await.expect(401);
    let store = Store::new(deployment.database.clone(), deployment.objects.clone());
    store.sweep(jiff::Timestamp::MAX).await.unwrap();
    let keys = deployment.keys_under("albums/").await;
    assert_eq!(keys.iter().filter(|key| key.contains("/originals/")).count(), 4);

    let new_folder = tempfile::tempdir().unwrap();
    let new_server = Postgres::start(new_folder.path()).await.unwrap();
    let new_url = set_up_as_compose_does(&new_server);
    assert!(restore(&new_url).await, "into a database without tables");
    deployment.database = mekiki_store::connect(&new_url, 1).unwrap();
    sqlx::raw_sql("truncate albums restart identity cascade").execute(&deployment.database).await.unwrap();
    assert!(restore(&new_url).await, "into a newly migrated one");
    assert_eq!(deployment.count("select count(*) from media where not hidden").await, 4);
    assert_eq!(deployment.count("select count(*) from album_keys").await, 0, "any may have been revoked");
    let mut as_dumped = std::process::Command::new(checkout::path("deploy/postgres/restore.sh"));
    output_of(as_dumped.args([&new_url, "--as-dumped"]).stdin(fs::File::open(dump).unwrap()));
    assert_eq!(deployment.count("select count(*) from album_keys").await, 2);
}
