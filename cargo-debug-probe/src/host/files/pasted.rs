//! Reads text that a user saved from a terminal, whatever their shell made of it.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use crate::trace::read::decode::decode;

/// `-` is stdin.
pub fn read(path: &Path) -> Result<String> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(fs_err::File::open(path)?)
    };
    let mut bytes = Vec::new();
    decode(source)?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned())
}
