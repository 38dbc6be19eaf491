//! Reads a folder that cargo has built in.
//!
//! A unit is one compilation, or one run of a build script. Cargo keeps a folder of notes on each,
//! its fingerprint, and does the unit again if that is gone. Cargo does not promise this layout, so
//! what is not recognised is simply not reused.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::host::files::{self, entries};

/// Cargo holds this file while it builds in a profile's folder.
pub const CARGO_LOCK: &str = ".cargo-lock";
const CARGOS_FOLDERS: [&str; 4] = ["build", "deps", "examples", "incremental"];
/// The endings of the files that a library's unit leaves, apart from loose objects.
const LIBRARY_OUTPUTS: [&str; 8] = ["rlib", "rmeta", "so", "dylib", "dll", "lib", "pdb", "d"];

/// The units of one profile, by the path of their fingerprint from the profile's folder.
pub type Units = BTreeMap<PathBuf, Unit>;

pub struct Unit {
    pub package: String,
    pub kind: UnitKind,
    /// When cargo last finished it.
    pub finished: SystemTime,
    outputs: Outputs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    Library,
    /// The compilation of a build script.
    Script,
    ScriptRun,
    /// A binary, a test, an example or documentation, on which no library depends.
    Other,
}

/// Where a unit's outputs are, from the profile's folder.
enum Outputs {
    /// In `deps`, with this hash in their names.
    InDeps { hash: String },
    /// In this folder, which may also hold the fingerprint.
    Within(PathBuf),
}

/// The folders such as `debug` and `wasm32-wasip1/release`, from the top of a build directory.
pub fn profiles(dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in entries(dir) {
        // Other tools keep whole target directories of their own in this one.
        let is_foreign = entry.join(".rustc_info.json").exists();
        if entry.join(CARGO_LOCK).exists() {
            found.push(entry);
        } else if !is_foreign {
            found.extend(entries(&entry));
        }
    }
    found.retain(|folder| folder.join(CARGO_LOCK).exists());
    let relative = found.iter().filter_map(|it| it.strip_prefix(dir).ok());
    relative.map(Path::to_path_buf).collect()
}

/// The finished units of the `wanted` packages in a profile's folder. `None` if cargo has built
/// there in a layout that we do not know.
pub fn read(profile: &Path, wanted: &dyn Fn(&str) -> bool) -> Option<Units> {
    let mut units = Units::new();
    let flat = profile.join(".fingerprint");
    if flat.is_dir() {
        for name in names(&flat) {
            if let Some((package, hash)) = name.rsplit_once('-')
                && wanted(package)
                && let Some((kind, finished)) = record_in(&flat.join(&name))
            {
                let outputs = match kind {
                    UnitKind::Library | UnitKind::Other => Outputs::InDeps { hash: hash.into() },
                    _ => Outputs::Within(Path::new("build").join(&name)),
                };
                let unit = Unit::new(package, kind, finished, outputs);
                units.insert(Path::new(".fingerprint").join(&name), unit);
            }
        }
        return Some(units);
    }

    // In the newer layout, each unit has a folder `build/PACKAGE/HASH`.
    let packages = names(&profile.join("build"));
    let mut is_known = packages.is_empty();
    for package in &packages {
        for hash in names(&profile.join("build").join(package)) {
            let folder = Path::new("build").join(package).join(hash);
            let fingerprint = folder.join("fingerprint");
            is_known = is_known || profile.join(&fingerprint).is_dir();
            if wanted(package)
                && let Some((kind, finished)) = record_in(&profile.join(&fingerprint))
            {
                let unit = Unit::new(package, kind, finished, Outputs::Within(folder));
                units.insert(fingerprint, unit);
            }
        }
    }
    is_known.then_some(units)
}

/// Whether cargo's list of what a unit depends on, in this fingerprint, holds some text.
pub fn depends_on(fingerprint: &Path, text: &str) -> bool {
    let lists = names(fingerprint).into_iter();
    lists.filter(|name| name.starts_with("dep-")).any(|name| {
        let list = fs_err::read(fingerprint.join(name)).unwrap_or_default();
        memchr::memmem::find(&list, text.as_bytes()).is_some()
    })
}

/// What is in a profile's folder without being cargo's, from that folder. Some build scripts put a
/// shared library or data there, for the programs to find beside them.
pub fn left_by_scripts(profile: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in ["", "deps", "examples"].map(Path::new) {
        let names = BTreeSet::from_iter(names(&profile.join(folder)));
        let foreign = names.iter().filter(|name| !is_cargos(name, &names));
        found.extend(foreign.map(|name| folder.join(name)));
    }
    found
}

/// Each file that cargo builds has a hash in its name, or a list of its sources beside it.
fn is_cargos(name: &str, siblings: &BTreeSet<String>) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let is_hash = |end: &str| end.len() == 16 && end.bytes().all(|it| it.is_ascii_hexdigit());
    let has_list = |stem: &str| siblings.contains(&format!("{stem}.d"));
    stem.is_empty()
        || CARGOS_FOLDERS.contains(&name)
        || stem.rsplit('-').next().is_some_and(is_hash)
        || has_list(stem)
        || stem.strip_prefix("lib").is_some_and(has_list)
}

/// Lists the outputs of the units in one profile's folder.
pub struct OutputIndex<'a> {
    profile: &'a Path,
    in_deps_by_hash: BTreeMap<String, Vec<PathBuf>>,
}

impl<'a> OutputIndex<'a> {
    pub fn of(profile: &'a Path) -> Self {
        let mut in_deps_by_hash = BTreeMap::<_, Vec<_>>::new();
        for name in names(&profile.join("deps")) {
            if let Some((_, end)) = name.rsplit_once('-')
                && let Some((hash, ending)) = end.split_once('.')
                && LIBRARY_OUTPUTS.contains(&ending.trim_start_matches("dll."))
            {
                let outputs = in_deps_by_hash.entry(hash.to_owned()).or_default();
                outputs.push(Path::new("deps").join(&name));
            }
        }
        Self {
            profile,
            in_deps_by_hash,
        }
    }

    /// From the profile's folder. There are none for a `cdylib`, whose files have no hash.
    pub fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        match &unit.outputs {
            Outputs::InDeps { hash } => self.in_deps_by_hash.get(hash).cloned().unwrap_or_default(),
            Outputs::Within(folder) => {
                let parts = names(&self.profile.join(folder)).into_iter();
                let outputs = parts.filter(|name| name != "fingerprint");
                outputs.map(|name| folder.join(name)).collect()
            }
        }
    }
}

impl Unit {
    fn new(package: &str, kind: UnitKind, finished: SystemTime, outputs: Outputs) -> Self {
        Self {
            package: package.to_owned(),
            kind,
            finished,
            outputs,
        }
    }

    pub fn is_compiled_code(&self) -> bool {
        matches!(self.kind, UnitKind::Library | UnitKind::Other)
    }

    /// Whether this output is always deleted or renamed over, and never written into. Only then
    /// can two folders hold one file. Some linkers, and build scripts, write into what they find.
    pub fn is_never_rewritten(&self, output: &Path) -> bool {
        let ending = output.extension().unwrap_or_default();
        match self.kind {
            UnitKind::Library => ending == "rlib" || ending == "rmeta",
            // Cargo deletes a build script before it links a new one.
            UnitKind::Script => ending == std::env::consts::EXE_EXTENSION,
            UnitKind::ScriptRun | UnitKind::Other => false,
        }
    }
}

/// Cargo writes a record such as `lib-serde.json` into a fingerprint once the unit has succeeded.
fn record_in(fingerprint: &Path) -> Option<(UnitKind, SystemTime)> {
    let name = names(fingerprint)
        .into_iter()
        .find(|name| name.ends_with(".json"))?;
    let kind = match name.split('-').next()? {
        "lib" => UnitKind::Library,
        "build" => UnitKind::Script,
        "run" => UnitKind::ScriptRun,
        _ => UnitKind::Other,
    };
    Some((kind, files::modified(&fingerprint.join(name))?))
}

fn names(dir: &Path) -> Vec<String> {
    let paths = entries(dir);
    let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
    names.map(String::from).collect()
}
