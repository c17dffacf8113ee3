//! Runs MoveNet Lightning on each person.

use std::f32::consts::FRAC_PI_2;

use mekiki_domain::geometry::Rect;
use mekiki_domain::picture::Picture;

use super::Skeleton;
use crate::VisionError;
use crate::convert::Grid;
use crate::detection::cell_number;
use crate::pixels::{Beyond, Encoding, Point, Pyramid, Square, distance};
use crate::report::sigmoid;
use crate::runtime::{Model, Outputs, Role, size};

const PIXELS: usize = 192;
const SIDE: usize = 48;
const CELLS: usize = SIDE * SIDE;
const JOINTS: usize = 17;

/// For each cell: whether a person's centre is there, and each joint; then for each joint, as y and x, its
/// place within the cell, and the way to it from a centre.
pub(super) const MAPS: Role = Role {
    encoding: Encoding::RGB_BYTES,
    outputs: &[0, 1, 2, 3],
    trial_size: size(PIXELS, PIXELS),
    trial_outputs: &[CELLS, JOINTS * CELLS, 2 * JOINTS * CELLS, 2 * JOINTS * CELLS],
    grids: &[Grid {
        outputs: &[(0, 1), (1, JOINTS), (2, 2 * JOINTS), (3, 2 * JOINTS)],
        scores: &[(0, 0..1), (1, 0..JOINTS)],
        is_planar: true,
        most_cells: 512,
    }],
    ..Role::PLAIN
};

/// The part of a crop that is not blacked out, against the person's box. Without the neighbours the model stays
/// on this person. The crop itself has no margin: on COCO photos, each tenth of one cost about 0.012 of OKS.
const SHOWN_MARGIN: f32 = 1.3;

/// In cells. The model's own softening of a distance.
const NEARNESS: f32 = 1.8;

/// Each person comes with the quarter turns by which they are rotated clockwise.
pub(super) fn locate(
    model: &Model,
    pyramid: &Pyramid,
    people: &[(Rect, usize)],
) -> Result<Vec<Skeleton>, VisionError> {
    let crop = |&(rect, quarters): &(Rect, usize)| Square::around(rect, 1.0, quarters as f32 * FRAC_PI_2);
    let inputs = people.iter().map(|person| {
        let ((Rect([_, _, width, height]), quarters), crop) = (*person, crop(person));
        let mut patch = pyramid.patch(crop, PIXELS, Beyond::Black);
        let upright = if quarters % 2 == 0 { [width, height] } else { [height, width] };
        black_out(&mut patch, upright.map(|side| SHOWN_MARGIN * side / crop.side * PIXELS as f32));
        patch
    });
    let skeletons = model.run(inputs)?.into_iter().zip(people).map(|(maps, person)| {
        let to_frame = crop(person).mapping(SIDE);
        read(&maps).map(|(point, score)| (to_frame.point(point), score))
    });
    Ok(skeletons.collect())
}

fn black_out(patch: &mut Picture, shown: [f32; 2]) {
    let [columns, rows] = shown.map(|side| {
        let reach = (side / 2.0) as usize;
        (PIXELS / 2).saturating_sub(reach)..PIXELS.min(PIXELS / 2 + reach + 1)
    });
    for (row, pixels) in patch.rgb.as_chunks_mut::<3>().0.chunks_mut(PIXELS).enumerate() {
        let kept = if rows.contains(&row) { columns.clone() } else { 0..0 };
        pixels[..kept.start].fill([0; 3]);
        pixels[kept.end..].fill([0; 3]);
    }
}

/// In cells.
fn read(maps: &Outputs) -> Skeleton {
    let (count, kept) = (maps[0].len().min(CELLS), maps.get(MAPS.outputs.len()));
    let places = (0..count).map(|place| cell_number(kept, place));
    let places = Vec::from_iter(places.map(|cell| [(cell % SIDE) as f32, (cell / SIDE) as f32]));
    let moved = |cell: usize, map: &[f32], joint: usize| -> Point {
        let [x, y] = places[cell];
        [x + map[(2 * joint + 1) * count + cell], y + map[2 * joint * count + cell]]
    };
    let centre = peak(&maps[0][..count], &places, [SIDE as f32 / 2.0; 2]);
    std::array::from_fn(|joint| {
        let heat = &maps[1][joint * count..][..count];
        let cell = peak(heat, &places, moved(centre, &maps[3], joint));
        (moved(cell, &maps[2], joint), sigmoid(heat[cell]))
    })
}

/// The hottest cell, favouring those near `expected`.
fn peak(logits: &[f32], places: &[Point], expected: Point) -> usize {
    let weighed = |&cell: &usize| sigmoid(logits[cell]) / (distance(places[cell], expected) + NEARNESS);
    let hottest = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
    // Most cells are too cold to beat that one even at no distance, since sigmoid(x) < exp(x).
    let coldest = (weighed(&hottest) * NEARNESS).ln().min(logits[hottest]);
    let warm = (0..logits.len()).filter(|&cell| logits[cell] >= coldest).map(|cell| (cell, weighed(&cell)));
    warm.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(hottest, |(cell, _)| cell)
}
