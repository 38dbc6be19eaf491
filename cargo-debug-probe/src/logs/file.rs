//! One file of a log, or a copy of what came through a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::exit::problem;
use crate::host::workspace::Workspace;
use crate::trace::read::LINE_LIMIT_MIB;

/// Twice the size at which a log is closed by default.
const PIPE_LIMIT_GIB: u64 = 2;
/// Stands for the path of a copy, which has none.
const PIPED: &str = "(piped input)";

pub struct LogFile {
    pub path: PathBuf,
    /// As messages name it.
    pub name: String,
    /// A pipe can be read once only. The copy has no name, so that no way of ending leaves it
    /// behind. A file that is pinned is here too.
    copy: Option<File>,
}

impl LogFile {
    pub(super) fn named(path: PathBuf, name: String) -> Self {
        Self {
            path,
            name,
            copy: None,
        }
    }

    pub(super) fn at(path: PathBuf, workspace: &Workspace) -> Result<Self> {
        let name = workspace.relative(&path);
        if path.is_file() {
            Ok(Self::named(path, name))
        } else {
            Self::copy_of(&mut fs_err::File::open(path)?, name)
        }
    }

    pub(super) fn stdin() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Err(problem(
                "`-` reads a log from stdin, which is a terminal",
                "pipe a log in, or name its file",
            ));
        }
        Self::copy_of(&mut io::stdin().lock(), "stdin".into())
    }

    pub(super) fn pin(&mut self) {
        self.copy = self.open().ok();
    }

    /// Opens it at its start.
    pub fn open(&self) -> io::Result<File> {
        let Some(copy) = &self.copy else {
            return Ok(fs_err::File::open(&self.path)?.into_file());
        };
        let mut copy = copy.try_clone()?;
        copy.rewind()?;
        Ok(copy)
    }

    fn copy_of(pipe: &mut dyn Read, name: String) -> Result<Self> {
        let cannot_copy = || format!("cannot copy {name} to a temporary file");
        let mut copy = tempfile::tempfile().with_context(cannot_copy)?;
        let mut pipe = BufReader::with_capacity(64 << 10, pipe);
        let mut size = Size::default();
        while let chunk @ [_, ..] = pipe.fill_buf().with_context(cannot_copy)? {
            size.add(chunk);
            size.refuse_excess(&name)?;
            copy.write_all(chunk).with_context(cannot_copy)?;
            let length = chunk.len();
            pipe.consume(length);
        }
        Ok(Self {
            path: PIPED.into(),
            name,
            copy: Some(copy),
        })
    }
}

/// How much has come through a pipe.
#[derive(Default)]
struct Size {
    bytes: u64,
    whole_lines: usize,
    bytes_of_last_line: usize,
}

impl Size {
    fn add(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len() as u64;
        self.whole_lines += memchr::memchr_iter(b'\n', chunk).count();
        self.bytes_of_last_line = match memchr::memrchr(b'\n', chunk) {
            Some(line_end) => chunk.len() - line_end - 1,
            None => self.bytes_of_last_line + chunk.len(),
        };
    }

    fn refuse_excess(&self, name: &str) -> Result<()> {
        if self.bytes_of_last_line > LINE_LIMIT_MIB << 20 {
            let line = self.whole_lines + 1;
            return Err(problem(
                format!("{name}:{line}: the line is longer than the limit of {LINE_LIMIT_MIB} MiB"),
                "check that this is a debug log",
            ));
        }
        if self.bytes > PIPE_LIMIT_GIB << 30 {
            return Err(problem(
                format!("{name} is longer than the limit of {PIPE_LIMIT_GIB} GiB for a pipe"),
                "save it to a file, and name that; it may be compressed with gzip",
            ));
        }
        Ok(())
    }
}
