//! Runs YuNet, which finds faces within about 30° of upright.

use std::f32::consts::FRAC_PI_2;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Picture;

use crate::VisionError;
use crate::convert::Grid;
use crate::detection::{Cell, STRIDES, cell_number, distinct};
use crate::pixels::{Encoding, Mapping, Point, direction, distance, mean, padded, resized};
use crate::runtime::{Model, Outputs, Role, Sizes, size};

/// For each stride: class scores, then object scores, boxes and landmarks.
pub(crate) const DETECTOR: Role = Role {
    encoding: Encoding::BGR_BYTES,
    outputs: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
    trial_size: size(32, 32),
    trial_outputs: &[16, 4, 1, 16, 4, 1, 64, 16, 4, 160, 40, 10],
    sizes: Sizes::Grid { usual: &USUAL_SIZES, frequent: &FREQUENT_SIZES, smaller: None },
    grids: &[
        Grid { outputs: &[(0, 1), (3, 1), (6, 4), (9, 10)], scores: &[(3, 0..1)], ..GRID },
        Grid { outputs: &[(1, 1), (4, 1), (7, 4), (10, 10)], scores: &[(4, 0..1)], ..GRID },
        Grid { outputs: &[(2, 1), (5, 1), (8, 4), (11, 10)], scores: &[(5, 0..1)], ..GRID },
    ],
    ..Role::PLAIN
};

/// A face shows in up to about eight cells.
const GRID: Grid = Grid { outputs: &[], scores: &[], is_planar: false, most_cells: 768 };

/// Whole frames of 4:3, 3:2, 16:9 and 1:1.
#[rustfmt::skip]
const FREQUENT_SIZES: [Size; 7] = [
    size(640, 480), size(480, 640), size(704, 480), size(480, 704), size(768, 416), size(416, 768), size(576, 576),
];

/// For close looks, for the two sizes of sweep, and for whole frames from square to panorama.
#[rustfmt::skip]
const USUAL_SIZES: [Size; 8] = [
    size(96, 96), size(320, 320), size(448, 448),
    size(640, 640), size(768, 480), size(480, 768), size(1536, 416), size(416, 1536),
];

/// Boxes that overlap more than this show one face.
const SAME_FACE_OVERLAP: f32 = 0.3;

/// Bounds the work on a crowd.
const MOST_DETECTIONS: usize = 256;

/// How far the tip of the nose stands out, against the distance from eyes to mouth.
const NOSE_DEPTH: f32 = 0.55;

#[derive(Clone, Copy, Debug)]
pub(super) struct Detection {
    pub rect: Rect,
    pub score: f32,
    /// The eyes, the nose and the corners of the mouth, each pair from the viewer's left.
    pub landmarks: [Point; 5],
}

/// The faces in each picture, best first, at the places that its mapping gives.
pub(super) fn detect(
    model: &Model,
    pictures: &[(&Picture, Mapping)],
    least_score: f32,
) -> Result<Vec<Vec<Detection>>, VisionError> {
    let inputs = pictures.iter().map(|(picture, _)| {
        let (shown, input) = model.place(picture.size);
        padded(resized(picture, shown), input, 0)
    });
    let results = model.run(inputs)?.into_iter().zip(pictures);
    let faces = |(outputs, &(picture, mapping)): (_, &(&Picture, Mapping))| {
        let (shown, input) = model.place(picture.size);
        let mapping = Mapping::stretching(shown, picture.size).then(mapping);
        one_for_each_face(decode(&outputs, input, mapping, least_score))
    };
    Ok(results.map(faces).collect())
}

pub(super) fn one_for_each_face(detections: Vec<Detection>) -> Vec<Detection> {
    distinct(detections, MOST_DETECTIONS, |face| face.score, |face, better| face.is_at(better.rect))
}

impl Detection {
    pub fn is_at(&self, place: Rect) -> bool {
        self.rect.overlap(place) > SAME_FACE_OVERLAP
    }

    /// The tilt within the picture, in radians clockwise. It is read from the line between eyes
    /// and mouth, which unlike that between the eyes survives a profile.
    pub fn roll(&self) -> f32 {
        let [eyes, mouth] = self.midline();
        (eyes[0] - mouth[0]).atan2(mouth[1] - eyes[1])
    }

    /// From 0 to 1, by how far the nose has left the midline.
    pub fn turn(&self) -> f32 {
        let ([eyes, mouth], nose) = (self.midline(), self.landmarks[2]);
        let aside = distance(eyes, nose) * (direction(eyes, nose) - direction(eyes, mouth)).sin().abs();
        (aside / (NOSE_DEPTH * distance(eyes, mouth))).min(1.0).asin() / FRAC_PI_2
    }

    fn midline(&self) -> [Point; 2] {
        [mean(&self.landmarks[..2]), mean(&self.landmarks[3..])]
    }
}

fn decode(outputs: &Outputs, input: Size, mapping: Mapping, least_score: f32) -> Vec<Detection> {
    let mut found = Vec::new();
    for (level, stride) in STRIDES.into_iter().enumerate() {
        let [classes, objects, boxes, landmarks] = [0, 3, 6, 9].map(|kind| &outputs[kind + level]);
        let scores = classes.iter().zip(objects).map(|(class, object)| (class * object).sqrt());
        let shapes = boxes.as_chunks().0.iter().zip(landmarks.as_chunks().0.as_chunks::<5>().0);
        for (place, (score, (&offsets, landmarks))) in scores.zip(shapes).enumerate() {
            if score >= least_score {
                let number = cell_number(outputs.get(DETECTOR.outputs.len() + level), place);
                let cell = Cell::numbered(number, input, &[stride]);
                let landmarks = landmarks.map(|offset| mapping.point(cell.point(offset)));
                found.push(Detection { rect: mapping.rect(cell.rect(offsets)), score, landmarks });
            }
        }
    }
    found
}
