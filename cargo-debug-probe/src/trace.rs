//! Logs as values: records, the call trees that they form, and the values in them. No I/O.

pub mod address;
pub mod calls;
pub mod condition;
pub mod read;
pub mod record;
pub mod site;
pub mod tasks;
pub mod tree;
pub mod value;
