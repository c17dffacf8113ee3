//! Where a page's photo and text go, in millimetres from the top left corner of the trimmed page.

use mekiki_domain::geometry::{Rect, Size};
use serde::{Deserialize, Serialize};

use super::collage;
use super::crop::{self, TOLERANCE, extent, fitted, heads, project, sides, union, whole};

/// A common square book, and the largest that the short side of an 8 MP photo fills.
pub const PAGE: f32 = 200.0;
pub const BLEED: f32 = 3.0;
pub const PIXELS_PER_MM: f32 = 300.0 / 25.4;
/// A photo with too few pixels for its frame is printed this coarsely at most.
pub const LEAST_PIXELS_PER_MM: f32 = 200.0 / 25.4;
/// Heads keep this far from the trim, which printers hold to about 2 mm…
pub const TRIM_MARGIN: f32 = 5.0;
/// …and from the spine, into which a glued book's pages curve.
pub const GUTTER_MARGIN: f32 = 14.0;
/// The most that a caption may take.
pub const CAPTION: [f32; 2] = [150.0, 30.0];
/// Where the cover has its title.
pub const TITLE: Rect = Rect([20.0, 154.0, 160.0, 36.0]);

/// What framed photos and all text stay within.
const CONTENT: Rect = Rect([GUTTER_MARGIN, 12.0, PAGE - 2.0 * GUTTER_MARGIN, PAGE - 24.0]);
const FULL_PAGE: Rect = Rect([-BLEED, -BLEED, PAGE + 2.0 * BLEED, PAGE + 2.0 * BLEED]);
/// The cover's photo, over the edges or framed. The first is nearly 4:3.
const COVER_TOP: Rect = Rect([-BLEED, -BLEED, PAGE + 2.0 * BLEED, 150.0 + BLEED]);
const COVER_FRAME: Rect = Rect([GUTTER_MARGIN, 16.0, PAGE - 2.0 * GUTTER_MARGIN, 134.0]);
const CAPTION_GAP: f32 = 5.0;
/// The paper around a caption that lies on the photo, and the most of the page that it may hide.
pub const LABEL_PADDING: f32 = 3.0;
const MAX_LABEL_SHARE: f32 = 0.06;
/// A crop keeps at least this share of the photo: 3:2 can fill a page, and 16:9 cannot.
const MIN_KEPT: f32 = 0.66;
/// A photo nearer to square than this loses so little that it fills its page wherever it is. Others do
/// on every third page, which falls on alternate sides and never twice in a spread.
const NEARLY_SQUARE: f32 = 1.15;
const FULL_PAGE_EVERY: usize = 3;
/// From this shape a photo runs across the page. Beyond the second it loses its ends, up to `MIN_KEPT`.
const PANORAMA: f32 = 1.7;
const WIDEST_BAND: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Cover,
    /// Over all four edges, with the caption on a label.
    FullBleed,
    /// Over the left and right edges.
    Panorama,
    /// Whole, with paper around it.
    Framed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub style: Style,
    /// What is printed, in the photo's pixels.
    pub crop: Rect,
    pub photo: Rect,
    /// The caption, or the room for the cover's title.
    pub text: Rect,
}

impl Layout {
    /// `caption` is the size of the text, within [`CAPTION`]. Place 0 is the cover.
    pub fn new(picture: Size, faces: &[Rect], caption: [f32; 2], place: usize) -> Self {
        // The cover and odd pages have the spine on their left.
        let is_right_hand = place == 0 || place % 2 == 1;
        let left = if is_right_hand { GUTTER_MARGIN } else { TRIM_MARGIN };
        let safe = Rect([left, TRIM_MARGIN, PAGE - GUTTER_MARGIN - TRIM_MARGIN, PAGE - 2.0 * TRIM_MARGIN]);
        let photo = Photo { size: picture, heads: heads(faces, 1.0, picture), safe };
        if place == 0 {
            return photo.cover();
        }
        let [width, height] = sides(picture);
        let fills_page = place % FULL_PAGE_EVERY == 1 || (width / height).max(height / width) < NEARLY_SQUARE;
        (fills_page.then(|| photo.full_bleed(caption, is_right_hand)).flatten())
            .or_else(|| photo.panorama(caption))
            .unwrap_or_else(|| photo.framed(caption))
    }

    /// For one of several photos of these `sizes`, which has the pixels of `picture`. None is cropped.
    pub fn shared(sizes: &[Size], index: usize, picture: Size, caption: [f32; 2]) -> Self {
        let [width, height] = extent(CONTENT);
        let (size, cells) = collage::arrange(sizes, [width, height - CAPTION_GAP - caption[1]]);
        let (block, text) = stacked(size, caption);
        let cell = project(cells[index], Rect::spanning([0.0; 2], size), block);
        Self { style: Style::Framed, crop: whole(picture), photo: printed_in(picture, cell), text }
    }

    /// The share of the photo's pixels, along each side, that 300 dpi takes.
    pub fn scale(&self) -> f32 {
        self.photo.long_side() * PIXELS_PER_MM / self.crop.long_side()
    }
}

struct Photo {
    size: Size,
    heads: Vec<Rect>,
    /// Where on this page a head may be.
    safe: Rect,
}

impl Photo {
    fn cover(&self) -> Layout {
        let framed = (whole(self.size), printed_in(self.size, COVER_FRAME));
        let (crop, photo) = self.crop_for(COVER_TOP).map_or(framed, |crop| (crop, COVER_TOP));
        Layout { style: Style::Cover, crop, photo, text: TITLE }
    }

    fn full_bleed(&self, caption: [f32; 2], is_right_hand: bool) -> Option<Layout> {
        let crop = self.crop_for(FULL_PAGE)?;
        let mut labels = crop::corners(caption.map(|side| side + 2.0 * LABEL_PADDING), CONTENT);
        // The outer corners first.
        if is_right_hand {
            labels.chunks_mut(2).for_each(<[_]>::reverse);
        }
        let is_clear = |label: &Rect| {
            self.heads.iter().all(|&head| label.overlap(project(head, crop, FULL_PAGE)) == 0.0)
        };
        let label = labels
            .into_iter()
            .find(is_clear)
            .filter(|label| label.area() <= PAGE * PAGE * MAX_LABEL_SHARE)?;
        let text = Rect([label.0[0] + LABEL_PADDING, label.0[1] + LABEL_PADDING, caption[0], caption[1]]);
        Some(Layout { style: Style::FullBleed, crop, photo: FULL_PAGE, text })
    }

    fn panorama(&self, caption: [f32; 2]) -> Option<Layout> {
        let [width, height] = sides(self.size);
        let shape = Some(width / height).filter(|&shape| shape >= PANORAMA)?;
        let shape = shape.min(WIDEST_BAND).max(shape * MIN_KEPT * TOLERANCE);
        let (photo, text) = stacked([FULL_PAGE.0[2], FULL_PAGE.0[2] / shape], caption);
        Some(Layout { style: Style::Panorama, crop: self.crop_for(photo)?, photo, text })
    }

    fn framed(&self, caption: [f32; 2]) -> Layout {
        let [width, height] = extent(CONTENT);
        let room = Rect([0.0, 0.0, width, height - CAPTION_GAP - caption[1]]);
        let (photo, text) = stacked(extent(printed_in(self.size, room)), caption);
        Layout { style: Style::Framed, crop: whole(self.size), photo, text }
    }

    /// The crop that fills `area` at 300 dpi with every head safe, if there is one.
    fn crop_for(&self, area: Rect) -> Option<Rect> {
        let size = fitted(extent(area), sides(self.size));
        let pixels_per_mm = size[0] / area.0[2];
        if pixels_per_mm < PIXELS_PER_MM || size[0] * size[1] < self.size.area() * MIN_KEPT {
            return None;
        }
        // The crop must hold the heads and, around them, as much as lies outside the safe part of the page.
        let subject = union(&self.heads);
        let ([safe_start, safe_end], [start, end]) = (self.safe.corners(), area.corners());
        let padded = subject.map(Rect::corners).map(|[first, last]| {
            Rect::spanning(
                [0, 1].map(|axis| first[axis] - (safe_start[axis] - start[axis]).max(0.0) * pixels_per_mm),
                [0, 1].map(|axis| last[axis] + (end[axis] - safe_end[axis]).max(0.0) * pixels_per_mm),
            )
        });
        crop::window(size, crop::aim(size, self.size, subject), whole(self.size), padded)
    }
}

/// In its middle, and as large as it and the photo's pixels allow.
fn printed_in(picture: Size, frame: Rect) -> Rect {
    let (size, [x, y]) = (sides(picture), frame.centre());
    let [width, height] =
        fitted(size, [0, 1].map(|axis| extent(frame)[axis].min(size[axis] / LEAST_PIXELS_PER_MM)));
    Rect([x - width / 2.0, y - height / 2.0, width, height])
}

/// A photo with its caption beneath, together in the middle of the page.
fn stacked(photo: [f32; 2], caption: [f32; 2]) -> (Rect, Rect) {
    let top = (PAGE - photo[1] - CAPTION_GAP - caption[1]) / 2.0;
    let centred = |[width, height]: [f32; 2], y: f32| Rect([(PAGE - width) / 2.0, y, width, height]);
    (centred(photo, top), centred(caption, top + photo[1] + CAPTION_GAP))
}
