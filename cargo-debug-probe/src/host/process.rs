//! Runs the user's command, in the foreground or in the background.

mod clock;
mod others;
mod output;
mod signals;
#[cfg(unix)]
mod unix;

use std::ffi::OsString;
use std::fmt;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use self::clock::Clock;
use self::others::Job;
pub use self::others::{is_running, programs_with_variable};
use self::output::{Pipes, Stream};
pub use self::signals::{defer_interrupts, die_by, interrupted};
use crate::exit::problem;

/// A command of the user's, and how to run it.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The program, then its arguments.
    pub command: Vec<OsString>,
    /// By default, ours.
    pub cwd: Option<PathBuf>,
    /// Added to our own environment.
    pub env: Vec<(OsString, OsString)>,
    pub mode: Mode,
    /// The file that a command in the background reads as its stdin.
    pub stdin: Option<PathBuf>,
    /// The time limit leaves out the time in which it runs a compiler.
    pub spares_build: bool,
}

/// Where to start a process, in place of where we are.
pub struct Surroundings {
    pub cwd: PathBuf,
    /// Added to our own environment.
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// The terminal, stdin and signals pass through. Output that does not go to a terminal is also
    /// kept. At the time limit, the command is ended with all its descendants.
    Foreground {
        stdout_to_stderr: bool,
        timeout: Option<Duration>,
    },
    /// It does not get our stdin, and output is only kept. At the time limit, or on Ctrl-C, the
    /// command is ended with all its descendants. Several may run at once.
    Background { timeout: Option<Duration> },
}

impl Mode {
    pub fn timeout(self) -> Option<Duration> {
        match self {
            Self::Foreground { timeout, .. } | Self::Background { timeout } => timeout,
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: Status,
    pub duration: Duration,
    /// The last few megabytes of stdout and stderr together, without colours and not redacted.
    pub output: Option<String>,
    /// The same of stdout alone, where it had a pipe apart from that of stderr.
    pub stdout: Option<String>,
    /// Whether the start of the output was not kept.
    pub is_cut: bool,
}

impl Launch {
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>, mode: Mode) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            cwd: None,
            env: Vec::new(),
            mode,
            stdin: None,
            spares_build: false,
        }
    }

    /// A command line for the system's shell.
    pub fn shell(line: &str, mode: Mode) -> Self {
        if cfg!(windows) {
            Self::new(["cmd", "/C", line], mode)
        } else {
            Self::new(["sh", "-c", line], mode)
        }
    }

    /// The command as text.
    pub fn words(&self) -> Vec<String> {
        self.command
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    }

    /// Runs the command to its end. A child that outlives it is not waited for.
    pub fn run(&self) -> Result<Finished> {
        let mut pipes = Pipes::default();
        let started = Instant::now();
        let job = Job::new();
        let child = self.spawn(&mut pipes, &job)?;
        let status = self.wait(child, &job);
        let duration = started.elapsed();
        let status = status.context("cannot wait for the command")?;
        let kept = pipes.finish();
        Ok(Finished {
            status,
            duration,
            output: kept.both,
            stdout: kept.stdout,
            is_cut: kept.is_cut,
        })
    }

    fn wait(&self, mut child: Child, job: &Job) -> io::Result<Status> {
        let (wake, woken) = mpsc::channel();
        let id = child.id();
        let interrupt = wake.clone();
        let _watch = match self.mode {
            Mode::Foreground { .. } => signals::forward_to(id),
            Mode::Background { .. } => {
                let stop = move || drop(interrupt.send(Wake::Interrupted));
                signals::on_interrupt(id, Box::new(stop))
            }
        };
        let waiter = thread::spawn(move || drop(wake.send(Wake::Ended(child.wait()))));
        let is_paused = || self.spares_build && others::is_compiling(id);
        let status = match Clock::new(self.mode.timeout(), &is_paused).wait_for(&woken) {
            Some(Wake::Ended(status)) => return status.map(status_of),
            Some(Wake::Interrupted) => Status::Interrupted,
            None => Status::TimedOut,
        };
        job.kill(id);
        let _ = waiter.join();
        Ok(status)
    }

    fn spawn(&self, pipes: &mut Pipes, job: &Job) -> Result<Child> {
        let Some((program, args)) = self.command.split_first() else {
            return Err(problem(
                "no command was given",
                "put it after `--`, as in `-- cargo test`",
            ));
        };
        let mut command = Command::new(program);
        match args {
            // `cmd` reads its line by rules of its own, and would take our quoting for text.
            #[cfg(windows)]
            [flag, line] if program == "cmd" && flag == "/C" => {
                std::os::windows::process::CommandExt::raw_arg(command.arg(flag), line)
            }
            _ => command.args(args),
        };
        command.envs(self.env.iter().map(|(name, value)| (name, value)));
        match self.mode {
            Mode::Background { .. } => job.set_apart(&mut command),
            Mode::Foreground { timeout, .. } if timeout.is_some() => job.mark(&mut command),
            Mode::Foreground { .. } => {}
        }
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        connect(&mut command, self.mode, pipes)
            .context("cannot make a pipe for the command's output")?;
        if let Some(path) = &self.stdin {
            command.stdin(fs_err::File::open(path)?.into_file());
        }
        command.spawn().map_err(|error| {
            problem(
                format!("cannot start `{}`: {error}", program.display()),
                "give the program and its arguments as separate words; for shell syntax use \
                 `sh -c '…'`",
            )
        })
    }
}

/// Decides where the command's stdout and stderr go. A terminal stays a terminal, so that the
/// command keeps its colours and its progress bars.
fn connect(command: &mut Command, mode: Mode, pipes: &mut Pipes) -> io::Result<()> {
    let mut share = |command: &mut Command, stream| {
        let pipe = pipes.open(stream)?;
        command.stdout(pipe.try_clone()?).stderr(pipe);
        Ok(())
    };
    let Mode::Foreground {
        stdout_to_stderr, ..
    } = mode
    else {
        return share(command.stdin(Stdio::null()), Stream::Nowhere);
    };
    let stderr_is_terminal = io::stderr().is_terminal();
    // One pipe for both keeps their order, which two would not.
    if !stderr_is_terminal && (stdout_to_stderr || output::stdout_is_stderr()) {
        return share(command, Stream::Stderr);
    }
    if stdout_to_stderr {
        command.stdout(io::stderr());
    } else if !io::stdout().is_terminal() {
        command.stdout(pipes.open(Stream::Stdout)?);
    }
    if !stderr_is_terminal {
        command.stderr(pipes.open(Stream::Stderr)?);
    }
    Ok(())
}

enum Wake {
    Ended(io::Result<ExitStatus>),
    Interrupted,
}

/// Up to `limit` bytes of what a program makes of this input, or `None` if it cannot be run.
pub fn filter(program: &str, args: &[&str], input: &[u8], limit: u64) -> Option<Vec<u8>> {
    let mut child = Command::new(program)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let mut stdin = child.stdin.take()?;
    let stdout = child.stdout.take()?;
    let mut output = Vec::new();
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        let read = stdout.take(limit).read_to_end(&mut output);
        let _ = child.kill();
        let _ = child.wait();
        read.ok()
    })?;
    Some(output)
}

pub(super) fn status_of(status: ExitStatus) -> Status {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Status::Signalled(signal);
    }
    Status::Exited(status.code().unwrap_or(1))
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Exited(i32),
    Signalled(i32),
    /// We ended it, at its time limit.
    TimedOut,
    /// We ended it, because the user asked us to stop.
    Interrupted,
}

impl Status {
    /// How a command in the foreground ends when the user interrupts it.
    pub const CTRL_C: Self = Self::Signalled(2);

    /// Whether the time limit or Ctrl-C ended the command.
    pub fn is_a_stop(self) -> bool {
        matches!(self, Self::TimedOut | Self::CTRL_C)
    }

    pub fn success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit status {code}"),
            Self::Signalled(signal) => write!(f, "signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}
