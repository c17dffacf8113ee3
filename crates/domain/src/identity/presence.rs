//! Whether a medium's files have left the user's folders.

/// What is at the place of one upload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    There,
    /// Its folder is not there, is empty or cannot be read, as when a drive is not mounted.
    Unknown,
    /// Another file has its path.
    Overwritten,
    Gone,
}

/// `files` has the newest first. `None` where that cannot be told.
///
/// A picture whose path another file has taken stays, since it may be on another memory card, or be all that is
/// left of that file. Only one that `is_broken` itself has nothing to stay for.
pub fn is_missing(files: &[Presence], is_broken: bool) -> Option<bool> {
    if files.contains(&Presence::There) {
        Some(false)
    } else if files.contains(&Presence::Unknown) {
        None
    } else {
        (is_broken || files.first() == Some(&Presence::Gone)).then_some(true)
    }
}
