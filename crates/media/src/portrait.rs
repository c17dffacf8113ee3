//! A face's thumbnail.

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Frame;

use crate::frame::encode_thumbnail;
use crate::pixels::{Channels, into_picture};

/// The square's side against the face's: room for hair and chin inside a circle.
const MARGIN: f32 = 1.6;
const LARGEST_SIDE: u32 = 160;

/// A square JPEG around a box that is given in the original's pixels.
pub fn portrait(frame: &Frame, face: Rect) -> Vec<u8> {
    let Size { width, height } = frame.picture.size;
    // The two scales differ in anamorphic video.
    let (across, down) =
        (width as f32 / frame.original.width as f32, height as f32 / frame.original.height as f32);
    let [start, end] = face.corners().map(|[x, y]| [x * across, y * down]);
    let face = Rect::spanning(start, end);
    let side = ((face.long_side() * MARGIN) as u32).clamp(1, width.min(height));
    let start = |centre: f32, length: u32| ((centre - side as f32 / 2.0) as u32).min(length - side) as usize;
    let (left, top) = (start(face.centre()[0], width), start(face.centre()[1], height));
    let rows = frame.picture.rgb.chunks_exact(width as usize * 3).skip(top).take(side as usize);
    let pixels = rows.map(|row| &row[left * 3..][..side as usize * 3]).collect::<Vec<_>>().concat();
    let square = |side| Size { width: side, height: side };
    encode_thumbnail(&into_picture(pixels, square(side), Channels::Rgb, square(side.min(LARGEST_SIDE))))
}

#[cfg(test)]
mod tests {
    use mekiki_domain::picture::Picture;

    use super::*;

    #[test]
    fn a_face_in_anamorphic_video_is_where_the_frame_shows_it() {
        let size = Size { width: 200, height: 100 };
        let rgb = (0..200 * 100)
            .flat_map(|pixel| [if (30..70).contains(&(pixel / 200)) { 255 } else { 0 }; 3])
            .collect();
        let frame = Frame::new(Picture { size, rgb }, None, Size { width: 100, height: 100 });
        let in_the_band = crate::decode_frame(&portrait(&frame, Rect([45.0, 40.0, 10.0, 20.0]))).unwrap();
        assert!(in_the_band.size.width == 32 && in_the_band.rgb.iter().all(|&value| value > 240));
    }

    #[test]
    fn the_square_follows_the_face_and_stays_inside_the_picture() {
        let size = Size { width: 200, height: 100 };
        let rgb = (0..200 * 100)
            .flat_map(|pixel| if pixel % 200 >= 160 { [255, 0, 0] } else { [0, 0, 255] })
            .collect();
        let frame = Frame::new(Picture { size, rgb }, None, Size { width: 400, height: 200 });
        let in_the_corner = crate::decode_frame(&portrait(&frame, Rect([360.0, 0.0, 40.0, 40.0]))).unwrap();
        assert_eq!(in_the_corner.size, Size { width: 32, height: 32 });
        assert!(in_the_corner.rgb.chunks(3).all(|pixel| pixel[0] > 240 && pixel[2] < 15));
        let too_large = crate::decode_frame(&portrait(&frame, Rect([0.0, 0.0, 400.0, 200.0]))).unwrap();
        assert_eq!(too_large.size, Size { width: 100, height: 100 });
    }
}
