//! Fetches a crate's source through cargo, so that any configured mirror applies.

use std::path::PathBuf;
use std::{env, fs};

use crate::Project;

/// Cargo's folder for what it downloads.
pub fn cargo_home() -> PathBuf {
    let usual = || env::home_dir().expect("a home folder").join(".cargo");
    env::var_os("CARGO_HOME").map_or_else(usual, PathBuf::from)
}

/// The folder in cargo's cache that holds this version of the crate.
pub fn source(name: &str, version: &str) -> PathBuf {
    let fetcher = Project::package("fetcher");
    let dependency = format!(
        "[dependencies]\n{name} = {{ version = \"={version}\", default-features = false }}\n"
    );
    fetcher
        .write("Cargo.toml", fetcher.read("Cargo.toml") + &dependency)
        .write("src/lib.rs", "");
    // `cargo metadata` would give the folder, but leaves out a crate that has no library.
    fetcher.cargo(&["fetch"]).success();
    let indexes = fs::read_dir(cargo_home().join("registry/src")).expect("cargo has fetched");
    let mut folders = indexes
        .flatten()
        .map(|index| index.path().join(format!("{name}-{version}")));
    folders
        .find(|folder| folder.is_dir())
        .expect("cargo has unpacked the crate")
}
