//! The `operator` room.
