//! Shows that a regression test fails without the fix and passes with it.
//!
//! `split` sorts the change since a commit into the test and the fix. `repeater` runs the command in
//! a scratch copy, without the fix and with it. `reach` runs it once more, with probes, and `proof`
//! gives the verdict.

pub mod fixed;
pub mod proof;
mod reach;
mod repeater;
mod rules;
pub mod split;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use self::fixed::FixedFile;
use self::proof::{Proof, ProofVerdict};
use self::reach::Targets;
use self::repeater::Repeater;
use self::rules::Rules;
use self::split::Split;
use crate::exit::problem;
use crate::fingerprint::digest::is_source;
use crate::host::cargo::{ProjectFlags, modules};
use crate::host::console::Console;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::runs::test_output::Obstacle;
use crate::scratch::Scratch;

/// What the user wants proven.
pub struct Request {
    /// The command that runs the regression test. Never empty.
    pub command: Vec<String>,
    /// The fix is everything since this revision, or else since the last commit.
    pub base: Option<String>,
    /// Selectors for functions that the failing test must enter.
    pub reaches: Vec<String>,
    /// Patterns for files whose whole change is the test.
    pub test_paths: Vec<String>,
    /// Patterns for files whose whole change is the fix.
    pub fix_paths: Vec<String>,
    /// Large ignored paths that the copy must have.
    pub copy: Vec<PathBuf>,
    /// How often to run each side.
    pub repeat: u64,
    pub timeout: Duration,
}

/// A copy of the repository with its change sorted, ready for the runs.
pub struct Prover<'a> {
    request: &'a Request,
    workspace: &'a Workspace,
    console: &'a Console,
    scratch: Scratch,
    /// The commit that the fix is taken back to.
    pub base: String,
    pub split: Split,
}

impl<'a> Prover<'a> {
    /// It is an error if the change holds no fix.
    pub fn prepare(
        request: &'a Request,
        workspace: &'a Workspace,
        flags: &ProjectFlags,
        console: &'a Console,
    ) -> Result<Self> {
        let repo = Repo::require(&workspace.root, "`prove`")?;
        let base = base_commit(&repo, request.base.as_deref())?;
        let scratch = Scratch::new(&repo, workspace, flags, &request.copy, console)?;
        scratch.refuse_built_program(&request.command[0])?;
        let changes = scratch.changes(&base)?;
        let rules = Rules::gather(request, &scratch, &changes)?;
        let split = modules::parsers()?.install(|| split::split(changes, &rules));
        refuse_without_fix(&split, &base)?;
        let is_doubtful = |path: &PathBuf| !is_source(path) && !rules.is_named(path);
        if split.fix.iter().all(|change| is_doubtful(&change.path)) {
            console
                .warn("the fix changes no code; if it is what a test expects, pass `--test PATH`");
        }
        Ok(Self {
            request,
            workspace,
            console,
            scratch,
            base,
            split,
        })
    }

    /// `flakiness` says how the test is known to fail only sometimes, if it is.
    pub fn run(&self, flakiness: &dyn Fn(&Proof) -> Option<String>) -> Result<Proof> {
        let Request {
            command, repeat, ..
        } = self.request;
        let redactor = recorder::redactor(self.workspace)?;
        let shown = command_line(&redactor.command_line(command));
        let announce = |how: &str| self.console.status("Testing", format!("`{shown}` {how}"));
        let repeater = Repeater {
            scratch: &self.scratch,
            console: self.console,
            redactor: &redactor,
            timeout: self.request.timeout,
            env: Vec::new(),
            log: None,
        };

        self.scratch.check_out(&self.split.fix)?;
        let targets = Targets::find(&self.scratch, &self.request.reaches)?;
        announce("without the fix");
        let without_fix = repeater.run(command, *repeat)?;
        let split = &self.split;
        let fixed = |(path, change)| FixedFile::of(path, change, &redactor);
        let fix = modules::parsers()?.install(|| split.named_fix().map(fixed).collect());
        let mut proof = Proof {
            command: shown.clone(),
            base: self.base.clone(),
            files: self.split.files.clone(),
            fix,
            without_fix: without_fix.side.clone(),
            with_fix: None,
            reaches: Vec::new(),
            flaky: None,
        };
        proof.flaky = flakiness(&proof);
        if proof.without_fix.obstacle == Some(Obstacle::Interrupted) {
            return Ok(proof);
        }

        self.scratch.check_out(&[])?;
        announce("with the fix");
        let mut with_fix = repeater.run(command, *repeat)?;
        with_fix.confirm_same_tests(&without_fix);
        proof.with_fix = Some(with_fix.side);

        if !targets.is_empty() && proof.verdict() == ProofVerdict::Proven {
            self.scratch.check_out(&self.split.fix)?;
            announce("with probes, to see what it reaches");
            proof.reaches = targets.trace(&repeater, command, &proof.without_fix.failed_tests)?;
        }
        Ok(proof)
    }
}

fn base_commit(repo: &Repo, revision: Option<&str>) -> Result<String> {
    if let Some(revision) = revision {
        return repo.merge_base(revision);
    }
    repo.head()?.ok_or_else(|| {
        problem(
            "there is no commit yet",
            "commit the code without the fix first",
        )
    })
}

fn refuse_without_fix(split: &Split, base: &str) -> Result<()> {
    if !split.fix.is_empty() {
        return Ok(());
    }
    let what = if split.files.is_empty() {
        "nothing but probes and comments has"
    } else {
        "only tests and new data files have"
    };
    Err(problem(
        format!("there is no fix to take out: {what} changed since {base:.12}"),
        "if the fix is committed, pass `--base REV` a commit before it; if it is in one of those \
         files, pass `--fix PATH`",
    ))
}
