//! Checks a citation, and copies what it points at.

pub mod line;
pub mod log;
