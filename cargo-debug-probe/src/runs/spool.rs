//! Turns the spool that probed processes write into the log, while they run or after we were
//! killed.
//!
//! The spool's layout, and the code that reads it, are in the runtime.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow};
use debug_probe::__cli::env;
use debug_probe::__cli::spool::{Collected, LOCK, OPEN_SIGN, PACE_SIGN, Reader};

use super::shorten;
use crate::exit::problem;
use crate::host::files;

/// Short enough for `tail -f`, and long enough to leave the processors to a program that is racing.
const PAUSE: Duration = Duration::from_millis(10);

/// Collects the records of every process that is started with [`Collector::env`].
pub struct Collector {
    log: PathBuf,
    dir: PathBuf,
    /// `None` once it has stopped.
    worker: Option<Worker>,
    _lock: File,
}

/// How large a log may get, and what becomes of it then.
#[derive(Clone, Copy, Default)]
pub struct LogLimit {
    /// Without this, it is that of the environment.
    pub bytes: Option<u64>,
    /// The middle is taken out, and not the end.
    pub keeps_tail: bool,
}

/// The thread that copies records from the spool to the log.
struct Worker {
    /// Dropping this stops the thread.
    stop: mpsc::Sender<()>,
    thread: JoinHandle<Reader>,
}

impl Collector {
    /// Records are appended to `log`, which is created if it is missing.
    pub fn start(log: &Path, dir: &Path, limit: LogLimit) -> Result<Self> {
        let log = std::path::absolute(log)?;
        let dir = std::path::absolute(dir)?;
        recover(&log, &dir)?;
        files::create_log(&log)?;
        files::create_folder(&dir)?;
        let lock = files::create_empty(&dir.join(LOCK))?;
        if is_held(&lock) {
            let message = format!("another run is recording in `{}`", dir.display());
            return Err(problem(
                message,
                "wait for it to end, or give this run another `--name`",
            ));
        }
        files::create_empty(&dir.join(OPEN_SIGN))?;
        let mut reader = Reader::new(&dir, &log, limit.bytes);
        if limit.keeps_tail {
            files::create_empty(&dir.join(PACE_SIGN))?;
            reader.keep_tail(shorten::make_room);
        }
        let worker = Worker::start(reader)?;
        Ok(Self {
            log,
            dir,
            worker: Some(worker),
            _lock: lock,
        })
    }

    /// The variables that send a process's records here.
    pub fn env(&self) -> [(OsString, OsString); 2] {
        [
            (env::LOG.into(), self.log.clone().into()),
            (env::SPOOL.into(), self.dir.clone().into()),
        ]
    }

    /// Completes the log and removes the spool. A process that is still running goes on by
    /// appending to the log.
    pub fn finish(mut self) -> Result<Collected> {
        self.stop()
    }

    fn stop(&mut self) -> Result<Collected> {
        let Some(Worker { stop, thread }) = self.worker.take() else {
            return Ok(Collected::default());
        };
        drop(stop);
        let reader = thread
            .join()
            .map_err(|_| anyhow!("failed to collect the records in `{}`", self.dir.display()))?;
        Ok(close(reader, &self.dir))
    }
}

impl Worker {
    fn start(mut reader: Reader) -> Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut pause = PAUSE;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let is_busy = reader.round(&has_ended);
                pause = if is_busy { Duration::ZERO } else { PAUSE };
            }
            reader
        })?;
        Ok(Self { stop, thread })
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        // Whatever made the caller leave early is the error to report. A spool that stays is
        // recovered later.
        let _ = self.stop();
    }
}

/// Adds to `log` what a collector that was killed has left in `dir`. A collector that is at work is
/// left alone.
pub fn recover(log: &Path, dir: &Path) -> Result<()> {
    let lock = match fs_err::File::open(dir.join(LOCK)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        lock => lock?.into_parts().0,
    };
    if !is_held(&lock) {
        close(Reader::resume(dir, log), dir);
    }
    Ok(())
}

/// Whether a collector is at work in `dir`.
pub fn is_collecting(dir: &Path) -> bool {
    File::open(dir.join(LOCK)).is_ok_and(|lock| is_held(&lock))
}

/// Reads the last records and removes the spool.
///
/// Failing to remove it is no error: the folder may be gone already, and a process that is just
/// starting may leave a file in it that holds no record.
fn close(reader: Reader, dir: &Path) -> Collected {
    let _ = files::delete(&dir.join(OPEN_SIGN));
    let collected = reader.finish();
    let _ = files::delete(dir);
    collected
}

/// Takes the lock if it is free. A file system without locks counts as free.
fn is_held(lock: &File) -> bool {
    matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
}

#[cfg(unix)]
fn has_ended(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};

    match i32::try_from(pid).ok().and_then(Pid::from_raw) {
        Some(pid) => test_kill_process(pid) == Err(rustix::io::Errno::SRCH),
        None => true,
    }
}

/// Only on Unix do processes write to the spool, so there is none to ask about.
#[cfg(not(unix))]
fn has_ended(_pid: u32) -> bool {
    false
}
