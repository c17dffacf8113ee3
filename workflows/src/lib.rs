//! Deterministic orchestration, and the declarations of its activities.
