//! What `prove` found.

use std::fmt::{self, Write};

use serde::Serialize;

use super::plan::Patch;
use crate::host::console::Message;
use crate::hunt::claim::Id;
use crate::prove::proof::{Proof, ProofVerdict, Side};
use crate::prove::split::{Part, Sorted};
use crate::runs::test_output::{Obstacle, tail};
use crate::scratch::entry::{Changed, TreeEntry};
use crate::source::edit::Change;
use crate::text::style::{BAD, BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert};

const NAMES_SHOWN: usize = 8;
const OUTPUT_LINES_SHOWN: usize = 20;
/// The width of the longest title, "without the fix".
const TITLE_WIDTH: usize = 15;

/// How a change was sorted.
#[derive(Serialize)]
pub struct Plan<'a> {
    pub base: &'a str,
    pub files: &'a [Sorted],
}

#[derive(Serialize)]
pub struct Outcome<'a> {
    pub verdict: ProofVerdict,
    pub why: String,
    pub claim: Option<Id>,
    #[serde(flatten)]
    pub proof: &'a Proof,
}

/// One file's part of the fix, as `--dry-run` prints it.
pub fn patch_of(change: &Changed) -> Patch {
    let text = |entry: &TreeEntry| entry.text().unwrap_or("(not text)\n").to_owned();
    let texts = Change {
        path: change.path.clone(),
        before: change.old.as_ref().map(text),
        after: change.new.as_ref().map(text),
    };
    let shown = change.path.to_string_lossy();
    Patch::of(shown.replace(std::path::MAIN_SEPARATOR, "/"), &texts)
}

impl Message for Plan<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        for (title, part) in [("fix", Part::Fix), ("test", Part::Test)] {
            let mut names = Vec::new();
            for file in self.files {
                if file.part == part {
                    names.push(file.path.clone());
                } else if file.part == Part::Both {
                    names.push(format!("{} (in part)", file.path));
                }
            }
            let names = some_of(names).unwrap_or_else(|| format!("as in {:.12}", self.base));
            row(out, title, &names)?;
        }
        Ok(())
    }
}

impl Message for Outcome<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let proof = self.proof;
        let plan = Plan {
            base: &proof.base,
            files: &proof.files,
        };
        plan.human(out)?;
        side(out, "without the fix", &proof.without_fix)?;
        if let Some(with_fix) = &proof.with_fix {
            side(out, "with the fix", with_fix)?;
        }
        for reach in &proof.reaches {
            let entered = some_of(reach.entered.iter().flatten().cloned().collect())
                .unwrap_or_else(|| format!("nothing that matches `{}`", inert(&reach.glob)));
            row(out, "reaches", &entered)?;
        }
        let (style, word) = match self.verdict {
            ProofVerdict::Proven => (GOOD, "proven"),
            ProofVerdict::Inconclusive => (WARN, "inconclusive"),
            ProofVerdict::PassesWithoutFix
            | ProofVerdict::FailsWithFix
            | ProofVerdict::DoesNotReach => (BAD, "not proven"),
        };
        let claim = self.claim.map(|id| format!(" [{id}]")).unwrap_or_default();
        writeln!(out, "{style}{word}{style:#}: {}{claim}", inert(&self.why))
    }
}

impl Outcome<'_> {
    pub fn next_step(&self) -> String {
        let step = match self.verdict {
            ProofVerdict::Proven => {
                "`cargo debug-probe strip`, then `cargo debug-probe report --run-checks`"
            }
            ProofVerdict::PassesWithoutFix => {
                "make the test show the bug; if it does so only sometimes, pass `-n 50`; \
                 `--dry-run` prints what was taken out"
            }
            ProofVerdict::FailsWithFix => {
                let command = &self.proof.command;
                return format!("`cargo debug-probe why -- {command}` says how it still fails");
            }
            ProofVerdict::DoesNotReach => {
                "write the test so that it takes the path on which the runs diverged"
            }
            ProofVerdict::Inconclusive => how_to_conclude(self.proof),
        };
        step.into()
    }
}

fn how_to_conclude(proof: &Proof) -> &'static str {
    let with_fix = proof.with_fix.as_ref().and_then(|side| side.obstacle);
    match (with_fix, proof.without_fix.obstacle) {
        (Some(Obstacle::Interrupted), _) | (_, Some(Obstacle::Interrupted)) => "run it again",
        (Some(Obstacle::HiddenTests), _) | (None, Some(Obstacle::HiddenTests)) => {
            "let the script print cargo's output, as with `| tee FILE`"
        }
        (None, Some(Obstacle::NoTestFailed)) => "give only the step that shows the bug",
        (Some(Obstacle::OtherTests), _) => {
            "name the regression test in the command, and see that it runs with the fix and that \
             its name is printed"
        }
        (Some(_), _) => "make the command run and pass in your own tree first",
        (None, Some(Obstacle::BuildFailed)) => {
            "the test needs something that the fix adds: use only what was there before, or keep \
             it with `--test PATH`"
        }
        (None, Some(_)) => "the test was taken out with the fix: keep its file with `--test PATH`",
        (None, None) if proof.reaches.is_empty() => {
            "pass a larger `-n`, or make the test fail every time"
        }
        (None, None) => {
            "see whether that function gets a probe, by giving it to `--probe` in a `run`"
        }
    }
}

fn row(out: &mut String, title: &str, text: &str) -> fmt::Result {
    writeln!(out, "{BOLD}{title:>TITLE_WIDTH$}{BOLD:#}  {text}")
}

fn side(out: &mut String, title: &str, side: &Side) -> fmt::Result {
    let how_often = |times| {
        if side.runs > 1 {
            format!(" in {times} of {}", count(side.runs as usize, "run"))
        } else {
            String::new()
        }
    };
    let tests = some_of(side.failed_tests.iter().cloned().collect())
        .map(|names| format!(": {names}"))
        .unwrap_or_default();
    let ending = match side.obstacle {
        Some(obstacle) => obstacle.clause().into(),
        None if side.failures == 0 => format!("passes{}", how_often(side.runs)),
        None if side.timeouts == side.failures => format!("hangs{}", how_often(side.failures)),
        None => format!("fails{}{tests}", how_often(side.failures)),
    };
    row(out, title, &ending)?;
    if side.failures > 0 || side.obstacle.is_some() {
        let output = tail(&side.output, OUTPUT_LINES_SHOWN);
        for line in output.lines().filter(|line| !line.is_empty()) {
            writeln!(out, "{DIM}{:TITLE_WIDTH$}  | {}{DIM:#}", "", inert(line))?;
        }
    }
    Ok(())
}

/// The first few names, or `None` where there is none.
pub fn some_of(names: Vec<String>) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    let shown: Vec<_> = names
        .iter()
        .take(NAMES_SHOWN)
        .map(|name| inert(name))
        .collect();
    let mut text = shown.join(", ");
    if names.len() > NAMES_SHOWN {
        let more = names.len() - NAMES_SHOWN;
        text += &format!(" and {more} more (`--message-format json` has all)");
    }
    Some(text)
}
