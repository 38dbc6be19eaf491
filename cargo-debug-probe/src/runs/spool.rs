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

use anyhow::{Context, Result, anyhow};
use debug_probe::__cli::env;
use debug_probe::__cli::spool::{OPEN_SIGN, Reader};

use crate::exit::problem;

/// Short enough for `tail -f`, and long enough to leave the processors to a program that is racing.
const PAUSE: Duration = Duration::from_millis(10);
/// The file that a live collector keeps locked.
const LOCK: &str = "lock";

/// Collects the records of every process that is started with [`Collector::env`].
pub struct Collector {
    log: PathBuf,
    dir: PathBuf,
    run: String,
    /// Dropping the sender stops the thread.
    worker: Option<(mpsc::Sender<()>, JoinHandle<Reader>)>,
    _lock: File,
}

impl Collector {
    /// Records are appended to `log`, which is created if it is missing.
    pub fn start(log: &Path, dir: &Path) -> Result<Self> {
        let (log, dir) = (std::path::absolute(log)?, std::path::absolute(dir)?);
        recover(&log, &dir)?;
        create_log(&log).with_context(|| format!("cannot write the log `{}`", log.display()))?;
        fs_err::create_dir_all(&dir)?;
        let (lock, _) = fs_err::File::create(dir.join(LOCK))?.into_parts();
        if is_held(&lock) {
            let message = format!("another run is recording in `{}`", dir.display());
            return Err(problem(
                message,
                "wait for it to end, or give this run another `--name`",
            ));
        }
        fs_err::File::create(dir.join(OPEN_SIGN))?;

        let mut reader = Reader::new(&dir, &log);
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut pause = PAUSE;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = if reader.round(&has_ended) {
                    Duration::ZERO
                } else {
                    PAUSE
                };
            }
            reader
        })?;
        let run = format!("{:016x}", fastrand::u64(..));
        Ok(Self {
            log,
            dir,
            run,
            worker: Some((stop, thread)),
            _lock: lock,
        })
    }

    /// The variables that send a process's records here.
    pub fn env(&self) -> Vec<(&'static str, OsString)> {
        vec![
            (env::LOG, self.log.clone().into()),
            (env::SPOOL, self.dir.clone().into()),
            (env::RUN, self.run.clone().into()),
        ]
    }

    /// Completes the log and removes the spool. A process that is still running goes on by
    /// appending to the log.
    pub fn finish(mut self) -> Result<()> {
        self.stop()
    }

    fn stop(&mut self) -> Result<()> {
        let Some((stop, thread)) = self.worker.take() else {
            return Ok(());
        };
        drop(stop);
        let reader = thread
            .join()
            .map_err(|_| anyhow!("failed to collect the records in `{}`", self.dir.display()))?;
        close(reader, &self.dir);
        Ok(())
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

/// The folder may be gone already, and a process that is just starting may leave a file that holds
/// no record.
fn close(reader: Reader, dir: &Path) {
    let _ = fs_err::remove_file(dir.join(OPEN_SIGN));
    reader.finish();
    let _ = fs_err::remove_dir_all(dir);
}

/// Takes the lock if it is free. A file system without locks counts as free.
fn is_held(lock: &File) -> bool {
    matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
}

fn create_log(log: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(log.with_file_name(""))?;
    debug_probe::__cli::spool::private()
        .append(true)
        .create(true)
        .open(log)
        .map(drop)
}

#[cfg(unix)]
fn has_ended(pid: u32) -> bool {
    let pid = i32::try_from(pid)
        .ok()
        .and_then(rustix::process::Pid::from_raw);
    pid.is_none_or(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

/// Without mappings no process joins the spool.
#[cfg(not(unix))]
fn has_ended(_pid: u32) -> bool {
    false
}
