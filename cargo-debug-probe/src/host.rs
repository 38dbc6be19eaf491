//! The outside world: files, git, cargo, processes and the console. It knows no feature.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod cargo;
pub mod console;
pub mod files;
pub mod git;
pub mod home;
pub mod memory;
pub mod process;
pub mod rustc;
pub mod state;
pub mod workspace;
