//! Who each face of one frame is, given how much it is like each person.

use super::Thresholds;

pub(super) enum Evidence<Person> {
    /// The user said so.
    Told(Person),
    /// The likeness of each person that it could be, each once.
    Resembles(Vec<(Person, f32)>),
}

/// No person is chosen twice, unless the user said so. The order of faces makes no difference.
pub(super) fn choose<Person: Copy + Eq>(
    faces: &[Evidence<Person>],
    least: f32,
    Thresholds { near_tie, unmistakable, .. }: Thresholds,
) -> Vec<Option<Person>> {
    let favourites: Vec<_> = faces.iter().map(|face| leaders(face.likenesses(), near_tie)).collect();
    // A person who is plainly someone else in the frame is no rival, which tells siblings apart.
    let is_taken = |&(person, likeness): &(Person, f32)| {
        faces.iter().zip(&favourites).any(|(face, favourites)| match (face, &favourites[..]) {
            (Evidence::Told(told), _) => *told == person,
            (_, &[(favourite, theirs)]) => favourite == person && theirs - likeness >= near_tie,
            _ => false,
        })
    };
    let hopes: Vec<_> =
        faces.iter().map(|face| leaders(face.likenesses().filter(|it| !is_taken(it)), near_tie)).collect();
    let choices = faces.iter().enumerate().map(|(number, face)| match (face, &hopes[number][..]) {
        (Evidence::Told(person), _) => Some(*person),
        (_, &[(person, likeness)]) if likeness >= least => {
            // A reflection is most like someone who is taken, and must not become their sibling.
            let is_second_best = favourites[number].iter().all(|&(favourite, _)| favourite != person);
            let others = hopes.iter().enumerate().filter(|&(other, _)| other != number);
            // Of two faces that are both unmistakable, as in a mirror, one surely is this person.
            let lead = if likeness >= unmistakable { f32::MIN_POSITIVE } else { near_tie };
            let is_contested = others
                .flat_map(|(_, hopes)| hopes)
                .any(|&(wanted, theirs)| wanted == person && likeness - theirs < lead);
            (!is_second_best && !is_contested).then_some(person)
        }
        _ => None,
    });
    choices.collect()
}

impl<Person: Copy> Evidence<Person> {
    fn likenesses(&self) -> impl Iterator<Item = (Person, f32)> {
        match self {
            Self::Told(_) => [].iter().copied(),
            Self::Resembles(people) => people.iter().copied(),
        }
    }
}

/// The best, and all that nearly tie with it.
fn leaders<Person>(people: impl Iterator<Item = (Person, f32)>, near_tie: f32) -> Vec<(Person, f32)> {
    let mut people: Vec<_> = people.collect();
    let best = people.iter().map(|&(_, likeness)| likeness).fold(f32::MIN, f32::max);
    people.retain(|&(_, likeness)| best - likeness < near_tie);
    people
}
