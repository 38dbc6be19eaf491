//! The report with its whole chain of evidence. Every section is always there, so that a reviewer
//! sees what nobody established.

use super::{check_title, checks_passed};
use crate::hunt::chain::Link;
use crate::hunt::claim::{Class, Id, Origin};
use crate::render::claim::{details, in_their_words, standing};
use crate::report::Report;
use crate::report::checklist::State;
use crate::runs::run::command_line;
use crate::text::markdown::{block, code, prose};
use crate::text::percent;

/// What stands in a section or a field that nobody filled.
const UNKNOWN: &str = "_not established_";

pub fn full(report: &Report) -> String {
    let mut page = Page {
        report,
        out: "# Debugging report\n".into(),
    };
    page.section("Question and scope", Page::question);
    page.section("Success criteria", Page::criteria);
    page.section("Contract violated", Page::contract);
    page.section("Reproduction", Page::reproduction);
    page.section("Evidence chain", Page::chain);
    page.section("Flow", Page::flow);
    page.section("Hard numbers", Page::numbers);
    page.section("Ordering", Page::ordering);
    page.section("First divergence", Page::divergence);
    page.section("Root cause", Page::root_cause);
    page.section("Correction", Page::correction);
    page.section("Handoff", Page::handoff);
    page.section("Validation", Page::validation);
    page.section("Still unverified", Page::unverified);
    page.section("Closing checklist", Page::checklist);
    page.out
}

struct Page<'a> {
    report: &'a Report,
    out: String,
}

/// The sections, in the order of the page.
impl Page<'_> {
    fn question(&mut self) {
        self.field("Question", self.report.question.as_deref().map(prose));
        self.field("Scope", self.report.scope.as_deref().map(prose));
    }

    fn criteria(&mut self) {
        let report = self.report;
        let verdict = if report.complete { "Met" } else { "Not met" };
        let summary = format!("**{verdict}:** {}", checks_passed(report));
        if report.criteria.is_empty() {
            self.line(&format!("{summary}; no other criterion was stated."));
            return;
        }
        let all = report.criteria.len();
        let met = report
            .criteria
            .iter()
            .filter(|criterion| criterion.met)
            .count();
        self.line(&format!(
            "{summary}; {met} of the author's {all} criteria cite current evidence.\n"
        ));
        for criterion in &report.criteria {
            if let Some(link) = report.link(criterion.claim) {
                self.line(&format!("- {}", claim_summary(link)));
            }
        }
    }

    fn contract(&mut self) {
        self.claims(&self.report.contract, "");
    }

    fn reproduction(&mut self) {
        let Some(run) = &self.report.reproduction else {
            return;
        };
        let commit = run.commit.as_ref().map(|commit| match run.dirty {
            Some(true) => format!("{commit}, with uncommitted changes (probes count as such)"),
            Some(false) | None => commit.clone(),
        });
        let mut command = code(&run.command);
        if !run.cwd.is_empty() {
            command += &format!(", in {}", code(&run.cwd));
        }
        self.field("Run", Some(code(&run.run)));
        self.field("Commit", commit);
        self.field("Command", Some(command));
        if !run.plan.is_empty() {
            self.field("Probes", Some(code(&command_line(&run.plan))));
        }
        self.field("Toolchain", run.toolchain.as_deref().map(code));
        self.field("Ended with", run.status.map(|status| status.to_string()));
        match run.output.as_deref() {
            Some("") => self.field("Output", Some("none".into())),
            Some(output) => self.block(output),
            None => self.field(
                "Output",
                Some("not kept, since it went to a terminal".into()),
            ),
        }
    }

    fn chain(&mut self) {
        for link in &self.report.claims {
            self.line(&format!("- **{}** {}", link.id, prose(&link.statement)));
            let command = link.origin.command();
            let kind = link.kind.name();
            let standing = prose(&standing(link));
            self.line(&format!("  - From `{command}`: {kind}, {standing}"));
            for (title, text) in details(link) {
                self.line(&format!("  - {title}: {}", prose(&text)));
            }
        }
    }

    fn flow(&mut self) {
        if let Some(flow) = &self.report.trace.flow {
            self.block(flow);
        }
    }

    fn numbers(&mut self) {
        let Report { rates, trace, .. } = self.report;
        if !rates.is_empty() {
            self.line("| command | failures | trials | failure rate |");
            self.line("| --- | ---: | ---: | --- |");
        }
        for rate in rates {
            let command = code(&rate.command).replace('|', "\\|");
            let [low, high] = rate.interval.map(percent);
            let level = percent(rate.level);
            self.line(&format!(
                "| {command} | {} | {} | {low} to {high} ({level} interval) |",
                rate.failures, rate.trials
            ));
        }
        if !trace.numbers.is_empty() {
            self.block(&trace.numbers.join("\n"));
        }
    }

    fn ordering(&mut self) {
        for (rank, suspect) in (1..).zip(&self.report.suspects) {
            self.line(&format!("{rank}. {}", prose(&suspect.sentence())));
        }
        if let Some(steps) = &self.report.trace.ordering {
            self.block(steps);
        }
    }

    fn divergence(&mut self) {
        let Some(first) = &self.report.first_divergence else {
            return;
        };
        let sentence = prose(&first.divergence.sentence());
        let link = self.report.link(first.claim);
        let standing = prose(&link.map(standing).unwrap_or_default());
        self.line(&format!("{sentence} ({}: {standing})\n", first.claim));
        let last_changed = first.last_changed.as_ref().map(|blame| {
            let subject = code(&blame.subject);
            format!("{:.12} ({}), {subject}", blame.commit, blame.date)
        });
        self.field("Line last changed in", last_changed);
    }

    fn root_cause(&mut self) {
        let cause = &self.report.root_cause;
        for (name, ids) in [
            ("Trigger", &cause.trigger),
            ("Mechanism", &cause.mechanism),
            ("Structural contributors", &cause.contributors),
        ] {
            if ids.is_empty() {
                self.field(name, None);
            } else {
                self.line(&format!("- **{name}:**"));
                self.claims(ids, "  ");
            }
        }
    }

    fn correction(&mut self) {
        self.claims(&self.report.correction, "");
    }

    fn handoff(&mut self) {
        if self.report.handoff.is_empty() {
            self.line("None was recorded.");
        }
        for text in &self.report.handoff {
            self.line(&format!("- {}", prose(text)));
        }
    }

    fn validation(&mut self) {
        self.claims(&self.report.validation, "");
        if let Some(proof) = self.report.proof_with_failure() {
            self.line(&format!("\nWithout the fix, on {:.12}:", proof.base));
            self.block(&proof.without_fix.output);
        }
    }

    fn unverified(&mut self) {
        let report = self.report;
        if !report.root_cause.established {
            self.line("- The root cause is not established.");
        } else {
            self.line("- Whether the author's trigger and mechanism follow from what they cite.");
        }
        for link in report.unverified.iter().filter_map(|id| report.link(*id)) {
            let statement = prose(&link.statement);
            let missing = prose(&link.missing.join("; "));
            self.line(&format!(
                "- **{}** {statement} Missing: {missing}.",
                link.id
            ));
        }
    }

    fn checklist(&mut self) {
        for item in &self.report.checklist {
            let mark = checkbox(item.passed());
            let title = check_title(item.topic);
            let state = match item.state {
                State::Passed => "",
                State::Failed => " _Failed._",
                State::NotChecked => " _Not checked._",
            };
            self.line(&format!("- {mark} **{title}.**{state} {}", item.detail));
        }
    }
}

/// The pieces that sections are made of.
impl Page<'_> {
    fn section(&mut self, title: &str, body: fn(&mut Self)) {
        self.line(&format!("\n## {title}\n"));
        let start = self.out.len();
        body(self);
        if self.out.len() == start {
            self.line(UNKNOWN);
        }
    }

    fn line(&mut self, text: &str) {
        self.out += text;
        self.out.push('\n');
    }

    fn field(&mut self, name: &str, value: Option<String>) {
        let value = value.as_deref().unwrap_or(UNKNOWN);
        self.line(&format!("- **{name}:** {value}"));
    }

    /// A fenced block, with one empty line above it.
    fn block(&mut self, text: &str) {
        if !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
        self.out += &block(text);
    }

    fn claims(&mut self, ids: &[Id], indent: &str) {
        let report = self.report;
        for link in ids.iter().filter_map(|id| report.link(*id)) {
            self.line(&format!("{indent}- {}", claim_summary(link)));
        }
    }
}

/// A claim on one line. A finding already says in its sentence whether it holds.
fn claim_summary(link: &Link) -> String {
    let id = link.id;
    let mut summary = match link.origin {
        Origin::Claim => prose(&in_their_words(link, usize::MAX)),
        _ => prose(&link.statement),
    };
    summary += &match link.origin {
        Origin::Claim if !link.verified => format!(" ({id}, **lacking support**)"),
        _ if link.stale => format!(" ({id}, stale)"),
        _ => format!(" ({id})"),
    };
    if let Some(class) = link.class {
        summary += &format!(" Class: {}.", class_name(class));
    }
    summary
}

fn checkbox(ticked: bool) -> &'static str {
    if ticked { "[x]" } else { "[ ]" }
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
