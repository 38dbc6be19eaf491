//! Passes a command's output on as it comes, and keeps the end of it.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

const KEPT_BYTES: usize = 4 << 20;

/// We write this to each pipe once the command has ended. End of file would come only when the last
/// child that inherited the pipe has gone, which for a daemon is never.
const END_MARK: &[u8] = b"\0\xff\0debug-probe: end of output\0\xff\0";

/// Where output goes on to.
#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
    Nowhere,
}

/// The pipes that a command writes to, each with a thread that empties it.
#[derive(Default)]
pub struct Pipes {
    shared: Arc<Shared>,
    pumps: Vec<(PipeWriter, JoinHandle<()>)>,
}

#[derive(Default)]
struct Shared {
    ended: AtomicBool,
    kept: Mutex<VecDeque<u8>>,
}

impl Pipes {
    /// A pipe for the command to write to.
    pub fn open(&mut self, stream: Stream) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        let pump = Pump {
            reader,
            stream,
            shared: Arc::clone(&self.shared),
        };
        // A pump that fails closes its pipe, so the command learns that its reader has gone, as it
        // would without us.
        self.pumps
            .push((writer.try_clone()?, thread::spawn(move || drop(pump.run()))));
        Ok(writer)
    }

    /// Waits until all that the command wrote has been passed on.
    pub fn finish(self) -> Option<String> {
        if self.pumps.is_empty() {
            return None;
        }
        self.shared.ended.store(true, Ordering::SeqCst);
        for (mut writer, pump) in self.pumps {
            let _ = writer.write_all(END_MARK);
            drop(writer);
            let _ = pump.join();
        }
        let mut kept = self
            .shared
            .kept
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(kept.make_contiguous());
        Some(anstream::adapter::strip_str(&text).to_string())
    }
}

struct Pump {
    reader: PipeReader,
    stream: Stream,
    shared: Arc<Shared>,
}

impl Pump {
    fn run(mut self) -> io::Result<()> {
        let mut chunk = vec![0; 64 << 10];
        let mut pending = Vec::new();
        loop {
            let read = match self.reader.read(&mut chunk) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) => return self.pass_on(&pending),
                read => read?,
            };
            pending.extend_from_slice(&chunk[..read]);
            if !self.shared.ended.load(Ordering::SeqCst) {
                self.pass_on(&pending)?;
                pending.clear();
            } else if let Some(mark) = memchr::memmem::find(&pending, END_MARK) {
                pending.drain(mark..mark + END_MARK.len());
                self.pass_on(&pending)?;
                return self.hand_over();
            }
        }
    }

    fn pass_on(&self, bytes: &[u8]) -> io::Result<()> {
        let mut kept = self
            .shared
            .kept
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
        drop(kept);
        match self.stream {
            Stream::Stdout => io::stdout()
                .write_all(bytes)
                .and_then(|()| io::stdout().flush()),
            Stream::Stderr => io::stderr().write_all(bytes),
            Stream::Nowhere => Ok(()),
        }
    }

    /// A child that outlives the command would die of a closed pipe when we exit, so `cat` takes
    /// our place.
    #[cfg(unix)]
    fn hand_over(self) -> io::Result<()> {
        use std::process::{Command, Stdio};

        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let mut pipe = [PollFd::new(&self.reader, PollFlags::IN)];
        poll(
            &mut pipe,
            Some(&Timespec {
                tv_sec: 0,
                tv_nsec: 20_000_000,
            }),
        )?;
        let all_writers_gone = pipe[0].revents().contains(PollFlags::HUP);
        if all_writers_gone && rustix::io::ioctl_fionread(&self.reader)? == 0 {
            return Ok(());
        }
        let onward = match self.stream {
            Stream::Stdout => io::stdout().into(),
            Stream::Stderr => io::stderr().into(),
            Stream::Nowhere => Stdio::null(),
        };
        Command::new("cat")
            .stdin(self.reader)
            .stdout(onward)
            .stderr(Stdio::null())
            .spawn()
            .map(drop)
    }

    #[cfg(not(unix))]
    fn hand_over(self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether our stdout and stderr are one file or pipe, as after `2>&1`.
#[cfg(unix)]
pub fn stdout_is_stderr() -> bool {
    match (
        rustix::fs::fstat(io::stdout()),
        rustix::fs::fstat(io::stderr()),
    ) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

#[cfg(not(unix))]
pub fn stdout_is_stderr() -> bool {
    false
}
