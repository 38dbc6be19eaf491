//! Judges whether a run did what the user expected: which probes fired, and in what order.

pub mod coverage;
pub mod flow;
pub mod verdict;
