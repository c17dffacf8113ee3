//! Bytes to metadata and upright frames.
