//! Records a command with all its processes in one log, and keeps the run.

pub mod build;
pub mod printed;
pub mod probed;
pub mod provisional;
pub mod recorder;
pub mod run;
mod shorten;
mod spool;
mod stale;
pub mod store;
pub mod suites;
pub mod test_output;
