//! Logs as values: records, call trees, and what they show. No I/O.

pub mod condition;
pub mod read;
pub mod record;
pub mod tree;
pub mod value;
