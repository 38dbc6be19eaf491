//! Lists what looks sensitive in a log, and writes a scrubbed copy of it a line at a time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::Regex;
use serde::Serialize;

use super::sensitive::{Hit, Scrubber};
use crate::exit::problem;
use crate::host::workspace::Workspace;
use crate::logs::{Log, LogFile};
use crate::outputs::{Output, OutputKind};
use crate::runs::recorder;
use crate::trace::read::{LINE_LIMIT_MIB, decode};

const LONGEST_LINE: usize = LINE_LIMIT_MIB << 20;

pub struct ReviewOptions<'a> {
    /// A run's name, a log's path, or `-` for stdin.
    pub log: &'a Path,
    /// The user's own patterns of what to scrub.
    pub also: &'a [Regex],
    /// Where the copy goes, if not to its default place.
    pub output: Option<&'a Path>,
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Review {
    /// As messages name it.
    pub log: String,
    pub lines: u64,
    /// In the order of their kinds.
    pub findings: Vec<Hit>,
    /// The copy. A dry run writes none.
    pub scrubbed: Option<PathBuf>,
}

pub fn review(workspace: &Workspace, options: &ReviewOptions<'_>) -> Result<Review> {
    let log = Log::named(workspace, options.log)?;
    let mut scrubber = Scrubber::new(recorder::redactor(workspace)?, options.also);
    let scrubbed = match options.output {
        _ if options.dry_run => None,
        Some(output) => Some(output.to_path_buf()),
        None => Some(default_copy(&log, options.log)),
    };
    let original = &log.files[0];
    let lines = match &scrubbed {
        Some(output) => write_copy(original, output, options.force, &mut scrubber)?,
        None => scrub(original, &mut io::sink(), &mut scrubber)?,
    };
    Ok(Review {
        log: log.label,
        lines,
        findings: scrubber.hits(),
        scrubbed,
    })
}

/// Where the copy goes by default: beside the log if the user named a file. Otherwise it goes in
/// the working directory, under a name by which `strip` and `check` know it for a log.
fn default_copy(log: &Log, given: &Path) -> PathBuf {
    if given.is_file() {
        let name = given.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.trim_end_matches(".gz").trim_end_matches(".jsonl");
        return given.with_file_name(format!("{stem}.scrubbed.jsonl"));
    }
    let name = match &log.stored {
        Some(stored) => &stored.run.name,
        None => "stdin",
    };
    format!("debug-{name}.scrubbed.jsonl").into()
}

/// Gives the number of lines.
fn write_copy(log: &LogFile, output: &Path, force: bool, scrubber: &mut Scrubber) -> Result<u64> {
    if is_same_file(&log.path, output) {
        return Err(problem(
            "the scrubbed copy would replace the log itself",
            "give `-o` another name",
        ));
    }
    let mut lines = 0;
    Output::claim(output, OutputKind::ScrubbedLog, force)?.write_with(&mut |out| {
        lines = scrub(log, out, scrubber)?;
        Ok(())
    })?;
    Ok(lines)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    match (dunce::canonicalize(a), dunce::canonicalize(b)) {
        (Ok(a), Ok(b)) => a == b,
        _ => false,
    }
}

fn scrub(log: &LogFile, out: &mut dyn Write, scrubber: &mut Scrubber) -> Result<u64> {
    let mut input = BufReader::new(decode(Box::new(log.open()?))?);
    let mut line = Vec::new();
    let mut lines = 0;
    loop {
        line.clear();
        let mut bounded = input.by_ref().take(LONGEST_LINE as u64 + 1);
        bounded
            .read_until(b'\n', &mut line)
            .context("cannot read the log")?;
        if line.is_empty() {
            return Ok(lines);
        }
        lines += 1;
        if line.len() > LONGEST_LINE {
            let message = format!("line {lines} is longer than the limit of {LINE_LIMIT_MIB} MiB");
            return Err(problem(message, "check that this file is a debug log"));
        }
        let text = String::from_utf8_lossy(&line);
        let record = text
            .trim_start_matches('\u{feff}')
            .trim_end_matches(['\r', '\n']);
        out.write_all(scrubber.line(record).as_bytes())?;
        // A last line that was cut short gets no line end, so that readers still notice the cut.
        if text.ends_with('\n') {
            out.write_all(b"\n")?;
        }
    }
}
