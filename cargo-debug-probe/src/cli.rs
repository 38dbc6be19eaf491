//! The flags that every command shares. A command's own flags stand beside it, in `commands`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, ValueEnum};

use crate::commands::Command;

/// Put temporary probes on a bug's real path, find where the run goes wrong, and commit only the
/// fix.
#[derive(Debug, Parser)]
#[command(
    name = "cargo-debug-probe",
    bin_name = "cargo debug-probe",
    version,
    styles = clap_cargo::style::CLAP_STYLING,
    after_help = "Example:
  cargo debug-probe add src/db.rs
  cargo debug-probe run -- cargo test
  cargo debug-probe verify --expect '*::Db::set'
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
    /// Parses this process's arguments, whether cargo started it or the user did.
    pub fn from_env() -> Result<Self, Misuse> {
        let mut args: Vec<_> = std::env::args_os().collect();
        if args.get(1).is_some_and(|first| first == "debug-probe") {
            args.remove(1);
        }
        Self::try_parse_from(&args).map_err(|error| {
            let ours = || args.iter().take_while(|arg| *arg != "--");
            let pair = ours()
                .zip(ours().skip(1))
                .any(|(flag, value)| flag == "--message-format" && value == "json");
            Misuse {
                error,
                wants_json: pair || ours().any(|arg| arg == "--message-format=json"),
            }
        })
    }
}

/// Arguments that name no command to run: a mistake, or a request for help.
pub struct Misuse {
    pub error: clap::Error,
    pub wants_json: bool,
}

/// Which workspace to work in, and what cargo may do there.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Manifest options")]
pub struct ProjectFlags {
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Run cargo without the network
    #[arg(long, global = true)]
    pub offline: bool,
    /// Refuse to change Cargo.lock
    #[arg(long, global = true)]
    pub locked: bool,
}

/// How results and status are printed.
#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Output options")]
pub struct OutputFlags {
    /// How to print results
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    pub message_format: MessageFormat,
    /// When to use colour
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
    /// Print no status, progress or hints
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Text for people
    #[default]
    Human,
    /// One JSON object a line; the last has the reason "summary"
    Json,
    /// GitHub Actions annotations from `check`; text from other commands
    Github,
}

/// Parses a `--timeout`: `90`, `90s`, `500ms`, `1.5m` or `2h`.
pub fn time_limit(text: &str) -> Result<Duration, String> {
    const A_YEAR: f64 = 365.0 * 86_400_000.0;
    let units = [
        ("ms", 1.0),
        ("s", 1e3),
        ("m", 6e4),
        ("min", 6e4),
        ("h", 3.6e6),
        ("", 1e3),
    ];
    let in_unit = |(unit, scale): (&str, f64)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
    };
    match units.into_iter().find_map(in_unit) {
        Some(millis) if (1.0..=A_YEAR).contains(&millis) => {
            Ok(Duration::from_millis(millis.round() as u64))
        }
        _ => Err("write a time of at least a millisecond, such as `500ms`, `30s` or `5m`".into()),
    }
}
