//! Sizes and boxes, in pixels.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// `[x, y, width, height]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(min_items = 4, max_items = 4)]
pub struct Rect(pub [f32; 4]);

impl Size {
    pub fn area(self) -> f32 {
        self.width as f32 * self.height as f32
    }

    pub fn long_side(self) -> u32 {
        self.width.max(self.height)
    }

    pub fn short_side(self) -> u32 {
        self.width.min(self.height)
    }
}

impl Rect {
    /// The smallest box that holds both points.
    pub fn spanning([x0, y0]: [f32; 2], [x1, y1]: [f32; 2]) -> Self {
        Self([x0.min(x1), y0.min(y1), (x1 - x0).abs(), (y1 - y0).abs()])
    }

    /// Top left and bottom right.
    pub fn corners(self) -> [[f32; 2]; 2] {
        let [x, y, width, height] = self.0;
        [[x, y], [x + width, y + height]]
    }

    pub fn centre(self) -> [f32; 2] {
        let [x, y, width, height] = self.0;
        [x + width / 2.0, y + height / 2.0]
    }

    pub fn area(self) -> f32 {
        self.0[2] * self.0[3]
    }

    pub fn holds(self, point: [f32; 2]) -> bool {
        let [start, end] = self.corners();
        (0..2).all(|axis| (start[axis]..=end[axis]).contains(&point[axis]))
    }

    pub fn shared_area(self, other: Self) -> f32 {
        let ([start, end], [other_start, other_end]) = (self.corners(), other.corners());
        let shared =
            |axis: usize| (end[axis].min(other_end[axis]) - start[axis].max(other_start[axis])).max(0.0);
        shared(0) * shared(1)
    }

    pub fn long_side(self) -> f32 {
        self.0[2].max(self.0[3])
    }

    /// Intersection over union, from 0 to 1.
    pub fn overlap(self, other: Self) -> f32 {
        let shared = self.shared_area(other);
        if shared > 0.0 { (shared / (self.area() + other.area() - shared)).min(1.0) } else { 0.0 }
    }

    /// The part inside a picture of this size.
    pub fn within(self, size: Size) -> Self {
        let inside = |[x, y]: [f32; 2]| [x.clamp(0.0, size.width as f32), y.clamp(0.0, size.height as f32)];
        let [start, end] = self.corners().map(inside);
        Self::spanning(start, end)
    }
}

pub fn extent(Rect([_, _, width, height]): Rect) -> [f32; 2] {
    [width, height]
}

pub fn union(rects: &[Rect]) -> Option<Rect> {
    rects.iter().copied().reduce(|a, b| {
        let ([a_start, a_end], [b_start, b_end]) = (a.corners(), b.corners());
        Rect::spanning([0, 1].map(|i| a_start[i].min(b_start[i])), [0, 1].map(|i| a_end[i].max(b_end[i])))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_is_intersection_over_union() {
        let square = Rect([0.0, 0.0, 2.0, 2.0]);
        assert_eq!(square.overlap(square), 1.0);
        assert_eq!(square.overlap(Rect([1.0, 0.0, 3.0, 2.0])), 0.25);
        assert_eq!(square.overlap(Rect([3.0, 3.0, 2.0, 2.0])), 0.0);
        assert_eq!(Rect([0.0; 4]).overlap(Rect([0.0; 4])), 0.0);
    }

    #[test]
    fn a_box_is_cut_to_the_picture() {
        let size = Size { width: 10, height: 20 };
        assert_eq!(Rect([-2.0, 15.0, 6.0, 9.0]).within(size), Rect([0.0, 15.0, 4.0, 5.0]));
        assert_eq!(Rect([12.0, 0.0, 6.0, 9.0]).within(size).area(), 0.0);
    }
}
