//! What `bisect` found: the commit, and where it departs from its parent.

use std::fmt::{self, Write};

use serde::{Serialize, Serializer};

use super::failure;
use super::pair::{Compared, Keys};
use crate::bisect::Bisected;
use crate::bisect::search::{Conclusion, TRIES_TO_FAIL};
use crate::failure::Failure;
use crate::history::range::Range;
use crate::host::console::Message;
use crate::text::style::{BAD, BOLD, DIM, WARN};
use crate::text::{clip, count, inert, percent};

const SUBJECT_WIDTH: usize = 70;
const CANDIDATES_SHOWN: usize = 10;
/// A commit is a candidate if it is at least this likely, beside the likeliest.
const LEAST_SHARE: f64 = 0.05;

pub struct Report<'a> {
    pub bisected: &'a Bisected,
    pub range: &'a Range,
    pub compared: Option<&'a Compared<'a>>,
}

/// The keys of the JSON, which `docs/reference/regressions.md` describes.
#[derive(Serialize)]
struct Summary<'a> {
    commit: Option<&'a str>,
    subject: Option<&'a str>,
    probability: Option<f64>,
    runs: usize,
    is_flaky: bool,
    is_worded_otherwise: bool,
    failure: Option<&'a Failure>,
    inconclusive: Option<String>,
    candidates: Vec<Candidate<'a>>,
    skipped: Vec<&'a str>,
    #[serde(flatten)]
    pair: Keys<'a>,
}

#[derive(Serialize)]
struct Candidate<'a> {
    commit: &'a str,
    subject: &'a str,
    probability: f64,
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let found = self.found();
        let skipped = self.bisected.skipped.iter();
        let summary = Summary {
            commit: found.as_ref().map(|it| it.commit),
            subject: found.as_ref().map(|it| it.subject),
            probability: found.as_ref().map(|it| it.probability),
            runs: self.bisected.runs,
            is_flaky: self.bisected.is_flaky,
            is_worded_otherwise: self.bisected.is_worded_otherwise,
            failure: self.bisected.failure.as_ref(),
            inconclusive: self.obstacle(),
            candidates: self.candidates(),
            skipped: skipped.map(|&it| &*self.range.commits[it].id).collect(),
            pair: Keys::of(self.compared),
        };
        summary.serialize(serializer)
    }
}

impl Message for Report<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let bisected = self.bisected;
        if let Some(failure) = &bisected.failure {
            failure::write(failure, "the command", out)?;
            out.push('\n');
        }
        let Some(found) = self.found() else {
            return self.write_obstacle(out);
        };
        writeln!(out, "{BAD}first bad commit{BAD:#}{BOLD}: {found}{BOLD:#}")?;
        let runs = count(bisected.runs, "run");
        write!(
            out,
            "  probability {}, after {runs}",
            percent(found.probability)
        )?;
        if bisected.is_flaky {
            write!(out, "; it fails only sometimes")?;
        }
        if !bisected.skipped.is_empty() {
            write!(out, "; skipped {}", count(bisected.skipped.len(), "commit"))?;
        }
        out.push('\n');
        if bisected.is_worded_otherwise {
            writeln!(
                out,
                "{WARN}note{WARN:#}: there it fails with another message, so that may be an older \
                 bug; `--wrong TEXT` looks for today's message alone"
            )?;
        }
        match self.compared {
            Some(compared) => compared.write(out),
            None => writeln!(
                out,
                "{WARN}note{WARN:#}: no function is named: with probes, it and its parent did not \
                 end as they do without"
            ),
        }
    }
}

impl<'a> Report<'a> {
    pub fn next_step(&self, command: &str) -> String {
        let step = match self.bisected.conclusion {
            Conclusion::Found(found) => {
                let commit = &self.range.commits[found].id;
                let show = || format!("`git show {commit:.12}` shows what it changed");
                return (self.compared.and_then(Compared::next_step)).unwrap_or_else(show);
            }
            Conclusion::NeverFails => {
                return format!(
                    "if your uncommitted changes broke it, run \
                     `cargo debug-probe why --good HEAD -- {command}`; if its output is wrong, \
                     point at that with `--wrong TEXT`; if it fails seldom, use `trials --shake`"
                );
            }
            Conclusion::FailedBefore(_) if self.bisected.is_flaky => {
                "name an older good commit, or let `trials` find what sets the failing runs apart"
            }
            Conclusion::FailedBefore(_) => {
                "name an older good commit; if another test is the new failure, run only that one"
            }
            Conclusion::EndUntestable(_) => {
                "name a commit and a command that work in a fresh checkout; if the bug is that it \
                 does not build, point at the error with `--wrong TEXT`"
            }
            Conclusion::Hidden => {
                let commit = &self.range.commits[self.bisected.last_good].id;
                return format!(
                    "`cargo debug-probe why --good {commit:.12} -- {command}` compares across them"
                );
            }
            Conclusion::TooRare => {
                "give a command that fails more often, as one that repeats the test does"
            }
            Conclusion::Interrupted => "run the same command again to go on",
        };
        step.into()
    }

    fn write_obstacle(&self, out: &mut String) -> fmt::Result {
        let why = self.obstacle().unwrap_or_default();
        let mut lines = why.lines().map(inert);
        let first = lines.next().unwrap_or_default();
        writeln!(out, "{WARN}cannot tell{WARN:#}{BOLD}: {first}{BOLD:#}")?;
        for line in lines {
            writeln!(out, "  {line}")?;
        }
        let candidates = self.candidates();
        for candidate in candidates.iter().take(CANDIDATES_SHOWN) {
            writeln!(out, "  {:>5}  {candidate}", percent(candidate.probability))?;
        }
        match candidates.len().saturating_sub(CANDIDATES_SHOWN) {
            0 => Ok(()),
            more => writeln!(out, "  {DIM}and {}{DIM:#}", count(more, "more commit")),
        }
    }

    fn obstacle(&self) -> Option<String> {
        let id = |commit: usize| format!("{:.12}", self.range.commits[commit].id);
        let runs = count(self.bisected.runs, "run");
        Some(match self.bisected.conclusion {
            Conclusion::Found(_) => return None,
            Conclusion::NeverFails => format!(
                "the command does not fail at {}, in {TRIES_TO_FAIL} runs",
                id(self.range.bad())
            ),
            Conclusion::FailedBefore(commit) => format!(
                "no commit is to blame: it already fails in the same way at {}",
                id(commit)
            ),
            Conclusion::EndUntestable(end) => {
                let why = self.bisected.last_obstacle.as_deref();
                format!("at {}, {}", id(end), why.unwrap_or("there is no verdict"))
            }
            Conclusion::Hidden => {
                "it began with one of these, but commits that give no verdict hide which".into()
            }
            Conclusion::TooRare => format!("it fails too seldom to be placed in {runs}"),
            Conclusion::Interrupted => format!("interrupted after {runs}"),
        })
    }

    fn found(&self) -> Option<Candidate<'a>> {
        match self.bisected.conclusion {
            Conclusion::Found(commit) => Some(self.candidate(commit)),
            _ => None,
        }
    }

    /// The likeliest is first. There are none unless the search was cut short.
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let is_open = matches!(
            self.bisected.conclusion,
            Conclusion::Hidden | Conclusion::TooRare | Conclusion::Interrupted
        );
        let inside = (0..self.range.commits.len()).filter(|&it| !self.range.commits[it].is_outside);
        let mut all = Vec::from_iter(inside.filter(|_| is_open).map(|it| self.candidate(it)));
        all.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let least = all.first().map_or(0.0, |it| it.probability * LEAST_SHARE);
        all.retain(|it| it.probability > least);
        all
    }

    fn candidate(&self, index: usize) -> Candidate<'a> {
        let commit = &self.range.commits[index];
        Candidate {
            commit: &commit.id,
            subject: &commit.subject,
            probability: self.bisected.probabilities[index],
        }
    }
}

impl fmt::Display for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = clip(self.subject, SUBJECT_WIDTH);
        write!(f, "{:.12} {}", self.commit, inert(&subject))
    }
}
