//! Lets someone else reproduce the bug: a patch with the probes, and a log that is safe to share.

pub mod patch;
pub mod request;
pub mod review;
pub mod sensitive;
