//! Looks into a compressed file, so that a log is a log in any form.

use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::host::process::filter;
use crate::leftovers::survey::debug_log::LOG_HEAD;

struct Compression {
    extension: &'static str,
    magic: &'static [u8],
    /// Whoever made such a file has the program that opens it. Gzip needs none.
    program: Option<&'static str>,
}

const COMPRESSIONS: [Compression; 4] = [
    Compression {
        extension: "gz",
        magic: b"\x1f\x8b",
        program: None,
    },
    Compression {
        extension: "zst",
        magic: b"\x28\xb5\x2f\xfd",
        program: Some("zstd"),
    },
    Compression {
        extension: "xz",
        magic: b"\xfd7zXZ\0",
        program: Some("xz"),
    },
    Compression {
        extension: "bz2",
        magic: b"BZh",
        program: Some("bzip2"),
    },
];

/// The name that a file had before it was compressed.
pub fn plain_name(path: &Path) -> PathBuf {
    let extension = path.extension().unwrap_or_default();
    if COMPRESSIONS.iter().any(|it| extension == it.extension) {
        path.with_extension("")
    } else {
        path.to_path_buf()
    }
}

/// The start of a file's contents, from the start of its bytes.
pub fn plain_head(head: Vec<u8>) -> Vec<u8> {
    let Some(compression) = COMPRESSIONS.iter().find(|it| head.starts_with(it.magic)) else {
        return head;
    };
    if let Some(program) = compression.program {
        return filter(program, &["-dc"], &head, LOG_HEAD).unwrap_or(head);
    }
    let mut plain = Vec::new();
    // The stream breaks off where `head` ends, and what came before that is all we need.
    let _ = MultiGzDecoder::new(&head[..])
        .take(LOG_HEAD)
        .read_to_end(&mut plain);
    plain
}
