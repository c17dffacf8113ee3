//! Dates, places, cameras and the family's notes, from the tag formats that containers share.
//!
//! Damaged metadata never costs a picture: each reader takes what it can and reports nothing.

pub mod boxes;
mod exif;
mod iptc;
mod origin;
pub mod tiff;
mod xmp;
mod xmp_notes;

use mekiki_domain::capture::{EmbeddedDates, Moment, Source};
use mekiki_domain::circumstances::Known;
use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::{Kind, Location, MediaInfo, Origin};
use mekiki_domain::notes::Notes;
use mekiki_domain::places::zone_at;

use crate::pixels::Orientation;
pub use origin::MOVIE_COMMENT;

/// Far above any real camera name or identifier.
const MAX_TEXT_CHARS: usize = 100;
/// A real file has fewer than ten.
const MAX_DATES: usize = 32;

/// Where a file says something twice, the first value is used.
#[derive(Default)]
pub struct Metadata {
    dates: Vec<(Source, Moment)>,
    /// When XMP says that the picture was taken, as against scanned or saved.
    depicted: Option<Moment>,
    location: Option<Location>,
    make: Option<String>,
    model: Option<String>,
    pair_id: Option<String>,
    origin: Origin,
    notes: Notes,
    pub orientation: Option<Orientation>,
    /// XMP's, which counts only in a sidecar. Within a file it often outlives an editor's turn of the pixels.
    stated_orientation: Option<u8>,
    /// How cameras mark Adobe RGB, instead of embedding a profile.
    pub is_adobe_rgb: bool,
}

/// What a photo manager has written into an XMP file beside a medium.
pub fn read_xmp_sidecar(bytes: &[u8]) -> Known {
    let mut metadata = Metadata::default();
    metadata.read_xmp(bytes);
    let Metadata { depicted: time, location, stated_orientation: orientation, notes, .. } = metadata;
    Known { time, location, orientation, hidden: false, notes }
}

impl Metadata {
    pub fn location(&self) -> Option<Location> {
        self.location
    }

    pub fn make(&self) -> Option<&str> {
        self.make.as_deref()
    }

    pub fn add_date(&mut self, source: Source, moment: Option<Moment>) {
        if let Some(moment) = moment
            && self.dates.len() < MAX_DATES
            && !self.dates.contains(&(source, moment))
        {
            self.dates.push((source, moment));
        }
    }

    pub fn add_location(&mut self, location: Option<Location>) {
        self.location = self.location.or(location);
    }

    pub fn add_camera(&mut self, make: Option<&str>, model: Option<&str>) {
        self.make = self.make.take().or_else(|| clean(make?));
        self.model = self.model.take().or_else(|| clean(model?));
    }

    pub fn add_pair_id(&mut self, id: Option<&str>) {
        self.pair_id = self.pair_id.take().or_else(|| clean(id?));
    }

    pub fn into_info(
        mut self,
        mime_type: &str,
        size: Size,
        duration: Option<f64>,
        frames: Vec<Option<f64>>,
    ) -> MediaInfo {
        self.drop_dates_of_scanning();
        MediaInfo {
            kind: if duration.is_some() { Kind::Video } else { Kind::Photo },
            mime_type: mime_type.to_owned(),
            size,
            duration,
            dates: EmbeddedDates { found: self.dates, zone: self.location.and_then(zone_at) },
            location: self.location,
            camera: camera_name(self.make, self.model),
            origin: self.origin,
            pair_id: self.pair_id,
            damaged: false,
            plays_as_is: false,
            pixels: Vec::new(),
            notes: self.notes,
            orientation: (2..=8).find(|&value| Orientation::from_exif(value.into()) == self.orientation),
            frames,
        }
    }

    /// Where someone has dated an old print, the day on which its file was made says nothing.
    fn drop_dates_of_scanning(&mut self) {
        let in_iptc =
            self.dates.iter().find(|(source, moment)| *source == Source::Iptc && moment.is_plausible());
        if let Some(depicted) = self.depicted.or(in_iptc.map(|date| date.1)) {
            let of_the_file = Source::ExifDigitized..=Source::Container;
            self.dates
                .retain(|(source, moment)| !of_the_file.contains(source) || depicted.agrees_with(*moment));
        }
    }
}

/// Many models repeat the make: "NIKON CORPORATION" makes the "NIKON D5000".
fn camera_name(make: Option<String>, model: Option<String>) -> Option<String> {
    let (Some(make), Some(model)) = (&make, &model) else { return make.or(model) };
    let model_words = model.to_lowercase();
    let is_repeated = make.to_lowercase().split(' ').any(|word| model_words.split(' ').next() == Some(word));
    Some(if is_repeated { model.clone() } else { format!("{make} {model}") })
}

/// One short line without control characters, which Postgres and terminals can take.
fn clean(text: &str) -> Option<String> {
    let words: Vec<_> =
        text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|w| !w.is_empty()).collect();
    (!words.is_empty()).then(|| words.join(" ").chars().take(MAX_TEXT_CHARS).collect())
}
