//! FFmpeg's one-time set-up.

use std::sync::Once;

pub fn init() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        ffmpeg_next::init().expect("registering FFmpeg's error strings cannot fail");
        // Damaged files are everyday input, and their rejection says what matters.
        ffmpeg_next::log::set_level(ffmpeg_next::log::Level::Quiet);
    });
}
