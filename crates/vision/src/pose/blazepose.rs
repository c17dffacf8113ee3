//! Runs BlazePose on each person. The numbers here were set on COCO photos, whole and cut short.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use mekiki_domain::geometry::{Rect, Size};

use super::Skeleton;
use crate::VisionError;
use crate::pixels::{Beyond, Encoding, Point, Pyramid, Square, direction, distance};
use crate::report::sigmoid;
use crate::runtime::{Model, Outputs, Role, size};

const PIXELS: usize = 256;
const JOINTS: usize = 39;
const HEATMAP_CELLS: usize = 64;

/// Five values for each joint, the chance that there is a person, and a heatmap for each joint.
pub(crate) const LANDMARKS: Role = Role {
    encoding: Encoding::RGB_UNIT,
    outputs: &[0, 1, 3],
    trial_size: size(PIXELS, PIXELS),
    trial_outputs: &[5 * JOINTS, 1, JOINTS * HEATMAP_CELLS * HEATMAP_CELLS],
    ..Role::PLAIN
};

/// BlazePose's index for each of COCO's keypoints.
const COCO_JOINTS: [usize; 17] = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28];

/// The model's own advice for its crop: the middle of the hips, and a point above the head.
const CROP_CENTRE: usize = 33;
const CROP_TOP: usize = 34;

/// The model wants the hips in the middle and the whole body's extent in view. These say how far
/// the hips lie below a box's middle, and the crop's side, both in heights of the box: for a whole
/// person, and for one who is cut off at the waist.
const HIP_DROPS: [f32; 2] = [0.07, 0.45];
const BOX_MARGINS: [f32; 2] = [1.55, 2.3];

/// Height over width of those two boxes, where they end within this share of the picture's bottom.
const BOX_SHAPES: [f32; 2] = [2.4, 1.1];
const BOTTOM_EDGE: f32 = 0.03;

const ADVICE_MARGIN: f32 = 1.25;

/// A second pass gains nothing where the first saw nobody, or had nearly the advised crop.
const LEAST_PRESENCE: f32 = 0.05;
const LEAST_MISFIT: f32 = 0.13;

/// How many cells around a joint the heatmap may move it: MediaPipe's own window.
const HEATMAP_REACH: usize = 3;

struct Reading {
    skeleton: Skeleton,
    /// A crop that should give a better reading.
    better_crop: Option<Square>,
}

pub(super) fn locate(
    model: &Model,
    pyramid: &Pyramid,
    people: &[Rect],
) -> Result<Vec<Skeleton>, VisionError> {
    let read_all = |crops: Vec<Square>| -> Result<Vec<Reading>, VisionError> {
        let patches = crops.iter().map(|&crop| pyramid.patch(crop, PIXELS, Beyond::Black));
        let results = model.run(patches)?;
        Ok(results.iter().zip(crops).map(|(outputs, crop)| read(outputs, crop)).collect())
    };
    let mut readings =
        read_all(people.iter().map(|&person| first_crop(person, pyramid.full.size)).collect())?;
    let second_readings = read_all(readings.iter().filter_map(|reading| reading.better_crop).collect())?;
    for (first, second) in
        readings.iter_mut().filter(|reading| reading.better_crop.is_some()).zip(second_readings)
    {
        *first = second;
    }
    Ok(readings.into_iter().map(|reading| reading.skeleton).collect())
}

/// The better this guess, the fewer people need a second pass.
fn first_crop(person: Rect, frame: Size) -> Square {
    let ([_, top, width, height], [x, y]) = (person.0, person.centre());
    let cut_off = match top + height >= (1.0 - BOTTOM_EDGE) * frame.height as f32 {
        true => ((height / width - BOX_SHAPES[0]) / (BOX_SHAPES[1] - BOX_SHAPES[0])).clamp(0.0, 1.0),
        false => 0.0,
    };
    let [drop, side] =
        [HIP_DROPS, BOX_MARGINS].map(|[whole, half]| height * (whole + cut_off * (half - whole)));
    Square { centre: [x, y + drop], side: side.max(BOX_MARGINS[0] * width), angle: 0.0 }
}

fn read(outputs: &Outputs, crop: Square) -> Reading {
    let (joints, presence) = (outputs[0].as_chunks::<5>().0, outputs[1][0]);
    let to_frame = crop.mapping(PIXELS);
    let skeleton = COCO_JOINTS.map(|joint| {
        let [x, y, _depth, visibility, _] = joints[joint];
        let heatmap = &outputs[2][joint * HEATMAP_CELLS * HEATMAP_CELLS..];
        (to_frame.point(refined([x, y], heatmap).unwrap_or([x, y])), presence * sigmoid(visibility))
    });
    let [centre, top] =
        [CROP_CENTRE, CROP_TOP].map(|joint| to_frame.point([joints[joint][0], joints[joint][1]]));
    let side = 2.0 * ADVICE_MARGIN * distance(centre, top) + 1.0;
    let advised = Square { centre, side, angle: direction(centre, top) + FRAC_PI_2 };
    let is_better = presence >= LEAST_PRESENCE && misfit(crop, advised) >= LEAST_MISFIT;
    Reading { skeleton, better_crop: is_better.then_some(advised) }
}

/// About how far the change of crop moves a joint, as a share of the crop's side.
fn misfit(crop: Square, advised: Square) -> f32 {
    let shift = distance(crop.centre, advised.centre) / crop.side;
    let zoom = (advised.side / crop.side).ln().abs();
    let turn = ((advised.angle - crop.angle + PI).rem_euclid(TAU) - PI).abs();
    shift.max(zoom / 2.0).max(turn / 3.0)
}

/// The heatmap's centre of mass near the joint, if the heatmap is confident there.
fn refined(joint: Point, heatmap: &[f32]) -> Option<Point> {
    let cell_size = (PIXELS / HEATMAP_CELLS) as f32;
    let window = |at: f32| {
        let cell = (0.0..PIXELS as f32).contains(&at).then_some((at / cell_size) as usize)?;
        Some(cell.saturating_sub(HEATMAP_REACH)..(cell + HEATMAP_REACH + 1).min(HEATMAP_CELLS))
    };
    let (mut moment, mut mass, mut peak) = ([0.0; 2], 0.0, 0f32);
    for row in window(joint[1])? {
        for column in window(joint[0])? {
            let heat = sigmoid(heatmap[row * HEATMAP_CELLS + column]);
            moment = [moment[0] + heat * column as f32, moment[1] + heat * row as f32];
            mass += heat;
            peak = peak.max(heat);
        }
    }
    (peak > 0.5).then(|| moment.map(|moment| cell_size * moment / mass))
}
