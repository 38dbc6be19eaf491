//! Checks a citation, and copies what it points at.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

use serde::Deserialize;

use super::Hunt;
use super::claim::{Cited, Evidence, Log};
use crate::exit::problem;
use crate::fingerprint;
use crate::fingerprint::digest::code_digest;
use crate::host::files;
use crate::host::workspace::{Workspace, here};
use crate::logs;
use crate::runs::recorder;
use crate::runs::store::StoredRun;
use crate::source::edit::{Splice, splice};
use crate::source::find::{Names, Probe, find};
use crate::text::glob::Glob;
use crate::trace::condition::Condition;
use crate::trace::read::decode;

/// A run of the hunt, archived or not, or whatever else a `LOG` argument may be.
pub fn open(hunt: &Hunt, name: &Path) -> Result<logs::Log> {
    hunt.run(&name.to_string_lossy())?.map_or_else(
        || logs::Log::named(&hunt.workspace, name),
        logs::Log::of_run,
    )
}

/// A log that holds records, or a run whose command was built and ran.
pub fn log(hunt: &Hunt, log: &logs::Log) -> Result<Evidence> {
    match &log.stored {
        Some(stored) if stored.run.end.as_ref().is_some_and(|end| end.build_failed) => {
            Err(problem(
                format!("{} is no evidence: its build failed", log.label),
                "mend the build and run it again",
            ))
        }
        Some(stored) => Ok(run(stored.clone())),
        None if log.fold(None, || (), |(), _| ())?.1.records == 0 => Err(problem(
            format!("`{}` holds no records", log.label),
            "cite a debug log, or a file's line with `--at`",
        )),
        None => log_file(hunt, &log.files[0].path),
    }
}

/// The run that wrote this log, or else the file itself.
pub(super) fn log_file(hunt: &Hunt, path: &Path) -> Result<Evidence> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
    let found = Some(&path)
        .filter(|path| path.is_file())
        .and_then(|path| logs::Log::named(&hunt.workspace, path).ok());
    if let Some(stored) = found.and_then(|log| log.stored) {
        return Ok(run(stored));
    }
    let (modified, reported) = (
        files::modified(&path),
        !was_written_here(&hunt.workspace, &path),
    );
    let is_of_this_code = !reported && modified >= fingerprint::last_written(&hunt.workspace);
    // A report is passed on, so it names no folder outside the project.
    let shown = if path.starts_with(&hunt.workspace.root) {
        &path
    } else {
        Path::new(path.file_name().unwrap_or_default())
    };
    let log = Log::File {
        path: hunt.workspace.relative(shown),
        modified: modified.map(Into::into),
        reported,
    };
    Ok(Evidence {
        cited: Cited::Log(log),
        sources: is_of_this_code.then(|| hunt.fingerprint()).flatten(),
    })
}

fn run(StoredRun { mut run, .. }: StoredRun) -> Evidence {
    // A report shows neither, and both are long.
    (run.setting.probes, run.setting.env) = Default::default();
    Evidence {
        sources: run.setting.sources.clone(),
        cited: Cited::Log(Log::Run(Box::new(run))),
    }
}

/// A log of ours says where its process ran. One from a hand-written helper is judged by where it
/// lies.
fn was_written_here(workspace: &Workspace, log: &Path) -> bool {
    #[derive(Deserialize)]
    struct Process {
        data: Place,
    }
    #[derive(Deserialize)]
    struct Place {
        cwd: PathBuf,
        exe: PathBuf,
    }
    let first_line = || {
        let bytes = decode(Box::new(fs_err::File::open(log).ok()?)).ok()?;
        BufReader::new(bytes.take(1 << 20)).lines().next()?.ok()
    };
    match first_line()
        .and_then(|line| serde_json::from_str::<Process>(line.trim_start_matches('\u{feff}')).ok())
    {
        Some(Process { data }) => [data.cwd, data.exe]
            .iter()
            .any(|path| path.starts_with(&workspace.root)),
        None => {
            log.starts_with(&workspace.root)
                && log
                    .file_name()
                    .is_some_and(|name| name.to_string_lossy().starts_with("debug-"))
        }
    }
}

/// The records of an event that meet every condition. There must be one.
pub fn event(
    log: &logs::Log,
    cited: &Evidence,
    glob: &str,
    conditions: &[Condition],
) -> Result<Option<Evidence>> {
    let pattern = Glob::new(glob);
    let ((count, first), _) = log.fold(
        None,
        || (0, None),
        |(count, first): &mut (u64, Option<String>), record| {
            if pattern.matches(record.event)
                && conditions.iter().all(|condition| condition.holds(record))
            {
                *count += 1;
                first.get_or_insert_with(|| {
                    format!(
                        "{} {} {}",
                        record.kind().as_str(),
                        record.event,
                        record.data().raw()
                    )
                });
            }
        },
    )?;
    Ok(first.zip(cited.cited.log()).map(|(first, log)| Evidence {
        cited: Cited::Event {
            log: log.clone(),
            event: glob.into(),
            count,
            first: first.chars().take(300).collect(),
        },
        sources: cited.sources.clone(),
    }))
}

/// A `PATH:LINE` that the user gave, from the working directory or from the workspace root.
pub fn line(hunt: &Hunt, place: &str) -> Result<Evidence> {
    let help = "give a line that exists, as in `--at src/db.rs:120`";
    let (path, line) =
        split_place(place).ok_or_else(|| problem(format!("`{place}` is not `PATH:LINE`"), help))?;
    let found = [here()?.join(path), hunt.workspace.root.join(path)]
        .into_iter()
        .find(|path| path.is_file());
    let file = dunce::canonicalize(
        found.ok_or_else(|| problem(format!("there is no file `{path}`"), help))?,
    )?;
    let source = String::from_utf8_lossy(&fs_err::read(&file)?).into_owned();
    let text = match quoted_lines(&hunt.workspace, &source).nth(line - 1) {
        None => {
            return Err(problem(
                format!("`{path}` ends at line {}", source.lines().count()),
                help,
            ));
        }
        Some(text) if text.is_empty() => {
            return Err(problem(
                format!("`{place}` is blank, or only a probe"),
                help,
            ));
        }
        Some(text) => text,
    };
    Ok(Evidence {
        cited: Cited::Line {
            path: hunt.workspace.relative(&file),
            line,
            text,
        },
        sources: hunt.fingerprint(),
    })
}

/// The line that a log's `at` names, provided that its file is still as it was in that run.
pub(super) fn line_as_logged(hunt: &Hunt, at: &str, log: &Evidence) -> Option<Evidence> {
    let (path, line) = split_place(at)?;
    let past = hunt.sources(log.sources.as_deref()?)?;
    let (code, source) = (
        past.code(path)?,
        files::read_text(&hunt.workspace.root.join(path)).ok()?,
    );
    if code != code_digest(path.as_ref(), source.as_bytes()) {
        return None;
    }
    let text = quoted_lines(&hunt.workspace, &source).nth(line - 1)?;
    (!text.is_empty()).then(|| Evidence {
        cited: Cited::Line {
            path: path.into(),
            line,
            text,
        },
        sources: log.sources.clone(),
    })
}

/// Where a cited line is in another version of its file.
pub fn nearest_line(workspace: &Workspace, source: &str, line: usize, text: &str) -> Option<usize> {
    let equal = (1..)
        .zip(quoted_lines(workspace, source))
        .filter(|(_, other)| other == text);
    equal
        .map(|(number, _): (usize, _)| number)
        .min_by_key(|number| number.abs_diff(line))
}

pub fn split_place(place: &str) -> Option<(&str, usize)> {
    let (path, line) = place.rsplit_once(':')?;
    Some((path, line.parse().ok().filter(|line| *line > 0)?))
}

/// Each line as a claim quotes it: without its probes, its layout and its secrets.
fn quoted_lines(workspace: &Workspace, source: &str) -> impl Iterator<Item = String> + use<> {
    let redactor = recorder::redactor(workspace).unwrap_or_default();
    let blank = |probe: Probe| {
        Splice::replace(
            probe.range.clone(),
            "\n".repeat(source[probe.range].matches('\n').count()),
        )
    };
    let bare = splice(
        source,
        find(source, &Names::default())
            .probes
            .into_iter()
            .map(blank)
            .collect(),
    );
    let lines: Vec<_> = bare
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    lines.into_iter().map(move |line| {
        redactor
            .text(line.trim_start_matches([';', ' ']))
            .into_owned()
    })
}
