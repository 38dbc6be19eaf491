//! What a report needs from outside the claims: the reproduction's log, git's history, and checks
//! run now.

use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, marker};

use super::Blame;
use crate::exit::problem;
use crate::fingerprint::digest::code_digest;
use crate::host::console::Console;
use crate::host::git::Repo;
use crate::host::process::{Launch, Mode, Status};
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Check, Cited, Claim, Evidence, Finding, Log, Purpose};
use crate::hunt::{Hunt, cite};
use crate::logs;
use crate::runs::run::Run;
use crate::runs::test_output::tail;
use crate::scratch::moved;

/// A report reads its log whole, and stays quick by leaving a larger one to `show` and `stats`.
const LARGEST_LOG: u64 = 256 << 20;

/// The run's log, if it is still kept and not too large.
pub fn log_of(hunt: &Hunt, run: &Run) -> Result<Option<logs::Log>> {
    let stored = hunt
        .runs()?
        .into_iter()
        .find(|stored| stored.run.started == run.started);
    let fits = stored.filter(|stored| {
        stored
            .log_path()
            .metadata()
            .is_ok_and(|log| log.len() <= LARGEST_LOG)
    });
    fits.map(logs::Log::of_run).transpose()
}

/// The commit that last changed the line at which a claim points, as of the run that it cites.
///
/// `None` unless the line is certainly the same one: a probe on it is no change, and an uncommitted
/// edit is.
pub fn blame(hunt: &Hunt, claim: &Claim) -> Option<Blame> {
    let (path, logged) = cite::split_place(claim.finding()?.place()?)?;
    let repo = Repo::find(&hunt.workspace.root).ok()??;
    let run = claim.logs().filter_map(Log::run).last();
    let commit = run.map_or_else(|| repo.head().ok()?, |run| run.setting.commit.clone())?;
    let name = repo.name_of(&hunt.workspace.root.join(path));
    let committed = repo
        .text(["cat-file", "blob", &format!("{commit}:{name}")])
        .ok()?;
    let cited = claim
        .evidence
        .iter()
        .find_map(|evidence| match &evidence.cited {
            Cited::Line { text, .. } => Some(text),
            _ => None,
        });
    let line = match cited {
        Some(text) => cite::nearest_line(&hunt.workspace, &committed, logged, text)?,
        None => {
            let past = hunt.sources(run?.setting.sources.as_deref()?)?;
            (past.code(path)? == code_digest(path.as_ref(), committed.as_bytes()))
                .then_some(logged)?
        }
    };
    let blamed = repo
        .text([
            "blame",
            "--porcelain",
            &format!("-L{line},{line}"),
            &commit,
            "--",
            &name,
        ])
        .ok()?;
    let commit = blamed.split(' ').next()?;
    let shown = repo
        .text([
            "log",
            "-1",
            "--no-show-signature",
            "--format=%as %s",
            commit,
        ])
        .ok()?;
    let (date, subject) = shown.split_once(' ').unwrap_or((&shown, ""));
    Some(Blame {
        commit: commit.into(),
        date: date.into(),
        subject: subject.into(),
    })
}

/// Runs the commands of the closing checklist in the user's tree, as the user would, and records
/// how they end.
pub struct Checker<'a> {
    pub hunt: &'a Hunt,
    pub console: &'a Console,
    pub redactor: &'a Redactor,
    pub timeout: Duration,
    pub offline: bool,
}

impl Checker<'_> {
    pub fn reproduction(&self, run: &Run, times: u64) -> Result<()> {
        if run.command_line().contains(marker::REDACTED) {
            self.console.warn("the reproduction's command held a secret, so it cannot be repeated: use `run` for that");
            return Ok(());
        }
        let mut launch = Launch::new(&run.command, self.mode());
        launch.cwd = Some(self.hunt.workspace.root.join(&run.cwd));
        self.check(Purpose::Reproduction, run.command_line(), launch, times)
    }

    pub fn project(&self, line: &str) -> Result<()> {
        let mut launch = Launch::shell(line, self.mode());
        launch.cwd = Some(self.hunt.workspace.root.clone());
        self.check(
            Purpose::Project,
            self.redactor.text(line).into_owned(),
            launch,
            1,
        )
    }

    fn mode(&self) -> Mode {
        Mode::Background {
            timeout: Some(self.timeout),
        }
    }

    fn check(
        &self,
        purpose: Purpose,
        command: String,
        mut launch: Launch,
        times: u64,
    ) -> Result<()> {
        launch.env.extend(
            self.offline
                .then(|| ("CARGO_NET_OFFLINE".into(), "true".into())),
        );
        let lockfile = self.hunt.workspace.root.join("Cargo.lock");
        let (sources, had_lockfile) = (self.hunt.fingerprint(), lockfile.exists());
        self.console.status(
            "Running",
            format_args!(
                "`{command}`{}",
                if times > 1 {
                    format!(" {times} times")
                } else {
                    String::new()
                }
            ),
        );
        let progress = self.console.progress("Running", times);
        let mut check = Check {
            purpose,
            command: command.clone(),
            runs: 0,
            status: Status::Exited(0),
        };
        while check.runs < times && check.status.success() {
            let finished = launch.run()?;
            (check.runs, check.status) = (check.runs + 1, finished.status);
            progress.inc(1);
            if !check.status.success() {
                progress.finish_and_clear();
                let output = tail(
                    &self.redactor.text(&finished.output.unwrap_or_default()),
                    15,
                );
                let output: Vec<_> = output.lines().map(crate::text::inert).collect();
                self.console.warn(format_args!(
                    "`{command}` ended with {}:\n{}",
                    check.status,
                    output.join("\n")
                ));
            }
        }
        progress.finish_and_clear();
        if !had_lockfile && lockfile.exists() {
            fs_err::remove_file(lockfile)?;
        }
        if check.status == Status::Interrupted {
            return Err(problem(
                "interrupted",
                "run `report` without `--run-checks` to write it as it stands",
            ));
        }
        let evidence = Evidence {
            cited: Cited::Command { command },
            sources,
        };
        self.hunt
            .claims()
            .add(Claim::found(Finding::Check(check), vec![evidence]))
            .map(drop)
    }
}

/// A report is passed on, so it does not say where on this machine the project or the user's home
/// is.
pub fn without_local_paths(workspace: &Workspace, text: &str) -> String {
    let text = moved(text, &workspace.root, ".".as_ref());
    home::home_dir()
        .filter(|home| home.parent().is_some())
        .map_or_else(|| text.clone(), |home| moved(&text, &home, "~".as_ref()))
}
