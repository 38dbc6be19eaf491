//! The flags of `trials`, and the request that they make.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use clap::ArgGroup;
use debug_probe::__cli::Schedule;

use crate::commands::probing::ProbeFlags;
use crate::exit::problem;
use crate::text::limit::Limit;
use crate::text::time::time_limit;
use crate::trials::experiment::{Direction, MOST_TRIALS, Stop};
use crate::trials::plan::{Arm, Comparison, Delays, Request, Subject, two_arms};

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
  cargo debug-probe trials -n 200 --probe src/db.rs -- cargo test expiry
  cargo debug-probe trials --shake -- cargo test expiry
  cargo debug-probe trials --arm before='cargo test' --arm after='cargo test --features fix'

Exit codes for one command: 0 no run failed, 1 some did.
For two arms: 0 supported, 1 contradicted, 3 inconclusive."
)]
pub struct Args {
    /// How many trials, in each arm [default: 100, or at most 1000 with --until-fail]
    #[arg(short = 'n', long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_TRIALS))]
    trials: Option<u64>,
    /// Stop at the first failure
    #[arg(long, conflicts_with = "arms")]
    until_fail: bool,
    /// End a run after this long, and count it as failed: 500ms, 30s, 5m
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    timeout: Duration,
    /// Search for delays that make a rare race common, then force its order and prevent it
    #[arg(long, conflicts_with_all = ["arms", "show", "until_fail"])]
    shake: bool,
    /// Give every run the delays that `--shake` has found
    #[arg(long, value_name = "DELAYS", conflicts_with = "shake")]
    schedule: Option<Schedule>,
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
    #[arg(long, value_enum, default_value_t, value_name = "RULE")]
    #[arg(conflicts_with = "command", help_heading = EXPERIMENT)]
    stop: Stop,
    /// Decides the order of the arms, or the delays of `--shake` [default: random, and recorded]
    #[arg(long, value_name = "N", help_heading = EXPERIMENT)]
    seed: Option<u64>,

    #[command(flatten)]
    pub probes: ProbeFlags,
}

impl Args {
    pub fn request(&self) -> Result<Request> {
        if self.seed.is_some() && self.arms.is_empty() && !self.shake {
            return Err(problem(
                "`--seed` decides nothing in plain trials of one command",
                "leave it out, or pass `--shake`",
            ));
        }
        let subject = if self.arms.is_empty() {
            Subject::Command(self.command.clone())
        } else {
            Subject::Comparison(Comparison {
                arms: two_arms(self.arms.clone())?,
                statement: self.hypothesis.clone(),
                direction: self.direction,
                min_effect: self.min_effect,
                stop: self.stop,
                seed: self.seed,
            })
        };
        Ok(Request {
            subject,
            trials: self.trials,
            until_fail: self.until_fail,
            level: self.confidence,
            timeout: self.timeout,
            reset: self.reset.clone(),
            delays: match self.shake {
                true => Some(Delays::Shake(self.seed)),
                false => self.schedule.clone().map(Delays::Fixed),
            },
        })
    }
}

fn arm(text: &str) -> Result<Arm, &'static str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let is_name = |name: &str| !name.is_empty() && name.chars().all(is_in_name);
    match text.split_once('=') {
        Some((name, command)) if is_name(name) && !command.trim().is_empty() => Ok(Arm {
            name: name.into(),
            command: command.into(),
        }),
        _ => Err("write a name, `=` and a command, as in `--arm after='cargo test'`"),
    }
}

/// A bare `5` is refused, since `0.5` could then mean either of two things.
fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = match text.strip_suffix('%') {
        Some(percentage) => (percentage, 100.0),
        None => (text, 1.0),
    };
    match number.trim().parse::<f64>() {
        Ok(number) if (0.0..whole).contains(&number) => Ok(number / whole),
        _ => Err("write a percentage below 100 with its sign, such as `5%`, \
             or a fraction, such as `0.05`"),
    }
}

fn confidence(text: &str) -> Result<f64, &'static str> {
    match share(text) {
        Ok(level) if (0.5..=0.999_999).contains(&level) => Ok(level),
        _ => Err("write a confidence from `50%` to `99.9999%`, or as a fraction, such as `0.99`"),
    }
}
