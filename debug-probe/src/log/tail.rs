//! The end of a log whose collector was killed, perhaps between writing a batch and noting in the
//! spool that it had.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::clock::Calendar;
use crate::packed::line::Author;

/// The last records of a log.
#[derive(Default)]
pub struct Tail(HashSet<RecordId>);

/// No two records of a thread have the same time.
#[derive(PartialEq, Eq, Hash)]
struct RecordId {
    pid: u32,
    thread: u32,
    timestamp: Vec<u8>,
}

impl Tail {
    /// Reads the last `length` bytes of the log. It removes half a line at the end, since the spool
    /// still holds that record whole.
    pub fn repair_and_read(log: &Path, length: u64) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).open(log)?;
        let start = file.metadata()?.len().saturating_sub(length);
        file.seek(SeekFrom::Start(start))?;
        let mut end = Vec::new();
        file.read_to_end(&mut end)?;
        let last_newline = end.iter().rposition(|&byte| byte == b'\n');
        let whole = last_newline.map_or(0, |last| last + 1);
        if whole < end.len() && (whole > 0 || start == 0) {
            file.set_len(start + whole as u64)?;
        }
        let lines = String::from_utf8_lossy(&end[..whole]);
        Ok(Self(lines.lines().filter_map(identify).collect()))
    }

    #[inline]
    pub fn contains(&self, author: Author<'_>, time: u64) -> bool {
        !self.0.is_empty()
            && self.0.contains(&RecordId {
                pid: author.pid,
                thread: author.thread,
                timestamp: Calendar::default().text(time).to_vec(),
            })
    }
}

fn identify(line: &str) -> Option<RecordId> {
    let (timestamp, rest) = line.strip_prefix(r#"{"ts":""#)?.split_once('"')?;
    let (_, rest) = rest.split_once(r#","pid":"#)?;
    let (pid, rest) = rest.split_once(r#","thread":"#)?;
    Some(RecordId {
        pid: pid.parse().ok()?,
        thread: rest.split(',').next()?.parse().ok()?,
        timestamp: timestamp.into(),
    })
}
