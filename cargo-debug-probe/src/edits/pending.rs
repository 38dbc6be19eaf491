//! A plan on its way to the disk. Every new text is written out first, then the list of steps; only
//! then are the user's files replaced, each by a rename, which needs no space and cannot be half
//! done.

use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::changed_meanwhile;
use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;
use crate::source::edit::Change;

const STEPS: &str = "steps.json";
/// A sync or a rename mostly waits for the disk, so many more are kept under way than there are
/// cores.
const AT_ONCE: usize = 16;
/// So few files go one after another.
const FEW: usize = 8;

pub struct Pending<'a> {
    workspace: &'a Workspace,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Steps {
    steps: Vec<Step>,
}

impl Stored for Steps {
    const FORMAT: &'static str = "debug-probe-pending/1";
}

/// The new text of step `n` waits in a file named `n`.
#[derive(Serialize, Deserialize)]
struct Step {
    /// Relative to the workspace root.
    path: String,
    /// The SHA-1 of the file, or `None` for no file.
    before: Option<String>,
    after: Option<String>,
}

impl<'a> Pending<'a> {
    pub fn folder(workspace: &Workspace) -> PathBuf {
        workspace.state_dir().join("pending")
    }

    pub fn stage(workspace: &'a Workspace, plan: &[Change]) -> Result<Self> {
        let folder = Self::folder(workspace);
        let stage = || {
            fs_err::create_dir_all(&folder)?;
            let steps = each(0..plan.len(), |index| {
                let change = &plan[index];
                if let Some(text) = &change.after {
                    write_like(
                        &change.path,
                        &folder.join(index.to_string()),
                        text.as_bytes(),
                    )?;
                }
                let digest =
                    |text: &Option<String>| text.as_ref().map(|text| digest(text.as_bytes()));
                let path = workspace.relative(&change.path);
                Ok(Step {
                    path,
                    before: digest(&change.before),
                    after: digest(&change.after),
                })
            });
            let steps = Steps { steps: steps? };
            files::store(&folder.join(STEPS), &steps)?;
            anyhow::Ok(Self {
                workspace,
                steps: steps.steps,
            })
        };
        stage()
            .inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))
            .context("cannot prepare the edits, so none was made")
    }

    /// What an interrupted command left. With no list of steps it had changed nothing yet, and
    /// there is nothing to do.
    pub fn left_in(workspace: &'a Workspace) -> Result<Option<Self>> {
        let folder = Self::folder(workspace);
        let steps = files::load::<Steps>(&folder.join(STEPS))?;
        if steps.is_none() && folder.exists() {
            fs_err::remove_dir_all(folder)?;
        }
        Ok(steps.map(|Steps { steps }| Self { workspace, steps }))
    }

    /// A file that is neither as the plan found it, with its new text at hand, nor as the plan
    /// leaves it.
    pub fn first_conflict(&self) -> Result<Option<PathBuf>> {
        for (index, step) in self.steps.iter().enumerate() {
            let path = self.workspace.root.join(&step.path);
            let now = digest_of(&path)?;
            if now != step.after
                && (now != step.before || digest_of(&self.staged(index))? != step.after)
            {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Sources that follow each other are replaced together. Manifests and lockfiles keep their
    /// turn.
    pub fn commit(self) -> Result<()> {
        let mut done = 0;
        for together in self
            .steps
            .chunk_by(|a, b| a.path.ends_with(".rs") && b.path.ends_with(".rs"))
        {
            let conflicts = each(done..done + together.len(), |index| self.take_step(index))?;
            if let Some(step) = conflicts.into_iter().flatten().next() {
                self.discard()?;
                return Err(changed_meanwhile(&step.path));
            }
            done += together.len();
        }
        self.discard()
    }

    /// Returns the step, not taken, if its file has changed meanwhile.
    fn take_step(&self, index: usize) -> Result<Option<&Step>> {
        let step = &self.steps[index];
        let path = self.workspace.root.join(&step.path);
        let now = digest_of(&path)?;
        if now == step.after || now != step.before {
            return Ok((now != step.after).then_some(step));
        }
        let done = if step.after.is_some() {
            replace(&path, &self.staged(index))
        } else {
            Ok(fs_err::remove_file(&path)?)
        };
        done.map(|()| None).with_context(|| {
            format!(
                "cannot replace `{}`; the next `add` or `strip` will go on from there",
                step.path
            )
        })
    }

    pub fn discard(&self) -> Result<()> {
        let folder = Self::folder(self.workspace);
        fs_err::remove_file(folder.join(STEPS))?;
        Ok(fs_err::remove_dir_all(folder)?)
    }

    fn staged(&self, index: usize) -> PathBuf {
        Self::folder(self.workspace).join(index.to_string())
    }
}

fn each<T: Send>(
    indices: Range<usize>,
    work: impl Fn(usize) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    match (indices.len() > FEW)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE).build())
    {
        Some(Ok(pool)) => pool.install(|| indices.into_par_iter().map(work).collect()),
        _ => indices.map(work).collect(),
    }
}

/// Writes a file with the mode and, where we may set it, the owner of the file that it will
/// replace.
fn write_like(model: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = fs_err::File::create(path)?;
    if let Ok(model) = model.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, Some(model.uid()), Some(model.gid()))
                .or_else(|_| fchown(&file, None, Some(model.gid())));
        }
        file.set_permissions(model.permissions())?;
    }
    file.write_all(bytes)?;
    Ok(file.sync_data()?)
}

fn replace(path: &Path, staged: &Path) -> Result<()> {
    // Through a symlink, the file that it names is the one to replace.
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
    fs_err::create_dir_all(path.with_file_name(""))?;
    // Cargo rebuilds by the time of a file, and this one may have waited since before the last
    // build.
    let _ = std::fs::File::options()
        .write(true)
        .open(staged)
        .and_then(|file| file.set_modified(SystemTime::now()));
    match fs_err::rename(staged, &path) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let beside = path.with_file_name(format!(
                ".debug-probe-{}.tmp",
                staged.file_name().unwrap_or_default().display()
            ));
            let copy = || {
                write_like(&path, &beside, &fs_err::read(staged)?)?;
                Ok(fs_err::rename(&beside, &path)?)
            };
            copy().inspect_err(|_| drop(std::fs::remove_file(&beside)))
        }
        renamed => Ok(renamed?),
    }
}

fn digest_of(path: &Path) -> Result<Option<String>> {
    Ok(files::read_if_present(path)?.map(|bytes| digest(&bytes)))
}

fn digest(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}
