//! Open eyes, smile and turn, read from MediaPipe's face mesh and the pixels of the eyes.

use std::f32::consts::FRAC_PI_2;
use std::ops::Range;

use mekiki_domain::picture::Picture;

use super::detect::Detection;
use crate::VisionError;
use crate::pixels::{Beyond, Encoding, Grey, Mapping, Point, Pyramid, Square, direction, distance, mean};
use crate::report::sigmoid;
use crate::runtime::{Model, Outputs, Role, size};

const PIXELS: usize = 192;

/// 468 points in three dimensions, and the logit that they show a face.
pub(crate) const MESH: Role = Role {
    encoding: Encoding::RGB_UNIT,
    outputs: &[0, 1],
    trial_size: size(PIXELS, PIXELS),
    trial_outputs: &[3 * 468, 1],
    ..Role::PLAIN
};

/// A crop this tight read expressions as well as a second pass over a looser one.
const MARGIN: f32 = 1.3;

/// Indexes into the mesh. Of each pair of corners, the viewer's left comes first.
const EYES: [Eye; 2] = [
    Eye { corners: [33, 133], lids: [[160, 144], [159, 145], [158, 153]] },
    Eye { corners: [362, 263], lids: [[385, 380], [386, 374], [387, 373]] },
];
const OUTER_EYE_CORNERS: [usize; 2] = [33, 263];
const MOUTH_CORNERS: [usize; 2] = [61, 291];
const NOSE_TIP: usize = 1;
const INNER_LIPS: [usize; 2] = [13, 14];
const CHIN_AND_FOREHEAD: [usize; 2] = [152, 10];

/// Logistic regressions, as each cue's weight and the value at which it says nothing. Fitted on
/// 160 photos from Closed Eyes in the Wild and LFW, and on 160 from GENKI-4K.
const LID_GAP: Cue = Cue { weight: 20.3, neutral: 0.239 };
const UPRIGHT_EDGES: Cue = Cue { weight: 9.1, neutral: 0.359 };
const DARK_IRIS: Cue = Cue { weight: 3.0, neutral: 0.915 };
const MOUTH_WIDTH: Cue = Cue { weight: 23.4, neutral: 0.616 };
const CORNER_LIFT: Cue = Cue { weight: 63.3, neutral: 0.005 };

/// An eye is cut out at this size, with its corners at columns 4 and 20.
const EYE_PIXELS: usize = 24;
const EYE_MARGIN: f32 = 1.5;

pub(super) struct Expression {
    pub eyes_open: f32,
    pub smile: f32,
    pub turn: f32,
    /// The logit that the mesh lies on a face.
    pub fit: f32,
    /// The detector's five landmarks as the mesh places them in the frame, if it fits the face.
    pub landmarks: Option<[Point; 5]>,
}

struct Eye {
    corners: [usize; 2],
    /// Points that face each other on the upper and lower lid.
    lids: [[usize; 2]; 3],
}

struct Cue {
    weight: f32,
    neutral: f32,
}

/// In pixels of the face's patch.
struct Mesh<'a>(&'a [[f32; 3]]);

pub(super) fn read(
    model: &Model,
    pyramid: &Pyramid,
    faces: &[Detection],
) -> Result<Vec<Expression>, VisionError> {
    let square = |face: &Detection| Square::around(face.rect, MARGIN, face.roll());
    let patches =
        Vec::from_iter(faces.iter().map(|face| pyramid.patch(square(face), PIXELS, Beyond::NearestPixel)));
    let results = model.run(patches.clone())?.into_iter().zip(&patches).zip(faces);
    Ok(results
        .map(|((outputs, patch), face)| expression(&outputs, patch, square(face).mapping(PIXELS)))
        .collect())
}

fn expression(outputs: &Outputs, patch: &Picture, to_frame: Mapping) -> Expression {
    let mesh = Mesh(outputs[0].as_chunks().0);
    // Where the mesh does not fit, as on a profile, both readings fall back to an even chance.
    let fit = sigmoid(outputs[1][0]);
    let patch = Pyramid::new(patch, patch.size);
    let eyes = EYES.iter().map(|eye| eye.open_logit(&mesh, &patch)).sum::<f32>() / EYES.len() as f32;
    Expression {
        eyes_open: sigmoid(fit * eyes),
        smile: sigmoid(fit * mesh.smile_logit()),
        turn: mesh.turn(),
        fit: outputs[1][0],
        landmarks: (fit > 0.5).then(|| mesh.landmarks().map(|point| to_frame.point(point))),
    }
}

impl Eye {
    /// The mesh leaves shut lids ajar, so the pixels have a say: an open eye has a dark iris with
    /// upright edges, and a shut one only a level line.
    fn open_logit(&self, mesh: &Mesh, face: &Pyramid) -> f32 {
        let gap = self.lids.iter().map(|&lids| mesh.span(lids)).sum::<f32>() / self.lids.len() as f32;
        let [left, right] = self.corners.map(|index| mesh.point(index));
        let side = EYE_MARGIN * distance(left, right) + 1.0;
        let square = Square { centre: mean(&[left, right]), side, angle: direction(left, right) };
        let eye = Grey::of(&face.patch(square, EYE_PIXELS, Beyond::NearestPixel));
        let upright = mean_over(6..18, 9..13, |x, y| (eye.at(x + 1, y) - eye.at(x - 1, y)).abs());
        let level = mean_over(6..18, 9..13, |x, y| (eye.at(x, y + 1) - eye.at(x, y - 1)).abs());
        let brightness = |x, y| eye.at(x, y);
        let (iris, cheek) = (mean_over(9..15, 8..11, brightness), mean_over(8..16, 16..20, brightness));
        let average = mean_over(0..EYE_PIXELS, 0..EYE_PIXELS, brightness);
        let contrast =
            mean_over(0..EYE_PIXELS, 0..EYE_PIXELS, |x, y| (eye.at(x, y) - average).powi(2)).sqrt();
        // The small terms keep a featureless patch from dividing by zero.
        LID_GAP.logit(gap / mesh.span(self.corners))
            + UPRIGHT_EDGES.logit(upright / (upright + level + 0.02))
            + DARK_IRIS.logit((cheek - iris) / (contrast + 2.0))
    }
}

impl Mesh<'_> {
    /// A smile widens the mouth and lifts its corners above its middle.
    fn smile_logit(&self) -> f32 {
        let [corners, lips] = [MOUTH_CORNERS, INNER_LIPS].map(|pair| mean(&pair.map(|index| self.0[index])));
        let up = self.heading(CHIN_AND_FOREHEAD);
        let lift: f32 = (0..3).map(|axis| (corners[axis] - lips[axis]) * up[axis]).sum();
        let scale = self.span(OUTER_EYE_CORNERS);
        MOUTH_WIDTH.logit(self.span(MOUTH_CORNERS) / scale) + CORNER_LIFT.logit(lift / scale)
    }

    /// The angle between the face's plane and the picture's, in right angles.
    fn turn(&self) -> f32 {
        let (across, up) = (self.heading(OUTER_EYE_CORNERS), self.heading(CHIN_AND_FOREHEAD));
        (across[0] * up[1] - across[1] * up[0]).abs().min(1.0).acos() / FRAC_PI_2
    }

    fn landmarks(&self) -> [Point; 5] {
        let [left_eye, right_eye] = EYES.map(|eye| mean(&eye.corners.map(|index| self.point(index))));
        let [left_corner, right_corner] = MOUTH_CORNERS.map(|index| self.point(index));
        [left_eye, right_eye, self.point(NOSE_TIP), left_corner, right_corner]
    }

    fn point(&self, index: usize) -> Point {
        [self.0[index][0], self.0[index][1]]
    }

    /// Never zero, so that it can divide.
    fn span(&self, [from, to]: [usize; 2]) -> f32 {
        distance(self.0[from], self.0[to]).max(1e-3)
    }

    fn heading(&self, [from, to]: [usize; 2]) -> [f32; 3] {
        [0, 1, 2].map(|axis| (self.0[to][axis] - self.0[from][axis]) / self.span([from, to]))
    }
}

impl Cue {
    fn logit(&self, value: f32) -> f32 {
        self.weight * (value - self.neutral)
    }
}

fn mean_over(columns: Range<usize>, rows: Range<usize>, value: impl Fn(usize, usize) -> f32) -> f32 {
    let count = (columns.len() * rows.len()) as f32;
    rows.map(|y| columns.clone().map(|x| value(x, y)).sum::<f32>()).sum::<f32>() / count
}
