//! An upload is what a caller handed over. It resolves to a medium.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::circumstances::Known;
use crate::ids::{MediumId, UploadId, sha256_hex};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Upload {
    pub id: UploadId,
    pub medium_id: MediumId,
    pub external_id: Option<String>,
    pub name: String,
    /// Bytes.
    pub size: u64,
    pub created_at: Timestamp,
}

/// Where an upload's bytes are. mekiki owns the first kind, and only ever reads the others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Place {
    Store { key: String },
    Bucket { bucket: String, key: String, etag: String },
    File { path: String, size: u64, modified: Timestamp },
}

/// How the files that an album refers to have fared in some folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FolderCheck {
    /// How many media are missing.
    pub missing: u64,
    /// The files whose paths now hold other bytes, and of which no other copy is known.
    pub overwritten: Vec<Overwritten>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overwritten {
    pub size: u64,
    pub sha256: String,
}

/// Recognises a file or object that was added before, without reading it. A sidecar that arrives
/// later or is edited changes the fingerprint, so that what it says is taken in.
pub fn fingerprint(place: &Place, sidecar: Option<Timestamp>, known: &Known) -> String {
    // Fingerprints are stored, so one with nothing known keeps the form that it has always had.
    let text = match known.if_any() {
        Some(known) => serde_json::to_vec(&(place, sidecar, known)),
        None => serde_json::to_vec(&(place, sidecar)),
    };
    sha256_hex(text.expect("plain data serialises"))
}
