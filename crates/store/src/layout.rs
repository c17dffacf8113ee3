//! The keys of everything in the object store. All of an album lies under its own prefixes.

use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, KeepsakeId, MediumId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, MusicDraft};
use mekiki_domain::media_info::Kind;
use mekiki_domain::pipeline::{FACES, PREPARE, Stamp};
use uuid::Uuid;

pub(crate) const ALBUMS: &str = "albums/";
/// Holds a marker for each original that is being written and may yet be broken off.
pub(crate) const INCOMING: &str = "incoming/";
/// Holds what clients wrote through presigned addresses, until they complete the upload.
pub(crate) const PRESIGNED: &str = "presigned/";

pub(crate) fn album_prefixes(album: AlbumId) -> [String; 3] {
    [format!("albums/{album}/"), format!("{INCOMING}{album}/"), format!("{PRESIGNED}{album}/")]
}

pub(crate) fn medium_prefix(album: AlbumId, medium: MediumId) -> String {
    format!("albums/{album}/media/{medium}/")
}

pub fn original(album: AlbumId, object: Uuid) -> String {
    format!("albums/{album}/originals/{object}")
}

pub fn marker(album: AlbumId, object: Uuid) -> String {
    format!("{INCOMING}{album}/{object}")
}

pub fn presigned(album: AlbumId, upload: UploadId) -> String {
    format!("{PRESIGNED}{album}/{upload}")
}

/// An operator's own model file.
pub fn model(sha256: &str) -> String {
    format!("models/{sha256}")
}

/// It has the form of a presigned key, so that the sweep takes one that is left behind.
pub(crate) fn model_draft(id: Uuid) -> String {
    presigned(AlbumId(Uuid::nil()), UploadId(id))
}

/// The two ids in a marker's or a presigned key. Anything else under `prefix` is not mekiki's.
pub(crate) fn ids_in(prefix: &str, key: &str) -> Option<(AlbumId, Uuid)> {
    let (album, object) = key.strip_prefix(prefix)?.split_once('/')?;
    Some((album.parse().ok()?, object.parse().ok()?))
}

/// A photo's one frame, or a video's poster.
pub fn preview(album: AlbumId, medium: MediumId, prepare: &Stamp) -> String {
    picture(album, medium, "preview", prepare) + ".jpg"
}

pub fn thumbnail(album: AlbumId, medium: MediumId, prepare: &Stamp) -> String {
    picture(album, medium, "thumbnail", prepare) + ".jpg"
}

/// A video's copy for browsers.
pub fn playback(album: AlbumId, medium: MediumId) -> String {
    format!("{}playback.mp4", medium_prefix(album, medium))
}

/// The thumbnails of all of a medium's faces.
pub(crate) fn portraits(album: AlbumId, medium: MediumId, faces: &Stamp) -> String {
    picture(album, medium, "faces", faces)
}

fn picture(album: AlbumId, medium: MediumId, what: &str, Stamp { version, revision }: &Stamp) -> String {
    let revision = if *revision > 1 { format!(".r{revision}") } else { String::new() };
    format!("{}{what}-{version}{revision}", medium_prefix(album, medium))
}

/// All that are stored beside a step's result.
pub(crate) fn pictures(album: AlbumId, medium: MediumId, step: &str, stamp: &Stamp) -> Vec<String> {
    match step {
        PREPARE => vec![preview(album, medium, stamp), thumbnail(album, medium, stamp)],
        FACES => vec![portraits(album, medium, stamp)],
        _ => Vec::new(),
    }
}

/// Each generation has its own frames, so that clearing up after one never robs the next.
pub fn video_frames(job: &Job) -> String {
    let kind = if job.shadow { "shadow-frames" } else { "frames" };
    format!("{}{kind}-{}/", medium_prefix(job.album_id, job.medium_id), job.generation)
}

/// A photo's one frame is also its preview.
pub fn frame(job: &Job, prepare: &Stamp, kind: Kind, index: usize) -> String {
    match kind {
        Kind::Photo => preview(job.album_id, job.medium_id, prepare),
        Kind::Video => video_frame(job, index),
    }
}

pub fn video_frame(job: &Job, index: usize) -> String {
    format!("{}{index}.jpg", video_frames(job))
}

/// It goes with the frames.
pub fn sound(job: &Job) -> String {
    format!("{}sound.wav", video_frames(job))
}

pub(crate) fn keepsake_prefix(album: AlbumId, keepsake: KeepsakeId) -> String {
    format!("albums/{album}/keepsakes/{keepsake}/")
}

/// Each revision has its own, so that a render which was overtaken cannot replace a later one's file.
pub(crate) fn revision_prefix(keepsake: &Keepsake, revision: i32) -> String {
    format!("{}{revision}/", keepsake_prefix(keepsake.album_id, keepsake.id))
}

pub fn keepsake_file(keepsake: &Keepsake, revision: i32) -> String {
    format!("{}{}.{}", revision_prefix(keepsake, revision), keepsake.kind, keepsake.kind.extension())
}

/// `None` if it has no music.
pub fn music(keepsake: &Keepsake) -> Option<String> {
    let &Keepsake { album_id, id: keepsake_id, .. } = keepsake;
    keepsake.music.then(|| match keepsake.music_id {
        Some(music_id) => music_draft(&MusicDraft { album_id, keepsake_id: Some(keepsake_id), music_id }),
        None => format!("{}music", keepsake_prefix(album_id, keepsake_id)),
    })
}

pub(crate) fn album_music(album: &Album) -> Option<String> {
    Some(music_draft(&MusicDraft { album_id: album.id, keepsake_id: None, music_id: album.music_id? }))
}

pub fn music_to_play(keepsake: &Keepsake, album: &Album) -> Option<String> {
    music(keepsake)
        .or(album_music(album).filter(|_| keepsake.album_music && keepsake.kind == KeepsakeKind::Movie))
}

/// A draft that passes its check stays here. No key is used twice, so removing old music never hits new.
pub fn music_draft(draft: &MusicDraft) -> String {
    match *draft {
        MusicDraft { album_id, keepsake_id: Some(keepsake), music_id } => {
            format!("{}music-{music_id}", keepsake_prefix(album_id, keepsake))
        }
        MusicDraft { album_id, music_id, .. } => format!("albums/{album_id}/music-{music_id}"),
    }
}
