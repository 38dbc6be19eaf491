//! Finds the workspace without running cargo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::GlobBuilder;
use toml_edit::{DocumentMut, Item};

use crate::exit::problem;

#[derive(Clone, Debug)]
pub struct Workspace {
    /// Absolute, with symlinks resolved.
    pub root: PathBuf,
}

impl Workspace {
    pub fn find(manifest_path: Option<&Path>) -> Result<Self> {
        match nearest_package(manifest_path)? {
            Some(package) => Ok(Self {
                root: root_of(&package),
            }),
            None => Err(problem(
                format!(
                    "could not find `Cargo.toml` in `{}` or any parent directory",
                    here()?.display()
                ),
                "run this inside a Cargo project, or pass `--manifest-path`",
            )),
        }
    }

    pub fn find_or_here(manifest_path: Option<&Path>) -> Result<Self> {
        let root = match nearest_package(manifest_path)? {
            Some(package) => root_of(&package),
            None => here()?,
        };
        Ok(Self { root })
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("Cargo.toml")
    }

    /// Whether cargo would take a new folder at the root, or one inside it, for a member. With
    /// `members = ["*"]` it does, and then refuses the whole workspace for the lack of a manifest.
    pub fn would_adopt(&self, folder: &str) -> bool {
        let text = fs_err::read_to_string(self.manifest()).unwrap_or_default();
        let manifest = text.parse::<DocumentMut>().unwrap_or_default();
        let Some(workspace) = manifest.get("workspace") else {
            return false;
        };
        let paths = |key| listed(workspace, key).map(|path| path.trim_start_matches("./"));
        let covers = |pattern: &str| {
            let mut glob = GlobBuilder::new(pattern.trim_end_matches('/'));
            glob.literal_separator(true).build().is_ok_and(|glob| {
                let glob = glob.compile_matcher();
                let depths = ["", "/any", "/any/any"];
                depths
                    .iter()
                    .any(|below| glob.is_match(format!("{folder}{below}")))
            })
        };
        paths("members").any(covers)
            && !paths("exclude").any(|path| Path::new(path) == Path::new(folder))
    }

    /// A path as we print and store it: relative to the root where it is inside, with `/` between
    /// its parts.
    pub fn relative(&self, path: &Path) -> String {
        let shown = path
            .strip_prefix(&self.root)
            .unwrap_or(path)
            .to_string_lossy();
        shown.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// The paths in a list of the `[workspace]` table.
fn listed<'a>(workspace: &'a Item, key: &str) -> impl Iterator<Item = &'a str> {
    let list = workspace.get(key).and_then(Item::as_array);
    list.into_iter().flatten().filter_map(|path| path.as_str())
}

/// The working directory, spelled as [`Workspace::root`] is.
pub fn here() -> Result<PathBuf> {
    dunce::canonicalize(".").context("cannot read the working directory")
}

fn nearest_package(manifest_path: Option<&Path>) -> Result<Option<PathBuf>> {
    let Some(manifest) = manifest_path else {
        return Ok(here()?
            .ancestors()
            .find(|dir| dir.join("Cargo.toml").is_file())
            .map(Path::to_path_buf));
    };
    if !manifest.is_file() {
        return Err(problem(
            format!("manifest `{}` does not exist", manifest.display()),
            "pass `--manifest-path` the path of a `Cargo.toml`",
        ));
    }
    let dir = std::path::absolute(manifest)?.with_file_name("");
    Ok(Some(dunce::canonicalize(dir)?))
}

/// Follows cargo's rule: `package.workspace`, else the nearest `[workspace]` above that does not
/// exclude the package.
fn root_of(package: &Path) -> PathBuf {
    for dir in package.ancestors() {
        let Ok(text) = fs_err::read_to_string(dir.join("Cargo.toml")) else {
            continue;
        };
        let Ok(manifest) = text.parse::<DocumentMut>() else {
            // A manifest that is mid-edit may still show that it is a workspace's.
            let opens_workspace = |line: &str| line.trim_start().starts_with("[workspace");
            if text.lines().any(opens_workspace) {
                return dir.to_path_buf();
            }
            continue;
        };
        if let Some(workspace) = manifest.get("workspace") {
            let lists =
                |key| listed(workspace, key).any(|path| package.starts_with(dir.join(path)));
            if dir == package || lists("members") || !lists("exclude") {
                return dir.to_path_buf();
            }
        } else if let Some(root) = manifest
            .get("package")
            .and_then(|table| table.get("workspace")?.as_str())
        {
            return dunce::canonicalize(dir.join(root)).unwrap_or_else(|_| package.to_path_buf());
        }
    }
    package.to_path_buf()
}
