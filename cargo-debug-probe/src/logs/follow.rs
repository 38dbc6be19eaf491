//! Reads logs while they grow.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use memchr::memmem::Finder;

use super::{Log, LogFile};
use crate::host::console::Console;
use crate::runs::store::StoredRun;
use crate::trace::read::{Input, LINE_LIMIT_MIB};

const POLL: Duration = Duration::from_millis(50);
const CHUNK: u64 = 1 << 20;
/// Only a `gap` record has this, since the quotes in a value are escaped.
const GAP: &[u8] = br#""event":"gap","kind":"gap""#;

/// Stdin, as it arrives.
pub fn stdin() -> Input<'static> {
    Input {
        name: "stdin".into(),
        bytes: Box::new(io::stdin()),
    }
}

impl Log {
    /// The whole lines of all its files as they are written, until a stored run ends or stdout
    /// closes.
    pub fn growing(self, console: &Console) -> Input<'_> {
        let files = self.files.into_iter().map(|file| Growing {
            file,
            offset: 0,
            part: Vec::new(),
            last_line: Vec::new(),
        });
        let run = self.stored.as_ref().map(|stored| stored.dir.clone());
        let tail = Tail {
            files: files.collect(),
            run,
            console,
            ready: Cursor::default(),
            ended: false,
        };
        Input {
            name: self.label,
            bytes: Box::new(tail),
        }
    }
}

struct Tail<'a> {
    files: Vec<Growing>,
    run: Option<PathBuf>,
    console: &'a Console,
    ready: Cursor<Vec<u8>>,
    ended: bool,
}

struct Growing {
    file: LogFile,
    offset: u64,
    /// The start of a line whose end has not been written.
    part: Vec<u8>,
    /// The last whole line that was taken.
    last_line: Vec<u8>,
}

impl Read for Tail<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let given = self.ready.read(out)?;
            if given > 0 || self.ended || self.console.is_closed() {
                return Ok(given);
            }
            // Asked first, so that what the run wrote last is still read.
            let is_over = self.run.as_deref().is_some_and(is_over);
            let mut lines = Vec::new();
            let mut grew = false;
            for file in &mut self.files {
                grew |= file.take_lines(&mut lines)?;
            }
            if !grew && is_over {
                lines.extend(self.files.iter_mut().flat_map(|file| file.part.drain(..)));
                self.ended = true;
            } else if !grew {
                std::thread::sleep(POLL);
            }
            self.ready = Cursor::new(lines);
        }
    }
}

impl Growing {
    /// Moves the whole lines that are new into `lines`, and tells whether the file grew.
    ///
    /// It opens the file anew each time: a log that is deleted or emptied is started again.
    fn take_lines(&mut self, lines: &mut Vec<u8>) -> io::Result<bool> {
        let mut file = match self.file.open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.start_again();
                return Ok(false);
            }
            opened => opened?,
        };
        if !self.goes_on_in(&mut file)? {
            self.find_place_in(&mut file)?;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let length = file.take(CHUNK).read_to_end(&mut self.part)?;
        self.offset += length as u64;
        let ready = match memchr::memrchr(b'\n', &self.part) {
            Some(last) => last + 1,
            // A line that is too long is passed on in parts, for the reader to refuse.
            None if self.part.len() > LINE_LIMIT_MIB << 20 => self.part.len(),
            None => 0,
        };
        if let Some(last) = self.part[..ready]
            .split_inclusive(|&byte| byte == b'\n')
            .next_back()
        {
            self.last_line = last.to_vec();
        }
        lines.extend(self.part.drain(..ready));
        Ok(length > 0)
    }

    /// Whether the file still has what was read last, in its place.
    fn goes_on_in(&self, file: &mut File) -> io::Result<bool> {
        let expected = [&self.last_line[..], &self.part].concat();
        let mut found = Vec::new();
        file.seek(SeekFrom::Start(self.offset - expected.len() as u64))?;
        file.take(expected.len() as u64).read_to_end(&mut found)?;
        Ok(found == expected)
    }

    /// In a log that was shortened, it goes on after the last line that was taken, or else at the
    /// gap which that line has fallen into. Any other file is a new log.
    fn find_place_in(&mut self, file: &mut File) -> io::Result<()> {
        let last_line = std::mem::take(&mut self.last_line);
        self.start_again();
        file.rewind()?;
        let mut lines = BufReader::new(file);
        let gap = Finder::new(GAP);
        let mut line = Vec::new();
        let mut offset = 0;
        while lines.read_until(b'\n', &mut line)? > 0 {
            if gap.find(&line).is_some() {
                self.offset = offset;
            }
            offset += line.len() as u64;
            if line == last_line {
                self.offset = offset;
                self.last_line = line;
                break;
            }
            line.clear();
        }
        Ok(())
    }

    fn start_again(&mut self) {
        self.offset = 0;
        self.last_line.clear();
        self.part.clear();
    }
}

fn is_over(run: &Path) -> bool {
    StoredRun::open(run.into())
        .is_ok_and(|stored| stored.is_none_or(|stored| stored.run.end.is_some()))
}
