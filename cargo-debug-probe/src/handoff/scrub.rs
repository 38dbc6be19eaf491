//! Writes a scrubbed copy of a log, a line at a time.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::sensitive::Scrubber;
use crate::exit::problem;
use crate::logs::Log;
use crate::trace::read::{LINE_LIMIT_MIB, decode};

const MAX_LINE: usize = LINE_LIMIT_MIB << 20;

/// Beside the log where that is a file, and otherwise here, under a name that `strip` and `check`
/// know for a log's.
pub fn default_copy(log: &Log, given: &Path) -> PathBuf {
    if !given.is_file() {
        let name = log
            .stored
            .as_ref()
            .map_or("stdin", |stored| &stored.run.name);
        return format!("debug-{name}.scrubbed.jsonl").into();
    }
    let name = given.file_name().unwrap_or_default().to_string_lossy();
    given.with_file_name(format!(
        "{}.scrubbed.jsonl",
        name.trim_end_matches(".gz").trim_end_matches(".jsonl")
    ))
}

/// Gives the number of lines. With no `output` the log is only read.
pub fn copy(log: &Path, output: Option<&PathBuf>, scrubber: &mut Scrubber) -> Result<u64> {
    let Some(output) = output else {
        return scrub(log, &mut io::sink(), scrubber);
    };
    if dunce::canonicalize(output)
        .is_ok_and(|output| dunce::canonicalize(log).is_ok_and(|log| log == output))
    {
        return Err(problem(
            "the scrubbed copy would replace the log itself",
            "give `-o` another name",
        ));
    }
    let cannot_write = || format!("cannot write `{}`", output.display());
    let mut copy = NamedTempFile::new_in(std::path::absolute(output)?.with_file_name(""))
        .with_context(cannot_write)?;
    let lines = scrub(log, &mut BufWriter::new(&mut copy), scrubber)?;
    copy.persist(output).with_context(cannot_write)?;
    Ok(lines)
}

fn scrub(log: &Path, out: &mut dyn Write, scrubber: &mut Scrubber) -> Result<u64> {
    let mut input = BufReader::new(decode(Box::new(fs_err::File::open(log)?))?);
    let (mut line, mut lines) = (Vec::new(), 0);
    while (&mut input)
        .take(MAX_LINE as u64 + 1)
        .read_until(b'\n', &mut line)
        .context("cannot read the log")?
        > 0
    {
        lines += 1;
        if line.len() > MAX_LINE {
            let message = format!("line {lines} is longer than the limit of {LINE_LIMIT_MIB} MiB");
            return Err(problem(message, "check that this file is a debug log"));
        }
        let text = String::from_utf8_lossy(&line);
        let record = text
            .trim_start_matches('\u{feff}')
            .trim_end_matches(['\r', '\n']);
        // A last line that was cut short stays so, for readers to notice.
        write!(
            out,
            "{}{}",
            scrubber.line(record),
            if text.ends_with('\n') { "\n" } else { "" }
        )?;
        line.clear();
    }
    out.flush()?;
    Ok(lines)
}
