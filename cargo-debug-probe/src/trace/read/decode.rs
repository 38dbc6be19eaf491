//! Turns what a log may arrive as, gzip or UTF-16, into UTF-8.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

type Bytes<'a> = Box<dyn Read + 'a>;

/// Goes by the first bytes, since stdin has no name and a file's may mislead.
pub fn decode(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (head, bytes) = sniff(bytes)?;
    let (head, bytes) = if head == [0x1f, 0x8b] {
        sniff(Box::new(MultiGzDecoder::new(bytes)))?
    } else {
        (head, bytes)
    };
    let unit = match head[..] {
        [0xff, 0xfe] | [b'{' | b'\r' | b'\n', 0] => u16::from_le_bytes,
        [0xfe, 0xff] | [0, b'{' | b'\r' | b'\n'] => u16::from_be_bytes,
        _ => return Ok(bytes),
    };
    Ok(Box::new(Utf16 {
        bytes,
        unit,
        waiting: Vec::new(),
        ready: Cursor::default(),
    }))
}

fn sniff(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}

struct Utf16<'a> {
    bytes: Bytes<'a>,
    unit: fn([u8; 2]) -> u16,
    /// Half a unit, or half a surrogate pair, that the last read ended on.
    waiting: Vec<u8>,
    ready: Cursor<String>,
}

impl Read for Utf16<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let given = self.ready.read(out)?;
            if given > 0 || out.is_empty() {
                return Ok(given);
            }
            let mut chunk = [0; 32 * 1024];
            let length = self.bytes.read(&mut chunk)?;
            if length == 0 {
                return Ok(0);
            }
            self.waiting.extend(&chunk[..length]);
            let mut units: Vec<u16> = self
                .waiting
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(self.unit)
                .collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.waiting.drain(..units.len() * 2);
            self.ready = Cursor::new(String::from_utf16_lossy(&units));
        }
    }
}
