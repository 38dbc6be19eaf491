//! The report as Markdown. Every section is always there, so that a reviewer sees what nobody
//! established.

use std::fmt::{self, Write};

use super::{details, standing};
use crate::hunt::claim::wording::{code, longest_backtick_run};
use crate::hunt::claim::{Class, Id};
use crate::report::checklist::{State, Topic};
use crate::report::{Report, Reproduction};
use crate::text::{inert, percent};

const UNKNOWN: &str = "not established";

pub fn markdown(report: &Report) -> String {
    let mut page = Page {
        report,
        out: String::new(),
    };
    let _ = page.write();
    page.out
}

struct Page<'a> {
    report: &'a Report,
    out: String,
}

impl Page<'_> {
    fn write(&mut self) -> fmt::Result {
        let report = self.report;
        writeln!(self.out, "# Debugging report")?;
        self.section("Question and scope", |page| {
            page.field("Question", report.question.as_deref().map(prose))?;
            page.field("Scope", report.scope.as_deref().map(prose))
        })?;
        self.section("Success criteria", Self::criteria)?;
        self.section("Contract violated", |page| {
            page.claims(&report.contract, "")
        })?;
        self.section("Reproduction", |page| {
            report
                .reproduction
                .iter()
                .try_for_each(|run| page.reproduction(run))
        })?;
        self.section("Evidence chain", Self::chain)?;
        self.section("Flow", |page| {
            report
                .trace
                .flow
                .iter()
                .try_for_each(|text| page.block(text))
        })?;
        self.section("Hard numbers", Self::numbers)?;
        self.section("Ordering", Self::ordering)?;
        self.section("First divergence", Self::divergence)?;
        self.section("Root cause", Self::root_cause)?;
        self.section("Correction", |page| page.claims(&report.correction, ""))?;
        self.section_or("Handoff", "None was recorded.", |page| {
            report
                .handoff
                .iter()
                .try_for_each(|text| writeln!(page.out, "- {}", prose(text)))
        })?;
        self.section("Validation", Self::validation)?;
        self.section_or(
            "Still unverified",
            "Nothing that was claimed.",
            Self::unverified,
        )?;
        self.section("Closing checklist", Self::checklist)
    }

    fn section(&mut self, title: &str, body: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.section_or(title, &format!("_{UNKNOWN}_"), body)
    }

    fn section_or(
        &mut self,
        title: &str,
        empty: &str,
        body: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        write!(self.out, "\n## {title}\n\n")?;
        let start = self.out.len();
        body(self)?;
        if self.out.len() == start {
            writeln!(self.out, "{empty}")
        } else {
            Ok(())
        }
    }

    fn field(&mut self, name: &str, value: Option<String>) -> fmt::Result {
        writeln!(
            self.out,
            "- **{name}:** {}",
            value.unwrap_or_else(|| format!("_{UNKNOWN}_"))
        )
    }

    /// A paragraph's distance from what is above.
    fn gap(&mut self) {
        if !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn block(&mut self, text: &str) -> fmt::Result {
        let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
        self.gap();
        writeln!(self.out, "{fence}text")?;
        text.lines()
            .try_for_each(|line| writeln!(self.out, "{}", inert(&line.replace('\t', "    "))))?;
        writeln!(self.out, "{fence}")
    }

    fn claims(&mut self, ids: &[Id], indent: &str) -> fmt::Result {
        for link in ids.iter().filter_map(|id| self.report.link(*id)) {
            let class = link
                .class
                .map(|class| format!(" Class: {}.", class_name(class)))
                .unwrap_or_default();
            let doubt = if link.verified || link.origin != "claim" {
                String::new()
            } else {
                format!("**{UNKNOWN}:** ")
            };
            let stale = if link.stale && link.origin != "claim" {
                ", stale"
            } else {
                ""
            };
            writeln!(
                self.out,
                "{indent}- {doubt}{} ({}{stale}){class}",
                prose(&link.statement),
                link.id
            )?;
        }
        Ok(())
    }

    fn criteria(&mut self) -> fmt::Result {
        let Report {
            criteria,
            checklist,
            ..
        } = self.report;
        let passed = checklist.iter().filter(|item| item.passed()).count();
        let met = criteria.iter().filter(|criterion| criterion.met).count();
        let verdict = if self.report.complete {
            "Met"
        } else {
            "Not met"
        };
        let own = if criteria.is_empty() {
            "no other criterion was stated".into()
        } else {
            format!("{met} of {} stated criteria met", criteria.len())
        };
        writeln!(
            self.out,
            "**{verdict}:** {passed} of {} closing checks passed; {own}.",
            checklist.len()
        )?;
        if !criteria.is_empty() {
            self.gap();
        }
        for (criterion, link) in criteria
            .iter()
            .filter_map(|criterion| Some((criterion, self.report.link(criterion.claim)?)))
        {
            writeln!(
                self.out,
                "- [{}] {} ({})",
                if criterion.met { 'x' } else { ' ' },
                prose(&link.statement),
                link.id
            )?;
        }
        Ok(())
    }

    fn reproduction(&mut self, run: &Reproduction) -> fmt::Result {
        let dirty = if run.dirty == Some(true) {
            ", with uncommitted changes (probes count as such)"
        } else {
            ""
        };
        let place = if run.cwd.is_empty() {
            String::new()
        } else {
            format!(", in {}", code(&run.cwd))
        };
        self.field("Run", Some(code(&run.run)))?;
        self.field(
            "Commit",
            run.commit.as_ref().map(|commit| format!("{commit}{dirty}")),
        )?;
        self.field("Command", Some(code(&run.command) + &place))?;
        self.field("Toolchain", run.toolchain.as_deref().map(code))?;
        self.field("Ended with", run.status.map(|status| status.to_string()))?;
        match run.output.as_deref() {
            Some("") => self.field("Output", Some("none".into())),
            Some(output) => self.block(output),
            None => self.field(
                "Output",
                Some("not kept, since it went to a terminal".into()),
            ),
        }
    }

    fn chain(&mut self) -> fmt::Result {
        for link in &self.report.claims {
            writeln!(self.out, "- **{}** {}", link.id, prose(&link.statement))?;
            writeln!(
                self.out,
                "  - From `{}`: {}, {}",
                link.origin,
                link.kind.name(),
                prose(&standing(link))
            )?;
            details(link).try_for_each(|(title, text)| {
                writeln!(self.out, "  - {title}: {}", prose(&text))
            })?;
        }
        Ok(())
    }

    fn numbers(&mut self) -> fmt::Result {
        let Report { rates, trace, .. } = self.report;
        if !rates.is_empty() {
            writeln!(
                self.out,
                "| command | failures | trials | failure rate |\n| --- | ---: | ---: | --- |"
            )?;
        }
        for rate in rates {
            let [low, high] = rate.interval.map(percent);
            let (command, level) = (code(&rate.command).replace('|', "\\|"), percent(rate.level));
            writeln!(
                self.out,
                "| {command} | {} | {} | {low} to {high} ({level} interval) |",
                rate.failures, rate.trials
            )?;
        }
        if trace.numbers.is_empty() {
            Ok(())
        } else {
            self.block(&trace.numbers.join("\n"))
        }
    }

    fn ordering(&mut self) -> fmt::Result {
        for (rank, suspect) in (1..).zip(&self.report.suspects) {
            writeln!(self.out, "{rank}. {}", prose(&suspect.sentence()))?;
        }
        self.report
            .trace
            .ordering
            .iter()
            .try_for_each(|text| self.block(text))
    }

    fn divergence(&mut self) -> fmt::Result {
        let Some(found) = &self.report.first_divergence else {
            return Ok(());
        };
        let standing = self
            .report
            .link(found.claim)
            .map(standing)
            .unwrap_or_default();
        writeln!(
            self.out,
            "{} ({}: {})\n",
            prose(&found.divergence.sentence()),
            found.claim,
            prose(&standing)
        )?;
        let blame = found.last_changed.as_ref();
        self.field(
            "Line last changed in",
            blame.map(|blame| {
                format!(
                    "{:.12} ({}), {}",
                    blame.commit,
                    blame.date,
                    code(&blame.subject)
                )
            }),
        )
    }

    fn root_cause(&mut self) -> fmt::Result {
        let cause = &self.report.root_cause;
        for (name, ids) in [
            ("Trigger", &cause.trigger),
            ("Mechanism", &cause.mechanism),
            ("Structural contributors", &cause.contributors),
        ] {
            if ids.is_empty() {
                self.field(name, None)?;
            } else {
                writeln!(self.out, "- **{name}:**")?;
                self.claims(ids, "  ")?;
            }
        }
        Ok(())
    }

    fn validation(&mut self) -> fmt::Result {
        self.claims(&self.report.validation, "")?;
        let Some(proof) = self
            .report
            .proof
            .as_ref()
            .filter(|proof| proof.without_fix.failures > 0)
        else {
            return Ok(());
        };
        writeln!(self.out, "\nWithout the fix, on {:.12}:", proof.base)?;
        self.block(&proof.without_fix.output)
    }

    fn unverified(&mut self) -> fmt::Result {
        if !self.report.root_cause.established {
            writeln!(self.out, "- The root cause is {UNKNOWN}.")?;
        }
        for link in self
            .report
            .unverified
            .iter()
            .filter_map(|id| self.report.link(*id))
        {
            writeln!(
                self.out,
                "- **{}** {} Missing: {}.",
                link.id,
                prose(&link.statement),
                prose(&link.missing.join("; "))
            )?;
        }
        Ok(())
    }

    fn checklist(&mut self) -> fmt::Result {
        for item in &self.report.checklist {
            let title = match item.item {
                Topic::ReproductionClean => "The reproduction runs clean",
                Topic::TestProven => "The regression test is proven",
                Topic::NoProbeLeft => "No probe is left",
                Topic::ProjectCheck => "The project's own check passes",
            };
            let (mark, state) = match item.state {
                State::Passed => ('x', ""),
                State::Failed => (' ', " _Failed._"),
                State::NotChecked => (' ', " _Not checked._"),
            };
            writeln!(self.out, "- [{mark}] **{title}.**{state} {}", item.detail)?;
        }
        Ok(())
    }
}

fn class_name(class: Class) -> &'static str {
    match class {
        Class::Product => "product",
        Class::Interface => "interface",
        Class::TestOracle => "test oracle",
        Class::Harness => "harness",
        Class::Intent => "a decision on intent",
    }
}

/// A sentence on one line. Its code spans stay, and outside them `Vec<u8>` is not taken for a tag.
fn prose(text: &str) -> String {
    let text = inert(&text.replace(['\r', '\n', '\t'], " ")).into_owned();
    let (mut out, mut rest) = (String::new(), &*text);
    while let Some(start) = rest.find('`') {
        out += &rest[..start].replace('<', "&lt;");
        let ticks = rest[start..]
            .bytes()
            .take_while(|byte| *byte == b'`')
            .count();
        let (open, inside) = rest[start..].split_at(ticks);
        let end = start + ticks + inside.find(open).map_or(0, |close| close + ticks);
        out += &rest[start..end];
        rest = &rest[end..];
    }
    out + &rest.replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        assert_eq!(
            prose("a Vec<u8>\n# b `Vec<u8>` ` <i>"),
            "a Vec&lt;u8> # b `Vec<u8>` ` &lt;i>"
        );
        assert_eq!(prose(&code("x` <img>\n")), "`` x` <img>\\n ``");
    }
}
