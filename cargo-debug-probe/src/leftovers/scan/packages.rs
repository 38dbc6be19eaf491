//! What the manifests above a file say about it: our crate's name there, and the user's settings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::is_rust;
use super::tree::FileTree;
use crate::host::files;
use crate::source::config::Config;
use crate::source::find::{self, Names, Package, ProbeKind};
use crate::source::{lockfile, manifest};

struct Manifest {
    config: Config,
    /// The keys that the runtime goes by in it.
    runtime_keys: Vec<String>,
    /// Whether what it calls `debug-probe` is another crate than the runtime.
    has_namesake: bool,
}

pub struct Packages<'a> {
    tree: FileTree<'a>,
    /// By folder; `None` where there is no manifest.
    manifests: HashMap<PathBuf, Option<Manifest>>,
    /// By the folder of each package that has been read whole.
    facts: HashMap<PathBuf, Package>,
}

impl<'a> Packages<'a> {
    pub fn new(tree: FileTree<'a>) -> Self {
        Self {
            tree,
            manifests: HashMap::new(),
            facts: HashMap::new(),
        }
    }

    /// The manifests above a file with their folders, nearest first.
    fn above<'p>(&mut self, file: &'p Path) -> Result<Vec<(&'p Path, &Manifest)>> {
        for dir in file.ancestors().skip(1) {
            if self.manifests.contains_key(dir) {
                break;
            }
            let manifest = self.load(&dir.join("Cargo.toml"))?;
            self.manifests.insert(dir.to_path_buf(), manifest);
        }
        Ok(file
            .ancestors()
            .skip(1)
            .filter_map(|dir| Some((dir, self.manifests.get(dir)?.as_ref()?)))
            .collect())
    }

    fn load(&self, path: &Path) -> Result<Option<Manifest>> {
        let mut texts = Vec::new();
        if let FileTree::Git(_) = self.tree {
            texts.extend(self.tree.text(path)?.map(|file| file.text));
        }
        // A probe can be staged without the manifest that renames its crate, so the one on disk
        // counts too.
        if let Ok(Some(file)) = FileTree::Disk(&[]).text(path) {
            texts.push(file.text);
        }
        let Some(text) = texts.first() else {
            return Ok(None);
        };
        let config = Config::parse(text).with_context(|| format!("in `{}`", path.display()))?;
        let runtime_keys = texts
            .iter()
            .filter(|text| text.contains(manifest::PACKAGE))
            .flat_map(|text| manifest::find(text, &[]))
            .map(|mention| mention.name)
            .collect();
        Ok(Some(Manifest {
            config,
            runtime_keys,
            has_namesake: has_namesake(path, text),
        }))
    }

    /// Whether the runtime's name means another crate in this file.
    pub fn has_namesake(&mut self, file: &Path) -> Result<bool> {
        let above = self.above(file)?;
        Ok(above.iter().any(|(_, manifest)| manifest.has_namesake))
    }

    /// The folder of the package that a file is in.
    pub fn dir_of<'p>(&mut self, file: &'p Path) -> Result<&'p Path> {
        Ok(match self.above(file)?.first() {
            Some(&(dir, _)) => dir,
            None => file.parent().unwrap_or(file),
        })
    }

    /// Whether `allow` names this file.
    pub fn allows(&mut self, file: &Path) -> Result<bool> {
        Ok(self.above(file)?.iter().any(|(dir, manifest)| {
            file.strip_prefix(dir)
                .is_ok_and(|path| manifest.config.allows(path))
        }))
    }

    /// Whether `all-jsonl` is set for this file.
    pub fn all_jsonl(&mut self, file: &Path) -> Result<bool> {
        Ok(self
            .above(file)?
            .iter()
            .any(|(_, manifest)| manifest.config.all_jsonl))
    }

    /// The keys that the runtime goes by in the manifests above a file.
    pub fn runtime_keys(&mut self, file: &Path) -> Result<Vec<String>> {
        Ok(self
            .above(file)?
            .iter()
            .flat_map(|(_, manifest)| manifest.runtime_keys.iter().cloned())
            .collect())
    }

    /// The other names that our crate has in this file.
    pub fn names(&mut self, file: &Path) -> Result<Names> {
        let renames = self
            .runtime_keys(file)?
            .into_iter()
            .filter(|key| key != manifest::PACKAGE);
        Ok(Names {
            renames: renames.map(|key| key.replace('-', "_")).collect(),
            package: None,
        })
    }

    /// As [`Self::names`], after reading the rest of the package.
    pub fn names_with_package(&mut self, file: &Path) -> Result<Names> {
        let names = self.names(file)?;
        let dir = self.dir_of(file)?;
        if !self.facts.contains_key(dir) {
            let mut facts = Package::default();
            for path in self.sources_of(dir)? {
                if let Some(source) = self.tree.text(path)? {
                    facts.learn(&source.text, &names);
                }
                if facts.is_settled() {
                    break;
                }
            }
            self.facts.insert(dir.to_path_buf(), facts);
        }
        Ok(Names {
            package: self.facts.get(dir).copied(),
            ..names
        })
    }

    /// The Rust files of the package in this folder.
    pub fn sources_of(&mut self, dir: &Path) -> Result<Vec<&'a PathBuf>> {
        let mut sources = Vec::new();
        for path in self.tree.files_under(dir) {
            if is_rust(path) && self.dir_of(path)? == dir {
                sources.push(path);
            }
        }
        Ok(sources)
    }

    /// The files below this folder that `allow` names and that hold a probe of one of these kinds.
    pub fn allowed_files_with(
        &mut self,
        dir: &Path,
        kinds: &[ProbeKind],
    ) -> Result<Vec<&'a PathBuf>> {
        let mut files = Vec::new();
        for path in self.tree.files_under(dir) {
            if is_rust(path)
                && self.allows(path)?
                && let Some(source) = self.tree.text(path)?
            {
                let probes = find::find(&source.text, &self.names(path)?).probes;
                if probes.iter().any(|probe| kinds.contains(&probe.kind)) {
                    files.push(path);
                }
            }
        }
        Ok(files)
    }
}

/// Whether the manifest at `path` is that of a namesake, leads to one, or has one in its lockfile.
fn has_namesake(path: &Path, text: &str) -> bool {
    let read = |name: &str| files::read_text(&path.with_file_name("").join(name));
    let leads_to_one = |folder: &String| {
        read(&format!("{folder}/Cargo.toml")).is_ok_and(|text| manifest::is_namesake(&text))
    };
    manifest::is_namesake(text)
        || (text.contains(manifest::PACKAGE)
            && manifest::runtime_paths(text).iter().any(leads_to_one))
        || read("Cargo.lock").is_ok_and(|text| lockfile::has_namesake(&text))
}
