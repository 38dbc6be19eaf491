//! A plan on its way to the disk. Every new text is written out first, then the list of steps. Only
//! then are the user's files replaced, each by a rename, which needs no space and cannot be half
//! done.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::changed_meanwhile;
use crate::host::files::replace::{replace, write_like};
use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;
use crate::source::edit::Change;

/// The folder, in the state folder, where a plan waits.
pub const PENDING: &str = "pending";
const STEPS: &str = "steps.json";
/// A sync or a rename mostly waits for the disk, so there are many more threads than cores.
const THREADS: usize = 16;
/// Up to this many files are not worth starting threads for.
const MOST_WITHOUT_THREADS: usize = 8;

pub struct Pending<'a> {
    workspace: &'a Workspace,
    steps: Vec<EditStep>,
}

#[derive(Serialize, Deserialize)]
struct StoredSteps {
    steps: Vec<EditStep>,
}

impl Stored for StoredSteps {
    const FORMAT: &'static str = "debug-probe-pending/1";
}

/// The change to one file. The new text of step `n` waits in a file named `n`.
#[derive(Serialize, Deserialize)]
struct EditStep {
    /// Relative to the workspace root.
    path: String,
    /// The SHA-1 of the file, or `None` for no file.
    before: Option<String>,
    after: Option<String>,
}

impl EditStep {
    fn is_source(&self) -> bool {
        self.path.ends_with(".rs")
    }
}

impl<'a> Pending<'a> {
    pub fn folder(workspace: &Workspace) -> PathBuf {
        workspace.state_dir().join(PENDING)
    }

    /// Writes a plan out, and changes none of the user's files.
    pub fn stage(workspace: &'a Workspace, plan: &[Change]) -> Result<Self> {
        let steps = write_plan(workspace, plan)
            .inspect_err(|_| drop(files::delete(&Self::folder(workspace))))
            .context("cannot prepare the edits, so none was made")?;
        Ok(Self { workspace, steps })
    }

    /// What an interrupted command left. With no list of steps it had changed nothing yet, and
    /// there is nothing to do.
    pub fn left_in(workspace: &'a Workspace) -> Result<Option<Self>> {
        let folder = Self::folder(workspace);
        let Some(StoredSteps { steps }) = files::load(&folder.join(STEPS))? else {
            files::delete(&folder)?;
            return Ok(None);
        };
        Ok(Some(Self { workspace, steps }))
    }

    /// The first file whose step is neither taken nor still possible.
    pub fn first_conflict(&self) -> Result<Option<PathBuf>> {
        for (index, step) in self.steps.iter().enumerate() {
            let path = self.workspace.root.join(&step.path);
            let on_disk = digest_of(&path)?;
            if on_disk == step.after {
                continue;
            }
            let is_possible = on_disk == step.before
                && digest_of(&staged_text(self.workspace, index))? == step.after;
            if !is_possible {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Takes every step. Sources that follow each other are replaced in parallel, and manifests and
    /// lockfiles in order.
    pub fn commit(self) -> Result<()> {
        let mut done = 0;
        for batch in self.steps.chunk_by(|a, b| a.is_source() && b.is_source()) {
            let indices = done..done + batch.len();
            let taken = in_parallel(indices, &|index| self.take_step(index))?;
            if let Some(refused) = taken.iter().position(|taken| !taken) {
                self.discard()?;
                return Err(changed_meanwhile(&batch[refused].path));
            }
            done += batch.len();
        }
        self.discard()
    }

    /// Returns `false`, and leaves the file alone, if somebody else has changed it.
    fn take_step(&self, index: usize) -> Result<bool> {
        let step = &self.steps[index];
        let path = self.workspace.root.join(&step.path);
        let on_disk = digest_of(&path)?;
        if on_disk == step.after {
            return Ok(true);
        }
        if on_disk != step.before {
            return Ok(false);
        }
        let result = match step.after {
            Some(_) => replace(&path, &staged_text(self.workspace, index)),
            None => files::delete(&path),
        };
        result.with_context(|| {
            let path = &step.path;
            format!("cannot replace `{path}`; the next `add` or `strip` will go on from there")
        })?;
        Ok(true)
    }

    pub fn discard(&self) -> Result<()> {
        let folder = Self::folder(self.workspace);
        // The list goes first, so that an interruption leaves no step without its text.
        files::delete(&folder.join(STEPS))?;
        files::delete(&folder)
    }
}

fn write_plan(workspace: &Workspace, plan: &[Change]) -> Result<Vec<EditStep>> {
    let folder = Pending::folder(workspace);
    files::create_folder(&folder)?;
    let steps = in_parallel(0..plan.len(), &|index| {
        let Change {
            path,
            before,
            after,
        } = &plan[index];
        if let Some(text) = after {
            write_like(path, &staged_text(workspace, index), text.as_bytes())?;
        }
        Ok(EditStep {
            path: workspace.relative(path),
            before: before.as_ref().map(|text| digest(text.as_bytes())),
            after: after.as_ref().map(|text| digest(text.as_bytes())),
        })
    })?;
    let stored = StoredSteps { steps };
    files::store(&folder.join(STEPS), &stored)?;
    Ok(stored.steps)
}

fn staged_text(workspace: &Workspace, index: usize) -> PathBuf {
    Pending::folder(workspace).join(index.to_string())
}

fn in_parallel<T: Send>(
    indices: Range<usize>,
    work: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    if indices.len() > MOST_WITHOUT_THREADS
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()
    {
        return pool.install(|| indices.into_par_iter().map(work).collect());
    }
    indices.map(work).collect()
}

fn digest_of(path: &Path) -> Result<Option<String>> {
    Ok(files::read_if_present(path)?.map(|bytes| digest(&bytes)))
}

fn digest(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}
