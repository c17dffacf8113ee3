//! A progressive JPEG at an eighth of its size, from its DC scans alone (ITU-T T.81, annex G).
//!
//! At that scale a pixel is a block's mean, which is all that those scans hold. libjpeg would keep every
//! coefficient of the picture, up to 1.2 GB for 200 MP, and decode every scan to throw it away.

use ffmpeg_next::format::Pixel;
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use super::jpeg_segments::{
    HUFFMAN_TABLES, PROGRESSIVE_FRAME, QUANTIZATION_TABLES, RESTART_INTERVAL, START_OF_SCAN, segments,
};
use crate::frame::at_eighths;
use crate::pixels::{Colour, Planes};

/// A first scan and a refinement of each of three components come to six.
const MAX_DC_SCANS: usize = 12;

struct Component {
    id: u8,
    /// Blocks in an MCU, across and down.
    sampling: [usize; 2],
    quantization_table: usize,
    /// Blocks that hold pixels, across and down.
    blocks: [usize; 2],
    /// Rows are padded to whole MCUs.
    stride: usize,
    dc: Vec<i16>,
}

#[derive(Default)]
struct Tables<'a> {
    /// The count of codes of each length, then their values.
    huffman: [&'a [u8]; 4],
    dc_steps: [i32; 4],
    restart_interval: usize,
}

/// For a YCbCr picture whose `size` is within the limits. `None` for anything else, or damaged, which is
/// left to libjpeg.
pub fn decode_eighth(jpeg: &[u8], size: Size, frame: Size) -> Option<Picture> {
    let mut tables = Tables::default();
    let mut layout = None;
    let mut scans = 0;
    for segment in segments(jpeg) {
        match (segment.marker, segment.payload) {
            (PROGRESSIVE_FRAME, header) => layout = Some(components(header, size)?),
            (HUFFMAN_TABLES, payload) => tables.read_huffman(payload)?,
            (QUANTIZATION_TABLES, payload) => tables.read_quantization(payload)?,
            (RESTART_INTERVAL, &[high, low]) => {
                tables.restart_interval = u16::from_be_bytes([high, low]).into()
            }
            (START_OF_SCAN, &[_, ref members @ .., 0, _, precision]) if scans < MAX_DC_SCANS => {
                let bits = Bits { bytes: &jpeg[segment.span.end..], byte: 0, left: 0 };
                read_scan(&mut layout.as_mut()?.1, members, precision, &tables, bits)?;
                scans += 1;
            }
            _ => {}
        }
    }
    let (format, components) = layout.filter(|_| scans > 0)?;
    let samples = components.each_ref().map(|component| {
        let step = tables.dc_steps[component.quantization_table];
        let means =
            component.dc.iter().map(|&dc| (((i32::from(dc) * step + 4) >> 3) + 128).clamp(0, 255) as u8);
        means.collect::<Vec<_>>()
    });
    let planes = [0, 1, 2].map(|index| (&samples[index][..], components[index].stride));
    // SAFETY: `components` gave each plane whole MCUs that cover the picture, in this format.
    unsafe { Planes::new(format, at_eighths(size, 1), planes) }.to_srgb(frame, &Colour::Srgb)
}

fn components(header: &[u8], size: Size) -> Option<(Pixel, [Component; 3])> {
    let &[luma @ [_, sampling, _], blue @ [_, 0x11, _], red @ [_, 0x11, _]] = header.get(6..)?.as_chunks().0
    else {
        return None;
    };
    let (format, most) = match sampling {
        0x11 => (Pixel::YUV444P, [1, 1]),
        0x21 => (Pixel::YUV422P, [2, 1]),
        0x12 => (Pixel::YUV440P, [1, 2]),
        0x22 => (Pixel::YUV420P, [2, 2]),
        _ => return None,
    };
    let sides = [size.width as usize, size.height as usize];
    let component = |[id, sampling, table]: [u8; 3]| {
        let sampling = [sampling >> 4, sampling & 15].map(usize::from);
        let blocks = [0, 1].map(|axis| (sides[axis] * sampling[axis]).div_ceil(8 * most[axis]));
        let [stride, rows] = [0, 1].map(|axis| sides[axis].div_ceil(8 * most[axis]) * sampling[axis]);
        Component {
            id,
            sampling,
            quantization_table: usize::from(table & 3),
            blocks,
            stride,
            dc: vec![0; stride * rows],
        }
    };
    Some((format, [luma, blue, red].map(component)))
}

fn read_scan(
    components: &mut [Component; 3],
    members: &[u8],
    precision: u8,
    tables: &Tables,
    mut bits: Bits,
) -> Option<()> {
    let (is_refinement, shift) = (precision >> 4 != 0, precision & 15);
    let members = (members.as_chunks().0.iter().take(3))
        .map(|&[id, table]| {
            Some((components.iter().position(|c| c.id == id)?, tables.huffman[usize::from(table >> 4 & 3)]))
        })
        .collect::<Option<Vec<_>>>()?;
    // A scan of one component goes block by block, and any other MCU by MCU.
    let is_single = members.len() == 1;
    let [across, down] = components[if is_single { members[0].0 } else { 1 }].blocks;
    let mut predictions = [0i16; 3];
    for unit in 0..across * down {
        if unit > 0 && unit.is_multiple_of(tables.restart_interval) {
            bits.restart()?;
            predictions = [0; 3];
        }
        for &(index, codes) in &members {
            let component = &mut components[index];
            let [wide, high] = if is_single { [1, 1] } else { component.sampling };
            for block in 0..wide * high {
                let (x, y) = (unit % across * wide + block % wide, unit / across * high + block / wide);
                let dc = &mut component.dc[y * component.stride + x];
                if is_refinement {
                    *dc |= (bits.take(1)? as i16) << shift;
                } else {
                    predictions[index] = predictions[index].wrapping_add(bits.difference(codes)?);
                    *dc = predictions[index] << shift;
                }
            }
        }
    }
    Some(())
}

impl<'a> Tables<'a> {
    fn read_huffman(&mut self, mut payload: &'a [u8]) -> Option<()> {
        while let Some((&slot, rest)) = payload.split_first() {
            let values: usize = rest.get(..16)?.iter().map(|&count| usize::from(count)).sum();
            let table;
            (table, payload) = rest.split_at_checked(16 + values)?;
            // Slots from 16 hold AC tables.
            if let Some(kept) = self.huffman.get_mut(usize::from(slot)) {
                *kept = table;
            }
        }
        Some(())
    }

    fn read_quantization(&mut self, mut payload: &[u8]) -> Option<()> {
        while let &[slot, first, second, ..] = payload {
            let (step, length) =
                if slot < 16 { (first.into(), 64) } else { (u16::from_be_bytes([first, second]), 128) };
            self.dc_steps[usize::from(slot & 3)] = step.into();
            payload = payload.get(1 + length..)?;
        }
        Some(())
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    byte: u8,
    left: u8,
}

impl Bits<'_> {
    fn take(&mut self, count: u8) -> Option<i32> {
        let mut value = 0;
        for _ in 0..count {
            if self.left == 0 {
                (self.byte, self.bytes) = match self.bytes {
                    [0xff, 0, rest @ ..] => (0xff, rest),
                    [byte @ ..=0xfe, rest @ ..] => (*byte, rest),
                    _ => return None,
                };
                self.left = 8;
            }
            self.left -= 1;
            value = value << 1 | i32::from(self.byte >> self.left & 1);
        }
        Some(value)
    }

    fn restart(&mut self) -> Option<()> {
        let [0xff, 0xd0..=0xd7, rest @ ..] = self.bytes else { return None };
        (self.bytes, self.left) = (rest, 0);
        Some(())
    }

    /// A Huffman code that gives a length, then that many bits, of which a leading 0 means negative.
    fn difference(&mut self, table: &[u8]) -> Option<i16> {
        let (counts, mut values) = table.split_at_checked(16)?;
        // The code read so far, counted from the first code of its length.
        let mut code = 0;
        for &count in counts {
            code = code * 2 + self.take(1)? as usize;
            if code < count.into() {
                let length = Some(values[code]).filter(|&length| length < 16)?;
                let bits = self.take(length)?;
                return Some(if bits * 2 < 1 << length { bits + 1 - (1 << length) } else { bits } as i16);
            }
            code -= usize::from(count);
            values = &values[count.into()..];
        }
        None
    }
}
