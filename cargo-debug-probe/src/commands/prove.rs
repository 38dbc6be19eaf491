//! `prove`: show that a regression test fails without the fix and passes with it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use globset::{Glob, GlobSet};

use super::Context;
use crate::exit::{Exit, problem};
use crate::host::git::Repo;
use crate::host::workspace::{Workspace, here};
use crate::hunt::Hunt;
use crate::hunt::claim::{Cited, Claim, Evidence, Finding};
use crate::prove::proof::{Proof, Verdict};
use crate::prove::reach::Probes;
use crate::prove::split::{self, Rules, Split};
use crate::prove::tester::Tester;
use crate::render::plan::Patch;
use crate::render::prove::{Outcome, Plan, next_step};
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::runs::test_output::Obstacle;
use crate::scratch::Scratch;
use crate::scratch::entry::{Changed, Entry};
use crate::source::edit::Change;
use crate::source::outline::Role;

/// Show that a regression test fails without the fix and passes with it
///
/// The command runs in a scratch copy without probes: first with your test and without your fix,
/// then with both. Your work tree, index and stash are not touched, but whatever the command does
/// to the outside world is repeated.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe prove -- cargo test expires_on_time
  cargo debug-probe prove --base main --reaches Db::set -- cargo test --test expiry

Exit codes: 0 proven, 1 not proven, 3 inconclusive (a build failed, or no test ran).")]
pub struct Args {
    /// The fix is everything since this commit [default: the uncommitted change]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Also confirm that the failing test runs through a function that matches
    #[arg(long, value_name = "GLOB")]
    reaches: Vec<String>,
    /// Count the whole change to these files as the test
    #[arg(long, value_name = "PATH_GLOB")]
    test: Vec<String>,
    /// Count the whole change to these files as the fix
    #[arg(long, value_name = "PATH_GLOB")]
    fix: Vec<String>,
    /// Run each side this many times, for a test that fails only sometimes
    #[arg(short = 'n', long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    repeat: u64,
    /// End a run after this long, and count it as a failure
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = crate::text::time::time_limit)]
    timeout: Duration,
    /// Copy this path although it is large and git ignores it
    #[arg(long, value_name = "PATH")]
    copy: Vec<PathBuf>,
    /// Print what counts as the fix, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// The command that runs the regression test
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (workspace, console) = (context.workspace()?, &context.console);
    let repo = Repo::require(&workspace.root, "`prove`")?;
    let base = match &args.base {
        Some(revision) => repo.merge_base(revision)?,
        None => repo.head()?.ok_or_else(|| {
            problem(
                "there is no commit yet",
                "commit the code without the fix first",
            )
        })?,
    };
    let scratch = Scratch::new(&repo, &workspace, &context.project, &args.copy, console)?;
    let Split { files, fix } = sort_changes(&args, &repo, &workspace, &scratch, &base)?;
    if args.dry_run {
        fix.iter()
            .for_each(|change| console.emit(&patch_of(change)));
        console.emit(&Plan {
            base: &base,
            files: &files,
        });
        return Ok(Exit::Yes);
    }

    let hunt = Hunt::current_or_archived(&workspace)?;
    let sources = hunt.fingerprint();
    let redactor = recorder::redactor(&workspace)?;
    let command = command_line(&redactor.command_line(&args.command));
    let tester = Tester {
        scratch: &scratch,
        console,
        redactor: &redactor,
        timeout: args.timeout,
    };
    let take_fix_out = || {
        scratch.check_out(
            fix.iter()
                .map(|change| (&*change.path, change.old.as_ref())),
        )
    };

    take_fix_out()?;
    let probes = Probes::plan(&scratch, &args.reaches)?;
    console.status("Testing", format_args!("`{command}` without the fix"));
    let (without_fix, _) = tester.run(&args.command, args.repeat, |_| ())?;
    let mut proof = Proof {
        command: command.clone(),
        base,
        files,
        without_fix,
        with_fix: None,
        reaches: Vec::new(),
    };
    if proof.without_fix.obstacle != Some(Obstacle::Interrupted) {
        scratch.check_out([])?;
        console.status("Testing", format_args!("`{command}` with the fix"));
        let (mut with_fix, ran) = tester.run(&args.command, args.repeat, |_| ())?;
        with_fix.confirm_same_tests(&proof.without_fix, &ran);
        proof.with_fix = Some(with_fix);
    }
    if let Some(probes) = probes.filter(|_| proof.verdict().0 == Verdict::Proven) {
        take_fix_out()?;
        console.status(
            "Testing",
            format_args!("`{command}` with probes, to see what it reaches"),
        );
        proof.reaches = probes.trace(
            &tester,
            &unlocked(&args.command),
            &proof.without_fix.failed_tests,
        )?;
    }

    let evidence = Evidence {
        cited: Cited::Command { command },
        sources,
    };
    let recorded = hunt.claims().add(Claim::found(
        Finding::Proof(Box::new(proof.clone())),
        vec![evidence],
    ));
    let recorded = recorded.inspect_err(|error| {
        console.warn(format_args!(
            "this result will not be in `report`: {error:#}"
        ))
    });
    let outcome = Outcome::new(&proof, recorded.ok().map(|claim| claim.id));
    console.emit(&outcome);
    console.hint(next_step(&proof));
    Ok(match outcome.verdict {
        Verdict::Inconclusive => Exit::Inconclusive,
        verdict => Exit::yes_if(verdict == Verdict::Proven),
    })
}

fn sort_changes(
    args: &Args,
    repo: &Repo,
    workspace: &Workspace,
    scratch: &Scratch,
    base: &str,
) -> Result<Split> {
    let here = here()?;
    let program = here.join(&args.command[0]);
    if scratch
        .target_dirs
        .iter()
        .any(|dir| program.starts_with(dir))
    {
        return Err(problem(
            format!(
                "`{}` is already built, so taking the fix out would not change it",
                args.command[0]
            ),
            "give a command that builds what it runs, such as `cargo test NAME` or `cargo run`",
        ));
    }
    let changes = scratch.changes(base)?;
    let inside = workspace.root.strip_prefix(&repo.root)?;
    let from = here.strip_prefix(&repo.root).unwrap_or(inside);
    let mut rules = Rules {
        workspace: inside.into(),
        fix: globs("--fix", &args.fix, from, &changes)?,
        test: globs("--test", &args.test, from, &changes)?,
        test_files: split::scripts_in(&args.command)
            .map(|path| from.join(path))
            .collect(),
        product_files: Default::default(),
    };
    for file in scratch.modules()? {
        let only_tests = file.mounts.iter().all(|mount| mount.role == Role::Test);
        let set = if only_tests {
            &mut rules.test_files
        } else {
            &mut rules.product_files
        };
        set.extend(file.path.strip_prefix(&scratch.root).map(Path::to_path_buf));
    }
    let split = split::split(changes, &rules);
    if split.fix.is_empty() {
        let what = if split.files.is_empty() {
            "nothing but probes and comments has"
        } else {
            "only tests and new data files have"
        };
        return Err(problem(
            format!("there is no fix to take out: {what} changed since {base:.12}"),
            "if the fix is committed, pass `--base REV` a commit before it; if it is in one of those files, pass `--fix PATH`",
        ));
    }
    Ok(split)
}

/// Each pattern is a file, a folder or a glob, from the working directory, and must match a change.
fn globs(flag: &str, patterns: &[String], from: &Path, changes: &[Changed]) -> Result<GlobSet> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let help = "name a changed file, its folder or a glob; `--dry-run` lists them";
        let full = split::resolved(&globset::escape(&from.to_string_lossy()), pattern);
        let both = [
            Glob::new(&full),
            Glob::new(format!("{full}/**").trim_start_matches('/')),
        ];
        let both = both
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| problem(error.to_string(), help))?;
        let matcher = GlobSet::new(&both)?;
        if !changes.iter().any(|change| matcher.is_match(&change.path)) {
            return Err(problem(
                format!("`{flag} {pattern}` matches no changed file"),
                help,
            ));
        }
        both.into_iter().for_each(|glob| _ = set.add(glob));
    }
    Ok(set.build()?)
}

/// Probes add a dependency, which `--locked` would refuse.
fn unlocked(command: &[String]) -> Vec<String> {
    let words = command.iter().filter(|word| *word != "--locked");
    words
        .map(|word| {
            if word == "--frozen" {
                "--offline".into()
            } else {
                word.clone()
            }
        })
        .collect()
}

fn patch_of(change: &Changed) -> Patch {
    let text = |entry: &Entry| {
        entry
            .text()
            .map_or_else(|| "(not text)\n".into(), str::to_owned)
    };
    let texts = Change {
        path: change.path.clone(),
        before: change.old.as_ref().map(text),
        after: change.new.as_ref().map(text),
    };
    Patch::of(
        change
            .path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
        &texts,
    )
}
