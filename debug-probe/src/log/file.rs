//! A file that is open for appending, and that others may write, delete or replace at any time.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::clock::{self, MILLISECOND};
use crate::format::DEFAULT_LOG;
use crate::sys;

/// Checking the path before every record would double a record's cost.
const CHECK_EVERY: u64 = MILLISECOND;
/// Within this many bytes of a limit, every record checks: other processes may be writing too.
const NEAR_LIMIT: u64 = 1 << 20;

pub struct LogFile {
    path: PathBuf,
    /// Once this file is gone, so is the run that the log was for, and the path may be another's.
    pub permit: Option<PathBuf>,
    open: Option<(File, Identity)>,
    /// As last seen, plus what we have written since.
    size: u64,
    /// The size that the system allows this file.
    largest: u64,
    /// When the file was last checked.
    checked: u64,
}

/// Tells one file from another that has taken its path.
type Identity = (u64, u64);

/// What a check found at the path.
pub enum Found {
    SameFile,
    /// It lacks what we wrote before: it is the first, or was deleted, replaced or emptied.
    NewFile,
}

impl LogFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            permit: None,
            open: None,
            size: 0,
            largest: u64::MAX,
            checked: 0,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Makes sure that the file at the path is open.
    #[inline]
    pub fn refresh(&mut self, now: u64, limit: u64) -> io::Result<Found> {
        let is_near_limit = self.size.saturating_add(NEAR_LIMIT) > limit.min(self.largest);
        if !is_near_limit && now.abs_diff(self.checked) < CHECK_EVERY && self.is_held() {
            return Ok(Found::SameFile);
        }
        self.checked = now;
        self.check()
    }

    /// The program may close our descriptor at any time, and get the same number for a file of its
    /// own. So this is asked before every write.
    #[inline]
    fn is_held(&self) -> bool {
        self.open.as_ref().is_some_and(|(file, ours)| {
            !cfg!(unix)
                || sys::is_marked(file)
                || file.metadata().is_ok_and(|held| identity(&held) == *ours)
        })
    }

    /// Tells the run, if there is one, that some records will not be in its log.
    pub fn mark_run_as_incomplete(&self) {
        if let Some(permit) = self.permit.as_deref().filter(|it| is_in_force(it)) {
            let _ = File::create(loss_mark(permit));
        }
    }

    fn is_permitted(&self) -> bool {
        self.permit.as_deref().map_or(true, is_in_force)
    }

    #[cold]
    fn check(&mut self) -> io::Result<Found> {
        let Some((file, ours)) = self.open.take() else {
            return self.reopen().map(|_| Found::NewFile);
        };
        if !file.metadata().is_ok_and(|held| identity(&held) == ours) {
            // The program closed our descriptor, and the number may be one of its own by now.
            std::mem::forget(file);
            let is_same = self.reopen()? == ours && self.size > 0;
            return Ok(if is_same {
                Found::SameFile
            } else {
                Found::NewFile
            });
        }
        let at_path = fs::metadata(&self.path);
        let is_gone = match &at_path {
            Ok(at_path) => identity(at_path) != ours,
            // After a change of user or root, the path may be out of reach and the file still good.
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if is_gone && !self.is_permitted() {
            self.open = Some((file, ours));
            return Ok(Found::SameFile);
        }
        if is_gone {
            drop(file);
            return self.reopen().map(|_| Found::NewFile);
        }
        self.open = Some((file, ours));
        let size_before = self.size;
        if let Some(at_path) = at_path.ok().filter(Metadata::is_file) {
            self.size = at_path.len();
        }
        Ok(if self.size < size_before {
            Found::NewFile
        } else {
            Found::SameFile
        })
    }

    pub fn reopen(&mut self) -> io::Result<Identity> {
        if !self.is_permitted() {
            let why = "the run that started this process has been replaced or removed";
            return Err(io::Error::new(io::ErrorKind::Other, why));
        }
        let file = self.create()?;
        self.adopt(file)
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

    fn adopt(&mut self, mut file: File) -> io::Result<Identity> {
        let found = file.metadata()?;
        self.size = found.len();
        self.largest = if found.is_file() {
            sys::largest_file()
        } else {
            u64::MAX
        };
        // A writer that was killed may have left half a line. If the writer is alive instead, our
        // empty write waits for it, and the file has then grown.
        let is_torn = self.size < self.largest
            && self.ends_inside_a_line()
            && file.write(&[]).is_ok()
            && file.metadata()?.len() == self.size;
        sys::mark(&file);
        self.open = Some((sys::with_high_descriptor(file), identity(&found)));
        if is_torn {
            self.append(b"\n")?;
        }
        Ok(identity(&found))
    }

    fn ends_inside_a_line(&self) -> bool {
        self.end(1)
            .is_ok_and(|end| end.last().is_some_and(|&last| last != b'\n'))
    }

    /// A new file of our own in the temporary folder.
    pub fn create_fallback(&self) -> io::Result<Self> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-{}-{:x}.jsonl", std::process::id(), clock::now());
        let mut fallback = Self::new(std::env::temp_dir().join(name));
        fallback.adopt(
            private()
                .append(true)
                .create_new(true)
                .open(&fallback.path)?,
        )?;
        // An empty file can be created even on a full disk, so try to write a byte.
        let tried = fallback
            .append(b"\n")
            .and_then(|()| private().write(true).open(&fallback.path)?.set_len(0));
        fallback.size = 0;
        match tried {
            Ok(()) => Ok(fallback),
            Err(error) => fs::remove_file(&fallback.path).and(Err(error)),
        }
    }

    /// Adds all of `lines`. After an error it removes the part that was written, where it can.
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
        self.check().map_err(|_| error)?;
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

    /// The last `length` bytes of the file.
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

/// A permit that is merely out of reach, as it is for another user, still counts.
pub fn is_in_force(permit: &Path) -> bool {
    !matches!(permit.try_exists(), Ok(false))
}

/// An empty file, which a limit on the size of files still allows.
pub fn loss_mark(permit: &Path) -> PathBuf {
    permit.with_extension("lost")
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
