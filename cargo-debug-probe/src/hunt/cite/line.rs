//! Cites a line of the source, and finds it again in another version of its file.

use anyhow::Result;

use crate::exit::problem;
use crate::fingerprint::digest::code_digest;
use crate::host::files;
use crate::host::workspace::{Workspace, here};
use crate::hunt::Hunt;
use crate::hunt::claim::{Cited, Evidence};
use crate::runs::recorder;
use crate::source::edit::{Splice, splice};
use crate::source::find::{Names, find};

/// Cites a `PATH:LINE` that the user gave, from the working directory or from the workspace root.
pub fn given(hunt: &Hunt, place: &str) -> Result<Evidence> {
    let refuse = |why: String| problem(why, "give a line that exists, as in `--at src/db.rs:120`");
    let Some((path, line)) = split_place(place) else {
        return Err(refuse(format!("`{place}` is not `PATH:LINE`")));
    };
    let candidates = [here()?.join(path), hunt.workspace.root.join(path)];
    let Some(file) = candidates.iter().find(|path| path.is_file()) else {
        return Err(refuse(format!("there is no file `{path}`")));
    };
    let file = dunce::canonicalize(file)?;
    let source = String::from_utf8_lossy(&fs_err::read(&file)?).into_owned();
    let Some(text) = quote(&hunt.workspace, &source, line) else {
        let last = source.lines().count();
        return Err(refuse(format!("`{path}` ends at line {last}")));
    };
    if text.is_empty() {
        return Err(refuse(format!("`{place}` is blank, or only a probe")));
    }
    let path = hunt.workspace.relative(&file);
    Ok(Evidence {
        cited: Cited::Line { path, line, text },
        sources: hunt.fingerprint(),
    })
}

/// Cites the line that a log's `at` names, provided that its file is still as it was in that run.
pub fn as_logged(hunt: &Hunt, at: &str, log: &Evidence) -> Option<Evidence> {
    let (path, line) = split_place(at)?;
    let past = hunt.sources(log.sources.as_deref()?)?;
    let logged_code = past.code(path)?;
    let source = files::read_text(&hunt.workspace.root.join(path)).ok()?;
    if logged_code != code_digest(path.as_ref(), source.as_bytes()) {
        return None;
    }
    let text = quote(&hunt.workspace, &source, line).filter(|text| !text.is_empty())?;
    let path = path.into();
    Some(Evidence {
        cited: Cited::Line { path, line, text },
        sources: log.sources.clone(),
    })
}

/// Where a cited line is in another version of its file: the nearest line with the same text.
pub fn find_again(workspace: &Workspace, source: &str, line: usize, text: &str) -> Option<usize> {
    (1_usize..)
        .zip(quote_all(workspace, source))
        .filter(|(_, quoted)| quoted == text)
        .map(|(number, _)| number)
        .min_by_key(|number| number.abs_diff(line))
}

/// The two parts of a `PATH:LINE`. Lines count from 1.
pub fn split_place(place: &str) -> Option<(&str, usize)> {
    let (path, line) = place.rsplit_once(':')?;
    let line = line.parse().ok().filter(|line| *line > 0)?;
    Some((path, line))
}

fn quote(workspace: &Workspace, source: &str, line: usize) -> Option<String> {
    quote_all(workspace, source).into_iter().nth(line - 1)
}

/// Each line as a claim quotes it: without its probes, its layout and its secrets.
pub fn quote_all(workspace: &Workspace, source: &str) -> Vec<String> {
    let redactor = recorder::redactor(workspace).unwrap_or_default();
    let mut quoted = Vec::new();
    for line in without_probes(source).lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let line = words.join(" ");
        // A `probe!` that opened the line leaves its semicolon behind.
        let line = line.trim_start_matches([';', ' ']);
        quoted.push(redactor.text(line).into_owned());
    }
    quoted
}

/// A probe's line ends stay, so that every line keeps its number.
fn without_probes(source: &str) -> String {
    let mut blanks = Vec::new();
    for probe in find(source, &Names::default()).probes {
        let line_ends = source[probe.range.clone()].matches('\n').count();
        blanks.push(Splice::replace(probe.range, "\n".repeat(line_ends)));
    }
    splice(source, blanks)
}
