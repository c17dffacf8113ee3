//! PgBouncer in transaction mode, which all tests go through if `MEKIKI_TEST_PGBOUNCER` is set.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use mekiki_servers::Service;
use rustix::process::Signal;
use sqlx::postgres::PgConnectOptions;
use tokio::process::Command;

use super::ports::free_port;

/// How mekiki reaches Postgres, apart from migrating it.
pub struct Pooler {
    pub url: String,
    _service: Option<Service>,
}

impl Pooler {
    pub async fn before(url: &str, folder: &Path) -> Self {
        if std::env::var_os("MEKIKI_TEST_PGBOUNCER").is_none() {
            return Self { url: url.to_owned(), _service: None };
        }
        let direct: PgConnectOptions = url.parse().unwrap();
        let (socket, port, file) = (direct.get_socket().unwrap(), free_port(), folder.join("pgbouncer.ini"));
        // It refuses to run as root, and must then reach the socket as another user.
        let user = if rustix::process::geteuid().is_root() { "user = nobody" } else { "" };
        std::fs::set_permissions(socket, PermissionsExt::from_mode(0o711)).unwrap();
        // Round robin gives each transaction another connection, so that nothing works by luck.
        let settings = format!(
            "[databases]\npostgres = host={} dbname={} user=mekiki\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = any\npool_mode = transaction\nmax_prepared_statements = 200\n\
             server_round_robin = 1\nmin_pool_size = 3\nserver_login_retry = 1\nquery_wait_timeout = 10\n{user}\n",
            socket.display(),
            direct.get_database().unwrap()
        );
        std::fs::write(&file, settings).unwrap();
        let mut service = Service::new("pgbouncer", folder, Signal::KILL, move || {
            let mut command = Command::new("pgbouncer");
            command.arg(&file);
            Ok(command)
        });
        service.spawn().await.unwrap();
        let listens = || async { tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok() };
        service.until_ready(listens).await.unwrap();
        Self {
            url: format!("postgres://mekiki@127.0.0.1:{port}/postgres?sslmode=disable"),
            _service: Some(service),
        }
    }
}
