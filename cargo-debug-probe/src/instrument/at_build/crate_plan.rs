//! What the compiler's wrapper must know to probe one crate.
//!
//! A plan holds no text and no position. So an edit leaves the plans of other crates as they were,
//! and a file that the command itself edits still gets its probes in the right places.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use serde::{Deserialize, Serialize};

use super::mirror::Extent;
use crate::builds::runtime;
use crate::fingerprint::digest::digest;
use crate::host::cargo::modules::{self, real_path};
use crate::host::files::Stored;
use crate::host::workspace::Workspace;
use crate::instrument::Detail;
use crate::instrument::draft::Draft;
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
}

/// A plan for each crate of these packages that compiles a probe of the draft.
pub fn of_each(
    packages: &[Package],
    draft: &Draft,
    spellings: &Spellings,
    detail: Detail,
    workspace: &Workspace,
) -> Vec<PlannedCrate> {
    let planned_files = planned_files(draft, workspace);
    let mut crates = Vec::new();
    for package in packages {
        for target in &package.targets {
            let Some(root) = real_path(target.src_path.as_ref()) else {
                continue;
            };
            let is_compiled = |file: &SourceFile| file.roots.contains(&root);
            let mut probed = planned_files.iter().collect::<Vec<_>>();
            probed.retain(|(index, _)| is_compiled(&draft.files[**index]));
            if probed.is_empty() {
                continue;
            }
            let all_files = draft.files.iter().filter(|file| is_compiled(file));
            let package_folder = package.manifest_path.with_file_name("");
            let plan = CratePlan {
                runtime: runtime::id().to_owned(),
                spelling: spellings[package.name.as_str()].clone(),
                detail,
                extent: Extent::of(package_folder.as_ref(), target.src_path.as_ref(), all_files),
                files: probed.iter().map(|(_, file)| (*file).clone()).collect(),
            };
            crates.push(PlannedCrate {
                sources: sources_id(probed.iter().map(|(index, _)| &draft.files[**index])),
                root,
                package: package.name.to_string(),
                plan,
            });
        }
    }
    crates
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
        Draft::new(files, &spellings, &selected, self.detail)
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

/// By the file's index in the draft.
fn planned_files(draft: &Draft, workspace: &Workspace) -> BTreeMap<usize, PlannedFile> {
    let mut planned = BTreeMap::new();
    for probes in draft.probes.chunk_by(|a, b| a.id.file == b.id.file) {
        let file = probes[0].id.file(draft.files);
        let identities = file.identities();
        let functions = probes.iter().map(|it| identities[it.id.function].clone());
        let mut functions: Vec<_> = functions.collect();
        functions.sort();
        let planned_file = PlannedFile {
            path: file.path.clone(),
            shown: workspace.relative(&file.path),
            mount: file.mounts[0].clone(),
            functions,
        };
        planned.insert(probes[0].id.file, planned_file);
    }
    planned
}
