//! Who may do what.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{AlbumId, KeyId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
}

/// A key that is limited to one album. Only a hash of its secret is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlbumKey {
    pub id: KeyId,
    pub album_id: AlbumId,
    /// Says whose it is, or what it is for.
    pub name: Option<String>,
    pub access: Access,
    /// Whether it gets originals and exact positions. A write key always does.
    pub originals: bool,
    pub created_at: Timestamp,
}

/// A key for the workers of one task queue. It reads the frames and saves the results of their
/// steps, while a medium waits for those, and does nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepKey {
    pub id: KeyId,
    pub queue: String,
    pub created_at: Timestamp,
}

/// An album as one caller may see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlbumView {
    pub album: AlbumId,
    /// False for a read key, to which hidden media and hidden people do not exist.
    pub shows_hidden: bool,
    /// Without it, nothing tells more of a position than its town.
    pub shows_originals: bool,
}

impl AlbumKey {
    pub fn view(&self) -> AlbumView {
        let writes = self.access == Access::Write;
        AlbumView { album: self.album_id, shows_hidden: writes, shows_originals: self.originals }
    }
}

impl AlbumView {
    pub fn whole(album: AlbumId) -> Self {
        Self { album, shows_hidden: true, shows_originals: true }
    }
}

/// A folder in an S3 bucket, written `bucket` or `bucket/folder`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct BucketFolder(pub String);

impl BucketFolder {
    pub fn contains(&self, bucket: &str, key: &str) -> bool {
        // Some S3 servers resolve these as a file system would, which could lead out of the folder.
        let wanders = key.split(['/', '\\']).any(|part| matches!(part, "" | "." | ".."));
        let folder = format!("{}/", self.0.trim_end_matches('/'));
        !wanders && !bucket.contains('/') && format!("{bucket}/{key}").starts_with(&folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_contains_only_what_lies_beneath_it() {
        for (folder, bucket, key, expected) in [
            ("photos", "photos", "a.jpg", true),
            ("photos", "photos-private", "a.jpg", false),
            ("photos/1", "photos", "1/a.jpg", true),
            ("photos/1/", "photos", "1/2024/a.jpg", true),
            ("photos/1", "photos", "12/a.jpg", false),
            ("photos/1", "photos", "1/../2/a.jpg", false),
            ("photos/1", "photos/1", "a.jpg", false),
            ("photos", "photos", "/a.jpg", false),
        ] {
            assert_eq!(
                BucketFolder(folder.into()).contains(bucket, key),
                expected,
                "{folder} {bucket} {key}"
            );
        }
    }
}
