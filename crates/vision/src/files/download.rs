//! Downloads a model into the cache, with a progress bar.

use std::error::Error;
use std::io::Read;
use std::iter::successors;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mekiki_domain::ids::sha256_hex;

use super::catalog::Source;
use super::{CacheEntry, digest_of};

/// Five times the largest default model: a server that never stops cannot fill the memory.
const LARGEST_MODEL_BYTES: u64 = 256 << 20;

/// The blocking client applies this to each read, so a slow line still finishes.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub(super) fn fetch(source: &Source, entry: &CacheEntry) -> Result<(), String> {
    let wanted = source.digests[0];
    // Whoever held the entry before may have fetched it.
    if digest_of(&entry.path).is_ok_and(|digest| digest == wanted) {
        return Ok(());
    }
    let bytes = get(source).map_err(|error| with_causes(&*error))?;
    let digest = sha256_hex(&bytes);
    if digest != wanted {
        return Err(format!("its SHA-256 is {digest}, not {wanted}"));
    }
    entry.replace(&bytes).map_err(|error| format!("cannot write {}: {error}", entry.path.display()))
}

fn get(source: &Source) -> Result<Vec<u8>, Box<dyn Error>> {
    tracing::info!(file = source.file, address = source.address, "downloading a model");
    // This fails only where the process has a provider already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange; the files are public and checked")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::blocking::Client::builder()
        .user_agent(concat!("mekiki/", env!("CARGO_PKG_VERSION")))
        .timeout(LONGEST_SILENCE)
        .build()?;
    let response = client.get(source.address).send()?.error_for_status()?;
    let bar = response
        .content_length()
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?)
        .with_message(source.file.to_owned())
        .with_finish(ProgressFinish::AndClear);
    let mut bytes = Vec::new();
    bar.wrap_read(response).take(LARGEST_MODEL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// reqwest keeps the useful part, such as "connection refused", in the error's sources.
fn with_causes(error: &dyn Error) -> String {
    let messages: Vec<_> = successors(Some(error), |&error| error.source()).map(|e| e.to_string()).collect();
    messages.join(": ")
}
