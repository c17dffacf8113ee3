//! Trying a new pipeline on a few pictures whose content is known.

use mekiki_domain::picture::{Frame, Picture};
use mekiki_domain::results::Outputs;
use mekiki_vision::{Engine, VisionError};
use serde_json::Value;

use crate::{LocalKind, Runnable};

/// A large face is found in any colours, so the order of the channels shows only in copies this much smaller.
const REDUCTIONS: [usize; 3] = [2, 4, 6];
/// The default models' marks fall by 0.1 or more when red and blue are swapped.
const MOST_GAIN_BY_SWAPPING: f32 = 0.04;

/// One thing for each sample picture.
#[derive(Clone, Default)]
pub struct Samples<T> {
    /// A large face that looks at the camera and smiles.
    pub smiling: T,
    /// Another person, who does not.
    pub serious: T,
    pub cat: T,
    /// A cup of it.
    pub coffee: T,
}

pub struct Trial<'a> {
    engine: &'a Engine,
    pictures: Samples<Picture>,
}

impl<T> Samples<T> {
    pub fn portraits(&self) -> [&T; 2] {
        [&self.smiling, &self.serious]
    }

    pub fn all(&self) -> [&T; 4] {
        [&self.smiling, &self.serious, &self.cat, &self.coffee]
    }

    fn from_fn<E>(mut make: impl FnMut(usize) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { smiling: make(0)?, serious: make(1)?, cat: make(2)?, coffee: make(3)? })
    }
}

impl Runnable {
    /// An external step is not tried, since its worker may not exist yet. `is_new` says whether no
    /// registered pipeline has a step's version.
    pub fn try_out(&self, engine: &Engine, is_new: impl Fn(&str) -> bool) -> Result<(), String> {
        let files: [&[u8]; 4] = [
            include_bytes!("../../../samples/astronaut.jpg"),
            include_bytes!("../../../samples/grace-hopper.jpg"),
            include_bytes!("../../../samples/cat.jpg"),
            include_bytes!("../../../samples/coffee.jpg"),
        ];
        let pictures = Samples::from_fn(|index| mekiki_media::decode_frame(files[index]));
        let trial = Trial { engine, pictures: pictures.map_err(|cause| cause.message)? };
        let mut needed = Samples::<Outputs>::default();
        for (name, step) in self.local_steps() {
            let outputs = step.try_out(&trial, &needed, is_new(&self.versions[name]));
            let outputs = outputs.map_err(|fault| format!("[{name}] {fault}"))?;
            let is_no_rating = |number: &f64| !(0.0..=1.0).contains(number);
            if self.decisions.rating.as_deref() == Some(name)
                && let Some(number) = outputs.all().into_iter().filter_map(Value::as_f64).find(is_no_rating)
            {
                return Err(format!(
                    "[{name}] gives {number:.2} for a sample photo, and a rating runs from 0 to 1"
                ));
            }
            let Samples { smiling, serious, cat, coffee } = &mut needed;
            for (all, own) in [smiling, serious, cat, coffee].into_iter().zip(outputs.all()) {
                all.0.insert(name.to_owned(), own.clone());
            }
        }
        Ok(())
    }
}

impl Trial<'_> {
    pub(crate) fn run<K: LocalKind>(
        &self,
        step: &K,
        needed: &Samples<Outputs>,
        is_new: bool,
    ) -> Result<Samples<Value>, String> {
        let plain = self.look(step, needed, Picture::clone)?;
        step.judge_trial(&plain)?;
        if is_new && step.trial_mark(&plain).is_some() {
            let mark = |channels| {
                let marks = REDUCTIONS.iter().map(|&factor| {
                    let found = self.look(step, needed, |picture| reduced(picture, factor, channels))?;
                    Ok(step.trial_mark(&found).unwrap_or(0.0) / REDUCTIONS.len() as f32)
                });
                marks.sum::<Result<f32, String>>()
            };
            let (as_given, swapped) = (mark([0, 1, 2])?, mark([2, 1, 0])?);

            if swapped > as_given + MOST_GAIN_BY_SWAPPING {
                return Err(format!(
                    "it does better with red and blue swapped ({swapped:.2} against {as_given:.2}), so its model expects the other order of colour channels"
                ));
            }
        }
        let Samples { smiling, serious, cat, coffee } = plain;
        let output = |finding| serde_json::from_str(&step.combine(vec![finding]).output).unwrap_or_default();
        Ok(Samples {
            smiling: output(smiling),
            serious: output(serious),
            cat: output(cat),
            coffee: output(coffee),
        })
    }

    fn look<K: LocalKind>(
        &self,
        step: &K,
        needed: &Samples<Outputs>,
        change: impl Fn(&Picture) -> Picture,
    ) -> Result<Samples<K::Finding>, String> {
        let findings = Samples::from_fn(|index| {
            let picture = self.pictures.all()[index];
            let frame = Frame::new(change(picture), None, picture.size);
            let mut finding = step.run(self.engine, &frame, needed.all()[index])?;
            step.finish(self.engine, std::slice::from_mut(&mut finding)).map(|()| finding)
        });
        findings.map_err(|error| match error {
            VisionError::BadFrame(reason) => reason,
            error => error.to_string(),
        })
    }
}

/// A smaller copy in the middle of a grey picture of the same size, with its channels in this order.
fn reduced(picture: &Picture, factor: usize, channels: [usize; 3]) -> Picture {
    let [width, height] = [picture.size.width, picture.size.height].map(|side| side as usize);
    let [left, top] = [width, height].map(|side| (side - side / factor) / 2);
    let mut rgb = vec![128; picture.rgb.len()];
    for (row, column) in
        (0..height / factor).flat_map(|row| (0..width / factor).map(move |column| (row, column)))
    {
        for (place, channel) in channels.into_iter().enumerate() {
            let block = (0..factor * factor)
                .map(|at| (row * factor + at / factor) * width + column * factor + at % factor);
            let sum: usize = block.map(|pixel| usize::from(picture.rgb[3 * pixel + channel])).sum();
            rgb[3 * ((top + row) * width + left + column) + place] = (sum / (factor * factor)) as u8;
        }
    }
    Picture { size: picture.size, rgb }
}
