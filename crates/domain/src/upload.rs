//! An upload is what a caller handed over. It resolves to a medium.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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

/// Recognises a file or object that was added before, without reading it. A sidecar that arrives
/// later changes the fingerprint, so that its date is taken in.
pub fn fingerprint(place: &Place, sidecar: Option<Timestamp>) -> String {
    sha256_hex(serde_json::to_vec(&(place, sidecar)).expect("plain data serialises"))
}
