//! A file that is open for appending, and that others may write, delete or replace at any time.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::clock::{self, MILLISECOND};
use crate::format::DEFAULT_LOG;
use crate::sys;

/// Looking at the file before every record would double a record's cost.
const LOOK_EVERY: u64 = MILLISECOND;
/// This close to a limit it is worth that cost, since other processes may be filling the file too.
const NEAR: u64 = 1 << 20;

pub struct LogFile {
    path: PathBuf,
    open: Option<(File, Identity)>,
    /// As last seen, plus what we have written since.
    size: u64,
    largest: u64,
    looked: u64,
}

type Identity = (u64, u64);

impl LogFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            open: None,
            size: 0,
            largest: u64::MAX,
            looked: 0,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Makes sure that the file at the path is open. Returns true if it lacks what we have written
    /// before.
    #[inline]
    pub fn is_new(&mut self, now: u64, limit: u64) -> io::Result<bool> {
        let near = self.size.saturating_add(NEAR) > limit.min(self.largest);
        if self.open.is_some() && !near && now.abs_diff(self.looked) < LOOK_EVERY {
            return Ok(false);
        }
        self.looked = now;
        self.look()
    }

    #[cold]
    fn look(&mut self) -> io::Result<bool> {
        let mut before = None;
        if let Some((file, ours)) = self.open.take() {
            before = Some(ours);
            if !file.metadata().is_ok_and(|held| identity(&held) == ours) {
                // The program closed our descriptor, and the number may be one of its own by now.
                std::mem::forget(file);
            } else {
                let there = fs::metadata(&self.path);
                // After a change of user or root the path may be out of reach while the file is
                // still good.
                let gone = there.as_ref().map_or_else(
                    |e| e.kind() == io::ErrorKind::NotFound,
                    |m| identity(m) != ours,
                );
                if !gone {
                    self.open = Some((file, ours));
                    let size = there
                        .ok()
                        .filter(Metadata::is_file)
                        .map_or(self.size, |there| there.len());
                    return Ok(size < std::mem::replace(&mut self.size, size));
                }
                before = None;
            }
        }
        let file = self.create()?;
        self.adopt(file)?;
        Ok(self.size == 0 || before != self.open.as_ref().map(|(_, identity)| *identity))
    }

    fn create(&self) -> io::Result<File> {
        let open = || private().append(true).create(true).open(&self.path);
        open().or_else(|error| match self.path.parent() {
            // A working directory that the program has removed must stay removed.
            Some(dir)
                if error.kind() == io::ErrorKind::NotFound && !self.path.ends_with(DEFAULT_LOG) =>
            {
                fs::create_dir_all(dir).and_then(|()| open())
            }
            _ => Err(error),
        })
    }

    fn adopt(&mut self, mut file: File) -> io::Result<()> {
        let found = file.metadata()?;
        (self.size, self.largest) = (
            found.len(),
            if found.is_file() {
                sys::largest_file()
            } else {
                u64::MAX
            },
        );
        // A writer that was killed may have left half a line. An empty write waits for one that is
        // still at work.
        let torn = self.size < self.largest
            && self
                .end(1)
                .is_ok_and(|end| end.last().is_some_and(|&last| last != b'\n'))
            && file.write(&[]).is_ok()
            && file.metadata()?.len() == self.size;
        self.open = Some((sys::set_aside(file), identity(&found)));
        if torn {
            self.append(b"\n")?;
        }
        Ok(())
    }

    /// A new file of our own in the temporary folder.
    pub fn refuge(&self) -> io::Result<Self> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-{}-{:x}.jsonl", std::process::id(), clock::now());
        let mut refuge = Self::new(std::env::temp_dir().join(name));
        refuge.adopt(private().append(true).create_new(true).open(&refuge.path)?)?;
        // A full disk still takes an empty file.
        let taken = refuge
            .append(b"\n")
            .and_then(|()| private().write(true).open(&refuge.path)?.set_len(0));
        refuge.size = 0;
        match taken {
            Ok(()) => Ok(refuge),
            Err(error) => fs::remove_file(&refuge.path).and(Err(error)),
        }
    }

    /// Adds all of `lines` or, as far as it is in our power, none.
    #[inline(always)]
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        match self.write(lines) {
            Ok(()) => Ok(()),
            Err(error) => self.try_again(lines, error),
        }
    }

    /// The error may only mean that the program has closed our descriptor.
    #[cold]
    fn try_again(&mut self, lines: &[u8], error: io::Error) -> io::Result<()> {
        self.look().map_err(|_| error)?;
        self.write(lines)
    }

    #[inline(always)]
    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        let Some((file, _)) = &mut self.open else {
            return Err(io::ErrorKind::NotFound.into());
        };
        if self.size + lines.len() as u64 > self.largest {
            return Err(io::Error::new(
                io::ErrorKind::Other,
                "the process's limit on file size is reached",
            ));
        }
        let mut written = 0;
        while written < lines.len() {
            match file.write(&lines[written..]) {
                Ok(count) if count > 0 => written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                failed => {
                    take_back(file, written as u64);
                    return Err(failed
                        .err()
                        .unwrap_or_else(|| io::ErrorKind::WriteZero.into()));
                }
            }
        }
        self.size += written as u64;
        Ok(())
    }

    /// Whether the last few records hold this text.
    pub fn ends_near(&self, text: &[u8]) -> bool {
        self.end(16 << 10)
            .is_ok_and(|end| end.windows(text.len()).any(|window| window == text))
    }

    fn end(&self, length: u64) -> io::Result<Vec<u8>> {
        let mut end = Vec::new();
        // Opening a pipe or a terminal to read could block, or take the program's input.
        if self.size > 0 && fs::metadata(&self.path)?.is_file() {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.size.saturating_sub(length)))?;
            file.take(length).read_to_end(&mut end)?;
        }
        Ok(end)
    }
}

/// Removes the start of a write that failed, unless something has been written after it.
#[cold]
fn take_back(file: &mut File, written: u64) {
    if let (1.., Ok(end), Ok(now)) = (written, file.stream_position(), file.metadata()) {
        if now.len() == end {
            let _ = file.set_len(end.saturating_sub(written));
        }
    }
}

/// Options for a file that only its owner can read.
pub fn private() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(unix)]
fn identity(file: &Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
fn identity(file: &Metadata) -> Identity {
    let created = file
        .created()
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    created.map_or((0, 0), |created| {
        (created.as_secs(), created.subsec_nanos().into())
    })
}
