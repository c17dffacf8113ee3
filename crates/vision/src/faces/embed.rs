//! Aligns each face and runs SFace on it.

use mekiki_domain::findings::{Embedding, unit_vector};
use mekiki_domain::picture::Picture;

use super::detect::Detection;
use crate::VisionError;
use crate::pixels::{Beyond, Encoding, Grey, Mapping, Point, Pyramid, Square, mean};
use crate::runtime::{Model, Role, size};

const PIXELS: usize = 112;

pub(crate) const EMBEDDER: Role = Role {
    encoding: Encoding::RGB_BYTES,
    outputs: &[0],
    trial_size: size(PIXELS, PIXELS),
    trial_outputs: &[2],
    ..Role::PLAIN
};

/// Where the landmarks were in the model's training pictures: ArcFace's alignment.
const TEMPLATE: [Point; 5] = [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]];

pub(super) struct Identity {
    pub embedding: Embedding,
    /// Of the pixels that the embedding was made from.
    pub sharpness: f32,
}

pub(super) fn identify(
    model: &Model,
    pyramid: &Pyramid,
    faces: &[Detection],
) -> Result<Vec<Identity>, VisionError> {
    let patches = patches(pyramid, faces);
    let results = model.run(patches.clone())?;
    let identities = results.into_iter().zip(&patches).map(|(mut outputs, patch)| Identity {
        embedding: unit_vector(outputs.swap_remove(0)),
        // From the brows to the mouth, without hair or background.
        sharpness: Grey::of(patch).sharpness(26..86, 38..102),
    });
    Ok(identities.collect())
}

pub(super) fn patches(pyramid: &Pyramid, faces: &[Detection]) -> Vec<Picture> {
    faces.iter().map(|face| pyramid.patch(aligned(face.landmarks), PIXELS, Beyond::NearestPixel)).collect()
}

/// The square that lays the template on the landmarks with the least squared error.
fn aligned(landmarks: [Point; 5]) -> Square {
    let (template_centre, face_centre) = (mean(&TEMPLATE), mean(&landmarks));
    let (mut along, mut around, mut spread) = (0.0, 0.0, 0.0);
    for (template, landmark) in TEMPLATE.into_iter().zip(landmarks) {
        let [u, v] = [0, 1].map(|axis| template[axis] - template_centre[axis]);
        let [x, y] = [0, 1].map(|axis| landmark[axis] - face_centre[axis]);
        along += u * x + v * y;
        around += u * y - v * x;
        spread += u * u + v * v;
    }
    let (cos, sin) = (along / spread, around / spread);
    let from_template_centre = Mapping { origin: face_centre, across: [cos, sin], down: [-sin, cos] };
    Square {
        centre: from_template_centre.point(template_centre.map(|at| PIXELS as f32 / 2.0 - at)),
        side: PIXELS as f32 * cos.hypot(sin),
        angle: sin.atan2(cos),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pixels::distance;

    #[test]
    fn alignment_recovers_the_square_that_placed_the_template() {
        for angle in [0.0, 0.4, -1.6, 3.0] {
            let placed = Square { centre: [300.0, 140.0], side: 75.0, angle };
            let found = aligned(TEMPLATE.map(|point| placed.mapping(PIXELS).point(point)));
            assert!(distance(found.centre, placed.centre) < 0.01, "{found:?}");
            assert!(distance([found.side, found.angle], [placed.side, angle]) < 0.01, "{found:?}");
        }
    }
}
