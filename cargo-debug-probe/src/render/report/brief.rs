//! The report as one would paste it into a pull request: the failure, the cause, the fix, the proof,
//! and what is still unknown.

use std::fmt::{self, Write};

use super::check_title;
use crate::explain::suspect::Line;
use crate::failure::{Failure, Kind};
use crate::hunt::chain::Link;
use crate::hunt::claim::{ClaimKind, Origin, place};
use crate::prove::proof::Proof;
use crate::render::claim::in_their_words;
use crate::render::failure::short_place;
use crate::render::why::write_lines;
use crate::report::Report;
use crate::report::cause::Cause;
use crate::report::checklist::{State, Topic};
use crate::runs::test_output::tail;
use crate::text::markdown::{block, code, fenced, prose, shortened};
use crate::text::style::unstyled;
use crate::text::{clip, count};

const BYTES: usize = 2500;
const NAMES_LISTED: usize = 4;

/// Each is tried in turn until the text fits.
const DETAILS: [Detail; 4] = [
    Detail::new(4, 14, 100),
    Detail::new(3, 8, 80),
    Detail::new(2, 0, 60),
    Detail::new(1, 0, 40),
];

#[derive(Clone, Copy)]
struct Detail {
    /// How many lines of a message or of the cause are shown, and how many of the author's claims.
    items: usize,
    diff_lines: usize,
    /// The characters of a quoted line. A sentence gets four times as many.
    width: usize,
}

impl Detail {
    const fn new(items: usize, diff_lines: usize, width: usize) -> Self {
        Self {
            items,
            diff_lines,
            width,
        }
    }
}

pub fn brief(report: &Report) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for detail in DETAILS {
        out.clear();
        Brief {
            report,
            detail,
            out: &mut out,
        }
        .write()?;
        if out.len() < BYTES {
            break;
        }
    }
    Ok(out)
}

struct Brief<'a> {
    report: &'a Report,
    detail: Detail,
    out: &'a mut String,
}

impl Brief<'_> {
    /// A section with nothing to say is left out, and the last one says so.
    fn write(mut self) -> fmt::Result {
        let report = self.report;
        let question = report.question.as_deref().unwrap_or("Debugging report");
        writeln!(self.out, "# {}", self.sentence(question))?;
        self.failure()?;
        if let Some(cause) = (report.cause.as_ref()).filter(|it| it.is_fixed != Some(false)) {
            self.cause(cause)?;
        }
        self.statements()?;
        if let Some(proof) = report.proven_fix() {
            self.fix(proof)?;
        }
        self.proof()?;
        let unknowns = unknowns(report);
        self.heading("Still unknown")?;
        if unknowns.is_empty() {
            return writeln!(self.out, "Whether inputs other than the test's still fail.");
        }
        unknowns.iter().try_for_each(|it| self.item(it))
    }

    fn failure(&mut self) -> fmt::Result {
        let report = self.report;
        if let Some(run) = &report.reproduction {
            self.heading("Failure")?;
            let mut command = code(&clip(&run.command, 2 * self.detail.width));
            if !run.cwd.is_empty() {
                command += &format!(" in {}", code(&clip(&run.cwd, self.detail.width)));
            }
            match &report.failure_rate {
                Some(rate) => write!(
                    self.out,
                    "{command} failed {} of {} runs.",
                    rate.failures, rate.trials
                )?,
                None => write!(self.out, "{command} shows it.")?,
            }
            let output = run.output.as_deref().unwrap_or_default();
            // Where only the exit status is known, the output says more.
            let is_telling = |it: &&Failure| it.kind != Kind::Exit || output.is_empty();
            self.symptom(report.failure.as_ref().filter(is_telling), output)?;
        } else if let Some(proof) = report.proof_with_failure() {
            self.heading("Failure")?;
            write!(self.out, "Without the fix, {} fails.", code(&proof.command))?;
            self.symptom(proof.failure().as_ref(), &proof.without_fix.output)?;
        } else if !report.narrowings.is_empty() {
            writeln!(self.out, "\n## Failure")?;
        }
        for sentence in &report.narrowings {
            writeln!(self.out, "\n{}", self.sentence(sentence))?;
        }
        Ok(())
    }

    /// Ends the line that names the command.
    fn symptom(&mut self, failure: Option<&Failure>, output: &str) -> fmt::Result {
        let Some(failure) = failure else {
            writeln!(self.out)?;
            return self.quote(&tail(output, self.detail.items));
        };
        let mut failure = failure.clone();
        failure.at = failure.at.as_deref().map(|at| short_place(at).into());
        writeln!(self.out, " {}", self.sentence(&failure.sentence()))?;
        self.quote(&failure.message)
    }

    fn cause(&mut self, cause: &Cause) -> fmt::Result {
        self.heading("Cause")?;
        let command = cause.origin.command();
        let evidence = self.sentence(&cause.evidence);
        if cause.origin == Origin::Why {
            let function = place(&cause.function, cause.at.as_deref().map(short_place));
            write!(self.out, "`why` ranked {function} number {}. ", cause.rank)?;
        } else {
            write!(self.out, "From `{command}`: ")?;
        }
        let relation = match cause.is_fixed {
            Some(true) => " The fix changes this function.",
            Some(false) | None => "",
        };
        writeln!(self.out, "{evidence}{relation}")?;
        self.values(&cause.lines)
    }

    fn values(&mut self, lines: &[Line]) -> fmt::Result {
        let mut text = String::new();
        write_lines(lines, self.detail.items, self.detail.width, "", &mut text)?;
        if text.is_empty() {
            return Ok(());
        }
        write!(self.out, "\n{}", block(&unstyled(&text)))
    }

    fn fix(&mut self, proof: &Proof) -> fmt::Result {
        self.heading("Fix")?;
        let files = listed(proof.fixed_paths());
        let functions = proof.fix.iter().flat_map(|file| &file.functions);
        match listed(functions.map(String::as_str)) {
            functions if functions.is_empty() => writeln!(self.out, "It changes {files}.")?,
            functions => writeln!(self.out, "It changes {functions}, in {files}.")?,
        }
        // Part of a diff would mislead, and the pull request has all of it.
        let lines: Vec<_> = proof.fix.iter().flat_map(|file| &file.diff).collect();
        if lines.is_empty() || lines.len() > self.detail.diff_lines {
            return Ok(());
        }
        let signed: Vec<_> = lines
            .iter()
            .filter_map(|it| it.split_at_checked(1))
            .collect();
        let indents = signed.iter().filter_map(|(_, it)| it.find(|c| c != ' '));
        let indent = indents.min().unwrap_or(0);
        let line = |(sign, text): &(&str, &str)| {
            let text = text.get(indent..).unwrap_or_default();
            format!("{sign}{}", clip(text, self.detail.width))
        };
        let diff = Vec::from_iter(signed.iter().map(line)).join("\n");
        write!(self.out, "\n{}", fenced("diff", &diff))
    }

    fn proof(&mut self) -> fmt::Result {
        let report = self.report;
        let passed = |topic| {
            let mut items = report.checklist.iter();
            let item = items.find(|item| item.topic == topic && item.passed());
            item.map(|item| &*item.detail)
        };
        let is_experiment =
            |it: &&Link| it.origin == Origin::Trials && it.kind == ClaimKind::Hypothesis;
        let sentences = [
            report.proven_fix().and(passed(Topic::TestProven)),
            passed(Topic::ReproductionClean),
            passed(Topic::ProjectCheck),
            (report.claims.iter().rfind(is_experiment)).map(|link| &*link.statement),
        ];
        if sentences.iter().all(Option::is_none) {
            return Ok(());
        }
        self.heading("Proof")?;
        let clean = passed(Topic::NoProbeLeft).and(Some("No probe or log is left."));
        let mut sentences = sentences.into_iter().chain([clean]).flatten();
        sentences.try_for_each(|sentence| self.item(sentence))
    }

    /// The newest that the author stated, which no command has judged.
    fn statements(&mut self) -> fmt::Result {
        let claims = self.report.claims.iter();
        let stated: Vec<_> = claims.filter(|link| link.origin == Origin::Claim).collect();
        if stated.is_empty() {
            return Ok(());
        }
        self.heading("In the author's words")?;
        let (older, newest) = stated.split_at(stated.len().saturating_sub(self.detail.items));
        for link in newest {
            let words = in_their_words(link, 2 * self.detail.width);
            writeln!(self.out, "- {}", prose(&words))?;
        }
        match older.len() {
            0 => Ok(()),
            older => self.item(&format!(
                "`report --full` has {}.",
                count(older, "older claim")
            )),
        }
    }

    fn heading(&mut self, title: &str) -> fmt::Result {
        writeln!(self.out, "\n## {title}\n")
    }

    fn item(&mut self, text: &str) -> fmt::Result {
        writeln!(self.out, "- {}", self.sentence(text))
    }

    fn quote(&mut self, text: &str) -> fmt::Result {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let lines = lines.take(self.detail.items.max(3));
        let lines: Vec<_> = lines.map(|line| clip(line, self.detail.width)).collect();
        if lines.is_empty() {
            return Ok(());
        }
        write!(self.out, "\n{}", block(&lines.join("\n")))
    }

    fn sentence(&self, text: &str) -> String {
        prose(&shortened(text, 4 * self.detail.width))
    }
}

/// What the evidence leaves open, in sentences.
fn unknowns(report: &Report) -> Vec<String> {
    let mut unknowns = Vec::new();
    if report.reproduction.is_none() && report.proof_with_failure().is_none() {
        unknowns.push("How it fails: no failing run was recorded.".to_owned());
    }
    match &report.cause {
        None => unknowns.push("The cause: no run has pointed to a function.".into()),
        Some(cause) => unknowns.extend(doubts_about(cause, report)),
    }
    if report.proof.is_some() && !report.proof_is_of_this_failure {
        unknowns.push("Whether it is fixed: the newest proof is older than this failure.".into());
    }
    let mut unchecked = Vec::new();
    for item in &report.checklist {
        match item.state {
            State::Passed => {}
            State::Failed => unknowns.push(format!("**Not done:** {}", item.detail)),
            State::NotChecked => unchecked.push(check_title(item.topic).to_lowercase()),
        }
    }
    if !unchecked.is_empty() {
        let checks = unchecked.join("; ");
        unknowns.push(format!("Not checked on the code as it is now: {checks}."));
    }
    unknowns
}

fn doubts_about(cause: &Cause, report: &Report) -> Vec<String> {
    let doubt = match cause.is_fixed {
        Some(true) => None,
        Some(false) => Some("The cause, by a run: the fix changes no function that was suspected."),
        None if cause.is_guess => Some("Whether that function is the cause: its rank is a guess."),
        None => Some("Whether that function is the cause: no proof ties it to a fix."),
    };
    let lacks = report
        .link(cause.claim)
        .into_iter()
        .flat_map(|it| &it.missing);
    let lacks = lacks.map(|what| format!("The evidence for the cause is incomplete: {what}."));
    doubt.map(String::from).into_iter().chain(lacks).collect()
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.collect();
    let (named, unnamed) = names.split_at(names.len().min(NAMES_LISTED));
    let named = Vec::from_iter(named.iter().map(|name| code(name))).join(", ");
    match unnamed.len() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
