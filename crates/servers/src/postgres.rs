//! PostgreSQL on a private Unix socket, with no network address at all.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::programs;
use crate::service::Service;

const USER: &str = "mekiki";
/// `nobody`, since Postgres refuses to run as root.
const STAND_IN_FOR_ROOT: u32 = 65534;

const SETTINGS: [&str; 5] = [
    "listen_addresses=",
    // Statements hold file names, which do not belong in a log.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
    // Compiling a plan never pays here.
    "jit=off",
    // Its own recovery would start on a disk that is still full, and Postgres 18 hangs if that fails.
    "restart_after_crash=off",
];

pub struct Postgres {
    pub service: Service,
    cluster: PathBuf,
    /// Holds the socket, whose path may have about 100 bytes: too few for some data folders.
    socket: TempDir,
}

impl Postgres {
    pub async fn start(folder: &Path) -> anyhow::Result<Self> {
        let cluster = folder.join("postgres");
        if !cluster.exists() {
            create_cluster(&cluster).await?;
        }
        let private = fs::Permissions::from_mode(0o700);
        let socket = tempfile::Builder::new().prefix("mekiki-").permissions(private).tempdir_in("/tmp")?;
        let (data, socket_folder) = (cluster.clone(), socket.path().to_owned());
        // SIGINT is the fast shutdown, which does not wait for clients.
        let service = Service::new("postgres", folder, Signal::INT, move || {
            // The lock says that no server is left, but the id in this file may be in use again.
            fs::remove_file(data.join("postmaster.pid")).ok();
            fs::remove_file(socket_folder.join(".s.PGSQL.5432.lock")).ok();
            let mut command = unprivileged("postgres");
            command.arg("-D").arg(&data).arg("-k").arg(&socket_folder).args(["-p", "5432"]);
            command.args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
            Ok(command)
        });
        let mut postgres = Self { service, cluster, socket };
        postgres.restart().await?;
        Ok(postgres)
    }

    pub async fn restart(&mut self) -> anyhow::Result<()> {
        self.service.spawn().await?;
        // The eighth line of this file is the server's state, which is what pg_ctl waits on too.
        let status = self.cluster.join("postmaster.pid");
        let is_ready = || async {
            fs::read_to_string(&status).is_ok_and(|text| text.lines().nth(7).map(str::trim) == Some("ready"))
        };
        self.service.until_ready(is_ready).await
    }

    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    pub fn url_of(&self, database: &str) -> String {
        format!(
            "postgres:///{database}?host={}&port=5432&user={USER}&sslmode=disable",
            self.socket.path().display()
        )
    }
}

/// Made under another name first, so that an interrupted start leaves no incomplete cluster.
async fn create_cluster(cluster: &Path) -> anyhow::Result<()> {
    let draft = cluster.with_extension("new");
    fs::remove_dir_all(&draft).ok();
    let mut initdb = unprivileged("initdb");
    initdb
        .arg("-D")
        .arg(&draft)
        .args(["-U", USER, "--auth=trust", "--encoding=UTF8", "--locale=C"])
        .kill_on_drop(true);
    let output = initdb.output().await.context("cannot run initdb; is PostgreSQL installed and on PATH?")?;
    ensure!(output.status.success(), "initdb failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(fs::rename(draft, cluster)?)
}

fn unprivileged(program: &str) -> Command {
    let mut command = programs::command(program);
    command.current_dir("/").env("LC_ALL", "C");
    if rustix::process::geteuid().is_root() {
        leave_root(&mut command);
    }
    command
}

/// The server keeps the capability to ignore file permissions, since its programs and its data may be in
/// root's home folder. Unlike a user namespace, this works in an ordinary container.
#[cfg(target_os = "linux")]
fn leave_root(command: &mut Command) {
    use rustix::process::{Gid, Uid};
    use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
    let step_down = || {
        let kept = CapabilitySet::DAC_OVERRIDE;
        thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)?;
        thread::set_thread_groups(&[])?;
        thread::set_thread_gid(Gid::from_raw(STAND_IN_FOR_ROOT))?;
        thread::set_thread_uid(Uid::from_raw(STAND_IN_FOR_ROOT))?;
        thread::set_capabilities(
            None,
            CapabilitySets { effective: kept, permitted: kept, inheritable: kept },
        )?;
        Ok(thread::configure_capability_in_ambient_set(kept, true)?)
    };
    // SAFETY: the closure only makes system calls, and allocates nothing.
    unsafe { command.pre_exec(step_down) };
}

#[cfg(not(target_os = "linux"))]
fn leave_root(command: &mut Command) {
    command.uid(STAND_IN_FOR_ROOT).gid(STAND_IN_FOR_ROOT);
}
