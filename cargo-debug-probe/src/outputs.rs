//! The files that the user asks us to write, with `-o`, `--log` or `--patch`. One replaces only an
//! empty file or an earlier output of its kind, unless the user forces it.

mod memory;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use debug_probe::__cli::FORMAT;
use serde::{Deserialize, Serialize};

use crate::exit::problem;
use crate::host::files;
use crate::source::edit::Change;

/// What a page or a trace from `show` names as its maker, before any logged value.
pub const EXPORTER: &str = "cargo debug-probe show";
/// A page names its maker within this many lines.
const PAGE_HEAD_LINES: usize = 5;
/// How many bytes of a file are read to tell what it is.
const HEAD: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputKind {
    Log,
    /// Anything from `show`.
    View,
    Report,
    Patch,
    ScrubbedLog,
    ReducedInput,
}

impl OutputKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Log => "a debug-probe log",
            Self::View => "a file that `show` wrote",
            Self::Report => "a report as `report` wrote it",
            Self::Patch => "a patch that `handoff` wrote",
            Self::ScrubbedLog => "a scrubbed copy that `handoff` wrote",
            Self::ReducedInput => "an input as `reduce` wrote it",
        }
    }
}

/// A path that may be written.
pub struct Output {
    path: PathBuf,
    kind: OutputKind,
    force: bool,
}

impl Output {
    /// Call this before the work that the file is for, so that a refusal wastes none of it.
    pub fn claim(path: &Path, kind: OutputKind, force: bool) -> Result<Self> {
        let output = Self {
            path: path.into(),
            kind,
            force,
        };
        output.refuse_others_file()?;
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What [`Self::write`] would do.
    pub fn change(&self, text: String) -> Result<Change> {
        let before = self.path.is_file().then(|| fs_err::read(&self.path));
        Ok(Change {
            path: std::path::absolute(&self.path)?,
            before: before
                .transpose()?
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            after: Some(text),
        })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(&mut |out| Ok(out.write_all(bytes)?))
    }

    /// Like the log that it comes from, a new file is for its owner's eyes only.
    pub fn write_with(&self, write: &mut dyn FnMut(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.refuse_others_file()?;
        files::write_streamed(&self.path, write)?;
        memory::remember(&self.path, self.kind);
        Ok(())
    }

    fn refuse_others_file(&self) -> Result<()> {
        let name = self.path.display();
        // A log is read back, and replaced by renaming. Any other output can go through a link, or
        // into a pipe.
        let is_special = self.path.symlink_metadata().is_ok_and(|it| !it.is_file());
        if self.path.is_dir() || (is_special && self.kind == OutputKind::Log) {
            return Err(problem(
                format!("`{name}` exists and is not {}", self.kind.noun()),
                "name a plain file",
            ));
        }
        if self.force || !self.path.is_file() {
            return Ok(());
        }
        let head = files::read_start(&self.path, HEAD)?.unwrap_or_default();
        let head = String::from_utf8_lossy(&head);
        let is_ours = match self.kind {
            OutputKind::Log => is_log(&head),
            OutputKind::View if is_export(&head) => true,
            kind => memory::recalls(&self.path, kind),
        };
        if is_ours || head.is_empty() {
            return Ok(());
        }
        let what = if is_log(&head) {
            "is a log".to_owned()
        } else {
            format!("exists and is not {}", self.kind.noun())
        };
        Err(problem(
            format!("`{name}` {what}, so it will not be overwritten"),
            "name another file, or pass `--force` to replace it",
        ))
    }
}

/// Whether the file on disk is as `show` wrote it, in any format.
pub fn is_view(path: &Path) -> bool {
    memory::recalls(path, OutputKind::View)
}

/// Whether it is a page or another view, which is a leftover as a log is, but cannot be read as one.
pub fn is_made_from_a_log(path: &Path) -> bool {
    let head = files::read_start(path, HEAD).ok().flatten();
    is_view(path) || is_export(&String::from_utf8_lossy(&head.unwrap_or_default()))
}

/// Whether `show` wrote this, as a page or a trace.
pub fn is_export(head: &str) -> bool {
    let tag = format!("<meta name=\"generator\" content=\"{EXPORTER}\">");
    let is_page = head.starts_with("<!doctype html>")
        && head.lines().take(PAGE_HEAD_LINES).any(|line| line == tag);
    is_page || head.starts_with(&format!("{{\"generator\":\"{EXPORTER}\","))
}

/// Whether the first line is a `process` record of ours.
fn is_log(head: &str) -> bool {
    #[derive(Deserialize)]
    struct FirstRecord {
        format: String,
    }

    let line = head.lines().next().unwrap_or_default();
    serde_json::from_str::<FirstRecord>(line).is_ok_and(|first| first.format == FORMAT)
}
