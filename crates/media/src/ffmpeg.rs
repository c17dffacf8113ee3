//! FFmpeg's one-time set-up, and the values that `ffmpeg_next` trusts although a file chooses them.

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use ffmpeg_next::{DictionaryRef, ffi, frame};

/// A frame's colour in the numbers of ITU-T H.273. A file may hold any, not only those of FFmpeg's enums.
pub struct CodePoints {
    pub primaries: i32,
    pub transfer: i32,
    pub matrix: i32,
}

pub fn init() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        ffmpeg_next::init().expect("registering FFmpeg's error strings cannot fail");
        // Damaged files are everyday input, and their rejection says what matters.
        ffmpeg_next::log::set_level(ffmpeg_next::log::Level::Quiet);
    });
}

/// The folder whose `lib` FFmpeg was loaded from. A conda environment also has programs and fonts there.
pub fn environment_prefix() -> Option<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: the version is a constant inside the library, and on success `found` names that library.
    let library = unsafe {
        if libc::dladdr(ffi::av_version_info().cast(), found.as_mut_ptr()) == 0 {
            return None;
        }
        CStr::from_ptr(found.assume_init().dli_fname)
    };
    let folder = Path::new(OsStr::from_bytes(library.to_bytes())).parent()?.canonicalize().ok()?;
    folder.parent().map(Path::to_owned)
}

pub fn code_points(frame: &frame::Video) -> CodePoints {
    // SAFETY: the frame is live, and each of these fields is a C enum, which is an `int`.
    unsafe {
        let raw = frame.as_ptr();
        CodePoints {
            primaries: (&raw const (*raw).color_primaries).cast::<i32>().read(),
            transfer: (&raw const (*raw).color_trc).cast::<i32>().read(),
            matrix: (&raw const (*raw).colorspace).cast::<i32>().read(),
        }
    }
}

/// A tag holds whatever bytes the file does, and `DictionaryRef::get` takes them for UTF-8 unchecked.
pub fn tag(tags: &DictionaryRef, key: &CStr) -> Option<String> {
    // SAFETY: the dictionary is live or null, and an entry's value is a C string.
    unsafe {
        let entry = ffi::av_dict_get(tags.as_ptr(), key.as_ptr(), std::ptr::null(), 0).as_ref()?;
        Some(CStr::from_ptr(entry.value).to_string_lossy().into_owned())
    }
}
