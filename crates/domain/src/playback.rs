//! A video in the one form that every browser plays: H.264 in MP4.

use serde::{Deserialize, Serialize};

use crate::ids::{AlbumId, MediumId};
use crate::media_info::Cause;

/// All that a workflow knows of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaybackJob {
    pub album_id: AlbumId,
    pub medium_id: MediumId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Playback {
    Pending,
    Copy { size: u64 },
    Failed(Cause),
}

impl PlaybackJob {
    pub fn workflow_id(&self) -> String {
        format!("playback/{}", self.medium_id)
    }
}
