//! What `why` found: the failure, the suspects, and what to make of them.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use debug_probe::__cli::env::LOG_LIMIT;
use serde::{Serialize, Serializer};

use super::diff::excerpt::Excerpts;
use super::failure::{self, short_place};
use super::hunk;
use super::inspect::size;
use super::standstill;
use crate::compare::Pair;
use crate::explain::since::Since;
use crate::explain::suspect::{Form, Line, Suspect};
use crate::explain::{Answer, Caveat};
use crate::failure::Failure;
use crate::failure::standstill::Standstill;
use crate::host::console::Message;
use crate::runs::run::command_line;
use crate::text::limit::Limit;
use crate::text::name::last_two_segments;
use crate::text::style::{BAD, BOLD, DIM, GOOD, NOTE, WARN};
use crate::text::{clip, count, inert, shell};
use crate::trace::record::Json;
use crate::trace::value::shown;

const BYTES: usize = 3000;
const GROUPS_NAMED: usize = 3;
const NAME_WIDTH: usize = 100;

/// How many lines the first suspect gets, how many each other one, and the width of a line's source
/// and of its value. Each is tried in turn until the text fits.
const DETAILS: [Detail; 5] = [
    RICHEST,
    Detail::new(4, 2, 60),
    Detail::new(3, 1, 50),
    Detail::new(2, 0, 40),
    Detail::new(0, 0, 40),
];

pub(super) const RICHEST: Detail = Detail::new(4, 3, 80);

#[derive(Clone, Copy)]
pub(super) struct Detail {
    first_lines: usize,
    other_lines: usize,
    width: usize,
}

impl Detail {
    const fn new(first_lines: usize, other_lines: usize, width: usize) -> Self {
        Self {
            first_lines,
            other_lines,
            width,
        }
    }
}

pub struct Explained<'a>(pub &'a Answer);

/// The keys of the JSON, which `docs/reference/why.md` describes.
#[derive(Serialize)]
struct Summary<'a> {
    run: Option<&'a str>,
    failure: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    standstill: Option<&'a Standstill>,
    suspects: &'a [Suspect],
    #[serde(skip_serializing_if = "Option::is_none")]
    good: Option<&'a Since>,
    is_guess: bool,
    other_failures: &'a [Failure],
    caveats: Vec<String>,
}

impl Serialize for Explained<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(answer) = self;
        let summary = Summary {
            run: answer.run.as_deref(),
            failure: answer.failure.as_ref(),
            standstill: answer.standstill.as_ref(),
            suspects: &answer.suspects,
            good: answer.since.as_ref(),
            is_guess: answer.is_guess,
            other_failures: &answer.others,
            caveats: answer.caveats.iter().map(sentence).collect(),
        };
        summary.serialize(serializer)
    }
}

impl Message for Explained<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let Self(answer) = self;
        if answer.failure.is_none() {
            return writeln!(
                out,
                "{GOOD}passed{GOOD:#}{BOLD}: there is no failure to explain{BOLD:#}"
            );
        }
        let mut text = String::new();
        for detail in DETAILS {
            text.clear();
            write_failure(answer, detail, &mut text)?;
            write_suspects(answer, detail, &mut text)?;
            write_notes(answer, &mut text)?;
            if size(&text) <= BYTES {
                break;
            }
        }
        out.write_str(&text)
    }
}

/// All that comes before the suspects.
pub(super) fn write_failure(answer: &Answer, detail: Detail, out: &mut String) -> fmt::Result {
    if let Some(failure) = &answer.failure {
        failure::write(failure, "the command", out)?;
        write_others(&answer.others, failure, out)?;
    }
    if let Some(found) = &answer.standstill {
        standstill::write(found, Limit::new(1 + detail.first_lines), out)?;
    }
    match &answer.since {
        Some(since) => write_since(since, detail.width, out),
        None => Ok(()),
    }
}

/// Tests that failed at one place most likely have one cause.
fn write_others(others: &[Failure], first: &Failure, out: &mut String) -> fmt::Result {
    let mut groups: Vec<Vec<&Failure>> = Vec::new();
    for other in others {
        match groups
            .iter_mut()
            .find(|it| (it[0].kind, &it[0].at) == (other.kind, &other.at))
        {
            Some(group) => group.push(other),
            None => groups.push(vec![other]),
        }
    }
    for group in groups.iter().take(GROUPS_NAMED) {
        let Failure { kind, at, test, .. } = group[0];
        write!(
            out,
            "{DIM}also: `{}`",
            inert(&clip(test.as_deref().unwrap_or("?"), NAME_WIDTH / 2))
        )?;
        if group.len() > 1 {
            write!(out, " and {}", count(group.len() - 1, "other test"))?;
        }
        match at {
            Some(_) if *at == first.at => writeln!(out, " {kind} at the same place{DIM:#}")?,
            Some(at) => writeln!(
                out,
                " {kind} at {}{DIM:#}",
                inert(&clip(short_place(at), NAME_WIDTH))
            )?,
            None => writeln!(out, " {kind}{DIM:#}")?,
        }
    }
    let more: usize = groups.iter().skip(GROUPS_NAMED).map(Vec::len).sum();
    if more > 0 {
        writeln!(
            out,
            "{DIM}also: {} failed elsewhere{DIM:#}",
            count(more, "more test")
        )?;
    }
    Ok(())
}

fn write_since(since: &Since, width: usize, out: &mut String) -> fmt::Result {
    let commit = format!("{:.12}", since.commit);
    let Some(first) = &since.divergence else {
        return writeln!(
            out,
            "\nIt passes at {commit}, but no probe saw the runs part."
        );
    };
    let function = clip(last_two_segments(&first.function), NAME_WIDTH);
    let what = clip(&first.what, width);
    let values = Pair::new(first.good.clone(), first.bad.clone());
    let Pair { good, bad } = Excerpts { whole: false }.contrast(&values, width);
    writeln!(
        out,
        "\nIt passes at {commit}. The runs part in {BOLD}{}{BOLD:#}, on {}:",
        inert(&function),
        inert(&what)
    )?;
    writeln!(
        out,
        "  {GOOD}good{GOOD:#}  {good}\n  {BAD}bad{BAD:#}   {bad}"
    )
}

fn write_suspects(answer: &Answer, detail: Detail, out: &mut String) -> fmt::Result {
    for (number, suspect) in (1..).zip(&answer.suspects) {
        let function = clip(&suspect.function, NAME_WIDTH);
        let at = clip(short_place(&suspect.at), NAME_WIDTH);
        writeln!(
            out,
            "\n{BOLD}{number}. {}{BOLD:#}  {DIM}{}{DIM:#}",
            inert(&function),
            inert(&at)
        )?;
        writeln!(out, "   {}", suspect.reason)?;
        let most = if number == 1 {
            detail.first_lines
        } else {
            detail.other_lines
        };
        write_lines(&suspect.lines, most, detail.width, "   ", out)?;
        writeln!(out, "   {DIM}inspect{DIM:#} {}", address(suspect, answer))?;
        if let Some(edit) = suspect.hunk.as_ref().filter(|_| number == 1) {
            hunk::write(edit, Limit::new(3 * detail.first_lines + 1), out)?;
        }
    }
    Ok(())
}

pub(super) fn write_notes(answer: &Answer, out: &mut String) -> fmt::Result {
    if answer.is_guess || !answer.caveats.is_empty() {
        writeln!(out)?;
    }
    if answer.is_guess {
        writeln!(
            out,
            "{WARN}note{WARN:#}: this order is a guess: nothing in the run singles out one function"
        )?;
    }
    let label = if answer.suspects.is_empty() {
        "cannot tell"
    } else {
        "note"
    };
    for caveat in &answer.caveats {
        writeln!(out, "{WARN}{label}{WARN:#}: {}", inert(&sentence(caveat)))?;
    }
    Ok(())
}

/// The `most` telling of a suspect's lines, in the order of the source.
pub(super) fn write_lines(
    lines: &[Line],
    most: usize,
    width: usize,
    indent: &str,
    out: &mut String,
) -> fmt::Result {
    let mut by_number = BTreeMap::<_, Vec<_>>::new();
    for line in lines {
        if by_number.len() < most || by_number.contains_key(&line.line) {
            by_number.entry(line.line).or_default().push(line);
        }
    }
    let margin = (by_number.keys().last()).map_or(0, |last| last.to_string().len());
    for (number, values) in by_number {
        let source = clip(&values[0].source, width);
        write!(
            out,
            "{indent}{DIM}{number:>margin$} |{DIM:#} {}",
            inert(&source)
        )?;
        let named = values.iter().filter(|it| !it.name.is_empty());
        let notes: Vec<_> = named.map(|it| note(it, width / values.len())).collect();
        if !notes.is_empty() {
            write!(out, "  {DIM}//{DIM:#} {}", notes.join(", "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn note(line: &Line, width: usize) -> String {
    let value = shown(Json::from_raw(&line.value.to_string()), width);
    let value = inert(&value);
    match line.form {
        Form::Arm => {
            let arm = clip(line.value.as_str().unwrap_or_default(), width);
            format!("→ {}", inert(&arm))
        }
        Form::Wait => "waits here".into(),
        Form::Error => format!("returns Err({value})"),
        Form::Value => {
            let name = clip(&line.name, NAME_WIDTH / 3);
            format!("{NOTE}{}{NOTE:#} = {value}", inert(&name))
        }
    }
}

/// As a word for the shell, and no longer than it takes to be clear.
fn address(suspect: &Suspect, answer: &Answer) -> String {
    let name = &suspect.call.function;
    match answer.namesakes.contains(last_two_segments(name)) {
        true => shell::quoted(&suspect.call.to_string()),
        false => shell::quoted(&suspect.call.short()),
    }
}

fn sentence(caveat: &Caveat) -> String {
    let fixed = match caveat {
        Caveat::LeftOut(names) => {
            let first = names.first().map_or("", |name| last_two_segments(name));
            let functions = count(names.len(), "function");
            return format!(
                "left out {functions} with too many calls to record, such as `{}`",
                clip(first, NAME_WIDTH)
            );
        }
        Caveat::LogIsFull => {
            return format!("the log was full before the end; {LOG_LIMIT} allows a larger one");
        }
        Caveat::LogHasAGap => {
            return format!(
                "the log lacks its middle, where the cause may lie; {LOG_LIMIT} allows a larger one"
            );
        }
        Caveat::NoGoodRun(why) => {
            return format!(
                "at the commit of `--good`, {why}; name one at which it passes, or run only the test that broke"
            );
        }
        Caveat::Flawed(flaw) => return format!("{flaw}; {}", flaw.remedy()),
        Caveat::DidNotRepeat => {
            "the failure did not repeat; `trials` finds what sets the failing runs apart"
        }
        Caveat::ProbesChangeTheOutcome => {
            "the command ends otherwise with probes than without, even with fewer; \
             choose a few with `--probe`, or use `trials` if it fails only sometimes"
        }
        Caveat::FewerProbes => {
            "a run with more probes ended otherwise, so either they or chance changed the outcome"
        }
        Caveat::NoPlainRun => {
            "the command ran only with probes, which may have changed its outcome"
        }
        Caveat::NoLocals => "the run has no locals, so values were followed only from call to call",
        Caveat::NoProbeFired => {
            "no probe fired; the command must have cargo build the program, as `cargo run` does"
        }
        Caveat::NoProbeSawIt => {
            "no probe saw the failure, except in a test; `--probe` can select a dependency, \
             but not a `const fn` or what a macro writes"
        }
        Caveat::NoSuchValue => {
            "no recorded value holds that text; point at one number or word of it"
        }
    };
    fixed.into()
}

pub fn next_step(answer: &Answer, command: &[String]) -> String {
    if let Some(first) = answer.suspects.first() {
        let call = address(first, answer);
        let run = shell::quoted(answer.run.as_deref().unwrap_or_default());
        return format!("`cargo debug-probe inspect {call} --run {run}` shows all of that call");
    }
    let step = if answer.failure.is_none() {
        "if its output is wrong, point at that with `--wrong TEXT`; \
         if it fails only sometimes, use `trials`"
    } else if answer.caveats.contains(&Caveat::DidNotRepeat) {
        let command = command_line(command);
        return format!("`cargo debug-probe trials --probe . -- {command}` repeats it");
    } else {
        "choose what to record with `--probe`, which takes a file, a function or a dependency"
    };
    step.into()
}
