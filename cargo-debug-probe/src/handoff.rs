//! Lets someone else reproduce the bug: a patch with the probes, and a log that is safe to share.

pub mod patch;
pub mod scrub;
pub mod sensitive;
