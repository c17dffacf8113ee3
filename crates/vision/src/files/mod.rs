//! Finds a model's file by its digest: in the user's folder, in the cache, or at its maker's address.

mod catalog;
mod download;
mod missing;
mod scene_labels;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;

use mekiki_domain::ids::{is_sha256, read_sha256, sha256_hex};
use mekiki_domain::pipeline::ModelFile;

pub use self::catalog::{Defaults, SOURCES, Source};
pub(crate) use self::catalog::{RESNET_DIGEST, SFACE_DIGEST, SIGLIP_DIGEST, is_default, tolerates_bf16};
use self::missing::MissingFile;
pub use self::missing::MissingModels;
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

    /// Where a default model is, if it is here and whole.
    pub fn copy_of(&self, source: &Source) -> Option<PathBuf> {
        Some(self.find(source.file, source.digests).ok()?.0)
    }

    /// Where each of the models is, by its name. Those that are missing download at once, and a failure names them all.
    pub fn gather(
        &self,
        models: impl IntoIterator<Item = ModelFile>,
    ) -> Result<BTreeMap<String, PathBuf>, VisionError> {
        let models = BTreeMap::from_iter(models.into_iter().map(|model| (model.file.clone(), model)));
        let outcomes = thread::scope(|scope| {
            let searches = Vec::from_iter(models.values().map(|model| scope.spawn(|| self.path(model))));
            Vec::from_iter(searches.into_iter().map(|search| search.join().expect("a search does not panic")))
        });
        let (mut paths, mut missing) = (BTreeMap::new(), Vec::new());
        for (name, outcome) in models.into_keys().zip(outcomes) {
            match outcome {
                Err(VisionError::ModelMissing(MissingModels { files, .. })) => missing.extend(files),
                outcome => drop(paths.insert(name, outcome?)),
            }
        }
        if missing.is_empty() { Ok(paths) } else { Err(self.missing(missing)) }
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
        self.obtain(model, catalog::source_of(&model.file))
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

    /// The first copy of `file` with one of the `accepted` digests, or else what is wrong with the copies that there are.
    fn find(&self, file: &str, accepted: &[&str]) -> Result<(PathBuf, ModelFile), Vec<String>> {
        let mut reasons = Vec::new();
        for path in self.given.iter().chain([&self.cache]).map(|folder| folder.join(file)) {
            match self.remembered_digest(&path) {
                Ok(sha256) if accepted.contains(&sha256.as_str()) => {
                    return Ok((path, ModelFile { file: file.to_owned(), sha256 }));
                }
                Ok(_) => reasons.push(format!("{} is damaged, or is another model", path.display())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => reasons.push(format!("{} is unreadable: {error}", path.display())),
            }
        }
        Err(reasons)
    }

    /// Finds the model, or else downloads it.
    fn obtain(&self, model: &ModelFile, source: Option<&Source>) -> Result<PathBuf, VisionError> {
        let ModelFile { file, sha256 } = model;
        let mut reasons = match self.find(file, &[sha256]) {
            Ok((path, _)) => return Ok(path),
            Err(reasons) => reasons,
        };
        reasons.iter().for_each(|reason| tracing::warn!("{reason}"));
        let source = source.filter(|source| source.digests[0] == sha256);
        match source {
            Some(source) => match download::fetch(source, &self.lock_entry(file)?) {
                Ok(()) => return Ok(self.cache.join(file)),
                Err(failures) => reasons.extend(failures),
            },
            None => reasons.push(format!("no known address has the SHA-256 {sha256}")),
        }
        Err(self.missing(vec![MissingFile::new(file, source, reasons)]))
    }

    fn missing(&self, files: Vec<MissingFile>) -> VisionError {
        let folder = self.given.as_ref().unwrap_or(&self.cache).clone();
        VisionError::ModelMissing(MissingModels { files, folder })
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
