//! What the manifests above a file say about it: our crate's name there, and the user's settings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::is_rust;
use super::tree::Tree;
use crate::source::config::Config;
use crate::source::find::{self, Kind, Names, Package};
use crate::source::manifest;

struct Manifest {
    config: Config,
    /// The keys that the runtime goes by in it.
    names: Vec<String>,
}

pub struct Packages<'a> {
    tree: Tree<'a>,
    /// By folder; `None` where there is no manifest.
    manifests: HashMap<PathBuf, Option<Manifest>>,
    facts: HashMap<PathBuf, Package>,
}

impl<'a> Packages<'a> {
    pub fn new(tree: Tree<'a>) -> Self {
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
        // A probe can be staged without the manifest that renames its crate.
        let on_disk = Tree::Disk(&[]).text(path).ok().flatten();
        let tracked = if let Tree::Git(_) = self.tree {
            self.tree.text(path)?
        } else {
            None
        };
        let texts: Vec<_> = tracked
            .into_iter()
            .chain(on_disk)
            .map(|file| file.text)
            .collect();
        let Some(text) = texts.first() else {
            return Ok(None);
        };
        let config = Config::parse(text).with_context(|| format!("in `{}`", path.display()))?;
        let entries = texts
            .iter()
            .filter(|text| text.contains(manifest::PACKAGE))
            .flat_map(|text| manifest::find(text, &[]));
        Ok(Some(Manifest {
            config,
            names: entries.map(|entry| entry.name).collect(),
        }))
    }

    /// The folder of the package that a file is in.
    pub fn dir_of<'p>(&mut self, file: &'p Path) -> Result<&'p Path> {
        Ok(self
            .above(file)?
            .first()
            .map(|&(dir, _)| dir)
            .or(file.parent())
            .unwrap_or(file))
    }

    pub fn allows(&mut self, file: &Path) -> Result<bool> {
        Ok(self.above(file)?.iter().any(|(dir, it)| {
            file.strip_prefix(dir)
                .is_ok_and(|path| it.config.allows(path))
        }))
    }

    pub fn all_jsonl(&mut self, file: &Path) -> Result<bool> {
        Ok(self
            .above(file)?
            .iter()
            .any(|(_, manifest)| manifest.config.all_jsonl))
    }

    /// The keys that the runtime goes by in the manifests above a file.
    pub fn keys(&mut self, file: &Path) -> Result<Vec<String>> {
        Ok(self
            .above(file)?
            .iter()
            .flat_map(|(_, manifest)| manifest.names.iter().cloned())
            .collect())
    }

    pub fn names(&mut self, file: &Path) -> Result<Names> {
        let renames = self
            .keys(file)?
            .into_iter()
            .filter(|key| key != manifest::PACKAGE);
        Ok(Names {
            renames: renames.map(|key| key.replace('-', "_")).collect(),
            package: None,
        })
    }

    /// As [`Self::names`], after reading the rest of the package.
    pub fn names_with_package(&mut self, file: &Path) -> Result<Names> {
        let (names, dir) = (self.names(file)?, self.dir_of(file)?);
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
        for path in self
            .tree
            .files_under(dir)
            .into_iter()
            .filter(|path| is_rust(path))
        {
            if self.dir_of(path)? == dir {
                sources.push(path);
            }
        }
        Ok(sources)
    }

    /// The files below this folder that `allow` names and that hold a probe of one of these kinds.
    pub fn deliberate(&mut self, dir: &Path, kinds: &[Kind]) -> Result<Vec<&'a PathBuf>> {
        let mut files = Vec::new();
        for path in self
            .tree
            .files_under(dir)
            .into_iter()
            .filter(|path| is_rust(path))
        {
            let Some(source) = (if self.allows(path)? {
                self.tree.text(path)?
            } else {
                None
            }) else {
                continue;
            };
            if find::find(&source.text, &self.names(path)?)
                .probes
                .iter()
                .any(|probe| kinds.contains(&probe.kind))
            {
                files.push(path);
            }
        }
        Ok(files)
    }
}
