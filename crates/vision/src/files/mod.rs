//! Finds a model's file by its digest: in the user's folder, in the cache, or at its maker's address.

mod catalog;
mod download;
mod scene_labels;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mekiki_domain::ids::{is_sha256, read_sha256, sha256_hex};
use mekiki_domain::pipeline::ModelFile;

pub use self::catalog::Defaults;
use self::catalog::Source;
pub(crate) use self::catalog::{RESNET_DIGEST, SFACE_DIGEST, SIGLIP_DIGEST, is_default, tolerates_bf16};
use crate::VisionError;

const SLOW_TO_HASH_BYTES: u64 = 100_000_000;

#[derive(Clone, Debug)]
pub struct ModelFolders {
    /// `MEKIKI_MODELS_DIR`: read first and never written.
    pub given: Option<PathBuf>,
    /// Downloads and converted graphs. Any number of processes may share it.
    pub cache: PathBuf,
}

/// The sole right, among all processes, to write one file of the cache.
pub(crate) struct CacheEntry {
    pub path: PathBuf,
    _lock: File,
}

impl ModelFolders {
    /// Whether the model is neither a default one nor installed.
    pub fn lacks(&self, model: &ModelFile) -> bool {
        let is_default = catalog::source_of(&model.file)
            .is_some_and(|source| source.digests.contains(&model.sha256.as_str()));
        !is_default && !self.cache.join(installed_name(model)).exists()
    }

    /// Keeps an operator's own model in the cache, under its digest.
    pub fn install(&self, model: &ModelFile, bytes: &[u8]) -> Result<(), VisionError> {
        if sha256_hex(bytes) != model.sha256 {
            return Err(VisionError::unusable(&model.file, "its stored bytes have another SHA-256"));
        }
        let entry = self.lock_entry(&installed_name(model))?;
        entry.replace(bytes).map_err(VisionError::disk(&entry.path))
    }

    /// The bytes of exactly this model.
    pub(crate) fn read(&self, model: &ModelFile) -> Result<Vec<u8>, VisionError> {
        let path = self.path(model)?;
        fs::read(&path).map_err(VisionError::disk(&path))
    }

    /// Where exactly this model is, once it is downloaded.
    pub(crate) fn path(&self, model: &ModelFile) -> Result<PathBuf, VisionError> {
        check_name(model)?;
        let installed = self.cache.join(installed_name(model));
        if installed.exists() {
            return Ok(installed);
        }
        Ok(self.obtain(&model.file, &[&model.sha256], catalog::source_of(&model.file))?.0)
    }

    /// Hashing 1.5 GB takes seconds, so a digest is remembered until its file changes.
    fn remembered_digest(&self, path: &Path) -> io::Result<String> {
        let found = fs::metadata(path)?;
        let state = format!("{} {} {}.{}", path.display(), found.len(), found.ctime(), found.ctime_nsec());
        let note = self.cache.join(format!("{}.digest", sha256_hex(state)));
        if let Some(digest) = fs::read_to_string(&note).ok().filter(|digest| is_sha256(digest)) {
            return Ok(digest);
        }
        let digest = digest_of(path)?;
        if found.len() >= SLOW_TO_HASH_BYTES {
            fs::write(note, &digest).ok();
        }
        Ok(digest)
    }

    /// Waits while another thread or process holds the entry.
    pub(crate) fn lock_entry(&self, name: &str) -> Result<CacheEntry, VisionError> {
        let lock = || {
            fs::create_dir_all(&self.cache)?;
            let file = File::create(self.cache.join(format!("{name}.lock")))?;
            file.lock().map(|()| file)
        };
        Ok(CacheEntry { path: self.cache.join(name), _lock: lock().map_err(VisionError::disk(&self.cache))? })
    }

    /// The first copy of `file` with one of the `accepted` digests.
    fn obtain(
        &self,
        file: &str,
        accepted: &[&str],
        source: Option<&Source>,
    ) -> Result<(PathBuf, ModelFile), VisionError> {
        let found = |path, sha256| Ok((path, ModelFile { file: file.to_owned(), sha256 }));
        let mut reasons = Vec::new();
        for path in self.given.iter().chain([&self.cache]).map(|folder| folder.join(file)) {
            let reason = match self.remembered_digest(&path) {
                Ok(digest) if accepted.contains(&digest.as_str()) => return found(path, digest),
                Ok(digest) => format!("{} has the wrong SHA-256, {digest}", path.display()),
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => format!("{} is unreadable: {error}", path.display()),
            };
            tracing::warn!("{reason}");
            reasons.push(reason);
        }
        let downloadable = source.filter(|source| accepted.contains(&source.digests[0]));
        match downloadable {
            Some(source) => match download::fetch(source, &self.lock_entry(file)?) {
                Ok(()) => return found(self.cache.join(file), source.digests[0].to_owned()),
                Err(error) => reasons.push(format!("the download failed: {error}")),
            },
            None => reasons.push(format!("no known address has the SHA-256 {}", accepted.join(" or "))),
        }
        Err(VisionError::ModelMissing {
            file: file.to_owned(),
            address: downloadable.map_or("whoever made the pipeline", |source| source.address).to_owned(),
            folder: self.given.as_ref().unwrap_or(&self.cache).clone(),
            reason: reasons.join("; "),
        })
    }
}

impl CacheEntry {
    /// Readers see the old file or the whole new one, even after a power cut.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let partial = self.path.with_added_extension("part");
        let mut file = File::create(&partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(partial, &self.path)
    }
}

/// A pipeline's file names and digests become paths, so they must not lead out of the folders.
pub(crate) fn check_name(model: &ModelFile) -> Result<(), VisionError> {
    if Path::new(&model.file).file_name() != Some(model.file.as_ref()) {
        return Err(VisionError::unusable(&model.file, "its name is not a plain file name"));
    }
    hex::decode_to_slice(&model.sha256, &mut [0; 32])
        .map_err(|_| VisionError::unusable(&model.file, "its digest is not a SHA-256 in hexadecimal"))
}

fn installed_name(model: &ModelFile) -> String {
    format!("{}.model", model.sha256)
}

fn digest_of(path: &Path) -> io::Result<String> {
    read_sha256(File::open(path)?)
}
