//! Rust source and manifests as values: what is in them, and the edits to make. No I/O.

pub mod body;
pub mod config;
pub mod counterparts;
pub mod edit;
pub mod find;
pub mod locals;
pub mod lockfile;
pub mod manifest;
pub mod name;
mod nesting;
pub mod outline;
pub mod remove;
pub mod secrets;
mod shared;
pub mod sites;
pub mod text;
