//! Passes a command's output on as it comes, and keeps the end of it.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::text::style::unstyled;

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
    both: Tail,
    stdout: Tail,
}

/// The last bytes that were written.
#[derive(Default)]
struct Tail {
    bytes: Mutex<VecDeque<u8>>,
    is_cut: AtomicBool,
}

impl Tail {
    fn add(&self, bytes: &[u8]) {
        let mut kept = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        self.is_cut.fetch_or(excess > 0, Ordering::SeqCst);
        kept.drain(..excess);
    }

    /// Without colours. A byte that is not UTF-8 is written as `\xff`.
    fn text(&self) -> String {
        let mut kept = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = String::new();
        for chunk in kept.make_contiguous().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().escape_ascii().map(char::from));
        }
        unstyled(&text)
    }
}

/// The end of what a command wrote.
#[derive(Default)]
pub struct Kept {
    /// `None` where we had no pipe to read.
    pub both: Option<String>,
    /// Set where stdout and stderr had a pipe each, which leaves their order in `both` to chance.
    pub stdout: Option<String>,
    pub is_cut: bool,
}

impl Pipes {
    /// A pipe for the command to write to.
    pub fn open(&mut self, stream: Stream) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        let pump = Pump {
            // A command in the foreground goes on if we are killed.
            standby: match stream {
                Stream::Stdout | Stream::Stderr => Standby::start(&reader, stream).ok(),
                Stream::Nowhere => None,
            },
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
    pub fn finish(self) -> Kept {
        let pipes = self.pumps.len();
        self.shared.ended.store(true, Ordering::SeqCst);
        for (mut writer, pump) in self.pumps {
            let _ = writer.write_all(END_MARK);
            drop(writer);
            let _ = pump.join();
        }
        Kept {
            both: (pipes > 0).then(|| self.shared.both.text()),
            stdout: (pipes > 1).then(|| self.shared.stdout.text()),
            is_cut: self.shared.both.is_cut.load(Ordering::SeqCst),
        }
    }
}

struct Pump {
    reader: PipeReader,
    stream: Stream,
    shared: Arc<Shared>,
    #[cfg_attr(not(unix), expect(dead_code))]
    standby: Option<Standby>,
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
        self.shared.both.add(bytes);
        match self.stream {
            Stream::Stdout => {
                self.shared.stdout.add(bytes);
                io::stdout().write_all(bytes)?;
                io::stdout().flush()
            }
            Stream::Stderr => io::stderr().write_all(bytes),
            Stream::Nowhere => Ok(()),
        }
    }

    /// Leaves the pipe to the standby, if a child has outlived the command.
    #[cfg(unix)]
    fn hand_over(self) -> io::Result<()> {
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
        match self.standby {
            Some(standby) => standby.take_over(),
            None => Standby::start(&self.reader, self.stream)?.take_over(),
        }
        Ok(())
    }

    #[cfg(not(unix))]
    fn hand_over(self) -> io::Result<()> {
        Ok(())
    }
}

/// A process that empties a pipe once we no longer do. Without it, whoever still writes there would
/// die of a closed pipe. Dropping it dismisses it.
struct Standby {
    /// `None` once it has taken over.
    process: Option<Child>,
    /// It waits for this to close, which also happens when we are killed.
    _alive: PipeWriter,
}

impl Standby {
    fn start(pipe: &PipeReader, stream: Stream) -> io::Result<Self> {
        if !cfg!(unix) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let (waiting, alive) = io::pipe()?;
        let onward = match stream {
            Stream::Stdout => io::stdout().into(),
            Stream::Stderr => io::stderr().into(),
            Stream::Nowhere => Stdio::null(),
        };
        let mut command = Command::new("sh");
        command
            .args(["-c", "read -r line <&2; exec cat 2>/dev/null"])
            .stdin(pipe.try_clone()?)
            .stdout(onward)
            .stderr(waiting);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self {
            process: Some(command.spawn()?),
            _alive: alive,
        })
    }

    #[cfg(unix)]
    fn take_over(mut self) {
        self.process = None;
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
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
