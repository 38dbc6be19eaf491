//! Decides which files a `LOG` argument means, or which evidence is the newest where there is none.

use std::path::Path;

use anyhow::Result;

use super::{Log, LogArgs, LogFile};
use crate::archive;
use crate::exit::problem;
use crate::host::files::modified;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::outputs;
use crate::runs::store::{Runs, StoredRun};
use crate::trace::read::Pick;

impl Log {
    /// What the arguments name, or else the newest evidence. It is an error where there is none.
    pub fn find(workspace: &Workspace, args: &LogArgs) -> Result<Self> {
        let mut logs = args
            .logs
            .iter()
            .map(|log| Self::named(workspace, log))
            .collect::<Result<Vec<_>>>()?;
        let mut log = match logs.len() {
            0 => Self::newest(workspace)?.ok_or_else(|| no_evidence(workspace))?,
            1 => logs.remove(0),
            _ => Self::merged(logs)?,
        };
        log.pick = args.pick.unwrap_or(log.pick);
        Ok(log)
    }

    /// A run's name, a path, `-`, or one of those with `@N` or `@all` after it.
    pub fn named(workspace: &Workspace, name: &Path) -> Result<Self> {
        if let Some(log) = Self::exactly(workspace, name)? {
            return Ok(log);
        }
        if let Some((name, pick)) = name.to_str().and_then(|name| name.rsplit_once('@'))
            && let Ok(pick) = pick.parse()
            && let Some(log) = Self::exactly(workspace, name.as_ref())?
        {
            return Ok(Self { pick, ..log });
        }
        Err(problem(
            format!("there is no run and no file named `{}`", name.display()),
            names_to_try(workspace)?,
        ))
    }

    /// The last stored run, or the logs that programs wrote on their own if one of those is newer.
    pub fn newest(workspace: &Workspace) -> Result<Option<Self>> {
        let mut strays = scan::logs(workspace)?;
        strays.retain(|path| !outputs::is_made_from_a_log(path));
        if let Some(stored) = runs(workspace).list()?.pop() {
            let ended = modified(&stored.log()?).max(modified(&stored.dir.join("run.json")));
            strays.retain(|path| modified(path) > ended);
            if strays.is_empty() {
                return Self::of_run(stored).map(Some);
            }
        }
        let files = strays
            .into_iter()
            .map(|path| LogFile::at(path, workspace))
            .collect::<Result<Vec<_>>>()?;
        Ok((!files.is_empty()).then(|| Self::of_files(files, Pick::Last)))
    }

    fn merged(logs: Vec<Self>) -> Result<Self> {
        if logs.iter().any(|log| matches!(log.pick, Pick::Number(_))) {
            return Err(problem(
                "`LOG@N` picks a run of one log only",
                "to merge logs, pass `--run N` instead",
            ));
        }
        let pick = if logs.iter().all(|log| log.pick == Pick::All) {
            Pick::All
        } else {
            Pick::LastOfEach
        };
        let files = logs.into_iter().flat_map(|log| log.files).collect();
        Ok(Self::of_files(files, pick))
    }

    /// As [`Self::named`], with no `@N`.
    fn exactly(workspace: &Workspace, name: &Path) -> Result<Option<Self>> {
        if name == Path::new("-") {
            return Ok(Some(Self::of_files(vec![LogFile::stdin()?], Pick::Last)));
        }
        if let Some(stored) = runs(workspace).get(&name.to_string_lossy())? {
            return Self::of_run(stored).map(Some);
        }
        if name.is_dir() {
            let Some(stored) = StoredRun::open(name.into())? else {
                let folder = name.display();
                return Err(problem(
                    format!("`{folder}` is a folder"),
                    format!("name its logs, as in `{folder}/*.jsonl`"),
                ));
            };
            return Self::of_run(stored).map(Some);
        }
        if !name.exists() {
            return archived(workspace, &name.to_string_lossy());
        }
        let file = LogFile::at(name.into(), workspace)?;
        Ok(Some(match run_that_wrote(workspace, name) {
            Some(stored) => Self {
                files: vec![file],
                ..Self::of_run(stored)?
            },
            None => Self::of_files(vec![file], Pick::Last),
        }))
    }
}

/// The run whose log this is, where nothing has written to it since.
fn run_that_wrote(workspace: &Workspace, log: &Path) -> Option<StoredRun> {
    let log = dunce::canonicalize(log).ok()?;
    let is_the_log = |path: &Path| dunce::canonicalize(path).is_ok_and(|path| path == log);
    let mut newest_first = runs(workspace).list().ok()?.into_iter().rev();
    newest_first.find(|stored| {
        let wrote_it =
            stored.run.log.as_deref().is_some_and(is_the_log) || is_the_log(&stored.log_path());
        let is_running = stored.run.end.is_none();
        wrote_it && (is_running || modified(&log) <= modified(&stored.dir.join("run.json")))
    })
}

fn no_evidence(workspace: &Workspace) -> anyhow::Error {
    let root = workspace.root.display();
    problem(
        format!("there is no run and no debug log in `{root}`"),
        "pass the path of a log, or record a run, as with `cargo debug-probe why -- cargo test`",
    )
}

/// The help for a name that means nothing.
fn names_to_try(workspace: &Workspace) -> Result<String> {
    const MOST_NAMES: usize = 8;
    let runs = runs(workspace).list()?;
    if runs.is_empty() {
        let help = "pass the path of a log, or record a run, as with \
                    `cargo debug-probe run --name bad --probe . -- cargo test`";
        return Ok(help.into());
    }
    let newest = runs.iter().rev().take(MOST_NAMES);
    let names: Vec<_> = newest.map(|stored| stored.run.name.as_str()).collect();
    Ok(format!("the newest runs are: {}", names.join(", ")))
}

fn runs(workspace: &Workspace) -> Runs {
    Runs::of(&workspace.state_dir())
}

/// After `strip` a run can still be read by its name, until a newer one takes that name.
fn archived(workspace: &Workspace, name: &str) -> Result<Option<Log>> {
    for hunt in archive::hunts(workspace)? {
        if let Some(stored) = Runs::of(&hunt).get(name)? {
            return Ok(Some(Log {
                label: format!("run `{name}`, which `strip` put away"),
                ..Log::of_run(stored)?
            }));
        }
    }
    Ok(None)
}
