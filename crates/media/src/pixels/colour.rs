//! Colour spaces, and their conversion to sRGB.

use std::cell::RefCell;
use std::sync::Arc;

use mekiki_domain::picture::Picture;
use moxcms::{ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, TransformOptions};

use super::hdr::{Hdr, Transfer};

/// Pixels converted at a time: few enough to stay in the cache.
const CHUNK_PIXELS: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Colour {
    #[default]
    Srgb,
    AdobeRgb,
    DisplayP3,
    Bt2020,
    Icc(Vec<u8>),
    Hdr(Hdr),
}

impl Colour {
    /// From the code points of ITU-T H.273, which video, HEIF and PNG share. The SDR video curves are
    /// shown as sRGB, as browsers do.
    pub fn from_code_points(primaries: i32, transfer: i32) -> Self {
        let gamut = match primaries {
            9 => Self::Bt2020,
            11 | 12 => Self::DisplayP3,
            _ => Self::Srgb,
        };
        let transfer = match transfer {
            16 => Transfer::Pq,
            18 => Transfer::Hlg,
            _ => return gamut,
        };
        let profile = match primaries {
            1 => ColorProfile::new_srgb(),
            11 | 12 => ColorProfile::new_display_p3(),
            _ => ColorProfile::new_bt2020(),
        };
        let to_srgb =
            profile.transform_matrix(&ColorProfile::new_srgb()).v.map(|row| row.map(|cell| cell as f32));
        Self::Hdr(Hdr { transfer, to_srgb })
    }

    pub fn of_frame(frame: &ffmpeg_next::frame::Video) -> Self {
        let named = crate::ffmpeg::code_points(frame);
        Self::from_code_points(named.primaries, named.transfer)
    }

    /// An HDR profile names its curve, and needs tone mapping like any other HDR picture.
    pub fn from_icc(icc: Vec<u8>) -> Self {
        let named = ColorProfile::new_from_slice(&icc).ok().and_then(|profile| profile.cicp);
        named
            .map(|cicp| {
                Self::from_code_points(cicp.color_primaries as i32, cicp.transfer_characteristics as i32)
            })
            .filter(|colour| matches!(colour, Self::Hdr(_)))
            .unwrap_or(Self::Icc(icc))
    }

    /// Returns whether the pixels had to change. A profile that cannot be used counts as sRGB.
    pub fn convert(&self, picture: &mut Picture) -> bool {
        if let Self::Hdr(hdr) = self {
            for pixel in picture.rgb.as_chunks_mut::<3>().0 {
                *pixel = hdr.to_srgb(pixel.map(|value| u16::from(value) * 257));
            }
            return true;
        }
        let Some(transform) = self.cached_transform() else { return false };
        let mut source = [0; CHUNK_PIXELS * 3];
        for chunk in picture.rgb.chunks_mut(source.len()) {
            let source = &mut source[..chunk.len()];
            source.copy_from_slice(chunk);
            transform.transform(source, chunk).expect("both hold the same whole pixels");
        }
        true
    }

    /// One camera's photos, and one video's frames, come in a row.
    fn cached_transform(&self) -> Option<Arc<Transform8BitExecutor>> {
        thread_local! {
            static LAST: RefCell<(Colour, Option<Arc<Transform8BitExecutor>>)> = RefCell::default();
        }
        if *self == Self::Srgb {
            return None;
        }
        LAST.with_borrow_mut(|last| {
            if last.0 != *self {
                *last = (self.clone(), self.transform());
            }
            last.1.clone()
        })
    }

    fn transform(&self) -> Option<Arc<Transform8BitExecutor>> {
        let profile = match self {
            Self::Srgb | Self::Hdr(_) => return None,
            Self::AdobeRgb => ColorProfile::new_adobe_rgb(),
            Self::DisplayP3 => ColorProfile::new_display_p3(),
            Self::Bt2020 => {
                let mut profile = ColorProfile::new_srgb();
                let wide = ColorProfile::new_bt2020();
                (profile.red_colorant, profile.green_colorant, profile.blue_colorant) =
                    (wide.red_colorant, wide.green_colorant, wide.blue_colorant);
                profile
            }
            Self::Icc(icc) => ColorProfile::new_from_slice(icc).ok()?,
        };
        transform_from(&profile, DataColorSpace::Rgb, Layout::Rgb)
            .filter(|transform| !is_identity(&**transform))
    }
}

/// `inks` are as Adobe's JPEGs store them, with 255 for no ink.
pub fn cmyk_to_srgb(mut inks: Vec<u8>, icc: Option<&[u8]>) -> Vec<u8> {
    let profile = icc.and_then(|icc| ColorProfile::new_from_slice(icc).ok());
    let Some(transform) =
        profile.and_then(|profile| transform_from(&profile, DataColorSpace::Cmyk, Layout::Rgba))
    else {
        let under_black = |ink: u8, black: u8| ((u32::from(ink) * u32::from(black) + 127) / 255) as u8;
        let pixels = inks.as_chunks::<4>().0.iter();
        return pixels.flat_map(|&[c, m, y, k]| [c, m, y].map(|ink| under_black(ink, k))).collect();
    };
    inks.iter_mut().for_each(|ink| *ink = 255 - *ink);
    let mut rgb = vec![0; inks.len() / 4 * 3];
    transform.transform(&inks, &mut rgb).expect("both hold the same whole pixels");
    rgb
}

fn transform_from(
    profile: &ColorProfile,
    space: DataColorSpace,
    layout: Layout,
) -> Option<Arc<Transform8BitExecutor>> {
    if profile.color_space != space {
        return None;
    }
    profile
        .create_transform_8bit(layout, &ColorProfile::new_srgb(), Layout::Rgb, TransformOptions::default())
        .ok()
}

/// The many sRGB profiles differ only by rounding, which is not worth a pass over the pixels.
fn is_identity(transform: &Transform8BitExecutor) -> bool {
    let probes = [16, 16, 16, 128, 128, 128, 250, 250, 250, 200, 70, 60, 70, 200, 60, 60, 70, 200];
    let mut results = probes;
    transform.transform(&probes, &mut results).is_ok()
        && probes.iter().zip(results).all(|(probe, result)| probe.abs_diff(result) <= 1)
}
