//! Processes that we did not start ourselves: a command's descendants, and the writers of a log.

use std::path::Path;
use std::process::Command;

/// Marks the processes of one command, so that even an orphan in a session of its own is found.
const JOB_VARIABLE: &str = "DEBUG_PROBE_JOB";

/// One command that we may have to end, with all that it starts.
pub struct Job {
    id: String,
}

impl Job {
    pub fn new() -> Self {
        Self {
            id: format!("{:016x}", fastrand::u64(..)),
        }
    }

    pub fn mark(&self, command: &mut Command) {
        command.env(JOB_VARIABLE, &self.id);
    }

    pub fn set_apart(&self, command: &mut Command) {
        self.mark(command);
        #[cfg(unix)]
        super::unix::in_own_group(command);
    }

    /// Kills the command, whose process is `leader`, and every descendant.
    #[cfg(unix)]
    pub fn kill(&self, leader: u32) {
        use rustix::process::Signal;

        use super::unix::{send, send_to_group};

        // Each is stopped first, so that none can fork, or orphan its children, while we look.
        let mark = format!("{JOB_VARIABLE}={}", self.id);
        let mut found = Vec::new();
        let mut new = vec![leader];
        while !new.is_empty() {
            for &id in &new {
                send(id, Signal::STOP);
            }
            found.append(&mut new);
            for Entry { id, parent, .. } in table() {
                if !found.contains(&id) && (found.contains(&parent) || has_variable(id, &mark)) {
                    new.push(id);
                }
            }
        }
        send_to_group(leader, Signal::KILL);
        for id in found {
            send(id, Signal::KILL);
        }
    }

    #[cfg(not(unix))]
    pub fn kill(&self, leader: u32) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &leader.to_string()])
            .output();
    }
}

/// Whether a descendant of this process is a compiler or a build script. Windows does not tell.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_compiling(leader: u32) -> bool {
    #[cfg(unix)]
    {
        let table = table();
        let parent_of = |id: &u32| Some(table.iter().find(|it| it.id == *id)?.parent);
        let is_ours = |entry: &Entry| {
            let ancestors = std::iter::successors(Some(entry.parent), parent_of);
            ancestors.take(table.len()).any(|id| id == leader)
        };
        let builds = |entry: &&Entry| {
            ["rustc", "sccache"].contains(&&*entry.name) || entry.name.starts_with("build-script-")
        };
        table.iter().filter(builds).any(is_ours)
    }
    #[cfg(not(unix))]
    false
}

#[cfg(unix)]
struct Entry {
    id: u32,
    parent: u32,
    /// The start of its program's file name.
    name: String,
}

#[cfg(target_os = "linux")]
fn table() -> Vec<Entry> {
    let entry = |folder: std::path::PathBuf| {
        let id = folder.file_name()?.to_str()?.parse().ok()?;
        let stat = std::fs::read(folder.join("stat")).ok()?;
        // `id (name) state parent …`, where the name may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        Some(Entry {
            id,
            parent: rest.split(' ').nth(1)?.parse().ok()?,
            name: name.into(),
        })
    };
    let folders = crate::host::files::entries("/proc".as_ref());
    folders.into_iter().filter_map(entry).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn table() -> Vec<Entry> {
    let entry = |line: &str| {
        let mut numbers = line.split_whitespace().map(|word| word.parse().ok());
        Some(Entry {
            id: numbers.next()??,
            parent: numbers.next()??,
            name: line.rsplit(['/', ' ']).next()?.into(),
        })
    };
    let listing = ps(&["-A", "-o", "pid=", "-o", "ppid=", "-o", "comm="]);
    listing.lines().filter_map(entry).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn ps(args: &[&str]) -> String {
    let stdout = Command::new("ps").args(args).output().map(|it| it.stdout);
    String::from_utf8_lossy(&stdout.unwrap_or_default()).into_owned()
}

/// Only Linux tells.
#[cfg(unix)]
fn has_variable(id: u32, assignment: &str) -> bool {
    let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    let mut assignments = environment.split(|&byte| byte == 0);
    assignments.any(|found| found == assignment.as_bytes())
}

/// The programs that are running with `NAME=value` in their environment. Only Linux tells.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn programs_with_variable(assignment: &str) -> Vec<std::path::PathBuf> {
    #[cfg(target_os = "linux")]
    return (table().into_iter())
        .filter(|entry| has_variable(entry.id, assignment))
        .filter_map(|entry| std::fs::read_link(format!("/proc/{}/exe", entry.id)).ok())
        .collect();
    #[cfg(not(target_os = "linux"))]
    return Vec::new();
}

/// Whether the process with this id is running this program now. Windows does not tell.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_running(id: u64, program: &Path) -> bool {
    #[cfg(target_os = "linux")]
    return std::fs::read_link(format!("/proc/{id}/exe")).is_ok_and(|found| {
        let found = found.to_string_lossy();
        Path::new(found.trim_end_matches(" (deleted)")) == program
    });
    #[cfg(all(unix, not(target_os = "linux")))]
    return u32::try_from(id).is_ok_and(super::unix::exists)
        && Path::new(ps(&["-p", &id.to_string(), "-o", "comm="]).trim()).file_name()
            == program.file_name();
    #[cfg(not(unix))]
    return false;
}
