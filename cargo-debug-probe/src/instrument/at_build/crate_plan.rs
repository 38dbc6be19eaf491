//! What the compiler's wrapper must know to probe one crate.
//!
//! A plan holds no text, and no position but a watch's line. So an edit leaves the plans of other crates as they were,
//! and a file that the command itself edits still gets its probes in the right places.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use serde::{Deserialize, Serialize};

use super::mirror::Extent;
use crate::builds::prebuilt::Sight;
use crate::builds::runtime;
use crate::fingerprint::digest::digest;
use crate::host::cargo::modules::{self, real_path};
use crate::host::files::Stored;
use crate::host::workspace::Workspace;
use crate::instrument::Detail;
use crate::instrument::draft::Draft;
use crate::instrument::part::Additions;
use crate::instrument::select::{FunctionId, Selected};
use crate::instrument::spelling::{Spelling, Spellings};
use crate::source::name::Numbered;
use crate::source::outline::{Mount, SourceFile};

pub struct PlannedCrate {
    /// With symlinks resolved.
    pub root: PathBuf,
    pub package: String,
    pub plan: CratePlan,
    /// The [`sources_id`] of its probed files as they are now.
    pub sources: String,
}

#[derive(Serialize, Deserialize)]
pub struct CratePlan {
    /// It is here so that another version of the runtime makes another plan.
    runtime: String,
    pub spelling: Spelling,
    detail: Detail,
    /// It is here so that another sight makes another plan.
    sight: Sight,
    pub is_throwaway: bool,
    pub extent: Extent,
    pub files: Vec<PlannedFile>,
}

impl Stored for CratePlan {
    const FORMAT: &'static str = "debug-probe-crate-plan/1";
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedFile {
    path: PathBuf,
    /// The path as messages give it.
    pub shown: String,
    mount: Mount,
    functions: Vec<Numbered>,
    additions: Additions,
}

/// Divides a draft among the crates that compile it.
pub struct Planner<'a> {
    pub draft: &'a Draft<'a>,
    pub spellings: &'a Spellings,
    pub detail: Detail,
    pub sight: Sight,
    pub is_throwaway: bool,
    /// By the index of their file.
    pub watches: &'a BTreeMap<usize, Additions>,
    pub workspace: &'a Workspace,
}

impl Planner<'_> {
    /// A plan for each crate of these packages that compiles a selected function.
    pub fn crates(&self, packages: &[Package]) -> Vec<PlannedCrate> {
        let functions = self.functions();
        let mut crates = Vec::new();
        for package in packages {
            let targets = package.targets.iter();
            crates.extend(targets.filter_map(|target| self.of_target(package, target, &functions)));
        }
        crates
    }

    fn of_target(
        &self,
        package: &Package,
        target: &Target,
        functions: &BTreeMap<usize, Vec<Numbered>>,
    ) -> Option<PlannedCrate> {
        let root = real_path(target.src_path.as_ref())?;
        let mut compiled: Vec<_> = self.draft.files.iter().enumerate().collect();
        compiled.retain(|(_, file)| file.roots.contains(&root));
        if !compiled.iter().any(|(it, _)| functions.contains_key(it)) {
            return None;
        }
        let all_files = || compiled.iter().map(|(_, file)| *file);
        // A `Debug` that is written by hand may keep a secret, also where its bounds do not hold.
        let written = all_files().flat_map(|file| &file.outline.with_written_debug);
        let written: BTreeSet<_> = written.collect();
        let mut files = Vec::new();
        let mut sources = Vec::new();
        for &(index, file) in &compiled {
            let mut additions = self.watches.get(&index).cloned().unwrap_or_default();
            if self.sight == Sight::Deep {
                let names = file.outline.types.iter().map(|item| &item.name);
                additions.types = names.filter(|it| !written.contains(it)).cloned().collect();
            }
            if functions.contains_key(&index) || !additions.types.is_empty() {
                sources.push(file);
                files.push(PlannedFile {
                    path: file.path.clone(),
                    shown: self.workspace.relative(&file.path),
                    mount: file.mounts[0].clone(),
                    functions: functions.get(&index).cloned().unwrap_or_default(),
                    additions,
                });
            }
        }
        let package_folder = package.manifest_path.with_file_name("");
        Some(PlannedCrate {
            sources: sources_id(sources),
            package: package.name.to_string(),
            plan: CratePlan {
                runtime: runtime::id().to_owned(),
                spelling: self.spellings[package.name.as_str()].clone(),
                detail: self.detail,
                sight: self.sight,
                is_throwaway: self.is_throwaway,
                extent: Extent::of(
                    package_folder.as_ref(),
                    target.src_path.as_ref(),
                    all_files(),
                ),
                files,
            },
            root,
        })
    }

    /// The selected functions of each file, sorted. Those whose probe is in the source count too,
    /// since their crate needs the other parts.
    fn functions(&self) -> BTreeMap<usize, Vec<Numbered>> {
        let probed = self.draft.probes.iter().map(|probe| probe.id);
        let in_source = self.draft.passed_over.iter().map(|(id, _)| *id);
        let ids = Vec::from_iter(probed.chain(in_source).collect::<BTreeSet<_>>());
        let mut functions = BTreeMap::new();
        for ids in ids.chunk_by(|a, b| a.file == b.file) {
            let identities = ids[0].file(self.draft.files).identities();
            let mut names: Vec<_> = ids
                .iter()
                .map(|id| identities[id.function].clone())
                .collect();
            names.sort();
            functions.insert(ids[0].file, names);
        }
        functions
    }
}

impl CratePlan {
    /// Its files as they are now. Call it on one of the [`modules::parsers`].
    pub fn read_files(&self) -> Vec<SourceFile> {
        let read = |planned: &PlannedFile| SourceFile {
            mounts: vec![planned.mount.clone()],
            ..modules::read(&planned.path)
        };
        self.files.iter().map(read).collect()
    }

    /// Its probes in the files that [`Self::read_files`] gave.
    pub fn draft<'a>(&self, files: &'a [SourceFile]) -> Draft<'a> {
        let mut selected = Vec::new();
        let mut spellings = Spellings::new();
        for (file, (source, planned)) in files.iter().zip(&self.files).enumerate() {
            spellings.insert(source.package().clone(), self.spelling.clone());
            for (function, identity) in source.identities().iter().enumerate() {
                if planned.functions.binary_search(identity).is_ok() {
                    let id = FunctionId { file, function };
                    selected.push(Selected { id, skip: None });
                }
            }
        }
        let mut draft = Draft::new(files, &spellings, &selected, self.detail);
        for (file, planned) in self.files.iter().enumerate() {
            // Only an edit by the command itself can take a watch's place away.
            let _ = draft.add(file, &planned.additions, &spellings);
        }
        draft
    }

    /// The name that messages give one of its files.
    pub fn shown(&self, path: &Path) -> Option<&str> {
        let file = self.files.iter().find(|file| file.path == path)?;
        Some(&file.shown)
    }
}

/// Identifies the text of some files.
pub fn sources_id<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> String {
    let texts: Vec<_> = files.into_iter().map(|file| file.text.as_str()).collect();
    digest(texts.join("\0").as_bytes())
}
