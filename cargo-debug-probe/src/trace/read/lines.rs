//! Splits one input into numbered lines, in a buffer that is used again and again.

use std::io::{ErrorKind, Read};
use std::ops::Range;

use anyhow::{Context, Result};

use super::Input;
use super::decode::decode;
use crate::exit::problem;

pub const LINE_LIMIT_MIB: usize = 16;
const FIRST_BUFFER_SIZE: usize = 128 << 10;

pub struct Lines<'a> {
    pub name: String,
    bytes: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where the current line is in the buffer.
    line: Range<usize>,
    /// What the buffer holds after that line.
    unread: Range<usize>,
    ended: bool,
    /// The number of the current line, from 1.
    pub number: u64,
    /// Whether a compressed input stopped short of its end.
    pub cut_short: bool,
}

impl<'a> Lines<'a> {
    pub fn new(Input { name, bytes }: Input<'a>) -> Result<Self> {
        let decoded = decode(bytes);
        let cut_short = decoded
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::UnexpectedEof);
        let bytes = if cut_short {
            Box::new(std::io::empty())
        } else {
            decoded.with_context(|| format!("cannot read `{name}`"))?
        };
        Ok(Self {
            name,
            bytes,
            buffer: vec![0; FIRST_BUFFER_SIZE],
            line: 0..0,
            unread: 0..0,
            ended: false,
            number: 0,
            cut_short,
        })
    }

    /// The current line, without its `\n`.
    pub fn line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    /// Moves to the next line, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        let mut searched = 0;
        let (end, next) = loop {
            let from = self.unread.start + searched;
            match memchr::memchr(b'\n', &self.buffer[from..self.unread.end]) {
                Some(offset) => break (from + offset, from + offset + 1),
                None if self.ended && self.unread.is_empty() => return Ok(false),
                None if self.ended => break (self.unread.end, self.unread.end),
                None => searched = self.unread.len(),
            }
            self.refill()?;
        };
        self.line = self.unread.start..end;
        self.unread.start = next;
        self.number += 1;
        Ok(true)
    }

    fn refill(&mut self) -> Result<()> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end >= LINE_LIMIT_MIB << 20 {
            return Err(self.line_too_long());
        }
        if self.unread.end == self.buffer.len() {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        match self.bytes.read(&mut self.buffer[self.unread.end..]) {
            Ok(0) => self.ended = true,
            Ok(length) => self.unread.end += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.ended = true;
                self.cut_short = true;
            }
            Err(error) => {
                return Err(error).with_context(|| format!("cannot read `{}`", self.name));
            }
        }
        Ok(())
    }

    fn line_too_long(&self) -> anyhow::Error {
        let at = format!("{}:{}", self.name, self.number + 1);
        problem(
            format!("{at}: the line is longer than the limit of {LINE_LIMIT_MIB} MiB"),
            "check that this is a debug log; if it is, remove that line and log a length in place \
             of the value",
        )
    }
}
