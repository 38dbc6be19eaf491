//! The flags of `trials`, and the plan that they make.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use clap::ArgGroup;
use debug_probe::__cli::Redactor;

use crate::exit::problem;
use crate::text::limit::Limit;
use crate::text::time::time_limit;
use crate::trials::experiment::{Direction, Hypothesis, MOST_TRIALS, Stop};
use crate::trials::runner::Command;
use crate::trials::{Arm, Plan};

const TRIALS: u64 = 100;
const TRIALS_UNTIL_FAIL: u64 = 1000;
const EXPERIMENT: &str = "Experiment options";

/// Repeat a command that fails only sometimes, or compare two
///
/// With one command, it reports how often that fails, keeps a passing and a failing run for `diff`,
/// and ranks what separates failing from passing runs. With two arms, it tests a hypothesis that is
/// recorded before the first run.
///
/// Every trial repeats whatever the command does to the outside world: its files, databases and
/// network requests.
#[derive(Debug, clap::Args)]
#[command(
    group = ArgGroup::new("what").args(["command", "arms", "show"]).required(true),
    after_help = "Every trial repeats the command's effects on the outside world.

Examples:
  cargo debug-probe trials -n 200 -- cargo test expiry
  cargo debug-probe trials --arm before='cargo test' --arm after='cargo test --features fix'

Exit codes for one command: 0 no run failed, 1 some did.
For two arms: 0 supported, 1 contradicted, 3 inconclusive."
)]
pub struct Args {
    /// How many trials, in each arm [default: 100, or at most 1000 with --until-fail]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_TRIALS))]
    trials: Option<u64>,
    /// Stop at the first failure
    #[arg(long, conflicts_with = "arms")]
    until_fail: bool,
    /// End a run after this long, and count it as failed: 500ms, 30s, 5m
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    timeout: Duration,
    /// A shell line to run before each trial
    #[arg(long, value_name = "COMMAND")]
    reset: Option<String>,
    /// The confidence of intervals, verdicts and suspects
    #[arg(long, value_name = "SHARE", default_value = "95%", value_parser = confidence)]
    confidence: f64,
    /// List at most this many suspects; 0 for all
    #[arg(long, value_name = "N", default_value = "8")]
    pub limit: Limit,
    /// Let cargo build in its usual target directory, which puts probes in your usual binaries
    #[arg(long)]
    pub shared_target: bool,
    /// Print the plan, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print the result of earlier trials again [default: the newest]
    #[arg(long, value_name = "NAME")]
    pub show: Option<Option<String>>,
    /// The command to repeat
    #[arg(trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    /// A name and a shell line; give two
    #[arg(long = "arm", value_name = "NAME=COMMAND", value_parser = arm, help_heading = EXPERIMENT)]
    arms: Vec<Arm>,
    /// The hypothesis in your own words [default: the second arm fails less]
    #[arg(long, value_name = "TEXT", conflicts_with = "command", help_heading = EXPERIMENT)]
    hypothesis: Option<String>,
    /// What the hypothesis predicts
    #[arg(long, value_enum, default_value_t, conflicts_with = "command", help_heading = EXPERIMENT)]
    direction: Direction,
    /// The smallest difference between the failure rates that matters
    #[arg(long, value_name = "SHARE", default_value = "0%", value_parser = share)]
    #[arg(conflicts_with = "command", help_heading = EXPERIMENT)]
    min_effect: f64,
    /// The stopping rule
    #[arg(long, value_enum, default_value_t, value_name = "RULE", conflicts_with = "command", help_heading = EXPERIMENT)]
    stop: Stop,
    /// Decides the order of the arms [default: random, and recorded]
    #[arg(long, value_name = "N", conflicts_with = "command", help_heading = EXPERIMENT)]
    seed: Option<u64>,
}

impl Args {
    pub fn check(&self) -> Result<()> {
        match self.arms.as_slice() {
            [first, second] if first.name == second.name => Err(problem(
                format!("both arms are named `{}`", first.name),
                "give each a name of its own",
            )),
            [] | [_, _] => Ok(()),
            arms => Err(problem(
                format!("an experiment has two arms, not {}", arms.len()),
                "give `--arm NAME=COMMAND` twice, or one command after `--`",
            )),
        }
    }

    pub fn commands(&self) -> Vec<Command> {
        if self.arms.is_empty() {
            return vec![Command::Words(self.command.clone())];
        }
        self.arms
            .iter()
            .map(|arm| Command::Shell(arm.command.clone()))
            .collect()
    }

    pub fn reset(&self) -> Option<Command> {
        self.reset.clone().map(Command::Shell)
    }

    pub fn plan(&self, redactor: &Redactor) -> Plan {
        let arm = |(index, command): (usize, Command)| Arm {
            name: self
                .arms
                .get(index)
                .map_or("command", |arm| &arm.name)
                .into(),
            command: command.shown(redactor),
        };
        let hypothesis = |[first, second]: &[Arm; 2]| Hypothesis {
            statement: match &self.hypothesis {
                Some(words) => redactor.text(words).into(),
                None => self.direction.prediction(&first.name, &second.name),
            },
            direction: self.direction,
            min_effect: self.min_effect,
            stop: self.stop,
            seed: self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000)),
        };
        Plan {
            arms: self.commands().into_iter().enumerate().map(arm).collect(),
            hypothesis: self.arms.first_chunk().map(hypothesis),
            trials: self.trials.unwrap_or(if self.until_fail {
                TRIALS_UNTIL_FAIL
            } else {
                TRIALS
            }),
            until_fail: self.until_fail,
            level: self.confidence,
            timeout_ms: self
                .timeout
                .as_millis()
                .try_into()
                .unwrap_or(u64::MAX)
                .max(1),
            reset: self.reset().map(|reset| reset.shown(redactor)),
        }
    }
}

fn arm(text: &str) -> Result<Arm, String> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    match text.split_once('=') {
        Some((name, command)) if is_name(name) && !command.trim().is_empty() => Ok(Arm {
            name: name.into(),
            command: command.into(),
        }),
        _ => Err("write a name, `=` and a command, as in `--arm after='cargo test'`".into()),
    }
}

/// A bare `5` is refused, since `0.5` could then mean either of two things.
fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text
        .strip_suffix('%')
        .map_or((text, 1.0), |number| (number, 100.0));
    match number.trim().parse::<f64>() {
        Ok(number) if (0.0..whole).contains(&number) => Ok(number / whole),
        _ => Err("write a percentage below 100 with its sign, such as `5%`, or a fraction, such as `0.05`".into()),
    }
}

fn confidence(text: &str) -> Result<f64, String> {
    let level = share(text)
        .ok()
        .filter(|level| (0.5..=0.999_999).contains(level));
    level.ok_or_else(|| {
        "write a confidence from `50%` to `99.9999%`, or as a fraction, such as `0.99`".into()
    })
}
