//! The runtime: its source, which this binary carries and unpacks outside the workspace for cargo
//! to build, and how a package depends on it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use cargo_metadata::semver::Version;
use cargo_metadata::{Dependency, DependencyKind, Package};
use debug_probe::__cli::sources;

use crate::exit::problem;
use crate::host::cargo::Cargo;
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
        let folder = home::place_outside(&workspace.root, Path::new(id()));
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

    pub fn unpack(&self) -> Result<()> {
        unpack_into(&self.folder)
    }
}

/// Files that are right already keep their times, so that cargo rebuilds nothing.
pub fn unpack_into(folder: &Path) -> Result<()> {
    for (path, text) in sources() {
        let path = folder.join(path);
        if files::read_if_present(&path)?.as_deref() != Some(text.as_bytes()) {
            files::write_private(&path, text.as_bytes()).context("cannot unpack the runtime")?;
        }
    }
    Ok(())
}

/// The folders from which a package takes the runtime.
pub fn paths_in(package: &Package) -> impl Iterator<Item = &Path> {
    dependencies_of(package).filter_map(|dependency| Some(dependency.path.as_ref()?.as_std_path()))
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

pub fn refuse_old_toolchain(cargo: &Cargo) -> Result<()> {
    match (cargo.rustc_version(), rust_version()) {
        (Some(found), Some(needed)) if found < needed => Err(problem(
            format!(
                "probes need Rust {needed} or newer, and this project builds with Rust {found}"
            ),
            "use a newer toolchain while you debug: set `RUSTUP_TOOLCHAIN=stable`, which \
             overrides `rust-toolchain.toml`",
        )),
        _ => Ok(()),
    }
}

/// The oldest compiler that builds the runtime.
fn rust_version() -> Option<Version> {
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
pub fn id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| {
        let mut hash = sha1_smol::Sha1::new();
        for (path, text) in sources() {
            hash.update(path.as_bytes());
            hash.update(text.as_bytes());
        }
        let hash = hash.digest().to_string();
        format!("{}-{hash:.12}", env!("CARGO_PKG_VERSION"))
    });
    &ID
}
