//! libjpeg-turbo, forgiving damage. The `turbojpeg` crate's own decoder turns every warning into a failure.

use std::ffi::{CStr, c_int};

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;
use turbojpeg::raw;

use super::jpeg_segments::{ended, has_end, has_pixels};
use crate::error::Rejection;
use crate::frame::at_eighths;
use crate::pixels::area;

/// What libjpeg shows where data is missing.
const MISSING: u8 = 128;
/// Real progressive files have about ten scans. Thousands only serve to burn time.
const MAX_SCANS: c_int = 500;

pub struct JpegDecoder<'a> {
    handle: raw::tjhandle,
    jpeg: &'a [u8],
}

pub struct Decoded {
    /// RGB, or inverted CMYK.
    pub pixels: Vec<u8>,
    pub size: Size,
    pub is_damaged: bool,
    /// The fault is that the compressed pixels stop too soon.
    ran_out: bool,
}

impl<'a> JpegDecoder<'a> {
    pub fn new(jpeg: &'a [u8]) -> Result<Self, Rejection> {
        // SAFETY: takes no pointers.
        let handle = unsafe { raw::tj3Init(raw::TJINIT_TJINIT_DECOMPRESS as c_int) };
        if handle.is_null() {
            return Err(Rejection::TooMuchMemory);
        }
        let decoder = Self { handle, jpeg };
        // SAFETY: the handle is live and the slice is valid. A warning also fails the last call, so the
        // size that it leaves is what tells whether the header was read.
        unsafe {
            raw::tj3Set(handle, raw::TJPARAM_TJPARAM_SCANLIMIT as c_int, MAX_SCANS);
            raw::tj3Set(handle, raw::TJPARAM_TJPARAM_SAVEMARKERS as c_int, 0);
            raw::tj3DecompressHeader(handle, jpeg.as_ptr(), jpeg.len() as _);
        }
        if area(decoder.size()) == 0 {
            return Err(Rejection::DamagedPhoto);
        }
        if decoder.get(raw::TJPARAM_TJPARAM_PRECISION) != 8 || decoder.get(raw::TJPARAM_TJPARAM_LOSSLESS) != 0
        {
            return Err(Rejection::UnsupportedCompression);
        }
        Ok(decoder)
    }

    pub fn size(&self) -> Size {
        Size {
            width: self.get(raw::TJPARAM_TJPARAM_JPEGWIDTH),
            height: self.get(raw::TJPARAM_TJPARAM_JPEGHEIGHT),
        }
    }

    pub fn colour_space(&self) -> raw::TJCS {
        self.get(raw::TJPARAM_TJPARAM_COLORSPACE)
    }

    pub fn is_progressive_colour(&self) -> bool {
        self.get(raw::TJPARAM_TJPARAM_PROGRESSIVE) != 0 && self.colour_space() == raw::TJCS_TJCS_YCbCr
    }

    pub fn is_cmyk(&self) -> bool {
        matches!(self.colour_space(), raw::TJCS_TJCS_CMYK | raw::TJCS_TJCS_YCCK)
    }

    /// A damaged file gives what can be read of it, unless that is nothing.
    pub fn decode(&self, eighths: u32) -> Result<Decoded, Rejection> {
        let size = at_eighths(self.size(), eighths);
        let (format, channels) =
            if self.is_cmyk() { (raw::TJPF_TJPF_CMYK, 4) } else { (raw::TJPF_TJPF_RGB, 3) };
        let mut pixels = vec![MISSING; area(size) as usize * channels];
        // The library knows its scales only in lowest terms.
        let shift = eighths.trailing_zeros();
        let scale = raw::tjscalingfactor { num: (eighths >> shift) as c_int, denom: 8 >> shift };
        // SAFETY: `pixels` holds the picture of this header, at this scale and in this format.
        let status = unsafe {
            assert_eq!(raw::tj3SetScalingFactor(self.handle, scale), 0, "libjpeg scales by any eighths");
            raw::tj3Decompress8(
                self.handle,
                self.jpeg.as_ptr(),
                self.jpeg.len() as _,
                pixels.as_mut_ptr(),
                0,
                format,
            )
        };
        // SAFETY: the handle is live, and always has a message.
        let (severity, message) =
            unsafe { (raw::tj3GetErrorCode(self.handle), CStr::from_ptr(raw::tj3GetErrorStr(self.handle))) };
        let is_only_warning = severity == raw::TJERR_TJERR_WARNING as c_int;
        let is_blank = || !is_only_warning && pixels.iter().all(|&value| value == MISSING);
        if status != 0 && (!has_pixels(self.jpeg) || is_blank()) {
            let lacks_memory = message.to_bytes().starts_with(b"Insufficient memory");
            return Err(if lacks_memory { Rejection::TooMuchMemory } else { Rejection::DamagedPhoto });
        }
        let ran_out = status != 0 && message.to_bytes().ends_with(b"premature end of data segment");
        Ok(Decoded { pixels, size, is_damaged: status != 0, ran_out })
    }

    /// For a file that must have no fault. Its pixels need no filling beforehand, which takes a fifth of the time.
    pub fn decode_whole(self) -> Result<Picture, Rejection> {
        let (size, Self { handle, jpeg }) = (self.size(), &self);
        let length = 3 * area(size) as usize;
        let mut rgb = Vec::with_capacity(length);
        // SAFETY: `rgb` has room for the picture of this header, and a status of 0 says that all of it was written.
        unsafe {
            let format = raw::TJPF_TJPF_RGB;
            if raw::tj3Decompress8(*handle, jpeg.as_ptr(), jpeg.len() as _, rgb.as_mut_ptr(), 0, format) != 0
            {
                return Err(Rejection::DamagedPhoto);
            }
            rgb.set_len(length);
        }
        Ok(Picture { size, rgb })
    }

    /// Whether a file with a fault lacks part of its picture. Stray bytes cost nothing, nor does a missing end marker.
    pub fn lacks_pixels(&self) -> bool {
        let whole = ended(self.jpeg);
        let Ok(decoded) = JpegDecoder::new(&whole).and_then(|decoder| decoder.decode(1)) else { return true };
        // A progressive picture may stop between two scans without any fault.
        let may_lack_scans = self.get(raw::TJPARAM_TJPARAM_PROGRESSIVE) != 0;
        decoded.ran_out || (!has_end(self.jpeg) && (decoded.is_damaged || may_lack_scans))
    }

    /// 0 if unknown.
    fn get(&self, parameter: raw::TJPARAM) -> u32 {
        // SAFETY: the handle is live.
        unsafe { raw::tj3Get(self.handle, parameter as c_int) }.max(0) as u32
    }
}

impl Drop for JpegDecoder<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { raw::tj3Destroy(self.handle) }
    }
}
