//! Runs SigLIP 2's picture tower, whose embeddings can be compared with those of [words](super::words).

use mekiki_domain::findings::unit_vector;
use mekiki_domain::geometry::Size;
use mekiki_domain::pipeline::SceneSettings;

use super::Glance;
use crate::VisionError;
use crate::convert::siglip::{SIDE, Tower, WIDTH};
use crate::pixels::{Encoding, resized};
use crate::runtime::{Model, Role, size};

pub(crate) const INPUT_SIZE: Size = size(SIDE, SIDE);
pub(crate) const PICTURES: Role = Role {
    encoding: Encoding::standardised([0.5; 3], [0.5; 3]),
    trial_size: INPUT_SIZE,
    trial_outputs: &[WIDTH],
    tower: Some(Tower::Pictures),
    ..Role::PLAIN
};

const MOST_FRAMES: usize = 8;
/// Frames are compared at this size. They differ if their colours are this far apart on average, of 255.
const THUMBNAIL: Size = Size { width: 8, height: 8 };
const LEAST_DIFFERENCE: f32 = 10.0;

pub(crate) fn role(settings: &SceneSettings) -> Role {
    if settings.merge_tokens { Role { tower: Some(Tower::MergedPictures), ..PICTURES } } else { PICTURES }
}

/// The middle frame, and then each time the one that is least like those taken.
pub(crate) fn embed_differing(model: &Model, glances: &mut [Glance]) -> Result<(), VisionError> {
    let inputs = Vec::from_iter(glances.iter_mut().filter_map(|glance| glance.input.take()));
    let thumbnails = Vec::from_iter(inputs.iter().map(|input| resized(input, THUMBNAIL)));
    let (mut chosen, mut distances) = (Vec::new(), vec![f32::MAX; inputs.len()]);
    let mut next = (!inputs.is_empty()).then_some(inputs.len() / 2);
    while let Some(index) = next.filter(|_| chosen.len() < MOST_FRAMES) {
        chosen.push(index);
        for (distance, other) in distances.iter_mut().zip(&thumbnails) {
            let gaps = other.rgb.iter().zip(&thumbnails[index].rgb).map(|(a, b)| f32::from(a.abs_diff(*b)));
            *distance = distance.min(gaps.sum::<f32>() / other.rgb.len() as f32);
        }
        let farthest = (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        next = farthest.filter(|&index| distances[index] >= LEAST_DIFFERENCE);
    }
    let outputs = model.run(chosen.iter().map(|&index| inputs[index].clone()))?;
    for (place, (index, mut outputs)) in chosen.into_iter().zip(outputs).enumerate() {
        glances[index].embedding = Some(unit_vector(outputs.swap_remove(0)));
        glances[index].view.embedding = Some(place as u8);
    }
    Ok(())
}
