//! The JSON sidecars of Google Takeout, which hold the dates that its files have lost.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

const SUFFIX: &str = ".supplemental-metadata";
/// Takeout cuts a sidecar's name to this many characters, before `.json` and any copy number.
const LONGEST_STEM: usize = 46;
/// Sidecars have a kilobyte or two. A larger JSON file is something else.
const LARGEST_SIDECAR: u64 = 1 << 20;
/// An edited copy shares its original's sidecar. The mark is in the account's language.
const EDITED_MARKS: [&str; 8] =
    ["-edited", "-編集済み", "-bearbeitet", "-modifié", "-editado", "-ha editado", "-modificato", "-bewerkt"];

/// The JSON files of each folder seen, by their lower-case stems, so that a folder is listed once.
#[derive(Default)]
pub(super) struct Sidecars(HashMap<PathBuf, HashMap<String, PathBuf>>);

impl Sidecars {
    pub fn taken_at(&mut self, file: &Path) -> Option<Timestamp> {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let in_folder = self.0.entry(folder.to_owned()).or_insert_with(|| json_files(folder));
        if in_folder.is_empty() {
            return None;
        }
        let stems = sidecar_stems(&file.file_name()?.to_string_lossy().to_lowercase());
        stems.iter().filter_map(|stem| in_folder.get(stem)).find_map(|sidecar| read_time(sidecar))
    }
}

fn json_files(folder: &Path) -> HashMap<String, PathBuf> {
    let with_stem = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        Some((name.strip_suffix(".json")?.to_owned(), entry.path()))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(with_stem).collect()
}

/// The names that a file's sidecar may have, without `.json`, the likeliest first.
fn sidecar_stems(name: &str) -> Vec<String> {
    let (stem, extension) = name.rfind('.').map_or((name, ""), |dot| name.split_at(dot));
    // The second `a.jpg` of a folder is `a(1).jpg`, and its sidecar `a.jpg(1).json`.
    let numbered = stem.rfind('(').map(|open| stem.split_at(open)).filter(|(_, number)| {
        number[1..].strip_suffix(')').is_some_and(|digits| digits.parse::<u32>().is_ok())
    });
    let mut stems = Vec::new();
    for (stem, number) in [(stem, "")].into_iter().chain(numbered) {
        let original = EDITED_MARKS.iter().find_map(|mark| stem.strip_suffix(mark)).unwrap_or(stem);
        for whole in
            [format!("{original}{extension}{SUFFIX}"), format!("{original}{extension}"), original.to_owned()]
        {
            let cut: String = whole.chars().take(LONGEST_STEM).collect();
            stems.extend([format!("{whole}{number}"), format!("{cut}{number}")]);
        }
    }
    stems
}

fn read_time(sidecar: &Path) -> Option<Timestamp> {
    fs::metadata(sidecar).ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_SIDECAR)?;
    let json: serde_json::Value =
        serde_json::from_str(fs::read_to_string(sidecar).ok()?.trim_start_matches('\u{feff}')).ok()?;
    let time = &json["photoTakenTime"]["timestamp"];
    Timestamp::from_second(time.as_i64().or_else(|| time.as_str()?.parse().ok())?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_sidecar_under_each_name_that_takeout_gives_it() {
        for (file, sidecar, found) in [
            ("a.jpg", "a.jpg.json", true),
            ("a.JPG", "a.jpg.supplemental-metadata.json", true),
            ("a.jpg", "a.json", true),
            ("a-edited.jpg", "a.jpg.json", true),
            ("a-編集済み.jpg", "a.jpg.supplemental-metadata.json", true),
            ("a(1).jpg", "a.jpg(1).json", true),
            ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", true),
            ("a (1).jpg", "a (1).jpg.json", true),
            ("PXL_20230503_145207123.MP.jpg", "PXL_20230503_145207123.MP.jpg.supplemental-met.json", true),
            ("a(1).jpg", "a.jpg.json", false),
            ("a.jpg", "a.png.json", false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let text = r#"{"creationTime": {"timestamp": "1700000000"}, "photoTakenTime": {"timestamp": "1683093127"}}"#;
            fs::write(folder.path().join(sidecar), text).unwrap();
            let time = Sidecars::default().taken_at(&folder.path().join(file));
            assert_eq!(time, found.then(|| "2023-05-03T05:52:07Z".parse().unwrap()), "{file} with {sidecar}");
        }
    }
}
