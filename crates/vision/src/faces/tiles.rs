//! Searches a large or wide photo in parts. Reduced as a whole, its faces would be too small to find.

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::{Frame, Picture};

use super::detect::{Detection, detect};
use crate::VisionError;
use crate::pixels::{Mapping, cut_out};
use crate::runtime::Model;

/// The long side from which a photo is large. That of 24 MP is shorter.
const LARGE_SIDE: u32 = 6500;

/// Panoramas and 360° photos are at least this wide for their height, and this long. A phone's full-screen photos are shorter.
const WIDE_SHAPE: f32 = 1.95;
const WIDE_SIDE: u32 = 4096;

/// A size that the detector is compiled for.
const TILE: Size = Size { width: 640, height: 480 };

/// A face up to this size is whole in some tile. The whole frame shows larger ones.
const OVERLAP: u32 = 80;

pub(super) fn are_needed(frame: &Frame) -> bool {
    let (long, short) = (frame.original.long_side(), frame.original.short_side());
    frame.at.is_none()
        && long >= if long as f32 >= WIDE_SHAPE * short as f32 { WIDE_SIDE } else { LARGE_SIDE }
}

/// A face in an overlap is there twice.
pub(super) fn search(
    detector: &Model,
    picture: &Picture,
    least_score: f32,
) -> Result<Vec<Detection>, VisionError> {
    let Size { width, height } = picture.size;
    let size = Size { width: TILE.width.min(width), height: TILE.height.min(height) };
    let mut found = Vec::new();
    // A row at a time bounds the memory.
    for top in starts(height, size.height) {
        let tile = |left: u32| {
            let origin = [left as f32, top as f32];
            (cut_out(picture, [left, top], size), Mapping { origin, ..Mapping::stretching(size, size) })
        };
        let row = Vec::from_iter(starts(width, size.width).map(tile));
        let tiles = Vec::from_iter(row.iter().map(|(tile, mapping)| (tile, *mapping)));
        for (faces, (_, mapping)) in detect(detector, &tiles, least_score)?.into_iter().zip(tiles) {
            let (start, end) = (mapping.origin, mapping.point([size.width as f32, size.height as f32]));
            let is_whole = |face: &Detection| {
                let ([first, last], whole) = (face.rect.corners(), [width as f32, height as f32]);
                (0..2).all(|axis| {
                    (start[axis] == 0.0 || first[axis] > start[axis])
                        && (end[axis] == whole[axis] || last[axis] < end[axis])
                })
            };
            found.extend(faces.into_iter().filter(is_whole));
        }
    }
    Ok(found)
}

/// Evenly spread, from one end to the other.
fn starts(length: u32, tile: u32) -> impl Iterator<Item = u32> {
    let room = length - tile;
    let steps = room.div_ceil(tile.saturating_sub(OVERLAP).max(1));
    (0..=steps).map(move |step| room * step / steps.max(1))
}
