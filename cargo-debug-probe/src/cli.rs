//! The command line, and which command it means. Each command's own flags are in `commands`.

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_cargo::style::{HEADER, LITERAL};

use crate::commands::{
    Context, add, bisect, check, claim, completions, diff, handoff, hook, init, inspect, prove,
    reduce, report, run, show, skill, stats, status, strip, trials, verify, why,
};
use crate::exit::Exit;
use crate::host::cargo::ProjectFlags;
use crate::host::console::{Console, OutputFlags};

/// The commands as `--help` lists them, by what the user is doing.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Find the fault", &["why", "inspect"]),
    ("Narrow it down", &["trials", "bisect", "reduce"]),
    (
        "Choose the probes yourself",
        &["run", "add", "init", "handoff"],
    ),
    ("Read a run", &["show", "diff", "verify", "stats"]),
    ("Finish", &["prove", "strip", "check", "report", "claim"]),
    (
        "Keep track, and set up",
        &["status", "hook", "skill", "completions"],
    ),
];

/// Put temporary probes on a bug's real path, find where the run goes wrong, and commit only the
/// fix.
#[derive(Debug, Parser)]
#[command(
    name = "cargo-debug-probe",
    bin_name = "cargo debug-probe",
    version,
    styles = clap_cargo::style::CLAP_STYLING,
    after_help = "Example:
  cargo debug-probe why -- cargo test expiry
  cargo debug-probe inspect Db::set#2 --origin id
  cargo debug-probe strip

Exit codes: 0 yes, 1 no, 2 could not run, 3 inconclusive."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub project: ProjectFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

impl Cli {
    /// Parses this process's arguments, whether cargo started it or the user did. For a mistake or
    /// a request for help, it prints the message and exits.
    pub fn from_env() -> Self {
        let mut args: Vec<_> = std::env::args_os().collect();
        if args.get(1).is_some_and(|first| first == "debug-probe") {
            args.remove(1);
        }
        let matches = Self::with_grouped_help().try_get_matches_from(&args);
        let parsed = matches.and_then(|matches| Self::from_arg_matches(&matches));
        parsed.unwrap_or_else(|error| {
            if error.use_stderr() && asks_for_json(&args) {
                let text = error.to_string();
                let first_paragraph = text.split("\n\n").next().unwrap_or_default();
                Console::new(&OutputFlags::default()).json_failure(
                    first_paragraph.trim_start_matches("error: "),
                    Some("`--help` lists the arguments"),
                );
            }
            error.exit()
        })
    }

    /// Clap puts all commands under one heading, so the template lists them itself.
    fn with_grouped_help() -> clap::Command {
        let command = Self::command();
        let mut groups = String::new();
        for (title, names) in GROUPS {
            groups += &format!("{HEADER}{title}:{HEADER:#}\n");
            for found in names.iter().filter_map(|it| command.find_subcommand(it)) {
                let about = found.get_about().cloned().unwrap_or_default();
                groups += &format!("  {LITERAL}{:12}{LITERAL:#} {about}\n", found.get_name());
            }
            groups.push('\n');
        }
        command
            .override_usage("cargo debug-probe [OPTIONS] <COMMAND>")
            .help_template(format!(
                "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}\
                 {HEADER}Options:{HEADER:#}\n{{options}}{{after-help}}"
            ))
    }
}

/// Arguments that clap refused can only be searched for the flag.
fn asks_for_json(args: &[OsString]) -> bool {
    let ours = args.split(|arg| arg == "--").next().unwrap_or_default();
    ours.iter().any(|arg| arg == "--message-format=json")
        || ours
            .windows(2)
            .any(|pair| pair == ["--message-format", "json"])
}

#[derive(Debug, Subcommand)]
pub enum Command {
    Why(why::Args),
    Init(init::Args),
    Add(add::Args),
    Status(status::Args),
    Run(run::Args),
    Verify(verify::Args),
    Show(show::Args),
    Inspect(inspect::Args),
    Diff(diff::Args),
    Bisect(bisect::Args),
    Reduce(reduce::Args),
    Stats(stats::Args),
    Trials(trials::Args),
    Prove(prove::Args),
    Claim(claim::Args),
    Report(report::Args),
    Handoff(handoff::Args),
    Strip(strip::Args),
    Check(check::Args),
    Hook(hook::Args),
    Skill(skill::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Why(args) => why::run(args, context),
            Self::Init(args) => init::run(args, context),
            Self::Add(args) => add::run(args, context),
            Self::Status(args) => status::run(args, context),
            Self::Run(args) => run::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::Show(args) => show::run(args, context),
            Self::Inspect(args) => inspect::run(args, context),
            Self::Diff(args) => diff::run(args, context),
            Self::Bisect(args) => bisect::run(args, context),
            Self::Reduce(args) => reduce::run(args, context),
            Self::Stats(args) => stats::run(args, context),
            Self::Trials(args) => trials::run(args, context),
            Self::Prove(args) => prove::run(args, context),
            Self::Claim(args) => claim::run(args, context),
            Self::Report(args) => report::run(args, context),
            Self::Handoff(args) => handoff::run(args, context),
            Self::Strip(args) => strip::run(args, context),
            Self::Check(args) => check::run(args, context),
            Self::Hook(args) => hook::run(args, context),
            Self::Skill(args) => skill::run(args, context),
            Self::Completions(args) => completions::run(args, Cli::command(), context),
        }
    }
}
