//! The runtime: its source, which this binary carries and unpacks outside the workspace for cargo
//! to build, and how a package depends on it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::semver::Version;
use cargo_metadata::{Dependency, DependencyKind, Package};
use debug_probe::__cli::sources;

use crate::exit::problem;
use crate::host::workspace::Workspace;
use crate::host::{files, home};
use crate::source::manifest::PACKAGE;

/// The folder that holds, or will hold, both crates.
pub struct Runtime {
    folder: PathBuf,
}

impl Runtime {
    /// Chooses the folder, and writes nothing. Inside the workspace, cargo would make the runtime a
    /// member.
    pub fn locate(workspace: &Workspace) -> Result<Self> {
        let folder = home::place_outside(&workspace.root, Path::new(&folder_name()));
        folder.map(|folder| Self { folder }).ok_or_else(|| {
            problem(
                "there is no writable folder outside the workspace to unpack the runtime into",
                "set `CARGO_HOME` or `HOME` to a writable folder outside the workspace",
            )
        })
    }

    /// The path to depend on.
    pub fn package(&self) -> PathBuf {
        self.folder.join(PACKAGE)
    }

    /// Files that are right already keep their times, so that cargo rebuilds nothing.
    pub fn unpack(&self) -> Result<()> {
        for (path, text) in sources() {
            let path = self.folder.join(path);
            if files::read_if_present(&path)?.as_deref() != Some(text.as_bytes()) {
                files::write_private(&path, text.as_bytes())
                    .context("cannot unpack the runtime")?;
            }
        }
        Ok(())
    }
}

/// A package's dependencies on the runtime, of every kind.
pub fn dependencies_of(package: &Package) -> impl Iterator<Item = &Dependency> {
    let dependencies = package.dependencies.iter();
    dependencies.filter(|dependency| dependency.name == PACKAGE)
}

/// The name by which a package's source reaches the runtime, or will.
pub fn crate_name(package: &Package) -> String {
    dependencies_of(package)
        .find(|dependency| dependency.kind == DependencyKind::Normal)
        .and_then(|dependency| dependency.rename.as_deref())
        .unwrap_or(PACKAGE)
        .replace('-', "_")
}

/// The oldest compiler that builds the runtime.
pub fn rust_version() -> Option<Version> {
    let (_, manifest) = sources()
        .into_iter()
        .find(|(path, _)| *path == format!("{PACKAGE}/Cargo.toml"))?;
    let manifest = toml_edit::Document::parse(manifest).ok()?;
    let version = manifest.get("package")?.get("rust-version")?.as_str()?;
    Version::parse(version)
        .or_else(|_| Version::parse(&format!("{version}.0")))
        .ok()
}

/// A name that differs for each source, so that two installed versions never write over each other.
fn folder_name() -> String {
    let mut hash = sha1_smol::Sha1::new();
    for (path, text) in sources() {
        hash.update(path.as_bytes());
        hash.update(text.as_bytes());
    }
    format!(
        "{}-{:.12}",
        env!("CARGO_PKG_VERSION"),
        hash.digest().to_string()
    )
}
