//! Looks through given files of a tree for anything of ours.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use toml_edit::Document;

use super::is_rust;
use super::packages::Packages;
use super::tree::{Text, Tree};
use crate::host::workspace::STATE_DIR;
use crate::leftovers::survey::{LOG_HEAD, Log, Source, Survey, Wired, is_debug_log, is_jsonl};
use crate::source::find::{Kind, Names, find};
use crate::source::{lockfile, manifest};

/// The kinds of probe that need the dependency.
const RUNTIME_USES: [Kind; 2] = [Kind::Attribute, Kind::Macro];

pub struct Examiner<'a> {
    tree: Tree<'a>,
    packages: Packages<'a>,
    all_jsonl: bool,
    pub survey: Survey,
}

impl<'a> Examiner<'a> {
    pub fn new(tree: Tree<'a>, all_jsonl: bool) -> Self {
        Self {
            tree,
            packages: Packages::new(tree),
            all_jsonl,
            survey: Survey::default(),
        }
    }

    /// Sources, manifests, lockfiles, and the files of our own folders.
    pub fn code(&mut self, paths: &[PathBuf]) -> Result<()> {
        let mut sources = Vec::new();
        for path in paths {
            match own_folder(path) {
                Some(folder) if self.survey.folders.iter().any(|known| known == folder) => {}
                Some(folder) if !self.packages.allows(path)? => {
                    self.survey.folders.push(folder.to_path_buf())
                }
                Some(_) => {}
                None if is_rust(path) && !self.packages.allows(path)? => {
                    sources.push((path, self.packages.names(path)?))
                }
                None if path.ends_with("Cargo.toml") => self.manifest(path)?,
                None if path.ends_with("Cargo.lock") => self.lockfile(path)?,
                None => {}
            }
        }
        let tree = self.tree;
        let search = |(path, names): &(&PathBuf, Names)| {
            let Some(Text { text, is_utf8 }) = tree.text(path)? else {
                return Ok(None);
            };
            let found = find(&text, names);
            let worth_keeping = found.wants_package || !found.probes.is_empty();
            Ok(worth_keeping.then(|| Source {
                path: path.to_path_buf(),
                text,
                is_utf8,
                found,
            }))
        };
        let searched: Vec<_> = match tree {
            Tree::Disk(_) => sources.par_iter().map(search).collect::<Result<_>>()?,
            // One git process answers for all, and a commit has too few files to pay for threads.
            Tree::Git(_) => sources.iter().map(search).collect::<Result<_>>()?,
        };
        searched
            .into_iter()
            .flatten()
            .try_for_each(|source| self.settle(source))
    }

    /// Decides what a file alone could not.
    fn settle(&mut self, mut source: Source) -> Result<()> {
        if source.found.wants_package {
            source.found = find(
                &source.text,
                &self.packages.names_with_package(&source.path)?,
            );
        }
        if source
            .found
            .probes
            .iter()
            .any(|probe| probe.kind == Kind::Helper)
        {
            let package = self.packages.dir_of(&source.path)?;
            if !self
                .packages
                .deliberate(package, &[Kind::HelperCall])?
                .is_empty()
            {
                source
                    .found
                    .probes
                    .retain(|probe| probe.kind != Kind::Helper);
            }
        }
        if !source.found.probes.is_empty() {
            self.survey.sources.push(source);
        }
        Ok(())
    }

    fn manifest(&mut self, path: &Path) -> Result<()> {
        let Some(wired) = self.wired_manifest(path)? else {
            return Ok(());
        };
        if self.is_deliberate(&wired)? {
            self.survey.dependency_is_allowed = true;
        } else {
            self.survey.manifests.push(wired);
        }
        Ok(())
    }

    fn wired_manifest(&mut self, path: &Path) -> Result<Option<Wired>> {
        let Some(Text { text, is_utf8 }) = self.tree.text(path)? else {
            return Ok(None);
        };
        let inherited = self.packages.keys(path)?;
        let entries = manifest::find(&text, &inherited);
        Ok((!entries.is_empty()).then(|| Wired {
            path: path.to_path_buf(),
            text,
            is_utf8,
            inherited,
            entries,
        }))
    }

    /// Whether `allow` names this manifest, or a file that needs its dependency.
    fn is_deliberate(&mut self, manifest: &Wired) -> Result<bool> {
        let dir = self.packages.dir_of(&manifest.path)?;
        let lends = Document::parse(manifest.text.as_str()).is_ok_and(|document| {
            let shared = document
                .get("workspace")
                .and_then(|table| table.get("dependencies"));
            shared.is_some_and(|shared| {
                manifest
                    .entries
                    .iter()
                    .any(|entry| shared.get(&entry.name).is_some())
            })
        });
        for file in self.packages.deliberate(dir, &RUNTIME_USES)? {
            if lends || self.packages.dir_of(file)? == dir {
                return Ok(true);
            }
        }
        self.packages.allows(&manifest.path)
    }

    fn lockfile(&mut self, path: &Path) -> Result<()> {
        let Some(Text { text, is_utf8 }) = self.tree.text(path)? else {
            return Ok(());
        };
        let Some(entry) = lockfile::find(&text) else {
            return Ok(());
        };
        let mut allowed = self.packages.allows(path)?;
        for file in self.tree.files_under(&path.with_file_name("")) {
            if let Some(manifest) = if allowed || !file.ends_with("Cargo.toml") {
                None
            } else {
                self.wired_manifest(file)?
            } {
                allowed = self.is_deliberate(&manifest)?;
            }
        }
        self.survey.dependency_is_allowed |= allowed;
        let wired = Wired {
            path: path.to_path_buf(),
            text,
            is_utf8,
            inherited: Vec::new(),
            entries: vec![entry],
        };
        self.survey.lockfiles.extend((!allowed).then_some(wired));
        Ok(())
    }

    /// A file that was never committed. `in_diff` tells whether git would add it.
    pub fn new_file(&mut self, path: &Path, in_diff: bool) -> Result<()> {
        if !could_be_log(path) {
            return Ok(());
        }
        match self.tree.read(path, LOG_HEAD) {
            Ok(Some(head)) => self.judge(path, &head, in_diff, None),
            Err(error) if in_diff && is_jsonl(path) => Err(error),
            // Somebody else's file that we may not read is no log of ours.
            Ok(None) | Err(_) => Ok(()),
        }
    }

    pub fn judge(
        &mut self,
        path: &Path,
        head: &[u8],
        in_diff: bool,
        commit: Option<String>,
    ) -> Result<()> {
        let proven = is_debug_log(path, head);
        if !(proven || (in_diff && is_jsonl(path))) || self.packages.allows(path)? {
            return Ok(());
        }
        if proven || self.all_jsonl || self.packages.all_jsonl(path)? {
            self.survey.logs.push(Log {
                path: path.to_path_buf(),
                proven,
                commit,
            });
        } else if commit.is_none() {
            self.survey.other_jsonl.push(path.to_path_buf());
        }
        Ok(())
    }
}

pub fn could_be_log(path: &Path) -> bool {
    !is_rust(path) && own_folder(path).is_none()
}

fn own_folder(path: &Path) -> Option<&Path> {
    path.ancestors()
        .skip(1)
        .find(|dir| dir.ends_with(STATE_DIR) || dir.ends_with(manifest::VENDORED))
}
