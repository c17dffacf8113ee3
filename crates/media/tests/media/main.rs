//! The crate as its callers see it, on files that the tests generate.

mod colour;
mod damage;
mod heif;
mod metadata;
mod photos;
mod pool;
mod support;
mod tiff;
mod video_formats;
mod video_sampling;
