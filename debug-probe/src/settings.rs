//! What the environment tells the runtime. None of it turns a probe off.

mod environment;

use std::path::PathBuf;

use self::environment::Environment;
use crate::format::DEFAULT_LOG;
use crate::redact::Redactor;
use crate::schedule::Schedule;
use crate::sys::{self, Slot};

/// The names of the environment variables.
pub mod env {
    /// The log's path.
    pub const LOG: &str = "DEBUG_PROBE_LOG";
    /// A label for the process.
    pub const ROLE: &str = "DEBUG_PROBE_ROLE";
    /// The folder of the spool. Only the CLI sets it.
    pub const SPOOL: &str = "DEBUG_PROBE_SPOOL";
    /// What the processes of one run have in common. Only the CLI sets it.
    pub const RUN: &str = "DEBUG_PROBE_RUN";
    /// A file that exists for as long as the log is that run's. Only the CLI sets it.
    pub const PERMIT: &str = "DEBUG_PROBE_PERMIT";
    /// The size at which a log is closed.
    pub const LOG_LIMIT: &str = "DEBUG_PROBE_LOG_LIMIT";
    /// The size at which a value is cut.
    pub const VALUE_LIMIT: &str = "DEBUG_PROBE_VALUE_LIMIT";
    /// How many of a loop's first turns are kept.
    pub const TURNS: &str = "DEBUG_PROBE_TURNS";
    /// The delays of a shaken run. Only the CLI sets it, and it counts only under that.
    pub const SCHEDULE: &str = "DEBUG_PROBE_SCHEDULE";
    /// More names to redact, with commas between them.
    pub const REDACT: &str = "DEBUG_PROBE_REDACT";
    /// Names never to redact, with commas between them.
    pub const REVEAL: &str = "DEBUG_PROBE_REVEAL";
}

const DEFAULT_LOG_LIMIT: u64 = 1 << 30;
const DEFAULT_FIRST_TURNS: u64 = 64;
const DEFAULT_VALUE_LIMIT: u64 = 1 << 10;
const LARGEST_VALUE_LIMIT: u64 = 1 << 20;

pub struct Settings {
    /// The working directory at the first record. Relative paths start here for good.
    pub working_dir: PathBuf,
    pub log: PathBuf,
    pub spool: Option<PathBuf>,
    pub run: Option<String>,
    pub permit: Option<PathBuf>,
    pub role: Option<String>,
    pub log_limit: u64,
    pub value_limit: usize,
    pub first_turns: u64,
    pub redactor: Redactor,
    pub schedule: Option<Schedule>,
}

impl Settings {
    /// Read once. A forked child keeps its parent's, and with them its parent's log.
    pub fn get() -> &'static Self {
        static SETTINGS: Slot<Settings> = Slot::new();
        SETTINGS
            .get()
            .unwrap_or_else(|| SETTINGS.fill(Self::from_env()))
    }

    fn from_env() -> Self {
        let working_dir = std::env::current_dir().unwrap_or_default();
        let vars = &Environment::find();
        let path = |name| vars.get(name).map(|path| working_dir.join(path));
        let value_limit = size(vars, env::VALUE_LIMIT, DEFAULT_VALUE_LIMIT);
        Self {
            log: path(env::LOG).unwrap_or_else(|| working_dir.join(DEFAULT_LOG)),
            spool: path(env::SPOOL),
            run: text(vars, env::RUN),
            permit: path(env::PERMIT),
            role: text(vars, env::ROLE),
            log_limit: size(vars, env::LOG_LIMIT, DEFAULT_LOG_LIMIT),
            value_limit: value_limit.min(LARGEST_VALUE_LIMIT) as usize,
            first_turns: size(vars, env::TURNS, DEFAULT_FIRST_TURNS),
            redactor: Redactor::new(&list(vars, env::REDACT), &list(vars, env::REVEAL)),
            schedule: text(vars, env::RUN)
                .and(text(vars, env::SCHEDULE))
                .and_then(|it| it.parse().ok()),
            working_dir,
        }
    }
}

#[cfg(feature = "__cli")]
pub fn log_limit() -> u64 {
    size(&Environment::find(), env::LOG_LIMIT, DEFAULT_LOG_LIMIT)
}

fn text(vars: &Environment, name: &str) -> Option<String> {
    let value = vars.get(name)?;
    Some(value.to_string_lossy().into_owned())
}

fn list(vars: &Environment, name: &str) -> Vec<String> {
    text(vars, name)
        .unwrap_or_default()
        .split(',')
        .map(String::from)
        .collect()
}

fn size(vars: &Environment, name: &str, default: u64) -> u64 {
    let Some(text) = text(vars, name) else {
        return default;
    };
    parse_size(&text).unwrap_or_else(|| {
        sys::warn(&format!(
            "{name}={text} is not a size such as 4096, 64K or 2G; using {default}"
        ));
        default
    })
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let shift = match unit.trim_start() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        _ => return None,
    };
    number
        .parse::<u64>()
        .ok()?
        .checked_mul(1 << shift)
        .filter(|&size| size > 0)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_units_and_are_never_zero() {
        assert_eq!(
            ["7", "64k", " 2 MiB", "1G"].map(parse_size),
            [7, 64 << 10, 2 << 20, 1 << 30].map(Some)
        );
        assert_eq!(
            ["0", "-1", "1.5G", "big", "99999999999999G"].map(parse_size),
            [None; 5]
        );
    }
}
