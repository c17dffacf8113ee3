//! How Google Takeout packs an export, and names and fills its JSON sidecars.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use mekiki_domain::capture::Moment;
use mekiki_domain::circumstances::Known;
use mekiki_domain::media_info::Location;
use mekiki_domain::notes::Notes;
use serde_json::Value;

use super::sidecars::{Sidecar, comparable};

const SUFFIX: &str = ".supplemental-metadata";
/// Takeout cuts a sidecar's name to this many characters or bytes, before `.json` and any copy number.
const LONGEST_STEM: usize = 46;
/// An edited copy shares its original's sidecar. The mark is in the account's language.
const EDITED_MARKS: [&str; 8] =
    ["-edited", "-編集済み", "-bearbeitet", "-modifié", "-editado", "-ha editado", "-modificato", "-bewerkt"];

/// By its name, or by that of the first file in it, which a zip has after 30 bytes.
pub(super) fn is_archive(path: &Path) -> bool {
    let mut head = [0; 38];
    path.file_name().is_some_and(|name| is_takeout(&name.to_string_lossy()))
        || (File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
            && head.ends_with(b"Takeout/"))
}

/// What follows `Takeout`, `Takeout 2` or the like in a folder's path.
pub(super) fn path_within(folder: &Path) -> Option<String> {
    let names = Vec::from_iter(folder.iter().map(|name| comparable(&name.to_string_lossy())));
    Some(names[names.iter().rposition(|name| is_takeout(name))? + 1..].join("/"))
}

fn is_takeout(name: &str) -> bool {
    name.to_lowercase().starts_with("takeout")
}

/// The names that a file's sidecar may have, the likeliest first.
pub(super) fn sidecar_names(name: &str) -> Vec<String> {
    let (stem, extension) = name.rfind('.').map_or((name, ""), |dot| name.split_at(dot));
    // The second `a.jpg` of a folder is `a(1).jpg`, and its sidecar `a.jpg(1).json`.
    let numbered = stem.rfind('(').map(|open| stem.split_at(open)).filter(|(_, number)| {
        number[1..].strip_suffix(')').is_some_and(|digits| digits.parse::<u32>().is_ok())
    });
    let mut names = Vec::new();
    for (stem, number) in [(stem, "")].into_iter().chain(numbered) {
        for stem in [stem].into_iter().chain(unedited(stem, name.len() > LONGEST_STEM)) {
            let whole = format!("{stem}{extension}{SUFFIX}");
            let is_likely = |cut: &&str| {
                cut.len() >= stem.len() + extension.len()
                    || cut.len() == stem.len()
                    || cut.chars().count() == LONGEST_STEM
                    || cut.len() == whole.floor_char_boundary(LONGEST_STEM)
            };
            names.extend(beginnings(&whole).filter(is_likely).map(|cut| format!("{cut}{number}.json")));
        }
    }
    names
}

/// In a long name, the mark itself is cut short.
fn unedited(stem: &str, is_long: bool) -> Option<&str> {
    let mut marks =
        EDITED_MARKS.iter().flat_map(|mark| beginnings(mark).take(if is_long { usize::MAX } else { 1 }));
    marks.find_map(|mark| stem.strip_suffix(mark))
}

/// The longest first, and none empty.
fn beginnings(text: &str) -> impl Iterator<Item = &str> {
    (1..=text.len()).rev().filter_map(|length| text.get(..length))
}

pub(super) fn read_sidecar(bytes: &[u8]) -> Sidecar {
    let json: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        .unwrap_or_default();
    let seconds = &json["photoTakenTime"]["timestamp"];
    let seconds = seconds.as_i64().or_else(|| seconds.as_str()?.parse().ok());
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()).map(Moment::Utc);
    let position = |name| Location::new(json[name]["latitude"].as_f64()?, json[name]["longitude"].as_f64()?);
    let mut notes = Notes { favorite: json["favorited"] == true, ..Notes::default() };
    notes.add_caption(json["description"].as_str().unwrap_or_default());
    let known = Known {
        notes,
        time: time.filter(|time| time.is_plausible()),
        location: position("geoData").or_else(|| position("geoDataExif")),
        orientation: None,
        hidden: json["inLockedFolder"] == true || json["archived"] == true,
    };
    Sidecar { known, trashed: json["trashed"] == true }
}
