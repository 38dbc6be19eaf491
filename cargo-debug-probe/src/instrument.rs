//! Puts probes into a workspace: selects functions, wires the runtime in, and compiles.

pub mod compile;
pub mod draft;
pub mod insert;
pub mod inventory;
pub mod packages;
pub mod runtime;
pub mod select;
pub mod settle;
pub mod wire;
