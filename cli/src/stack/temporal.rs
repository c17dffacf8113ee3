//! Temporal's development server on a SQLite file, with its UI, on loopback.

use std::io;
use std::path::{Path, PathBuf};

use mekiki_servers::{Service, disk, programs};
use mekiki_workflows::{SEARCH_ATTRIBUTES, Temporal, TemporalConfig};
use reqwest::Url;
use rustix::process::Signal;
use tokio::net::TcpStream;
use tokio::process::Command;

use super::listen_preferring;
use crate::settings::cores;

const STATE: &str = "temporal";
const STARTED_ONCE: &str = "started-once";
const USUAL_UI_PORT: u16 = 8233;
/// Another program may take a port between its choice here and the server's bind.
const START_ATTEMPTS: usize = 3;

/// A crash loses nothing with these, a power cut the last moments, which the reconciler makes good.
const SQLITE_PRAGMAS: [&str; 2] = ["journal_mode=WAL", "synchronous=NORMAL"];

const DYNAMIC_CONFIG: [&str; 5] = [
    // The default of 20 polls a second adds up to 50 ms to every step.
    "history.transferProcessorMaxPollRPS=1000",
    // Fairness keys are ignored without this, and order exactly only in one partition.
    "matching.enableFairness=true",
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
    "system.enableActivityEagerExecution=true",
];

pub struct TemporalServer {
    pub service: Service,
    folder: PathBuf,
    wanted_port: u16,
    port: u16,
    ui_port: u16,
}

impl TemporalServer {
    /// Port 0 is any free one.
    pub fn new(folder: &Path, port: u16) -> io::Result<Self> {
        Self::on_free_ports(folder, port, USUAL_UI_PORT)
    }

    pub async fn start(&mut self) -> anyhow::Result<()> {
        for _ in 1..START_ATTEMPTS {
            if self.restart().await.is_ok() {
                return Ok(());
            }
            *self = Self::on_free_ports(&self.folder, self.wanted_port, 0)?;
        }
        self.restart().await
    }

    /// On the same port as before.
    pub async fn restart(&mut self) -> anyhow::Result<()> {
        self.service.spawn().await?;
        let (port, log) = (self.port, self.folder.join("temporal.log"));
        // The server prints its addresses once it has registered the search attributes.
        let is_ready = || async {
            std::fs::read_to_string(&log).is_ok_and(|log| log.contains("UI:"))
                && TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        };
        self.service.until_ready(is_ready).await?;
        Ok(std::fs::write(self.folder.join(STATE).join(STARTED_ONCE), "")?)
    }

    /// It is also stopped while the disk is full. It could save nothing, and would use what is freed
    /// for its log of errors.
    pub async fn keep_alive(&mut self) -> anyhow::Error {
        loop {
            tokio::select! {
                error = self.service.keep_alive() => return error,
                () = disk::until_full(&self.folder) => self.service.kill().await,
            }
            disk::wait_for_room(&self.folder, "temporal").await;
        }
    }

    pub fn address(&self) -> Url {
        loopback(self.port)
    }

    pub fn ui(&self) -> Url {
        loopback(self.ui_port)
    }

    pub fn client(&self) -> Temporal {
        let (address, namespace) = (self.address(), "default".to_owned());
        Temporal::new(TemporalConfig { address, namespace, api_key: None, tls: Default::default() })
    }

    pub fn on_ports(folder: &Path, port: u16, ui_port: u16) -> Self {
        let state = folder.join(STATE);
        // Another stack may take the UI's usual port while this server is down, which must not keep it from starting.
        let launch = move || command(&state, port, listen_preferring(ui_port)?.local_addr()?.port());
        // SQLite survives it, and a graceful stop takes seconds.
        let service = Service::new("temporal", folder, Signal::KILL, launch);
        Self { service, folder: folder.to_owned(), wanted_port: port, port, ui_port }
    }

    fn on_free_ports(folder: &Path, wanted_port: u16, wanted_ui_port: u16) -> io::Result<Self> {
        let taken = |error: io::Error| {
            io::Error::new(error.kind(), format!("Temporal's port {wanted_port}: {error}"))
        };
        let held = std::net::TcpListener::bind(("127.0.0.1", wanted_port)).map_err(taken)?;
        let held_ui = listen_preferring(wanted_ui_port)?;
        Ok(Self {
            wanted_port,
            ..Self::on_ports(folder, held.local_addr()?.port(), held_ui.local_addr()?.port())
        })
    }
}

fn command(state: &Path, port: u16, ui_port: u16) -> anyhow::Result<Command> {
    // A first start that was cut short leaves half a schema, which the server cannot finish.
    if !state.join(STARTED_ONCE).exists() {
        std::fs::remove_dir_all(state).ok();
    }
    std::fs::create_dir_all(state)?;
    let mut command = programs::command("temporal");
    // A relative name, since the server pastes it into a URL.
    command.current_dir(state).args([
        "server",
        "start-dev",
        "--ip",
        "127.0.0.1",
        "--db-filename",
        "temporal.db",
    ]);
    command.args(["--port", &port.to_string(), "--ui-port", &ui_port.to_string(), "--log-level", "error"]);
    command.args(SQLITE_PRAGMAS.iter().flat_map(|pragma| ["--sqlite-pragma", pragma]));
    command.args(DYNAMIC_CONFIG.iter().flat_map(|value| ["--dynamic-config-value", value]));
    command.args(SEARCH_ATTRIBUTES.iter().map(|key| format!("--search-attribute={}=Keyword", key.name())));
    command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    // Go's idle threads spin, which takes a tenth of the server's time. The workers need the other cores first.
    command.env("GOMAXPROCS", cores().div_ceil(2).to_string());
    Ok(command)
}

fn loopback(port: u16) -> Url {
    format!("http://127.0.0.1:{port}").parse().expect("a port makes a valid address")
}
