//! Files that are referenced in place. They are only ever opened for reading.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use jiff::Timestamp;
use mekiki_domain::identity::Presence;
use mekiki_domain::upload::Place;

use super::{ObjectError, Result};

/// The place of a file as it is now.
pub fn describe_local_file(path: &str, metadata: &Metadata) -> Place {
    Place::File { path: path.to_owned(), size: metadata.len(), modified: modification_time(metadata) }
}

/// The epoch, which counts as no date, where the file system gives none that makes sense.
pub fn modification_time(metadata: &Metadata) -> Timestamp {
    metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default()
}

pub(super) fn open_unchanged(path: &str, expected: &Place) -> Result<File> {
    let file = File::open(path).map_err(|error| fault(path, error))?;
    match describe_local_file(path, &file.metadata().map_err(ObjectError::Unreadable)?) == *expected {
        true => Ok(file),
        false => Err(ObjectError::Changed),
    }
}

/// It blocks. Bytes that are not in a local file count as there.
pub fn presence(place: &Place) -> Presence {
    let Place::File { path, .. } = place else { return Presence::There };
    match fs::metadata(path).map_err(|error| fault(path, error)) {
        Ok(metadata) if describe_local_file(path, &metadata) == *place => Presence::There,
        Ok(_) => Presence::Overwritten,
        Err(ObjectError::Missing) => Presence::Gone,
        Err(_) => Presence::Unknown,
    }
}

fn fault(path: &str, error: io::Error) -> ObjectError {
    match error.kind() {
        io::ErrorKind::NotFound if folder_has_entries(Path::new(path)) => ObjectError::Missing,
        // An unmounted drive leaves an empty folder, or none.
        io::ErrorKind::NotFound => ObjectError::Unmounted,
        io::ErrorKind::NotADirectory => ObjectError::Missing,
        io::ErrorKind::PermissionDenied => ObjectError::Denied,
        _ => ObjectError::Unreadable(error),
    }
}

fn folder_has_entries(file: &Path) -> bool {
    file.parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .is_some_and(|mut entries| entries.next().is_some())
}
