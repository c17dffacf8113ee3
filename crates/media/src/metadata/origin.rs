//! The marks of files that no camera made.

use mekiki_domain::media_info::Origin;
use memchr::memmem;

use super::Metadata;

/// On mekiki's own movies. Unlike the encoder's name, a comment outlives copying into another container.
pub const MOVIE_COMMENT: &str = "Made with mekiki";
/// Parts of the names that desktop tools sign with, in lower case.
const SCREEN_TOOLS: [&str; 6] = ["screenshot", "greenshot", "spectacle", "flameshot", "sharex", "snipaste"];

impl Metadata {
    pub fn add_comment(&mut self, comment: Option<&str>) {
        match comment.map(str::trim) {
            // iOS and macOS write this in every language.
            Some("Screenshot") => self.origin = Origin::Screen,
            Some(MOVIE_COMMENT) => self.origin = Origin::Mekiki,
            _ => {}
        }
    }

    /// To be called once the camera is known.
    pub fn add_software(&mut self, name: Option<&str>) {
        let name = name.unwrap_or_default().to_lowercase();
        // Android signs screenshots with its build number. So do a few cameras, but they also name themselves.
        let is_android = name.strip_prefix("android ").is_some_and(|build| build.contains(char::is_numeric));
        let has_camera = self.make.is_some() || self.model.is_some();
        if !has_camera && (is_android || SCREEN_TOOLS.iter().any(|tool| name.contains(tool))) {
            self.origin = Origin::Screen;
        }
    }

    /// Apple's screen recorder names itself as the author, which MP4 and MOV each store in their own way.
    pub fn read_recorder(&mut self, tag_box: &[u8]) {
        if memmem::find(tag_box, b"ReplayKitRecording").is_some() {
            self.origin = Origin::Screen;
        }
    }
}
