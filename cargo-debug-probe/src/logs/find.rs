//! Decides which files a `LOG` argument means, or which evidence is the newest where there is none.

use std::path::Path;

use anyhow::Result;

use super::{Log, LogArgs, LogFile};
use crate::archive;
use crate::exit::problem;
use crate::host::files::modified;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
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
        let mut log = if logs.len() > 1 {
            let whole = logs.iter().all(|log| log.pick == Pick::All);
            if logs.iter().any(|log| matches!(log.pick, Pick::Number(_))) {
                return Err(problem(
                    "`LOG@N` picks a run of one log only",
                    "to merge logs, pass `--run N` instead",
                ));
            }
            let files = logs.into_iter().flat_map(|log| log.files).collect();
            Self::of_files(files, if whole { Pick::All } else { Pick::LastOfEach })
        } else {
            logs.pop().map_or_else(|| Self::newest(workspace), |log| Ok(Some(log)))?.ok_or_else(|| {
                let message = format!("there is no run and no debug log in `{}`", workspace.root.display());
                problem(message, "record one with `cargo debug-probe run -- COMMAND`, or pass the path of a log")
            })?
        };
        log.pick = args.pick.unwrap_or(log.pick);
        Ok(log)
    }

    /// A run's name, a path, `-`, or one of those with `@N` or `@all` after it.
    pub fn named(workspace: &Workspace, name: &Path) -> Result<Self> {
        if let Some(log) = Self::exactly(workspace, name)? {
            return Ok(log);
        }
        let picked = name.to_str().and_then(|name| name.rsplit_once('@'));
        if let Some((name, Ok(pick))) = picked.map(|(name, pick)| (name, pick.parse()))
            && let Some(log) = Self::exactly(workspace, name.as_ref())?
        {
            return Ok(Self { pick, ..log });
        }
        let names: Vec<_> = runs(workspace)
            .list()?
            .into_iter()
            .rev()
            .take(8)
            .map(|stored| stored.run.name)
            .collect();
        let help = match names.is_empty() {
            true => {
                "pass the path of a log, or record a run with `cargo debug-probe run --name NAME -- COMMAND`".into()
            }
            false => format!("the newest runs are: {}", names.join(", ")),
        };
        Err(problem(
            format!("there is no run and no file named `{}`", name.display()),
            help,
        ))
    }

    /// The last stored run, or the logs that programs wrote on their own if one of those is newer.
    pub fn newest(workspace: &Workspace) -> Result<Option<Self>> {
        let mut strays = scan::logs(workspace)?;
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
    runs(workspace)
        .list()
        .ok()?
        .into_iter()
        .rev()
        .find(|stored| {
            let mut its_logs = stored
                .run
                .log
                .clone()
                .into_iter()
                .chain([stored.log_path()]);
            its_logs.any(|path| dunce::canonicalize(path).is_ok_and(|path| path == log))
                && (stored.run.end.is_none()
                    || modified(&log) <= modified(&stored.dir.join("run.json")))
        })
}

fn runs(workspace: &Workspace) -> Runs {
    Runs::of(&workspace.state_dir())
}

/// After `strip`, and until the next hunt begins, a run can still be read by its name.
fn archived(workspace: &Workspace, name: &str) -> Result<Option<Log>> {
    let hunt = if archive::has_state(workspace) {
        None
    } else {
        archive::newest(workspace)?
    };
    let Some(stored) = hunt.map_or(Ok(None), |hunt| Runs::of(&hunt).get(name))? else {
        return Ok(None);
    };
    Ok(Some(Log {
        label: format!("run `{name}`, which `strip` put away"),
        ..Log::of_run(stored)?
    }))
}
