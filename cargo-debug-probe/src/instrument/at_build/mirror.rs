//! A likeness of a crate's source folders, in which some files can have another text.
//!
//! Each folder that holds a file of the crate is a real folder here, so that `..` stays in the
//! mirror. All else in those folders is a link to the original, which keeps `include_str!` working.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::builds::dep_info::DepInfo;
use crate::host::cargo::modules::real_path;
use crate::host::files::{self, copy, platform};
use crate::host::rustc::Invocation;
use crate::source::outline::SourceFile;

/// How much of the file system a crate's mirror must show. No path in it has a symlink.
#[derive(Serialize, Deserialize)]
pub struct Extent {
    /// Those that hold the crate's files.
    folders: BTreeSet<PathBuf>,
    /// The package's folder, and whatever outside it the source names by a path such as `"../x"`.
    needed: BTreeSet<PathBuf>,
}

/// It is deleted on drop.
pub struct Mirror {
    place: PathBuf,
    /// The folder that `place` stands for.
    top: PathBuf,
}

impl Extent {
    pub fn of<'a>(
        package: &Path,
        root: &Path,
        files: impl Iterator<Item = &'a SourceFile>,
    ) -> Self {
        let package = real_path(package).unwrap_or_else(|| package.to_owned());
        let mut folders = BTreeSet::from_iter(root.parent().and_then(real_path));
        let mut needed = BTreeSet::new();
        for file in files {
            let folder = file.path.parent().unwrap_or(&file.path);
            let named = climbing_paths(&file.text).filter_map(|it| real_path(&folder.join(it)));
            needed.extend(named.filter(|path| !path.starts_with(&package)));
            folders.insert(folder.to_owned());
        }
        needed.insert(package);
        Self { folders, needed }
    }

    /// The lowest folder that holds it all.
    fn top(&self) -> Option<&Path> {
        let holds_all = |folder: &&Path| {
            let mut paths = self.folders.iter().chain(&self.needed);
            paths.all(|path| path.starts_with(folder))
        };
        self.folders.first()?.ancestors().find(holds_all)
    }
}

impl Mirror {
    /// `replaced` are the files that [`Self::write`] will supply.
    pub fn create(place: PathBuf, extent: &Extent, replaced: &[&Path]) -> Result<Self> {
        let top = extent.top().context("its files are on several drives")?;
        files::delete(&place)?;
        let mirror = Self {
            place,
            top: top.to_owned(),
        };
        let ends = extent.folders.iter().map(PathBuf::as_path);
        let ends = ends.chain(extent.needed.iter().filter_map(|path| path.parent()));
        let mut real: BTreeSet<&Path> = ends.flat_map(Path::ancestors).collect();
        real.retain(|folder| folder.starts_with(top));
        let is_remade = |path: &Path| real.contains(path) || replaced.contains(&path);
        for folder in &real {
            files::create_folder(&mirror.of(folder))?;
            for entry in files::entries(folder) {
                if is_remade(&entry) {
                    continue;
                }
                // A link of the user's that leads to something remade must lead there here too.
                let linked = entry.is_symlink().then(|| real_path(&entry)).flatten();
                let target = match linked {
                    Some(linked) if is_remade(&linked) => mirror.of(&linked),
                    _ => entry.clone(),
                };
                if platform::link(&target, &mirror.of(&entry)).is_err() {
                    mirror.copy_if_needed(&entry, extent);
                }
            }
        }
        Ok(mirror)
    }

    /// Gives one of the replaced files its text.
    pub fn write(&self, original: &Path, text: &str) -> Result<()> {
        files::write_private(&self.of(original), text.as_bytes())
    }

    /// The same call on the mirror. The compiler still names each file as it would have.
    pub fn redirect(&self, call: &Invocation) -> Result<Invocation> {
        let root = call.root().context("the call has no source")?;
        let folder = self.of(&real_folder_of(root)?);
        let mut redirected = call.clone();
        redirected.set_root(&folder.join(root.file_name().unwrap_or_default()));
        redirected.show_folder_as(&folder, &call.shown(root.parent().unwrap_or(root)));
        Ok(redirected)
    }

    /// The replaced files that a compiler has read in the original, and not here.
    pub fn bypassed<'a>(&self, replaced: &[&'a Path], list: &DepInfo) -> Vec<&'a Path> {
        let read: BTreeSet<_> = list
            .sources()
            .iter()
            .filter_map(|it| real_path(it))
            .collect();
        let was_read = |path: &Path| real_path(path).is_some_and(|real| read.contains(&real));
        let is_bypassed = |path: &&Path| was_read(path) && !was_read(&self.of(path));
        replaced.iter().copied().filter(is_bypassed).collect()
    }

    /// Has cargo watch the originals of the files that were read here.
    pub fn restore_paths(&self, list: &mut DepInfo) {
        list.move_folder(&self.place, &self.top);
    }

    fn of(&self, original: &Path) -> PathBuf {
        let below = original.strip_prefix(&self.top).unwrap_or(Path::new(""));
        self.place.join(below)
    }

    /// Without links, only what the crate is known to need is worth its copy. If the compiler
    /// misses something, the crate is built without probes, and the user is told.
    fn copy_if_needed(&self, entry: &Path, extent: &Extent) {
        let is_beside_source =
            entry.is_file() && extent.folders.contains(&entry.with_file_name(""));
        let is_needed = extent.needed.iter().any(|path| entry.starts_with(path));
        let is_no_source = entry.ends_with(".git")
            || entry.join("CACHEDIR.TAG").exists()
            || self.place.starts_with(entry);
        if is_beside_source || (is_needed && !is_no_source) {
            let _ = copy::keeping_times(entry, &self.of(entry), &|_| false);
        }
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let _ = files::delete(&self.place);
    }
}

/// The folder of a file, with symlinks resolved. The file itself may be a link to elsewhere.
pub fn real_folder_of(file: &Path) -> Result<PathBuf> {
    Ok(dunce::canonicalize(
        std::path::absolute(file)?.with_file_name(""),
    )?)
}

/// The string literals that start with `../`.
fn climbing_paths(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices("\"../");
    starts.filter_map(|(quote, _)| text[quote + 1..].split('"').next())
}
