//! Model files, and pixels to detections.
