//! Load, call a library, save; and which errors retry.
