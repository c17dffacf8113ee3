//! Files that are referenced in place. They are only ever opened for reading.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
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

/// Of the places of one medium. It blocks. Bytes that are not in a local file count as there.
pub fn presences<'a>(places: impl Iterator<Item = &'a Place> + Clone) -> Vec<Presence> {
    let of = |place| match presence(place) {
        Presence::Unknown if places.clone().any(|other| was_renamed(place, other)) => Presence::Gone,
        presence => presence,
    };
    places.clone().map(of).collect()
}

/// A folder that is not there was renamed, and is no drive, if the same file turned up beside it on one file system.
fn was_renamed(from: &Place, to: &Place) -> bool {
    let (Place::File { path: from, .. }, Place::File { path: to, .. }) = (from, to) else { return false };
    let (Some(old), Some(new)) = (Path::new(from).parent(), Path::new(to).parent()) else { return false };
    let device = |folder: &Path| fs::metadata(folder).ok().map(|metadata| metadata.dev());
    let is_absent = |folder: &&Path| folder.try_exists().is_ok_and(|exists| !exists);
    let Some(above) = old.ancestors().take_while(is_absent).last().and_then(Path::parent) else {
        return false;
    };
    above.parent().is_some()
        && new.starts_with(above)
        && device(new).is_some_and(|own| device(above) == Some(own))
}

fn presence(place: &Place) -> Presence {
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
