//! Looks through given files of a tree for anything of ours.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use toml_edit::Document;

use super::compressed::{plain_head, plain_name};
use super::packages::Packages;
use super::tree::{FileText, FileTree};
use super::{is_lockfile, is_manifest, is_rust};
use crate::host::state::STATE_DIR;
use crate::leftovers::survey::debug_log::{LOG_HEAD, is_debug_log, is_jsonl};
use crate::leftovers::survey::{Log, Source, Survey, Wired};
use crate::outputs;
use crate::source::find::{HELPER, Names, ProbeKind, find};
use crate::source::{lockfile, manifest};

/// The kinds of probe that need the dependency.
const RUNTIME_USES: [ProbeKind; 2] = [ProbeKind::Attribute, ProbeKind::Macro];

pub struct Examiner<'a> {
    tree: FileTree<'a>,
    packages: Packages<'a>,
    all_jsonl: bool,
    pub survey: Survey,
}

impl<'a> Examiner<'a> {
    pub fn new(tree: FileTree<'a>, all_jsonl: bool) -> Self {
        Self {
            tree,
            packages: Packages::new(tree),
            all_jsonl,
            survey: Survey::default(),
        }
    }

    /// Examines sources, manifests, lockfiles, and the files of our own folders.
    pub fn code(&mut self, paths: &[PathBuf]) -> Result<()> {
        let mut sources = Vec::new();
        for path in paths {
            if let Some(folder) = own_folder(path) {
                let is_known = self.survey.folders.iter().any(|known| known == folder);
                if !is_known && !self.packages.allows(path)? {
                    self.survey.folders.push(folder.to_path_buf());
                }
            } else if is_rust(path) && !self.packages.allows(path)? {
                sources.push((path, self.packages.names(path)?));
            } else if is_manifest(path) {
                self.manifest(path)?;
            } else if is_lockfile(path) {
                self.lockfile(path)?;
            }
        }
        let tree = self.tree;
        let search = |(path, names): &(&PathBuf, Names)| search_source(tree, path, names);
        let searched: Vec<_> = match tree {
            FileTree::Disk(_) => sources.par_iter().map(search).collect::<Result<_>>()?,
            // One git process answers for all, and a commit has too few files to pay for threads.
            FileTree::Git(_) => sources.iter().map(search).collect::<Result<_>>()?,
        };
        for source in searched.into_iter().flatten() {
            self.add_source(source)?;
        }
        Ok(())
    }

    /// Adds a source to the survey, after settling what depends on the rest of its package.
    fn add_source(&mut self, mut source: Source) -> Result<()> {
        if source.found.wants_package {
            let names = self.packages.names_with_package(&source.path)?;
            source.found = find(&source.text, &names);
        }
        if self.packages.has_namesake(&source.path)? {
            let Source { text, found, .. } = &mut source;
            found
                .probes
                .retain(|probe| text[probe.range.clone()].contains(HELPER));
        }
        if source.has(ProbeKind::Helper) {
            let package = self.packages.dir_of(&source.path)?;
            let allowed_callers = self
                .packages
                .allowed_files_with(package, &[ProbeKind::HelperCall])?;
            if !allowed_callers.is_empty() {
                source
                    .found
                    .probes
                    .retain(|probe| probe.kind != ProbeKind::Helper);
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
        if self.is_allowed_manifest(&wired)? {
            self.survey.dependency_is_allowed = true;
        } else {
            self.survey.manifests.push(wired);
        }
        Ok(())
    }

    /// The manifest at this path, if it names the runtime.
    fn wired_manifest(&mut self, path: &Path) -> Result<Option<Wired>> {
        let Some(FileText { text, is_utf8 }) = self.tree.text(path)? else {
            return Ok(None);
        };
        let inherited = self.packages.runtime_keys(path)?;
        let mentions = manifest::find(&text, &inherited);
        if mentions.is_empty() {
            return Ok(None);
        }
        Ok(Some(Wired {
            path: path.to_path_buf(),
            text,
            is_utf8,
            inherited,
            mentions,
        }))
    }

    /// Whether `allow` names this manifest or a file that needs its dependency, or whether that
    /// dependency is not ours after all.
    fn is_allowed_manifest(&mut self, manifest: &Wired) -> Result<bool> {
        if self.packages.has_namesake(&manifest.path)? {
            return Ok(true);
        }
        let dir = self.packages.dir_of(&manifest.path)?;
        let serves_members = is_workspace_dependency(manifest);
        for file in self.packages.allowed_files_with(dir, &RUNTIME_USES)? {
            if serves_members || self.packages.dir_of(file)? == dir {
                return Ok(true);
            }
        }
        self.packages.allows(&manifest.path)
    }

    fn lockfile(&mut self, path: &Path) -> Result<()> {
        let Some(FileText { text, is_utf8 }) = self.tree.text(path)? else {
            return Ok(());
        };
        let Some(mention) = lockfile::find(&text) else {
            return Ok(());
        };
        if self.is_allowed_lockfile(path)? {
            self.survey.dependency_is_allowed = true;
        } else {
            self.survey.lockfiles.push(Wired {
                path: path.to_path_buf(),
                text,
                is_utf8,
                inherited: Vec::new(),
                mentions: vec![mention],
            });
        }
        Ok(())
    }

    /// Whether `allow` names this lockfile, or lets a manifest beside or below it keep the runtime.
    fn is_allowed_lockfile(&mut self, path: &Path) -> Result<bool> {
        if self.packages.allows(path)? {
            return Ok(true);
        }
        for file in self.tree.files_under(self.packages.dir_of(path)?) {
            if !is_manifest(file) {
                continue;
            }
            let is_allowed = match self.wired_manifest(file)? {
                Some(manifest) => self.is_allowed_manifest(&manifest)?,
                None => self.packages.has_namesake(file)?,
            };
            if is_allowed {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Examines a file that was never committed, and so may be a log.
    pub fn new_file(&mut self, path: &Path, git_would_add: bool) -> Result<()> {
        if !could_be_log(path) {
            return Ok(());
        }
        match self.tree.read(path, LOG_HEAD) {
            Ok(Some(head)) => self.possible_log(path, head, git_would_add, None).map(drop),
            Err(error) if git_would_add && is_jsonl(path) => Err(error),
            // Somebody else's file that we may not read is no log of ours.
            Ok(None) | Err(_) => Ok(()),
        }
    }

    /// Judges a file by its first bytes, and tells whether it is now in the survey. `commit` is
    /// given for a version that only history holds.
    pub fn possible_log(
        &mut self,
        path: &Path,
        head: Vec<u8>,
        git_would_add: bool,
        commit: Option<String>,
    ) -> Result<bool> {
        let proven = is_debug_log(&plain_name(path), &plain_head(head)) || outputs::is_view(path);
        let is_suspect = proven || (git_would_add && is_jsonl(path));
        if !is_suspect || self.packages.allows(path)? {
            return Ok(false);
        }
        if proven || self.all_jsonl || self.packages.all_jsonl(path)? {
            self.survey.logs.push(Log {
                path: path.to_path_buf(),
                proven,
                commit,
            });
        } else if commit.is_none() {
            self.survey.other_jsonl.push(path.to_path_buf());
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// The source at this path, if it holds a probe or its package may show that it does.
fn search_source(tree: FileTree, path: &Path, names: &Names) -> Result<Option<Source>> {
    let Some(FileText { text, is_utf8 }) = tree.text(path)? else {
        return Ok(None);
    };
    let found = find(&text, names);
    if found.probes.is_empty() && !found.wants_package {
        return Ok(None);
    }
    Ok(Some(Source {
        path: path.to_path_buf(),
        text,
        is_utf8,
        found,
    }))
}

/// Whether this manifest has the runtime in `[workspace.dependencies]`.
fn is_workspace_dependency(manifest: &Wired) -> bool {
    let Ok(document) = Document::parse(manifest.text.as_str()) else {
        return false;
    };
    let Some(shared) = document
        .get("workspace")
        .and_then(|table| table.get("dependencies"))
    else {
        return false;
    };
    manifest
        .mentions
        .iter()
        .any(|mention| shared.get(&mention.name).is_some())
}

pub fn could_be_log(path: &Path) -> bool {
    !is_rust(path) && own_folder(path).is_none()
}

/// The state folder or the vendored runtime that a file is in.
fn own_folder(path: &Path) -> Option<&Path> {
    path.ancestors()
        .skip(1)
        .find(|dir| dir.ends_with(STATE_DIR) || dir.ends_with(manifest::VENDORED))
}
