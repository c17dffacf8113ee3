//! Real servers, and the words to use them as a caller would.

mod album;
mod caller;
mod deployment;
pub mod garage;
pub mod manual;
pub mod media;
mod models;
#[path = "../../../../crates/store/tests/rules/harness/mod.rs"]
#[allow(dead_code, reason = "the store's own tests use the rest")]
mod stored;

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;

pub use self::album::{Album, id_of};
pub use self::caller::{Answer, Caller};
pub use self::deployment::{Deployment, Part};
pub use self::garage::Garage;
pub use self::models::{default_model, onnx, python};
pub use self::stored::ports::free_port;
pub use self::stored::waiting::{PATIENCE, eventually};
pub use self::stored::{Stored, built_in, model_folders, objects};

/// The smallest pipeline, for tests in which the models do not matter.
pub const LITE: (&str, &str) = ("MEKIKI_FIRST_PIPELINE", "lite-2");

/// The binary, with none of the developer's own settings but the models.
pub fn mekiki(data: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mekiki"));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("AWS_")
            || text.starts_with("OTEL_")
            || (text.starts_with("MEKIKI_") && text != "MEKIKI_MODELS_DIR")
        {
            command.env_remove(&name);
        }
    }
    command
        .env("MEKIKI_DATA_DIR", data)
        .env("MEKIKI_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("MEKIKI_MIN_FREE_MB", "50").kill_on_drop(true);
    command
}

pub fn http() -> reqwest::Client {
    mekiki::install_tls_provider();
    reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(90)).build().unwrap()
}
