//! Fetches a crate's source through cargo, so that any configured mirror applies.

use std::path::PathBuf;

use serde::Deserialize;

use crate::Project;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    manifest_path: PathBuf,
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
    let listing = fetcher
        .cargo(&["metadata", "--format-version", "1"])
        .success();
    let metadata: Metadata = serde_json::from_str(&listing.stdout).expect("cargo prints metadata");
    let package = metadata
        .packages
        .into_iter()
        .find(|p| p.name == name && p.version.starts_with(version));
    package
        .expect("cargo resolved the crate")
        .manifest_path
        .with_file_name("")
}
