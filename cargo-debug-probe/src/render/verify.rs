//! The verdict, and then which probes fired and which were silent.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::host::console::Message;
use crate::text::limit::Limit;
use crate::text::style::{BAD, DIM, GOOD, WARN};
use crate::text::{count, inert};
use crate::trace::read::Reading;
use crate::verify::coverage::{ArmKind, Groups, Reach, UntakenArm};
use crate::verify::expectations::Expectations;
use crate::verify::flow::FlowVerdict;
use crate::verify::{Conclusion, Verification};

/// A longer name pushes its own line to the right, and not the whole list.
const WIDEST_NAME: usize = 56;
/// More processes or tests than this are counted, and not named.
const PLACES_NAMED: usize = 2;

/// How many lines of each list people see: where they asked a question, and where they did not.
const LINES_OF_AN_ANSWER: Limit = Limit::new(5);
const LINES_OF_A_LIST: Limit = Limit::new(30);

#[derive(Serialize)]
pub struct Verified<'a> {
    fired: &'a BTreeSet<String>,
    silent: &'a BTreeSet<String>,
    unmet: &'a [String],
    unknown: &'a [String],
    only_in_tests: BTreeSet<&'a str>,
    probes: &'a [Reach],
    flow: Option<&'a FlowVerdict>,
    read: &'a Reading,
    #[serde(skip)]
    groups: Groups<'a>,
    #[serde(skip)]
    is_verified: bool,
    /// How many lines of each list people see.
    #[serde(skip)]
    limit: Limit,
    /// Where this is set, only the probes that it names are listed.
    #[serde(skip)]
    question: Option<&'a Expectations<'a>>,
}

impl Message for Verified<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        self.write_conclusion(out)?;
        if let Some(flow) = self.flow {
            write!(out, "{flow}")?;
        }
        let groups = &self.groups;
        self.write_probes(out, GOOD, "fired", &groups.fired)?;
        let title = "reached only by tests, never by the real program";
        self.write_probes(out, WARN, title, &groups.missed_by_the_program)?;
        self.write_probes(out, WARN, "silent", &groups.silent)?;

        let arms = self.probes.iter().filter(|probe| self.is_listed(probe));
        let arms = arms.flat_map(|probe| &probe.never_taken);
        let lines: Vec<_> = arms.map(arm_line).collect();
        self.write_list(out, WARN, "arms never taken, in functions that ran", &lines)?;
        if groups.only_tests_ran {
            writeln!(
                out,
                "{WARN}note{WARN:#}: only tests reached these probes; \
                 the real binary never did in this run"
            )?;
        }
        match self.probes.iter().filter(|it| !self.is_listed(it)).count() {
            0 => Ok(()),
            others => {
                let others = count(others, "other probe");
                writeln!(out, "{DIM}`--limit 0` also lists {others}{DIM:#}")
            }
        }
    }
}

impl<'a> Verified<'a> {
    pub fn new(
        verification: &'a Verification,
        conclusion: &'a Conclusion,
        read: &'a Reading,
        expectations: &'a Expectations<'a>,
        limit: Option<Limit>,
    ) -> Self {
        let coverage = &verification.coverage;
        let has_question = expectations.are_any() || verification.flow.is_some();
        let question = Some(expectations).filter(|_| has_question && limit.is_none());
        Self {
            fired: &coverage.fired,
            silent: &coverage.silent,
            unmet: &conclusion.unmet,
            unknown: &conclusion.unknown,
            only_in_tests: coverage.only_in_tests(),
            probes: &coverage.probes,
            flow: verification.flow.as_ref().map(|flow| &flow.verdict),
            read,
            groups: coverage.groups(),
            is_verified: conclusion.is_verified(),
            limit: limit.unwrap_or(match question {
                Some(_) => LINES_OF_AN_ANSWER,
                None => LINES_OF_A_LIST,
            }),
            question,
        }
    }

    fn is_listed(&self, probe: &Reach) -> bool {
        self.question.is_none_or(|asked| asked.are_about(probe))
    }

    fn write_probes(
        &self,
        out: &mut String,
        style: Style,
        title: &str,
        probes: &[&Reach],
    ) -> fmt::Result {
        // All the lists share one width, so that they line up.
        let listed = self.probes.iter().filter(|probe| self.is_listed(probe));
        let name_widths = listed.map(|probe| probe.event.chars().count());
        let width = name_widths.max().unwrap_or(0).min(WIDEST_NAME);
        let lines: Vec<_> = probes
            .iter()
            .filter(|probe| self.is_listed(probe))
            .map(|probe| probe_line(probe, width))
            .collect();
        self.write_list(out, style, title, &lines)
    }

    fn write_list(
        &self,
        out: &mut String,
        style: Style,
        title: &str,
        lines: &[String],
    ) -> fmt::Result {
        if !lines.is_empty() {
            writeln!(out, "{style}{title}{style:#} ({})", lines.len())?;
        }
        for line in lines.iter().take(self.limit.most()) {
            writeln!(out, "{line}")?;
        }
        let hidden = self.limit.hidden(lines.len());
        if hidden > 0 {
            writeln!(
                out,
                "        {DIM}… and {hidden} more; `--limit 0` lists all{DIM:#}"
            )?;
        }
        Ok(())
    }

    fn write_conclusion(&self, out: &mut String) -> fmt::Result {
        for unmet in self.unmet {
            writeln!(out, "{BAD}not verified{BAD:#}: {}", inert(unmet))?;
        }
        for unknown in self.unknown {
            writeln!(out, "{WARN}inconclusive{WARN:#}: {}", inert(unknown))?;
        }
        if self.is_verified {
            let fired = self.probes.len() - self.groups.silent.len();
            let all = count(self.probes.len(), "probe");
            let as_asked = match self.question {
                Some(_) => "the run is as expected; ",
                None => "",
            };
            writeln!(
                out,
                "{GOOD}verified{GOOD:#}: {as_asked}{fired} of {all} fired"
            )?;
        }
        Ok(())
    }
}

fn probe_line(probe: &Reach, width: usize) -> String {
    let times = if probe.fired() {
        format!("{}×", probe.count)
    } else {
        String::new()
    };
    let name = inert(&probe.event);
    let mut line = format!("{times:>7} {name:width$}  {DIM}{}{DIM:#}", inert(&probe.at));
    let mut fired_in = places(&probe.processes, "process", "");
    fired_in.extend(places(&probe.tests, "test", "test "));
    if !fired_in.is_empty() {
        line += &format!("  in {}", inert(&fired_in.join(", ")));
    }
    line
}

/// A few names, each after the prefix, or else how many there are.
fn places(counts: &BTreeMap<String, u64>, noun: &str, prefix: &str) -> Vec<String> {
    if counts.len() > PLACES_NAMED {
        return vec![count(counts.len(), noun)];
    }
    counts
        .keys()
        .map(|name| format!("{prefix}{name}"))
        .collect()
}

fn arm_line(arm: &UntakenArm) -> String {
    let tested = inert(&arm.cond);
    let what = match arm.kind {
        ArmKind::If(value) => format!("`{tested}` was never {value}"),
        ArmKind::EarlyReturn => format!("`?` on `{tested}` never returned early"),
        ArmKind::LetElse => format!("`{tested}` always matched"),
        ArmKind::LetMatched => format!("`{tested}` never matched"),
        ArmKind::Match => format!("`{tested}` never matched `{}`", inert(&arm.arm)),
    };
    format!("        {DIM}{}{DIM:#}  {what}", inert(&arm.at))
}
