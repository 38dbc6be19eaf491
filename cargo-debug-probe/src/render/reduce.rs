//! What `reduce` ended with: the input, and where its run departs from that of one that passes.

use std::fmt::{self, Write};
use std::path::Path;

use debug_probe::__cli::Redactor;
use serde::{Serialize, Serializer};

use super::diff::excerpt::Excerpts;
use super::failure;
use super::pair::{Compared, Keys};
use crate::compare::Pair;
use crate::failure::Failure;
use crate::host::console::Message;
use crate::reduce::{Conclusion, Reduced};
use crate::text::style::{BAD, BOLD, GOOD, WARN};
use crate::text::{count, inert};

const WIDTH: usize = 100;

pub struct Report<'a> {
    pub reduced: &'a Reduced,
    pub bytes_before: usize,
    pub output: &'a Path,
    /// The inputs are shown through it.
    pub redactor: &'a Redactor,
    pub compared: Option<&'a Compared<'a>>,
    /// Why there is no comparison.
    pub not_compared: Option<String>,
}

/// The keys of the JSON, which `docs/reference/reduce.md` describes.
#[derive(Serialize)]
struct Summary<'a> {
    output: Option<String>,
    bytes_before: usize,
    bytes_after: usize,
    runs: usize,
    failure: Option<&'a Failure>,
    inconclusive: Option<&'static str>,
    not_compared: Option<&'a str>,
    #[serde(flatten)]
    pair: Keys<'a>,
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_written = self.is_written();
        let summary = Summary {
            output: is_written.then(|| self.output.display().to_string()),
            bytes_before: self.bytes_before,
            bytes_after: match is_written {
                true => self.reduced.best.len(),
                false => self.bytes_before,
            },
            runs: self.reduced.runs,
            failure: self.reduced.failure.as_ref(),
            inconclusive: self.obstacle(),
            not_compared: self.not_compared.as_deref(),
            pair: Keys::of(self.compared),
        };
        summary.serialize(serializer)
    }
}

impl Message for Report<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let reduced = self.reduced;
        if let Some(failure) = &reduced.failure {
            failure::write(failure, "the command", out)?;
            out.push('\n');
        }
        if let Some(why) = self.obstacle() {
            writeln!(out, "{WARN}cannot tell{WARN:#}{BOLD}: {why}{BOLD:#}")?;
        }
        if !self.is_written() {
            return Ok(());
        }
        writeln!(
            out,
            "{GOOD}reduced{GOOD:#}{BOLD} from {} to {}, in {}: {}{BOLD:#}",
            count(self.bytes_before, "byte"),
            reduced.best.len(),
            count(reduced.runs, "run"),
            inert(&self.output.display().to_string())
        )?;
        if let Some(nearest) = reduced.nearest.as_ref().filter(|_| !reduced.holds_a_secret) {
            let inputs = Pair::new(nearest, &reduced.best).map(|it| self.quoted(it));
            let Pair { good, bad } = Excerpts { whole: false }.contrast(&inputs, WIDTH);
            writeln!(
                out,
                "  {BAD}fails{BAD:#}   {bad}\n  {GOOD}passes{GOOD:#}  {good}"
            )?;
        }
        if let Some(why) = &self.not_compared {
            writeln!(
                out,
                "{WARN}note{WARN:#}: no function is named: {}",
                inert(why)
            )?;
        }
        self.compared.map_or(Ok(()), |compared| compared.write(out))
    }
}

impl Report<'_> {
    pub fn next_step(&self) -> String {
        let step = match self.reduced.conclusion {
            Conclusion::Reduced => "give `why` the command with the reduced file",
            Conclusion::DoesNotFail => {
                "put `{}` where the command takes the file; if its output is wrong, point at that \
                 with `--wrong TEXT`"
            }
            Conclusion::MayNotReadIt => "put `{}` where the command takes the file",
            Conclusion::Interrupted => "run the same command again to go on",
        };
        let from_comparison = self.compared.and_then(Compared::next_step);
        from_comparison.unwrap_or_else(|| step.into())
    }

    fn obstacle(&self) -> Option<&'static str> {
        match self.reduced.conclusion {
            Conclusion::Reduced => None,
            Conclusion::DoesNotFail => Some("the command does not fail on this input"),
            Conclusion::MayNotReadIt => {
                Some("it fails in the same way with an empty stdin, so it may not read that")
            }
            Conclusion::Interrupted => Some("it was interrupted, so a smaller input may fail too"),
        }
    }

    fn is_written(&self) -> bool {
        matches!(
            self.reduced.conclusion,
            Conclusion::Reduced | Conclusion::Interrupted
        )
    }

    /// As a literal of Rust.
    fn quoted(&self, input: &[u8]) -> String {
        match str::from_utf8(input) {
            Ok(text) => format!("{:?}", self.redactor.text(text)),
            Err(_) => format!(
                "b\"{}\"",
                self.redactor.text(&input.escape_ascii().to_string())
            ),
        }
    }
}
