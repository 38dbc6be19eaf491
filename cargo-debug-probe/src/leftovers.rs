//! Finds everything of ours in a tree of files, for `check` to report and `strip` to remove.
//!
//! `scan` reads the files and makes a `survey`. `check` reports it. `strip` turns it into a `plan`
//! and carries that out.

pub mod check;
mod plan;
pub mod scan;
pub mod strip;
pub mod survey;
mod unused;
