//! A migrated database for one test.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use mekiki_servers::Postgres;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::OnceCell;

use super::pooler::Pooler;
use super::shared::{remove_at_exit, shared};

const TEMPLATE: &str = "migrated";

pub struct Database {
    /// Straight to the server.
    pub url: String,
    pub pooler: Pooler,
    /// `None` where the server is shared with other tests.
    #[allow(dead_code, reason = "the system tests stop it")]
    pub own_server: Option<Postgres>,
}

impl Database {
    /// A copy of a template, which is far quicker to make than a server.
    pub async fn cloned(folder: &Path) -> Self {
        let url = new_database(TEMPLATE).await;
        Self { pooler: Pooler::before(&url, folder).await, url, own_server: None }
    }

    /// For a test that stops the server, configures it, or reads its log.
    pub async fn on_own_server(folder: &Path) -> Self {
        let postgres = Postgres::start(folder).await.unwrap();
        let url = postgres.url();
        migrate(&url).await;
        Self { pooler: Pooler::before(&url, folder).await, url, own_server: Some(postgres) }
    }
}

/// The address of a database on the shared server that has nothing in it.
pub async fn empty_database() -> String {
    new_database("template0").await
}

async fn new_database(template: &str) -> String {
    static SERVER: OnceCell<Postgres> = OnceCell::const_new();
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let (server, name) =
        (shared(&SERVER, start_server).await, format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed)));
    execute(&server.url(), &format!("create database {name} template {template}")).await;
    server.url_of(&name)
}

async fn start_server() -> Postgres {
    let folder = tempfile::tempdir().unwrap().keep();
    let mut postgres = Postgres::start(&folder).await.unwrap();
    remove_at_exit(folder);
    remove_at_exit(postgres.url().parse::<PgConnectOptions>().unwrap().get_socket().unwrap());
    for setting in ["max_connections = 1000", "fsync = off"] {
        execute(&postgres.url(), &format!("alter system set {setting}")).await;
    }
    postgres.service.stop().await;
    postgres.restart().await.unwrap();
    execute(&postgres.url(), &format!("create database {TEMPLATE}")).await;
    migrate(&postgres.url_of(TEMPLATE)).await;
    postgres
}

async fn migrate(url: &str) {
    let pool = mekiki_store::connect(url, 1).unwrap();
    let (first, second) = tokio::join!(mekiki_store::migrate(&pool), mekiki_store::migrate(&pool));
    first.and(second).expect("migrations may race");
}

pub async fn execute(url: &str, sql: &str) {
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::query(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}
