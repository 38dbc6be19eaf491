//! Which probes fired and which were silent, and the verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::exit::Exit;
use crate::host::console::Message;
use crate::text::limit::Limit;
use crate::text::style::{BAD, DIM, GOOD, WARN};
use crate::text::{count, inert};
use crate::trace::read::Reading;
use crate::verify::coverage::{Arm, Reach};
use crate::verify::flow;
use crate::verify::verdict::Verdict;

#[derive(Serialize)]
pub struct Verified<'a> {
    #[serde(flatten)]
    pub verdict: &'a Verdict,
    /// Fired in a test, and in no other process.
    pub only_in_tests: BTreeSet<&'a str>,
    pub probes: &'a [Reach],
    pub flow: Option<&'a flow::Verdict>,
    pub read: &'a Reading,
    /// How many lines of each list people see; 0 for all.
    #[serde(skip)]
    pub limit: Limit,
}

impl Message for Verified<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let (fired, silent): (Vec<_>, Vec<_>) = self.probes.iter().partition(|reach| reach.fired());
        let program_ran = fired.iter().any(|reach| !reach.only_in_tests());
        let (only_in_tests, fired): (Vec<_>, Vec<_>) = fired
            .into_iter()
            .partition(|r| program_ran && r.only_in_tests());
        let width = self
            .probes
            .iter()
            .map(|reach| reach.event.chars().count())
            .max()
            .unwrap_or(0)
            .min(56);
        let line = |reach: &&Reach| {
            let times = if reach.fired() {
                format!("{}×", reach.count)
            } else {
                String::new()
            };
            let (event, at) = (inert(&reach.event), inert(&reach.at));
            format!(
                "{times:>7} {event:width$}  {DIM}{at}{DIM:#}{}",
                inert(&places(reach))
            )
        };
        self.list(out, GOOD, "fired", fired.iter().map(line))?;
        self.list(
            out,
            WARN,
            "reached only by tests, never by the real program",
            only_in_tests.iter().map(line),
        )?;
        self.list(out, WARN, "silent", silent.iter().map(line))?;
        let arms: Vec<_> = self
            .probes
            .iter()
            .flat_map(|reach| &reach.never_taken)
            .collect();
        self.list(
            out,
            WARN,
            "arms never taken, in functions that ran",
            arms.into_iter().map(arm),
        )?;
        if !program_ran && !fired.is_empty() {
            writeln!(
                out,
                "{WARN}note{WARN:#}: only tests reached these probes; the real binary never did in this run"
            )?;
        }
        if let Some(flow) = self.flow {
            write!(out, "{flow}")?;
        }
        self.conclusion(out)
    }
}

impl Verified<'_> {
    fn list(
        &self,
        out: &mut String,
        style: Style,
        title: &str,
        lines: impl ExactSizeIterator<Item = String>,
    ) -> fmt::Result {
        let all = lines.len();
        let shown = self.limit.shown(all);
        if all > 0 {
            writeln!(out, "{style}{title}{style:#} ({all})")?;
        }
        lines
            .take(shown)
            .try_for_each(|line| writeln!(out, "{line}"))?;
        if shown < all {
            writeln!(
                out,
                "        {DIM}… and {} more; `--limit 0` lists all{DIM:#}",
                all - shown
            )?;
        }
        Ok(())
    }

    fn conclusion(&self, out: &mut String) -> fmt::Result {
        for unmet in &self.verdict.unmet {
            writeln!(out, "{BAD}not verified{BAD:#}: {}", inert(unmet))?;
        }
        for unknown in &self.verdict.unknown {
            writeln!(out, "{WARN}inconclusive{WARN:#}: {}", inert(unknown))?;
        }
        if self.verdict.exit() == Exit::Yes {
            let fired = self.probes.iter().filter(|reach| reach.fired()).count();
            writeln!(
                out,
                "{GOOD}verified{GOOD:#}: {fired} of {} fired",
                count(self.probes.len(), "probe")
            )?;
        }
        Ok(())
    }
}

fn places(reach: &Reach) -> String {
    let few = |counts: &BTreeMap<String, u64>, noun, prefix| match counts.len() {
        ..=2 => counts
            .keys()
            .map(|name| format!("{prefix}{name}"))
            .collect(),
        many => vec![count(many, noun)],
    };
    let places = [
        few(&reach.processes, "process", ""),
        few(&reach.tests, "test", "test "),
    ]
    .concat();
    if places.is_empty() {
        String::new()
    } else {
        format!("  in {}", places.join(", "))
    }
}

fn arm(arm: &Arm) -> String {
    let (cond, name) = (inert(&arm.cond), inert(&arm.arm));
    let what = match arm.decision {
        "if" => format!("`{cond}` was never {}", arm.arm == "then"),
        "try" => format!("`?` on `{cond}` never returned early"),
        "let_else" if arm.arm == "else" => format!("`{cond}` always matched"),
        "let_else" => format!("`{cond}` never matched"),
        _ => format!("`{cond}` never matched `{name}`"),
    };
    format!("        {DIM}{}{DIM:#}  {what}", inert(&arm.at))
}
