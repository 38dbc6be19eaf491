//! The terminal: results on stdout; status, warnings and progress on stderr.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, ColorChoice, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::exit::Problem;
use crate::text::style::{BAD, GOOD, NOTE, WARN};
use crate::text::{inert, shell};

/// How results and status are printed.
#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Output options")]
pub struct OutputFlags {
    /// How to print results
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    pub message_format: MessageFormat,
    /// When to use colour
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
    /// Print no status, progress or hints
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Text for people
    #[default]
    Human,
    /// One JSON object a line; the last has the reason "summary"
    Json,
    /// GitHub Actions annotations from `check`; text from other commands
    Github,
}

/// A result on stdout. Its fields are the JSON keys, after `reason`.
pub trait Message: Serialize {
    /// A command's last message keeps this default.
    const REASON: &'static str = "summary";

    /// Writes the text for people, in whole lines. Styles are dropped where colour is off.
    fn human(&self, out: &mut String) -> fmt::Result;
}

pub struct Console {
    pub format: MessageFormat,
    quiet: bool,
    warns: bool,
    /// The `--manifest-path` that a suggested command must repeat, to mean the same workspace.
    manifest: Option<PathBuf>,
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
            warns: true,
            manifest: None,
            closed: false.into(),
            lost: false.into(),
        }
    }

    /// A console that shows no status and no warnings, for one command's use of another.
    pub fn hidden() -> Self {
        Self {
            format: MessageFormat::Human,
            quiet: true,
            warns: false,
            manifest: None,
            closed: false.into(),
            lost: false.into(),
        }
    }

    pub fn for_manifest(self, manifest: Option<PathBuf>) -> Self {
        Self { manifest, ..self }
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
        self.styled(&text);
    }

    fn styled(&self, text: &str) {
        let mut out = anstream::stdout().lock();
        self.check_written(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }

    /// Prints exactly these bytes on stdout.
    pub fn raw(&self, bytes: &[u8]) {
        let mut out = io::stdout().lock();
        self.check_written(out.write_all(bytes).and_then(|()| out.flush()));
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
        if self.warns {
            say(format_args!("{WARN}warning{WARN:#}: {what}"));
        }
    }

    /// Whole lines for a person, from a command whose stdout belongs to another.
    pub fn aside(&self, lines: &str) {
        if !self.quiet && !lines.is_empty() {
            say(format_args!("{}", lines.trim_end()));
        }
    }

    /// The next step, after a command has finished.
    pub fn hint(&self, what: impl Display) {
        if !self.quiet {
            let advice = self.advice(&what.to_string());
            say(format_args!("{NOTE}next{NOTE:#}: {advice}"));
        }
    }

    /// Makes the commands in some advice safe to print, and right for this workspace.
    fn advice(&self, text: &str) -> String {
        const OURS: &str = "`cargo debug-probe ";
        let text = match &self.manifest {
            Some(path) => {
                let path = shell::quoted(&path.to_string_lossy());
                text.replace(OURS, &format!("{OURS}--manifest-path {path} "))
            }
            None => text.to_owned(),
        };
        Vec::from_iter(text.lines().map(inert)).join("\n")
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
            say(format_args!("{NOTE}help{NOTE:#}: {}", self.advice(help)));
        }
        if self.is_json() {
            self.json_failure(&message, help);
        }
    }

    /// The summary that ends JSON output after an error.
    pub fn json_failure(&self, error: &str, help: Option<&str>) {
        self.json("summary", &Failure { error, help });
    }

    fn json(&self, reason: &'static str, message: &impl Serialize) {
        match serde_json::to_string(&Line { reason, message }) {
            Ok(line) => self.raw((line + "\n").as_bytes()),
            Err(error) => self.check_written(Err(error.into())),
        }
    }

    /// A reader that has seen enough, such as `head`, is no error. Any other failure is said once.
    fn check_written(&self, written: io::Result<()>) {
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
fn say(line: fmt::Arguments<'_>) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}
