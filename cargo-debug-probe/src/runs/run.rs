//! The record of one run: what was run, on which source, and how it ended.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::builds::wrapper::{DroppedPart, WeakProbe};
use crate::exit::Exit;
use crate::host::process::Status;

/// An environment variable with one of these in its name is never recorded.
const CREDENTIAL_WORDS: [&str; 6] = ["TOKEN", "SECRET", "PASS", "CREDENTIAL", "KEY", "AUTH"];
/// A shell reports a process that a signal ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;
/// As with the `timeout` command.
const TIMED_OUT: i32 = 124;
/// About the time between storing a run and starting its command.
const START_UP: TimeDelta = TimeDelta::milliseconds(5);

/// Nothing in it holds a credential: text is redacted before it gets here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub name: String,
    /// What its processes have as `run` in their first record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub command: Vec<String>,
    /// Relative to the workspace root where it is inside; empty at the root.
    pub cwd: String,
    pub started: DateTime<Utc>,
    #[serde(flatten)]
    pub setting: Setting,
    /// The delays that it was shaken with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// Where `--log` sent the log.
    pub log: Option<PathBuf>,
    /// `None` while the command runs, and ever after if we were killed before it ended.
    pub end: Option<End>,
}

/// What a command's behaviour depends on, besides its arguments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setting {
    pub commit: Option<String>,
    /// `None` outside git.
    pub dirty: Option<bool>,
    pub toolchain: Option<String>,
    pub env: BTreeMap<String, String>,
    /// The event names of the probes in the source, where they were looked for.
    pub probes: Option<BTreeSet<String>>,
    /// Identifies the code, whatever probes were in it, so that a later edit makes this run stale.
    pub sources: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub status: Status,
    pub duration_ms: u64,
    /// The end of stdout and stderr. `None` where both were a terminal.
    pub output: Option<String>,
    pub build_failed: bool,
    /// The program was one of the workspace's own, built without probes.
    pub unprobed_binary: bool,
    /// A binary of the usual target directory, with no probes, that was used during the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale_program: Option<String>,
    /// The first few tests that failed, on any try.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub failed_tests: BTreeSet<String>,
    /// A test failed and was tried again. That is a failure, whatever the status says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    /// Some records are not in the log, and the log does not say so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost_records: bool,
    /// A sentence for each probe that was stuck in a `Debug` at the end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stuck_probes: Vec<String>,
    /// The probes that were inserted at build time, and record less than was asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weakened: Vec<WeakProbe>,
    /// The locals, watches and types that were left out of the build.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<DroppedPart>,
    /// Probes were to be inserted at build time, and cargo compiled none of their crates for us.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not_built: bool,
}

impl End {
    pub fn passed(&self) -> bool {
        self.status.success() && !self.retried
    }
}

impl Run {
    /// The command as one would type it.
    pub fn command_line(&self) -> String {
        command_line(&self.command)
    }

    /// How the command ended, if it has.
    pub fn status(&self) -> Option<Status> {
        self.end.as_ref().map(|end| end.status)
    }

    /// Whether a process can be this run's, by the run that it names and the time that it began.
    pub fn may_have_started(&self, its_run: Option<&str>, began: DateTime<Utc>) -> bool {
        let (Some(id), Some(ended)) = (&self.id, self.ended()) else {
            return true;
        };
        its_run == Some(id) || began <= ended + START_UP
    }

    pub fn ended(&self) -> Option<DateTime<Utc>> {
        let millis = self.end.as_ref()?.duration_ms.min(u32::MAX.into());
        self.started
            .checked_add_signed(TimeDelta::milliseconds(millis as i64))
    }

    pub fn weakened(&self) -> &[WeakProbe] {
        self.end.as_ref().map_or(&[], |end| &end.weakened)
    }

    pub fn passed(&self) -> bool {
        self.end.as_ref().is_some_and(End::passed)
    }

    /// Whether the program itself failed. An interruption and a failed build do not count.
    pub fn failed(&self) -> bool {
        self.end.as_ref().is_some_and(|end| {
            !end.passed() && end.status != Status::Interrupted && !end.build_failed
        })
    }

    /// Whether the time limit or Ctrl-C ended it.
    pub fn was_stopped(&self) -> bool {
        self.status().is_some_and(Status::is_a_stop)
    }

    /// The command's own exit status, which `run` passes on.
    pub fn exit(&self) -> Exit {
        match self.status() {
            Some(Status::Exited(code)) => Exit::Passed(code),
            Some(Status::Signalled(signal)) => Exit::Passed(SIGNAL_EXIT_BASE + signal),
            Some(Status::TimedOut) => Exit::Passed(TIMED_OUT),
            Some(Status::Interrupted) | None => Exit::CouldNotRun,
        }
    }

    /// Why this run says nothing about which code runs.
    pub fn flaw(&self) -> Option<Flaw> {
        let end = self.end.as_ref()?;
        if end.build_failed {
            Some(Flaw::BuildFailed)
        } else if end.unprobed_binary {
            Some(Flaw::UnprobedBinary)
        } else if end.not_built {
            Some(Flaw::NotBuilt)
        } else {
            None
        }
    }
}

/// Why a log is no evidence about the probes that are in the source now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    BuildFailed,
    UnprobedBinary,
    NotBuilt,
    /// Holds a probe, or a file with probes, that is newer than the log.
    OlderThan(String),
}

impl Flaw {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::BuildFailed => "mend the build, then run the command again",
            Self::UnprobedBinary => {
                "let cargo build it with the probes: make the command `cargo run`"
            }
            Self::NotBuilt => {
                "give a command that has cargo build the selected code, and that leaves \
                 `RUSTC_WRAPPER` alone; if it sets a target directory, pass `--shared-target`"
            }
            Self::OlderThan(_) => "record the run again, so that it has the new probes",
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuildFailed => f.write_str("the build failed, so the program never ran"),
            Self::UnprobedBinary => {
                f.write_str("the binary that ran was built with no probes in it")
            }
            Self::NotBuilt => {
                f.write_str("the command built none of the selected code with probes")
            }
            Self::OlderThan(newer) => {
                write!(f, "the log is older than the probes (`{newer}` is newer)")
            }
        }
    }
}

/// The entries of [`Setting::probes`] that some of these runs have and others lack.
pub fn unshared_probes<'a>(runs: impl Iterator<Item = &'a Run> + Clone) -> BTreeSet<String> {
    let lists = runs.filter_map(|run| run.setting.probes.as_ref());
    let is_lacking = |probe: &&String| lists.clone().any(|list| !list.contains(*probe));
    (lists.clone().flatten().filter(is_lacking).cloned()).collect()
}

/// Words as one would type them in a shell.
pub fn command_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

/// Whether an environment variable is a toolchain setting, and could not be a credential.
pub fn is_recorded_setting(name: &str) -> bool {
    let is_toolchain = name.starts_with("RUST") || name.starts_with("CARGO_");
    let upper = name.to_ascii_uppercase();
    is_toolchain && !CREDENTIAL_WORDS.iter().any(|word| upper.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_not_settings() {
        for name in ["RUSTFLAGS", "RUST_LOG", "CARGO_PROFILE_DEV_DEBUG"] {
            assert!(is_recorded_setting(name), "{name}");
        }
        for name in [
            "CARGO_REGISTRY_TOKEN",
            "CARGO_REGISTRIES_CORP_SECRET_KEY",
            "CARGO_SECRET",
            "CARGO_SIGNING_KEY",
            "CARGO_HTTP_PROXY_password",
            "CARGO_REGISTRY_CREDENTIAL_PROVIDER",
            "RUSTUP_AUTH",
            "HOME",
        ] {
            assert!(!is_recorded_setting(name), "{name}");
        }
    }
}
