//! Finding a medium's sidecars, which hold what the family has said of it elsewhere.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use mekiki_domain::circumstances::Known;
use unicode_normalization::UnicodeNormalization;

use super::takeout;

/// An editor's masks can take a few megabytes. A larger file is something else.
const LARGEST_SIDECAR: u64 = 16 << 20;

/// A folder's sidecars, by their names as [`comparable`] gives them.
type Listing = HashMap<String, PathBuf>;

#[derive(Clone, Default)]
pub(super) struct Sidecar {
    pub known: Known,
    /// The family has thrown it away in Google Photos.
    pub trashed: bool,
}

#[derive(Default)]
pub(super) struct Sidecars {
    /// So that a folder is listed once.
    listings: HashMap<PathBuf, Listing>,
    /// The folders that represent the same one in each part of a Takeout, by their path within it.
    parts: HashMap<String, Vec<PathBuf>>,
}

impl Sidecars {
    pub fn note_folder(&mut self, folder: &Path) {
        if let Some(within) = takeout::path_within(folder) {
            self.parts.entry(within).or_default().push(folder.to_owned());
        }
    }

    /// XMP comes first, since a photo manager writes it after any download.
    pub fn of(&mut self, file: &Path) -> Sidecar {
        let (Some(folder), Some(file_name)) = (file.parent(), file.file_name()) else {
            return Sidecar::default();
        };
        let name = comparable(&file_name.to_string_lossy());
        let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
        let xmp = self.read(folder, &[format!("{name}.xmp"), format!("{stem}.xmp")]);
        let xmp = xmp.map(|bytes| mekiki_media::read_xmp_sidecar(&bytes)).unwrap_or_default();

        let names = takeout::sidecar_names(&name);
        let parts = takeout::path_within(folder).and_then(|within| self.parts.get(&within).cloned());
        // Beside a file of the same name, a sidecar is that file's: it may be another person's export.
        let elsewhere = parts.into_iter().flatten().filter(|part| !part.join(file_name).exists());
        let json =
            [folder.to_owned()].into_iter().chain(elsewhere).find_map(|folder| self.read(&folder, &names));
        let Sidecar { known: json, trashed } =
            json.map(|bytes| takeout::read_sidecar(&bytes)).unwrap_or_default();
        let (time, location) = (xmp.time.or(json.time), xmp.location.or(json.location));
        Sidecar {
            known: Known {
                time,
                location,
                orientation: xmp.orientation,
                hidden: json.hidden,
                notes: xmp.notes.or(&json.notes),
            },
            trashed,
        }
    }

    /// The first of `names` that the folder has.
    fn read(&mut self, folder: &Path, names: &[String]) -> Option<Vec<u8>> {
        let listing = self.listings.entry(folder.to_owned()).or_insert_with(|| list(folder));
        let sidecar = names.iter().find_map(|name| listing.get(name))?;
        fs::metadata(sidecar)
            .ok()
            .filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_SIDECAR)?;
        fs::read(sidecar).ok()
    }
}

/// Archives and file systems change both the case of a name and how its accents are encoded.
pub(super) fn comparable(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

fn list(folder: &Path) -> Listing {
    let named = |entry: fs::DirEntry| (comparable(&entry.file_name().to_string_lossy()), entry.path());
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten().map(named);
    entries.filter(|(name, _)| name.ends_with(".json") || name.ends_with(".xmp")).collect()
}

#[cfg(test)]
mod tests {
    use mekiki_domain::media_info::Location;

    use super::*;

    const JSON: &str = r#"{"creationTime": {"timestamp": "1700000000"}, "photoTakenTime": {"timestamp": "1683093127"},
        "geoData": {"latitude": 0.0, "longitude": 0.0}, "geoDataExif": {"latitude": 34.5, "longitude": 135.5}}"#;

    /// Of the first file, among the others.
    fn known(files: &[(&str, &str)]) -> Known {
        let (root, mut sidecars) = (tempfile::tempdir().unwrap(), Sidecars::default());
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            sidecars.note_folder(path.parent().unwrap());
        }
        sidecars.of(&root.path().join(files[0].0)).known
    }

    #[test]
    fn finds_the_sidecar_under_each_name_that_takeout_gives_it() {
        let long = "x".repeat(43);
        let (cut_edit, cut_sidecar) = (format!("{long}-edi.jpg"), format!("{long}.jp.json"));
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
            (&cut_edit, &cut_sidecar, true),
            ("おて\u{3099}かけ.jpg", "おでかけ.jpg.suppl.json", true),
            ("Takeout/Photos/2019/a.jpg", "Takeout 2/Photos/2019/a.jpg.json", true),
            ("part-1/Takeout/Photos/a.jpg", "part-2/Takeout/Photos/a.jpg.json", true),
            ("Takeout/Photos/2019/a.jpg", "Takeout 2/Photos/2020/a.jpg.json", false),
            ("a-e.jpg", "a.jpg.json", false),
            ("a(1).jpg", "a.jpg.json", false),
            ("a.jpg", "a.png.json", false),
        ] {
            let time = "2023-05-03T05:52:07Z".parse().ok();
            let expected =
                found.then_some(Known { time, location: Location::new(34.5, 135.5), ..Known::default() });
            assert_eq!(
                known(&[(file, ""), (sidecar, JSON)]).if_any(),
                expected.as_ref(),
                "{file} with {sidecar}"
            );
        }
        let two_exports =
            [("mum/Takeout/a.jpg", ""), ("dad/Takeout/a.jpg", ""), ("dad/Takeout/a.jpg.json", JSON)];
        assert_eq!(known(&two_exports), Known::default());
    }

    #[test]
    fn xmp_gives_the_pictures_date_and_never_its_own() {
        let xmp = |properties: &str| {
            format!(
                r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description {properties}
                   xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"/></rdf:RDF>"#
            )
        };
        let dated = xmp(r#"exif:DateTimeOriginal="1988-07""#);
        for name in ["a.xmp", "a.JPG.xmp"] {
            let expected = Known {
                time: "1988-07".parse().ok(),
                location: Location::new(34.5, 135.5),
                ..Known::default()
            };
            assert_eq!(known(&[("a.jpg", ""), (name, &dated), ("a.json", JSON)]), expected);
        }
        for text in [&xmp(r#"xmp:CreateDate="2025-07-02T09:30:00""#), &dated[..60], ""] {
            assert_eq!(known(&[("a.jpg", ""), ("a.xmp", text), ("a.json", "[")]), Known::default());
        }
    }
}
