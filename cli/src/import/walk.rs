//! Finding the media files under the paths that a user gave.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use mekiki_api::problem::LONGEST_TEXT;
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::{read_sha256, sha256_hex};
use mekiki_domain::upload::{Place, fingerprint};
use mekiki_store::objects::modification_time;
use walkdir::WalkDir;

use super::sidecars::{Sidecars, comparable};
use super::takeout;
use crate::data_folder::DataFolder;

/// A file with one of these names is taken for media, and rejected visibly if it is not.
const MEDIA_EXTENSIONS: &str = "jpg jpeg jpe jfif mpo heic heif hif avif png webp gif tif tiff bmp jxl \
    dng cr2 cr3 crw nef nrw arw srf sr2 orf rw2 raf pef srw \
    mp4 m4v mov qt 3gp 3g2 avi mts m2ts mkv webm mpg mpeg wmv dv flv m2t";
/// Written beside media by cameras and apps. Some of them are small copies of the medium itself.
const SIDECAR_EXTENSIONS: &str = "json xmp aae thm lrv lrf pp3 dop modd moff cpi mpl bdm";
const SYSTEM_NAMES: &[&str] = &[
    "thumbs.db",
    "ehthumbs.db",
    "desktop.ini",
    "@eadir",
    "@recycle",
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "system volume information",
    "__macosx",
    "lost+found",
];
/// The libraries of Apple's Photos, iPhoto and Aperture. All else in them is reductions, face crops and databases.
const LIBRARY_EXTENSIONS: [&str; 4] = ["photoslibrary", "photolibrary", "migratedphotolibrary", "aplibrary"];
const LIBRARY_ORIGINALS: [&str; 2] = ["originals", "masters"];
const PACKED: &str =
    "it is an archive. Unpack it, with all its other parts, into one folder, and add that folder";
/// Enough for the signature of every format that mekiki reads.
const SNIFFED_BYTES: u64 = 1024;

#[derive(Default)]
pub struct Found {
    pub(super) files: Vec<FoundFile>,
    pub(super) trashed: Vec<FoundFile>,
    /// Absolute. All files that were found in a folder lie below one of these.
    pub(super) folders: Vec<String>,
    pub(super) passed: Passed,
}

impl Found {
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.files.into_iter().map(|file| file.absolute).collect()
    }
}

#[derive(Clone)]
pub(super) struct FoundFile {
    pub given: PathBuf,
    pub absolute: PathBuf,
    /// How many of the last parts of `given` lie below the folder that was named.
    pub depth: usize,
    pub size: u64,
    pub modified: Timestamp,
    /// From its sidecars.
    pub known: Known,
}

/// What the walk passed over.
#[derive(Default)]
pub(super) struct Passed {
    pub sidecars: usize,
    /// A system folder counts once.
    pub system: usize,
    pub other: usize,
    pub unreadable: Vec<String>,
}

impl FoundFile {
    /// The path to register, unless the bytes have to be sent: JSON cannot carry every file name.
    pub fn reference(&self, copy: bool) -> Option<&str> {
        self.absolute.to_str().filter(|_| !copy)
    }

    /// Its path below the folder that was named.
    pub fn folder(&self) -> Option<String> {
        let mut names = Vec::from_iter(
            self.given.iter().rev().take(self.depth).skip(1).map(|name| name.to_string_lossy()),
        );
        names.reverse();
        Some(names.join("/")).filter(|folder| (1..=LONGEST_TEXT).contains(&folder.len()))
    }

    /// It blocks. `None` if the file cannot be read.
    pub fn sha256(&self) -> Option<String> {
        fs::File::open(&self.absolute).and_then(read_sha256).ok()
    }

    /// A copy's differs from a reference's, so that `--copy` does copy what was only referenced before.
    pub fn fingerprint(&self, copy: bool) -> String {
        let path = match self.reference(copy) {
            Some(path) => path.to_owned(),
            None => sha256_hex(self.absolute.as_os_str().as_encoded_bytes()),
        };
        fingerprint(&Place::File { path, size: self.size, modified: self.modified }, None, &self.known)
    }
}

#[derive(Default)]
struct Walk {
    found: Found,
    sidecars: Sidecars,
    /// By device and inode, which ends link loops and folders given twice.
    folders: HashSet<(u64, u64)>,
}

pub(super) fn find(paths: &[PathBuf], data_folder: &Path) -> Found {
    let mut walk = Walk::default();
    let data_folder = fs::canonicalize(data_folder).ok();
    for root in paths {
        if data_folder
            .as_ref()
            .is_some_and(|data| fs::canonicalize(root).is_ok_and(|root| root.starts_with(data)))
        {
            walk.found.passed.system += 1;
            continue;
        }
        let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) => {
                    let enters = walk.visit(entry.path(), &metadata, entry.depth());
                    if !enters && metadata.is_dir() {
                        entries.skip_current_dir();
                    } else if enters && (entry.depth() == 0 || entry.path_is_symlink()) {
                        let absolute = fs::canonicalize(entry.path()).ok();
                        walk.found
                            .folders
                            .extend(absolute.and_then(|path| path.into_os_string().into_string().ok()));
                    }
                }
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => walk.note_unreadable(error.path().unwrap_or(root), error.io_error()),
            }
        }
    }
    walk.read_sidecars();
    walk.found
}

impl Walk {
    /// Takeout gives a Live Photo's clip no sidecar, so that goes wherever the photo of its name went.
    fn read_sidecars(&mut self) {
        let files = std::mem::take(&mut self.found.files);
        let sidecars = Vec::from_iter(files.iter().map(|file| self.sidecars.of(&file.given)));
        // The two may lie in different parts of the export.
        let name = |path: &Path| {
            let folder = path.parent().unwrap_or(path);
            let folder =
                takeout::path_within(folder).unwrap_or_else(|| folder.to_string_lossy().into_owned());
            (folder, comparable(&path.file_name().unwrap_or_default().to_string_lossy()))
        };
        let stem = |path: &Path| name(&path.with_extension(""));
        let put_away =
            files.iter().zip(&sidecars).filter(|(_, sidecar)| sidecar.trashed || sidecar.known.hidden);
        let put_away =
            HashMap::<_, _>::from_iter(put_away.map(|(file, sidecar)| (stem(&file.given), sidecar.clone())));
        for (mut file, mut sidecar) in files.into_iter().zip(sidecars) {
            // A Pixel phone's `a.MP.jpg` has the clip `a.MP`.
            let names = [stem(&file.given), name(&file.given)];
            let photo = names.iter().find_map(|name| put_away.get(name));
            if let Some(photo) = photo.filter(|_| sidecar.known.if_any().is_none() && !sidecar.trashed) {
                (sidecar.trashed, sidecar.known.hidden) = (photo.trashed, photo.known.hidden);
            }
            file.known = sidecar.known;
            if sidecar.trashed { &mut self.found.trashed } else { &mut self.found.files }.push(file);
        }
    }

    /// Whether to take the entry. One that the user named is taken even where a walk would doubt it.
    fn visit(&mut self, path: &Path, metadata: &Metadata, depth: usize) -> bool {
        let named = depth == 0;
        let lower =
            |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, extension) = (lower(path.file_name()), lower(path.extension()));
        let among = |extensions: &str| extensions.split_whitespace().any(|known| known == extension);
        let in_library =
            LIBRARY_EXTENSIONS.contains(&lower(path.parent().and_then(Path::extension)).as_str());
        let is_reduction = in_library && !named && !LIBRARY_ORIGINALS.contains(&name.as_str());
        let (passed, is_system) =
            (&mut self.found.passed, is_reduction || SYSTEM_NAMES.contains(&name.as_str()));
        if (!named && name.starts_with('.')) || is_system || (metadata.is_dir() && DataFolder::is_at(path)) {
            passed.system += 1;
        } else if metadata.is_dir() {
            self.sidecars.note_folder(path);
            return self.folders.insert((metadata.dev(), metadata.ino()));
        } else if among(SIDECAR_EXTENSIONS) {
            passed.sidecars += 1;
        } else if !metadata.is_file() {
            passed.other += 1;
        } else if among("zip tgz") && (named || takeout::is_archive(path)) {
            passed.unreadable.push(format!("{}: {PACKED}", path.display()));
        } else if let Err(error) = self.take_if_media(path, metadata, depth, named || among(MEDIA_EXTENSIONS))
        {
            self.note_unreadable(path, Some(&error));
        }
        false
    }

    fn take_if_media(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        depth: usize,
        surely: bool,
    ) -> std::io::Result<()> {
        if !surely {
            let mut start = Vec::new();
            fs::File::open(path)?.take(SNIFFED_BYTES).read_to_end(&mut start)?;
            if !infer::is_image(&start) && !infer::is_video(&start) {
                self.found.passed.other += 1;
                return Ok(());
            }
        }
        self.found.files.push(FoundFile {
            given: path.to_owned(),
            absolute: fs::canonicalize(path)?,
            depth,
            size: metadata.len(),
            modified: modification_time(metadata),
            known: Known::default(),
        });
        Ok(())
    }

    fn note_unreadable(&mut self, path: &Path, error: Option<&std::io::Error>) {
        let reason = error.map(ToString::to_string).unwrap_or_default();
        self.found.passed.unreadable.push(format!("{}: {reason}", path.display()));
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn takes_media_counts_the_rest_and_survives_links() {
        let root = tempfile::tempdir().unwrap();
        let photo = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/cat.jpg")).unwrap();
        let data = DataFolder::at(root.path().join("data")).unwrap();
        data.create().unwrap();
        for (name, bytes) in [
            ("2024/a.JPG", &b"broken, but named as a photo"[..]),
            ("2024/no extension", &photo),
            ("2024/a.JPG.xmp", b""),
            ("2024/clip.THM", &photo),
            ("2024/._a.JPG", b""),
            ("2024/notes.txt", b"notes"),
            ("2024/@eaDir/a.JPG/thumb.jpg", &photo),
            ("Thumbs.db", b""),
            ("Photos Library.photoslibrary/originals/4/a.jpeg", &photo),
            ("Photos Library.photoslibrary/resources/derivatives/masters/4/a_4_5005_c.jpeg", &photo),
            ("takeout-20240101T000000Z-001.zip", b"PK"),
            ("letters.zip", b"PK"),
            ("data/objects/preview.jpg", &photo),
        ] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        symlink(root.path(), root.path().join("2024/loop")).unwrap();
        symlink(root.path().join("2024"), root.path().join("again")).unwrap();
        symlink(root.path().join("nowhere"), root.path().join("dangling.jpg")).unwrap();

        let Found { files, passed, .. } = find(&[root.path().to_owned()], data.path());

        let names: Vec<_> = files.iter().map(|file| file.given.strip_prefix(root.path()).unwrap()).collect();
        assert_eq!(
            names,
            [
                Path::new("2024/a.JPG"),
                Path::new("2024/no extension"),
                Path::new("Photos Library.photoslibrary/originals/4/a.jpeg")
            ]
        );
        assert_eq!((passed.sidecars, passed.system, passed.other, passed.unreadable.len()), (2, 5, 2, 2));
        assert!(passed.unreadable[1].contains("Unpack it"));
        assert!(find(&[data.path().join("objects")], data.path()).files.is_empty());
    }
}
