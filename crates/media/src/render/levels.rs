//! How loud each sound is, and how sounds begin and end. Levels are RMS, in dB below full scale.

use std::f32::consts::PI;

use crate::sound::{Passage, SAMPLE_RATE, Sample};

/// Speech at this level has room for its peaks.
const CLIP_LEVEL: f32 = -20.0;
const MUSIC_LEVEL: f32 = -23.0;
/// A quiet room on a phone. Sound at or below it is not raised at all, and above it by at most
/// `GAIN_PER_DB` for each dB that it is louder, which brings everything from −41 up to the full level.
const NOISE_LEVEL: f32 = -55.0;
const GAIN_PER_DB: f32 = 1.5;
/// Leaves room for the music beneath a clip, and for the overshoot of AAC.
const MAX_PEAK: f32 = 0.7;
/// Music drops by this much under a clip that is at least this loud.
const DUCKING: f32 = -11.0;
const AUDIBLE_LEVEL: f32 = -40.0;
const DUCKING_SAMPLES: usize = SAMPLE_RATE / 5;
/// Too short to hear as a fade, and long enough that a cut does not click.
pub const CUT_SAMPLES: usize = SAMPLE_RATE * 15 / 1000;
const FADE_OUT_SAMPLES: usize = SAMPLE_RATE * 2;

/// The second from 0 of these passages, ready to be mixed. Empty if it has no sound.
pub fn clip_sound(passages: &[Passage]) -> Vec<Sample> {
    let mut sound = vec![[0.0; 2]; SAMPLE_RATE];
    let mut heard = 0;
    for passage in passages {
        let offset = (passage.start * SAMPLE_RATE as f64).round();
        // Negative numbers become 0.
        let (Some(to), Some(from)) =
            (sound.get_mut(offset as usize..), passage.samples.get(-offset as usize..))
        else {
            continue;
        };
        let length = to.len().min(from.len());
        to[..length].copy_from_slice(&from[..length]);
        fade(&mut to[..length], CUT_SAMPLES, CUT_SAMPLES);
        heard += length;
    }
    if heard == 0 {
        return Vec::new();
    }
    bring_to(CLIP_LEVEL, &mut sound, heard.min(SAMPLE_RATE));
    sound
}

/// `seconds` holds each second's own sound, or nothing. `music` is looped or cut to their length.
pub fn mix(seconds: &[Vec<Sample>], music: &[Sample]) -> Vec<Sample> {
    let length = seconds.len() * SAMPLE_RATE;
    let mut mixed: Vec<_> = music.iter().copied().cycle().take(length).collect();
    mixed.resize(length, [0.0; 2]);
    bring_to(MUSIC_LEVEL, &mut mixed, length);
    fade(&mut mixed, 0, FADE_OUT_SAMPLES);

    let is_audible: Vec<_> = seconds.iter().map(|sound| level(sound, SAMPLE_RATE) > AUDIBLE_LEVEL).collect();
    for (second, samples) in mixed.chunks_exact_mut(SAMPLE_RATE).enumerate() {
        let [before, now, after] =
            [second.wrapping_sub(1), second, second + 1].map(|at| is_audible.get(at) == Some(&true));
        for (index, sample) in samples.iter_mut().enumerate() {
            // The music is already down when a clip's sound begins, and until it has ended.
            let clear_of =
                |is_near: bool, distance| if is_near { ramp(distance, DUCKING_SAMPLES) } else { 1.0 };
            let clear =
                if now { 0.0 } else { clear_of(before, index) * clear_of(after, SAMPLE_RATE - index) };
            let gain = factor(DUCKING) + (1.0 - factor(DUCKING)) * clear;
            let own = seconds[second].get(index).copied().unwrap_or_default();
            *sample = [0, 1].map(|side| sample[side] * gain + own[side]);
        }
    }
    mixed
}

/// In from silence and out to it, over these numbers of samples.
pub fn fade(sound: &mut [Sample], rise: usize, fall: usize) {
    let length = sound.len();
    for (index, sample) in sound.iter_mut().enumerate() {
        let gain = ramp(index, rise) * ramp(length - 1 - index, fall);
        *sample = sample.map(|value| value * gain);
    }
}

/// `heard` is how many of the samples are not padding.
fn bring_to(target: f32, sound: &mut [Sample], heard: usize) {
    let level = level(sound, heard);
    let gain = (target - level).min(((level - NOISE_LEVEL) * GAIN_PER_DB).max(0.0));
    let peak = sound.as_flattened().iter().fold(0.0, |peak, value| value.abs().max(peak));
    let gain = factor(gain).min(MAX_PEAK / peak);
    sound.as_flattened_mut().iter_mut().for_each(|value| *value *= gain);
}

fn level(sound: &[Sample], heard: usize) -> f32 {
    let energy: f64 = sound.as_flattened().iter().map(|&value| f64::from(value * value)).sum();
    10.0 * (energy / (2 * heard) as f64).log10() as f32
}

fn factor(decibels: f32) -> f32 {
    10f32.powf(decibels / 20.0)
}

/// From 0 to 1 without a corner.
fn ramp(position: usize, length: usize) -> f32 {
    if position >= length { 1.0 } else { 0.5 - 0.5 * (PI * position as f32 / length as f32).cos() }
}
