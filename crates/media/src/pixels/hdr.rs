//! Tone mapping of HLG and PQ (ITU-R BT.2100) to sRGB.
//!
//! Diffuse white, such as paper, comes out nearly white. Tones below it keep their brightness, and
//! highlights roll off into what is left.

use std::sync::LazyLock;

/// Diffuse white in cd/m², from ITU-R BT.2408.
const REFERENCE_WHITE: f32 = 203.0;
/// The display for which HLG's reference white has that brightness, and its system gamma.
const HLG_PEAK: f32 = 1000.0;
const HLG_GAMMA: f32 = 1.2;
/// Where the roll-off starts, relative to white: above skin, and late enough that white stays at sRGB 237.
const KNEE: f32 = 0.7;
/// Entries in each table: finer than a 10-bit signal, and than sRGB's darkest step.
const STEPS: usize = 4096;

type Table = LazyLock<Vec<f32>>;

/// Signal to light, relative to white.
static PQ_LIGHT: Table = LazyLock::new(|| {
    table(|signal| {
        let power = signal.powf(1.0 / 78.843_75);
        let light = (power - 0.835_937_5).max(0.0) / (18.851_562 - 18.6875 * power);
        light.powf(1.0 / 0.159_301_76) * 10_000.0 / REFERENCE_WHITE
    })
});
/// Signal to the scene's light, from 0 to 1.
static HLG_SCENE: Table = LazyLock::new(|| {
    table(|signal| match signal {
        ..=0.5 => signal * signal / 3.0,
        _ => (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
    })
});
/// The square root of the scene's luminance to the factor that makes it light relative to white.
static HLG_GAIN: Table =
    LazyLock::new(|| table(|root| (root * root).powf(HLG_GAMMA - 1.0) * HLG_PEAK / REFERENCE_WHITE));
/// Light to the sRGB byte, before truncation.
static SRGB: Table = LazyLock::new(|| {
    table(|light| match light {
        ..=0.003_130_8 => 12.92 * light * 255.0 + 0.5,
        _ => (1.055 * light.powf(1.0 / 2.4) - 0.055) * 255.0 + 0.5,
    })
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transfer {
    Pq,
    Hlg,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hdr {
    pub transfer: Transfer,
    /// From the picture's primaries to sRGB's, in linear light.
    pub to_srgb: [[f32; 3]; 3],
}

impl Hdr {
    pub fn to_srgb(self, signal: [u16; 3]) -> [u8; 3] {
        let decode = |table: &[f32]| signal.map(|value| table[usize::from(value) * STEPS / 65536]);
        let [r, g, b] = match self.transfer {
            Transfer::Pq => decode(&PQ_LIGHT),
            Transfer::Hlg => {
                let [r, g, b] = decode(&HLG_SCENE);
                let gain = look_up(&HLG_GAIN, (0.2627 * r + 0.678 * g + 0.0593 * b).sqrt());
                [r * gain, g * gain, b * gain]
            }
        };
        let light = self.to_srgb.map(|row| row[0] * r + row[1] * g + row[2] * b);
        // One factor for all three channels keeps the hue.
        let peak = light[0].max(light[1]).max(light[2]);
        let scale = if peak > KNEE { roll_off(peak) / peak } else { 1.0 };
        light.map(|light| look_up(&SRGB, light * scale) as u8)
    }
}

/// Leaves the knee with a slope of 1, and never quite reaches 1.
fn roll_off(light: f32) -> f32 {
    let excess = (light - KNEE) / (1.0 - KNEE);
    KNEE + (1.0 - KNEE) * excess / (1.0 + excess)
}

fn table(function: fn(f32) -> f32) -> Vec<f32> {
    (0..STEPS).map(|step| function(step as f32 / (STEPS - 1) as f32)).collect()
}

fn look_up(table: &[f32], input: f32) -> f32 {
    table[((input * (STEPS - 1) as f32 + 0.5) as usize).min(STEPS - 1)]
}
