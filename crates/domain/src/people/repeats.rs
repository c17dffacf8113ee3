//! A collage or a sheet of passport photos shows one person several times. Each of those faces counts as a picture
//! of its own, like the frames of a video.

use std::collections::HashMap;

use super::{Sighting, Thresholds, is_clear};
use crate::findings::similarity;

/// Only the same photo gives faces this alike. Twins do not.
pub(crate) const SAME_PHOTO: f32 = 0.9;

/// One other face that is very alike may be a twin's, so it takes two.
const LEAST_LOOKALIKES: usize = 2;

/// The sightings of each picture, by their indexes, in the order of each one's first. They are different people.
pub(super) fn pictures(sightings: &[&Sighting], thresholds: Thresholds) -> Vec<Vec<usize>> {
    let mut frames: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, sighting) in sightings.iter().enumerate() {
        frames.entry(sighting.frame()).or_default().push(index);
    }
    let mut pictures = Vec::new();
    for frame in frames.into_values() {
        let clear = Vec::from_iter(frame.iter().copied().filter(|&index| is_clear(&sightings[index].face)));
        let is_repeat = |own: &usize| {
            let others = clear.iter().filter(|&other| other != own);
            let alike =
                others.map(|&other| similarity(&sightings[*own].embedding, &sightings[other].embedding));
            let alike = Vec::from_iter(alike.filter(|&alike| alike >= thresholds.unmistakable));
            clear.contains(own)
                && (alike.len() >= LEAST_LOOKALIKES || alike.iter().any(|&it| it >= SAME_PHOTO))
        };
        let (repeats, rest): (Vec<_>, Vec<_>) = frame.into_iter().partition(is_repeat);
        pictures.extend(repeats.into_iter().map(|index| vec![index]));
        pictures.extend((!rest.is_empty()).then_some(rest));
    }
    pictures.sort_unstable();
    pictures
}
