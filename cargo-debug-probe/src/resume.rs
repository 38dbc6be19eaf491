//! Keeps what a long search has learnt, so that the same command goes on where it was interrupted.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::fingerprint::{self, digest::digest};
use crate::host::console::Console;
use crate::host::files::{self, Stored};
use crate::host::workspace::{Workspace, here};

/// How much of a file that the command names is read, to tell whether it has changed.
const NAMED_BYTES: u64 = 1 << 20;

/// The file of one search, in `searches/`.
pub struct Checkpoint {
    path: PathBuf,
}

impl Checkpoint {
    /// A search is the same while its `question` is, and its command, the code, and the files that
    /// the command names.
    pub fn of(workspace: &Workspace, command: &[String], question: &str) -> Result<Self> {
        let state = workspace.ensure_state_dir()?;
        let code = match workspace.manifest().is_file() {
            true => fingerprint::take(workspace, &state)?.id(),
            false => String::new(),
        };
        let mut all = format!("{question}\0{code}\0{}", here()?.display()).into_bytes();
        for word in command {
            all.extend(format!("\0{word}\0").bytes());
            if Path::new(word).is_file() {
                let start = files::read_start(word.as_ref(), NAMED_BYTES);
                all.extend(start.ok().flatten().unwrap_or_default());
            }
        }
        Ok(Self {
            path: state.join(format!("searches/{}.json", digest(&all))),
        })
    }

    /// A damaged file only costs the runs that it told of.
    pub fn load<T: Stored + Default>(&self, console: &Console) -> T {
        let loaded = files::load(&self.path).unwrap_or_else(|error| {
            console.warn(format_args!("starting again, since {error:#}"));
            None
        });
        loaded.unwrap_or_default()
    }

    pub fn save(&self, progress: &impl Stored) -> Result<()> {
        files::store(&self.path, progress)
    }

    /// For a search that has come to its end.
    pub fn discard(&self) -> Result<()> {
        files::delete(&self.path)
    }
}
