//! Finds everything of ours in a tree of files, for `check` to report and `strip` to remove.

pub mod plan;
pub mod scan;
pub mod survey;
pub mod unused;
