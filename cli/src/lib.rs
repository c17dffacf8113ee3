//! The mekiki command and its embedded stack.
