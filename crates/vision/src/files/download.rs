//! Downloads a model into the cache, with a progress bar. An interrupted download resumes.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};
use std::iter::successors;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::StatusCode;
use reqwest::header::RANGE;

use super::catalog::{HUGGING_FACE, Source};
use super::{CacheEntry, digest_of};

/// Above the largest default model: a server that never stops cannot fill the disk.
const LARGEST_MODEL_BYTES: u64 = 2 << 30;

/// The blocking client applies this to each read, so a slow line still finishes.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

const CONNECTING_PATIENCE: Duration = Duration::from_secs(15);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Fails with what went wrong at each address.
pub(super) fn fetch(source: &Source, entry: &CacheEntry) -> Result<(), Vec<String>> {
    // Whoever held the entry before may have fetched it.
    if digest_of(&entry.path).is_ok_and(|digest| digest == source.digests[0]) {
        return Ok(());
    }
    let mut failures = Vec::new();
    for address in source.addresses {
        match fetch_from(&mirrored(address, std::env::var("HF_ENDPOINT").ok()), source, entry) {
            Ok(()) => return Ok(()),
            Err(why) => failures.push(format!("the download failed: {why}")),
        }
    }
    failures.dedup();
    Err(failures)
}

fn fetch_from(address: &str, source: &Source, entry: &CacheEntry) -> Result<(), String> {
    let partial = entry.path.with_added_extension("download");
    let length = || fs::metadata(&partial).map_or(0, |found| found.len());
    // Again for as long as each try gets further.
    loop {
        let before = length();
        match append_rest(address, source.file, &partial, before) {
            Ok(()) => break,
            Err(error) if length() <= before => return Err(root_cause(&*error)),
            Err(error) => tracing::warn!(file = source.file, "resuming a download: {}", root_cause(&*error)),
        }
    }
    let digest = digest_of(&partial).map_err(|error| error.to_string())?;
    if digest != source.digests[0] {
        fs::remove_file(&partial).ok();
        return Err("the server sent another file".to_owned());
    }
    fs::rename(partial, &entry.path)
        .map_err(|error| format!("cannot write {}: {error}", entry.path.display()))
}

/// `mirror` is the value of `HF_ENDPOINT`.
pub(super) fn mirrored(address: &str, mirror: Option<String>) -> String {
    match address.strip_prefix(HUGGING_FACE).zip(mirror.filter(|mirror| !mirror.is_empty())) {
        Some((path, mirror)) => format!("{}/{path}", mirror.trim_end_matches('/')),
        None => address.to_owned(),
    }
}

fn append_rest(address: &str, name: &str, partial: &Path, have: u64) -> Result<(), Box<dyn Error>> {
    tracing::info!(file = name, address, "downloading a model");
    // This fails only where the process has a provider already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange; the files are public and checked")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::blocking::Client::builder()
        .user_agent(concat!("mekiki/", env!("CARGO_PKG_VERSION")))
        .timeout(LONGEST_SILENCE)
        .connect_timeout(CONNECTING_PATIENCE)
        .build()?;
    let request = client.get(address);
    let response = if have > 0 { request.header(RANGE, format!("bytes={have}-")) } else { request }.send()?;
    if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
        return Ok(());
    }
    let response = response.error_for_status().map_err(reqwest::Error::without_url)?;
    // A server may ignore the range, and send it all.
    let start = if response.status() == StatusCode::PARTIAL_CONTENT { have } else { 0 };
    let mut file = File::options().create(true).append(true).open(partial)?;
    file.set_len(start)?;
    let bar = response
        .content_length()
        .map_or_else(ProgressBar::no_length, |rest| ProgressBar::new(start + rest))
        .with_position(start)
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?)
        .with_message(name.to_owned())
        .with_finish(ProgressFinish::AndClear);
    let mut rest = BARS.add(bar).wrap_read(response).take(LARGEST_MODEL_BYTES.saturating_sub(start));
    io::copy(&mut rest, &mut file)?;
    Ok(file.sync_all()?)
}

/// reqwest keeps the useful part, such as "connection refused", in the error's last source.
fn root_cause(error: &dyn Error) -> String {
    successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
