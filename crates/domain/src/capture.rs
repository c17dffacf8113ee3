//! When a medium was taken.

mod file_name;
mod moment;
mod spelling;
#[cfg(test)]
mod tests;

use jiff::civil::DateTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::circumstances::Known;
pub use moment::Moment;
pub use spelling::{NotATime, parse_offset};

/// No zone is further from UTC.
const WIDEST_OFFSET: SignedDuration = SignedDuration::from_hours(14);
/// A photo service may date a clip by its other end.
const SERVICE_SLACK: SignedDuration = SignedDuration::from_secs(60);

/// The dates inside a file, and the time zone of its GPS position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EmbeddedDates {
    /// Of two from one source and equally precise, the first is used.
    pub found: Vec<(Source, Moment)>,
    /// An IANA name.
    pub zone: Option<String>,
}

/// What one upload says about the time, apart from its bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct UploadDates {
    /// The file's name, without folders.
    pub name: String,
    pub known: Known,
    /// It counts only where the file has no date.
    pub sidecar: Option<Timestamp>,
    pub modified: Option<Timestamp>,
    pub uploaded: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Captured {
    /// The wall clock, in whole seconds.
    #[schema(value_type = String, format = "date-time-local", example = "2024-05-03T14:52:07")]
    pub local: DateTime,
    #[schema(example = "+09:00")]
    pub offset: String,
    pub source: Source,
    pub precision: Precision,
}

/// Where a capture time came from, the most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CaptureSource)]
pub enum Source {
    /// A correction that a user made in mekiki.
    User,
    /// EXIF's `DateTimeOriginal`.
    Exif,
    /// Apple's `creationdate`.
    Quicktime,
    /// EXIF's `DateTimeDigitized`.
    ExifDigitized,
    Xmp,
    Iptc,
    /// A creation date of the file format's own, or of a camcorder's.
    Container,
    /// The time of the GPS fix.
    Gps,
    /// A sidecar, or the caller. Where that corrects the file's own date, it goes before it.
    Sidecar,
    FileName,
    /// EXIF's `DateTime`, which editors overwrite.
    ExifModified,
    /// The file's modification time.
    Modified,
    Upload,
}

/// How closely a capture time is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CapturePrecision)]
pub enum Precision {
    Second,
    /// A camera's clock that may be local or UTC, and so may be out by a time zone.
    Hours,
    /// The time of something else, such as saving or sending the file.
    Guess,
    /// Only the day is known, and the clock reads noon.
    Day,
    /// Only the month is known, and the date reads its first day.
    Month,
    /// Only the year is known, and the date reads its first day.
    Year,
}

impl Captured {
    pub(crate) fn by_user(moment: Moment, precision: Precision, zone: &TimeZone) -> Self {
        Evidence { source: Source::User, moment, precision }.shown_in(zone)
    }
}

impl EmbeddedDates {
    /// When the file says that its picture was taken, if that is a clock time. A day or a year fits many pictures.
    pub(crate) fn shutter(&self) -> Option<DateTime> {
        self.best().filter(|best| best.precision <= Precision::Hours).map(|best| best.moment.clock())
    }

    fn best(&self) -> Option<Evidence> {
        (self.found.iter())
            .map(|&(source, moment)| Evidence::new(source, moment))
            .filter(|evidence| evidence.moment.is_plausible())
            .min_by_key(|evidence| (evidence.source.tier(), evidence.precision, evidence.source))
    }

    pub(crate) fn zone_or(&self, album_zone: &TimeZone) -> TimeZone {
        let own = self.zone.as_deref().and_then(|name| TimeZoneDatabase::bundled().get(name).ok());
        own.unwrap_or_else(|| album_zone.clone())
    }
}

/// Whether `gap` is a whole number of quarter hours, as between two zones, give or take `slack`.
pub(crate) fn differs_by_a_zone(gap: SignedDuration, widest: SignedDuration, slack: SignedDuration) -> bool {
    const QUARTER_HOUR: i64 = 15 * 60;
    let gap = gap.abs() + slack;
    gap <= widest + 2 * slack && gap.as_secs() % QUARTER_HOUR <= 2 * slack.as_secs()
}

/// `uploads` holds at least one; their order does not matter.
pub fn capture_time(embedded: &EmbeddedDates, uploads: &[UploadDates], album_zone: &TimeZone) -> Captured {
    let zone = &embedded.zone_or(album_zone);
    let in_uploads = (uploads.iter().flat_map(UploadDates::evidence))
        .filter(|evidence| evidence.moment.is_plausible() || evidence.source == Source::Upload)
        .min_by_key(|evidence| (evidence.source, evidence.precision, evidence.moment.resolve(zone)));
    // The family's latest word counts.
    let known = (uploads.iter())
        .filter_map(|upload| Some((upload.uploaded, upload.known.time.filter(|time| time.is_plausible())?)))
        .max_by_key(|&(uploaded, time)| (uploaded, time.resolve(zone)))
        .map(|(_, time)| Evidence::new(Source::Sidecar, time));
    let best = (embedded.best().into_iter().chain(in_uploads))
        .min_by_key(|evidence| evidence.source)
        .expect("a medium has at least one upload");
    known.filter(|known| !best.is_repeated_by(known.moment)).unwrap_or(best).shown_in(zone)
}

struct Evidence {
    source: Source,
    moment: Moment,
    precision: Precision,
}

impl Evidence {
    fn new(source: Source, moment: Moment) -> Self {
        let is_guess =
            matches!(source, Source::Gps | Source::ExifModified | Source::Modified | Source::Upload);
        let precision = moment.precision().max(if is_guess { Precision::Guess } else { Precision::Second });
        Self { source, moment, precision }
    }

    /// Whether `known` is only this camera's time again, as a photo manager has read it, and no correction.
    fn is_repeated_by(&self, known: Moment) -> bool {
        if self.source > Source::Container || self.precision > Precision::Hours {
            return false;
        }
        let (clock, known_clock) = (self.moment.clock(), known.clock());
        match known {
            // A service that keeps only UTC had to guess the camera's zone.
            Moment::Utc(_) => {
                differs_by_a_zone(clock.duration_since(known_clock), WIDEST_OFFSET, SERVICE_SLACK)
            }
            Moment::Wall(_, offset) => {
                let adds_nothing = offset.is_none() || matches!(self.moment, Moment::Wall(_, Some(_)));
                (clock == known_clock && adds_nothing)
                    || known.instant().is_some_and(|instant| self.moment.instant() == Some(instant))
            }
            Moment::Day(day) => clock.date() == day,
            _ => known.agrees_with(self.moment),
        }
    }

    fn shown_in(self, zone: &TimeZone) -> Captured {
        let (local, offset) = self.moment.resolve(zone);
        Captured {
            local,
            offset: spelling::offset_text(offset),
            source: self.source,
            precision: self.precision,
        }
    }
}

impl Source {
    /// Among embedded dates of one tier, precision counts before the source.
    fn tier(self) -> Source {
        match self {
            Source::Quicktime => Source::Exif,
            Source::Xmp | Source::Iptc | Source::Container => Source::ExifDigitized,
            other => other,
        }
    }
}

impl UploadDates {
    fn evidence(&self) -> impl Iterator<Item = Evidence> {
        let instants = [
            (Source::Sidecar, self.sidecar),
            (Source::Modified, self.modified),
            (Source::Upload, Some(self.uploaded)),
        ];
        (instants.into_iter())
            .filter_map(|(source, instant)| Some(Evidence::new(source, Moment::Utc(instant?))))
            .chain(file_name::evidence(&self.name, self.uploaded))
    }
}
