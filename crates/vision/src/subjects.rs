//! Runs YOLOX, which finds COCO's 80 kinds of subject.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::btree_map::Entry;

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::{Frame, SubjectBox};

use crate::VisionError;
use crate::convert::Grid;
use crate::detection::{Cell, STRIDES, cell_number, distinct};
use crate::pixels::{Encoding, Mapping, Pyramid, fit_within, padded, quarter_turn, resized};
use crate::runtime::{Model, Role, Sizes, lock, size};

const PIXELS: usize = 416;

/// A box, an object score, and a score for each label.
const ROW: usize = 5 + LABELS.len();

pub(crate) const DETECTOR: Role = Role {
    encoding: Encoding::BGR_BYTES,
    outputs: &[0],
    trial_size: size(PIXELS, PIXELS),
    trial_outputs: &[3549 * ROW],
    sizes: Sizes::Grid {
        usual: &[size(PIXELS, 320), size(320, PIXELS), size(PIXELS, PIXELS)],
        frequent: &FREQUENT_SIZES,
        smaller: Some(size(96, 64)),
    },
    // A subject shows in up to about eight cells.
    grids: &[Grid {
        outputs: &[(0, ROW)],
        scores: &[(0, 4..5)],
        is_planar: false,
        most_cells: 8 * MOST_SUBJECTS,
    }],
    ..Role::PLAIN
};

/// Frames of 4:3, 3:2, 16:9 and 1:1.
#[rustfmt::skip]
const FREQUENT_SIZES: [Size; 7] = [
    size(416, 320), size(320, 416), size(416, 288), size(288, 416), size(416, 256), size(256, 416), size(416, 416),
];

/// The grey and the overlap that the model's makers use.
const PADDING: u8 = 114;
pub(crate) const SAME_SUBJECT_OVERLAP: f32 = 0.45;

/// Past this, boxes with different labels are two guesses at one thing, such as a car and a truck.
const SAME_THING_OVERLAP: f32 = 0.85;

/// Bounds a record's size.
const MOST_SUBJECTS: usize = 64;

#[rustfmt::skip]
const LABELS: [&str; 80] = [
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow",
    "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella", "handbag", "tie", "suitcase", "frisbee",
    "skis", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove", "skateboard", "surfboard",
    "tennis racket", "bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple",
    "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch",
    "potted plant", "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard",
    "cell phone", "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase",
    "scissors", "teddy bear", "hair drier", "toothbrush",
];

pub(crate) const PERSON: &str = LABELS[0];

/// What scores this much is remembered for the frame's other steps.
pub(crate) const FAINTEST: f32 = 0.15;

/// A frame, with the copy that the detector reads.
pub(crate) struct Search<'a> {
    detector: &'a Model,
    frame: &'a Frame,
    /// It is not made for what is remembered.
    pyramid: OnceCell<Pyramid<'a>>,
}

impl<'a> Search<'a> {
    pub fn new(detector: &'a Model, frame: &'a Frame) -> Self {
        Self { detector, frame, pyramid: OnceCell::new() }
    }

    pub fn pyramid(&self) -> &Pyramid<'a> {
        self.pyramid
            .get_or_init(|| Pyramid::of(self.frame, input_size(self.detector, self.frame.picture.size)))
    }

    /// Best first. It looks for subjects that are rotated clockwise by `quarters`.
    pub fn find(&self, quarters: usize, min_score: f32) -> Result<Vec<SubjectBox>, VisionError> {
        if min_score < FAINTEST {
            return detect(self.detector, self.pyramid(), quarters, min_score);
        }
        let mut seen = lock(&self.frame.seen);
        let all = match seen.entry((self.detector.source.sha256.clone(), quarters)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(detect(self.detector, self.pyramid(), quarters, FAINTEST)?),
        };
        Ok(all.iter().copied().filter(|subject| subject.score >= min_score).collect())
    }
}

fn input_size(model: &Model, frame: Size) -> Size {
    fit_within(frame, model.fixed_size.unwrap_or(size(PIXELS, PIXELS)))
}

fn detect(
    model: &Model,
    pyramid: &Pyramid,
    quarters: usize,
    min_score: f32,
) -> Result<Vec<SubjectBox>, VisionError> {
    let (mut picture, mut to_full) = (Cow::Borrowed(&*pyramid.small), pyramid.small_to_full());
    for _ in 0..quarters {
        let (turned, back) = quarter_turn(&picture);
        (picture, to_full) = (Cow::Owned(turned), back.then(to_full));
    }
    let (shown, input) = model.place(input_size(model, picture.size));
    let to_full = Mapping::stretching(shown, picture.size).then(to_full);
    let outputs = model.run_one(padded(resized(&picture, shown), input, PADDING))?;
    let candidates = outputs[0].as_chunks::<ROW>().0.iter().enumerate().filter_map(|(place, row)| {
        let [x, y, width, height, object, labels @ ..] = row;
        if *object < min_score {
            return None;
        }
        let (label, likelihood) = LABELS.into_iter().zip(labels).max_by(|a, b| a.1.total_cmp(b.1))?;
        let cell = Cell::numbered(cell_number(outputs.get(1), place), input, &STRIDES);
        let rect = to_full.rect(cell.rect([*x, *y, *width, *height])).within(pyramid.full.size);
        let score = object * likelihood;
        (score >= min_score && rect.area() > 0.0).then_some(SubjectBox { label, rect, score })
    });
    Ok(without_repeats(candidates.collect()))
}

pub(crate) fn without_repeats(candidates: Vec<SubjectBox>) -> Vec<SubjectBox> {
    let repeats = |seen: &SubjectBox, better: &SubjectBox| {
        let limit = if seen.label == better.label { SAME_SUBJECT_OVERLAP } else { SAME_THING_OVERLAP };
        seen.rect.overlap(better.rect) > limit
    };
    distinct(candidates, MOST_SUBJECTS, |seen| seen.score, repeats)
}
