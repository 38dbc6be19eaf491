//! The terminal: results on stdout; status, warnings and progress on stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::cli::{MessageFormat, Misuse, OutputFlags};
use crate::exit::Problem;
use crate::render::{BAD, GOOD, Message, NOTE, WARN};

pub struct Console {
    pub format: MessageFormat,
    quiet: bool,
    closed: AtomicBool,
    lost: AtomicBool,
}

#[derive(Serialize)]
struct Line<'a, M> {
    reason: &'static str,
    #[serde(flatten)]
    message: &'a M,
}

#[derive(Serialize)]
struct Failure<'a> {
    error: &'a str,
    help: Option<&'a str>,
}

impl Console {
    pub fn new(flags: &OutputFlags) -> Self {
        match flags.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        Self {
            format: flags.message_format,
            quiet: flags.quiet,
            closed: false.into(),
            lost: false.into(),
        }
    }

    pub fn is_json(&self) -> bool {
        self.format == MessageFormat::Json
    }

    /// Whether a result that only says "all is well" should go unsaid, as it should in a hook.
    pub fn is_quiet(&self) -> bool {
        self.quiet && !self.is_json()
    }

    /// Prints one result, in the format that the user chose.
    pub fn emit<M: Message>(&self, message: &M) {
        if self.is_json() {
            return self.json(M::REASON, message);
        }
        let mut text = String::new();
        let _ = message.human(&mut text);
        let mut out = anstream::stdout().lock();
        self.note(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }

    /// Prints exactly these bytes on stdout.
    pub fn raw(&self, bytes: &[u8]) {
        let mut out = io::stdout().lock();
        self.note(out.write_all(bytes).and_then(|()| out.flush()));
    }

    /// Whether stdout has stopped taking output, so that a long listing can stop too.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Whether results were lost for another reason than a reader that had seen enough.
    pub fn lost_output(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    /// A status line like cargo's: `    Checking semver`.
    pub fn status(&self, verb: &str, what: impl Display) {
        if !self.quiet {
            say(format_args!("{GOOD}{verb:>12}{GOOD:#} {what}"));
        }
    }

    pub fn warn(&self, what: impl Display) {
        say(format_args!("{WARN}warning{WARN:#}: {what}"));
    }

    /// The next step, after a command has finished.
    pub fn hint(&self, what: impl Display) {
        if !self.quiet {
            say(format_args!("{NOTE}next{NOTE:#}: {what}"));
        }
    }

    /// A progress bar, drawn only on a terminal and cleared when dropped.
    pub fn progress(&self, verb: &'static str, total: u64) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        let style =
            ProgressStyle::with_template("{prefix:>12.cyan.bold} [{bar:28}] {percent}% {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressBar::new(total)
            .with_style(style.progress_chars("=> "))
            .with_prefix(verb)
    }

    /// Reports the error that ended a command. JSON output still ends with a summary.
    pub fn failure(&self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        let help = error
            .downcast_ref::<Problem>()
            .map(|problem| problem.help.as_str());
        say(format_args!("{BAD}error{BAD:#}: {message}"));
        if let Some(help) = help {
            say(format_args!("{NOTE}help{NOTE:#}: {help}"));
        }
        if self.is_json() {
            self.json(
                "summary",
                &Failure {
                    error: &message,
                    help,
                },
            );
        }
    }

    /// Prints the help or the usage error, and exits. JSON output still ends with a summary.
    pub fn exit_with(misuse: &Misuse) -> ! {
        if misuse.wants_json && misuse.error.use_stderr() {
            let text = misuse.error.to_string();
            let error = text
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            let failure = Failure {
                error,
                help: Some("`--help` lists the arguments"),
            };
            Self::new(&OutputFlags::default()).json("summary", &failure);
        }
        misuse.error.exit()
    }

    fn json(&self, reason: &'static str, message: &impl Serialize) {
        match serde_json::to_string(&Line { reason, message }) {
            Ok(line) => self.raw((line + "\n").as_bytes()),
            Err(error) => self.note(Err(error.into())),
        }
    }

    fn note(&self, written: io::Result<()>) {
        let Err(error) = written else { return };
        self.closed.store(true, Ordering::Relaxed);
        if error.kind() != io::ErrorKind::BrokenPipe && !self.lost.swap(true, Ordering::Relaxed) {
            say(format_args!(
                "{BAD}error{BAD:#}: cannot write the result to stdout: {error}"
            ));
        }
    }
}

/// With stderr gone there is nowhere left to complain, so a failure is dropped.
fn say(line: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}
