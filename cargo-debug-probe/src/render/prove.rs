//! What `prove` found.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::hunt::claim::Id;
use crate::prove::proof::{Proof, Side, Verdict};
use crate::prove::split::{Part, Sorted};
use crate::runs::test_output::{Obstacle, tail};
use crate::text::style::{BAD, BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert};

const NAMES_SHOWN: usize = 8;

/// How a change was sorted.
#[derive(Serialize)]
pub struct Plan<'a> {
    pub base: &'a str,
    pub files: &'a [Sorted],
}

#[derive(Serialize)]
pub struct Outcome<'a> {
    pub verdict: Verdict,
    why: String,
    claim: Option<Id>,
    #[serde(flatten)]
    proof: &'a Proof,
}

impl<'a> Outcome<'a> {
    pub fn new(proof: &'a Proof, claim: Option<Id>) -> Self {
        let (verdict, why) = proof.verdict();
        Self {
            verdict,
            why,
            claim,
            proof,
        }
    }
}

impl Message for Plan<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        for (title, other) in [("fix", Part::Test), ("test", Part::Fix)] {
            let files = self.files.iter().filter(|file| file.part != other);
            let names = files.map(|file| {
                format!(
                    "{}{}",
                    file.path,
                    if file.part == Part::Both {
                        " (in part)"
                    } else {
                        ""
                    }
                )
            });
            let names =
                some_of(names.collect()).unwrap_or_else(|| format!("as in {:.12}", self.base));
            writeln!(out, "{BOLD}{title:>15}{BOLD:#}  {names}")?;
        }
        Ok(())
    }
}

impl Message for Outcome<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let proof = self.proof;
        Plan {
            base: &proof.base,
            files: &proof.files,
        }
        .human(out)?;
        side(out, "without the fix", &proof.without_fix)?;
        proof
            .with_fix
            .iter()
            .try_for_each(|with| side(out, "with the fix", with))?;
        for reach in &proof.reaches {
            let entered = some_of(reach.entered.iter().flatten().cloned().collect());
            let entered =
                entered.unwrap_or_else(|| format!("nothing that matches `{}`", inert(&reach.glob)));
            writeln!(out, "{BOLD}{:>15}{BOLD:#}  {entered}", "reaches")?;
        }
        let (style, word) = match self.verdict {
            Verdict::Proven => (GOOD, "proven"),
            Verdict::Inconclusive => (WARN, "inconclusive"),
            _ => (BAD, "not proven"),
        };
        let claim = self.claim.map(|id| format!(" [{id}]")).unwrap_or_default();
        writeln!(out, "{style}{word}{style:#}: {}{claim}", inert(&self.why))
    }
}

fn side(out: &mut String, title: &str, side: &Side) -> fmt::Result {
    let times = |n| {
        if side.runs > 1 {
            format!(" in {n} of {}", count(side.runs as usize, "run"))
        } else {
            String::new()
        }
    };
    let tests = some_of(side.failed_tests.iter().cloned().collect())
        .map(|names| format!(": {names}"))
        .unwrap_or_default();
    let ending = match side.obstacle {
        Some(obstacle) => obstacle.clause().into(),
        None if side.failures == 0 => format!("passes{}", times(side.runs)),
        None if side.timeouts == side.failures => format!("hangs{}", times(side.failures)),
        None => format!("fails{}{tests}", times(side.failures)),
    };
    writeln!(out, "{BOLD}{title:>15}{BOLD:#}  {ending}")?;
    if side.failures > 0 || side.obstacle.is_some() {
        let output = tail(&side.output, 20);
        output
            .lines()
            .filter(|line| !line.is_empty())
            .try_for_each(|line| writeln!(out, "{DIM}{:15}  | {}{DIM:#}", "", inert(line)))?;
    }
    Ok(())
}

/// The first few names, or `None` where there is none.
pub fn some_of(names: Vec<String>) -> Option<String> {
    let shown: Vec<_> = names
        .iter()
        .take(NAMES_SHOWN)
        .map(|name| inert(name))
        .collect();
    let more = names.len() - shown.len();
    let rest = if more > 0 {
        format!(" and {more} more (`--message-format json` has all)")
    } else {
        String::new()
    };
    (!shown.is_empty()).then(|| shown.join(", ") + &rest)
}

pub fn next_step(proof: &Proof) -> &'static str {
    let with = proof.with_fix.as_ref().and_then(|side| side.obstacle);
    match (proof.verdict().0, with, proof.without_fix.obstacle) {
        (Verdict::Proven, ..) => {
            "`cargo debug-probe strip`, then `cargo debug-probe report --run-checks`"
        }
        (Verdict::PassesWithoutFix, ..) => {
            "make the test show the bug; if it does so only sometimes, pass `-n 50`; `--dry-run` prints what was taken out"
        }
        (Verdict::FailsWithFix, ..) => {
            "the fix is not enough for this test: `cargo debug-probe run` it with probes"
        }
        (Verdict::DoesNotReach, ..) => {
            "write the test so that it takes the path on which the runs diverged"
        }
        (_, Some(Obstacle::Interrupted), _) | (_, _, Some(Obstacle::Interrupted)) => "run it again",
        (_, Some(Obstacle::OtherTests), _) => {
            "name the regression test in the command, so that no other runs"
        }
        (_, Some(_), _) => "make the command run and pass in your own tree first",
        (_, _, Some(Obstacle::BuildFailed)) => {
            "the test needs something that the fix adds: use only what was there before, or keep it with `--test PATH`"
        }
        (_, _, Some(_)) => "the test was taken out with the fix: keep its file with `--test PATH`",
        _ if proof.reaches.is_empty() => "pass a larger `-n`, or make the test fail every time",
        _ => "see whether `cargo debug-probe add` can probe that function",
    }
}
