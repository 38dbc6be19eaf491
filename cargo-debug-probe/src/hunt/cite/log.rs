//! Cites a run, a log file, or an event in either.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::exit::problem;
use crate::fingerprint;
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::hunt::Hunt;
use crate::hunt::claim::{Cited, CitedLog, Evidence};
use crate::logs::{Log, LogArgs};
use crate::runs::run::{Flaw, Run};
use crate::text::glob::Glob;
use crate::trace::condition::Condition;
use crate::trace::read::decode;
use crate::trace::record::Record;

/// How many characters of an event's first record a claim keeps.
const QUOTE_WIDTH: usize = 300;
/// How many bytes of a log are read to find where it was written.
const LONGEST_FIRST_LINE: u64 = 1 << 20;

/// A run of the hunt, archived or not, or whatever else a `LOG` argument may be.
pub fn open(hunt: &Hunt, name: &Path) -> Result<Log> {
    match hunt.run(&name.to_string_lossy())? {
        Some(stored) => Log::of_run(stored),
        None => Log::named(&hunt.workspace, name),
    }
}

/// The log that an event is looked for in where the user named none.
pub fn open_newest(hunt: &Hunt) -> Result<Log> {
    match hunt.runs()?.pop() {
        Some(archived) if !hunt.is_live() => Log::of_run(archived),
        _ => Log::find(&hunt.workspace, &LogArgs::default()),
    }
}

/// Cites a whole log. It must hold records, or be of a run whose command was built and ran.
pub fn whole(hunt: &Hunt, log: &Log) -> Result<Evidence> {
    if let Some(stored) = &log.stored {
        if stored.run.flaw() == Some(Flaw::BuildFailed) {
            return Err(problem(
                format!("{} is no evidence: its build failed", log.label),
                "mend the build and run it again",
            ));
        }
        return Ok(run(stored.run.clone()));
    }
    let ((), reading) = log.fold(None, || (), |(), _| ())?;
    if reading.records == 0 {
        return Err(problem(
            format!("`{}` holds no records", log.label),
            "cite a debug log, or a file's line with `--at`",
        ));
    }
    Ok(file(hunt, &log.files[0].path))
}

/// Cites the run that wrote this log, or else the file itself.
pub fn file(hunt: &Hunt, path: &Path) -> Evidence {
    let workspace = &hunt.workspace;
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
    if path.is_file()
        && let Ok(log) = Log::named(workspace, &path)
        && let Some(stored) = log.stored
    {
        return run(stored.run);
    }
    let modified = files::modified(&path);
    let reported = !was_written_here(workspace, &path);
    let is_of_this_code = !reported && modified >= fingerprint::last_written(workspace);
    // A report is passed on, so it names no folder outside the project.
    let shown = if path.starts_with(&workspace.root) {
        &path
    } else {
        Path::new(path.file_name().unwrap_or_default())
    };
    Evidence {
        cited: Cited::Log(CitedLog::File {
            path: workspace.relative(shown),
            modified: modified.map(Into::into),
            reported,
        }),
        sources: if is_of_this_code {
            hunt.fingerprint()
        } else {
            None
        },
    }
}

fn run(mut run: Run) -> Evidence {
    // A report shows neither, and both are long.
    run.setting.probes = None;
    run.setting.env.clear();
    Evidence {
        sources: run.setting.sources.clone(),
        cited: Cited::Log(CitedLog::Run(Box::new(run))),
    }
}

/// Where a process ran, as the first line of a log of ours says.
#[derive(Deserialize)]
struct ProcessPaths {
    cwd: PathBuf,
    exe: PathBuf,
}

fn was_written_here(workspace: &Workspace, log: &Path) -> bool {
    let is_inside = |path: &Path| path.starts_with(&workspace.root);
    if let Some(process) = first_process(log) {
        return is_inside(&process.cwd) || is_inside(&process.exe);
    }
    // A hand-written helper names no process, so its log is judged by its place and its name.
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    is_inside(log) && name.starts_with("debug-")
}

fn first_process(log: &Path) -> Option<ProcessPaths> {
    #[derive(Deserialize)]
    struct FirstLine {
        data: ProcessPaths,
    }

    let bytes = decode(Box::new(fs_err::File::open(log).ok()?)).ok()?;
    let mut line = String::new();
    BufReader::new(bytes.take(LONGEST_FIRST_LINE))
        .read_line(&mut line)
        .ok()?;
    let first: FirstLine = serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()?;
    Some(first.data)
}

/// The records that an event's citation matches.
#[derive(Default)]
struct Matches {
    count: u64,
    first: Option<String>,
}

/// Cites the records of an event that meet every condition. There must be one. `whole` is the
/// citation of the log itself.
pub fn event(
    log: &Log,
    whole: &Evidence,
    glob: &str,
    conditions: &[Condition],
) -> Result<Evidence> {
    let pattern = Glob::new(glob);
    let (matches, _) = log.fold(None, Matches::default, |matches, record| {
        let meets = |condition: &Condition| condition.holds(record);
        if pattern.matches(record.event) && conditions.iter().all(meets) {
            matches.count += 1;
            matches.first.get_or_insert_with(|| quote(record));
        }
    })?;
    let (Some(first), Some(cited_log)) = (matches.first, whole.cited.log()) else {
        let with_values = if conditions.is_empty() {
            ""
        } else {
            " with those values"
        };
        return Err(problem(
            format!("{} has no event `{glob}`{with_values}", log.label),
            "`cargo debug-probe show` prints what it has",
        ));
    };
    Ok(Evidence {
        cited: Cited::Event {
            log: cited_log.clone(),
            event: glob.into(),
            count: matches.count,
            first,
        },
        sources: whole.sources.clone(),
    })
}

fn quote(record: &Record<'_>) -> String {
    let kind = record.payload.kind().as_str();
    let text = format!("{kind} {} {}", record.event, record.data().raw());
    text.chars().take(QUOTE_WIDTH).collect()
}
