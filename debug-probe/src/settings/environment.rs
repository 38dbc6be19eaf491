//! Where the settings come from: this process's variables, or those of the run above it.

use std::ffi::OsString;

use super::env;

/// The variables of an ancestor, as `NAME=value` with a zero byte after each. Usually there are
/// none.
pub struct Environment(Vec<u8>);

impl Environment {
    /// A test may start a program with a cleared environment, which is still part of the run.
    pub fn find() -> Self {
        let own = Self(Vec::new());
        if own.get(env::RUN).is_some() || own.get(env::LOG).is_some() {
            return own;
        }
        Self::of_nearest_ancestor_in_a_run().unwrap_or(own)
    }

    pub fn get(&self, name: &str) -> Option<OsString> {
        let value = std::env::var_os(name).or_else(|| self.inherited(name));
        value.filter(|value| !value.is_empty())
    }
}

#[cfg(target_os = "linux")]
impl Environment {
    fn of_nearest_ancestor_in_a_run() -> Option<Self> {
        let mut pid = std::os::unix::process::parent_id();
        while pid != 0 {
            let theirs = Self(std::fs::read(format!("/proc/{pid}/environ")).ok()?);
            if theirs.inherited(env::RUN).is_some() {
                return Some(theirs);
            }
            // `pid (name) state parent …`, where the name may hold anything.
            let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
            let stat = String::from_utf8_lossy(&stat);
            pid = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        }
        None
    }

    fn inherited(&self, name: &str) -> Option<OsString> {
        let mut assignments = self.0.split(|&byte| byte == 0);
        let value = assignments.find_map(|it| it.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        Some(std::os::unix::ffi::OsStringExt::from_vec(value?.to_vec()))
    }
}

/// Only Linux shows one process the variables of another.
#[cfg(not(target_os = "linux"))]
impl Environment {
    fn of_nearest_ancestor_in_a_run() -> Option<Self> {
        None
    }

    fn inherited(&self, _: &str) -> Option<OsString> {
        debug_assert!(self.0.is_empty());
        None
    }
}
