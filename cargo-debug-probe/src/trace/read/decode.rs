//! Turns what a log may arrive as, gzip or UTF-16, into UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

type Bytes<'a> = Box<dyn Read + 'a>;

/// Goes by the first bytes, since stdin has no name and a file's name may mislead.
pub fn decode(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (mut head, mut bytes) = peek(bytes)?;
    if head == GZIP_MAGIC {
        (head, bytes) = peek(Box::new(MultiGzDecoder::new(bytes)))?;
    }
    // Without a BOM, UTF-16 shows in the zero byte beside the log's first character.
    let encoding = match head[..] {
        [0xff, 0xfe] | [b'{' | b'\r' | b'\n', 0] => UTF_16LE,
        [0xfe, 0xff] | [0, b'{' | b'\r' | b'\n'] => UTF_16BE,
        _ => return Ok(bytes),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(decoder.encoding(Some(encoding)).build(bytes)))
}

/// The first two bytes, and the input with those put back.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}
