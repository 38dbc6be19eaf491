//! The text of a flow file to its rules.

use anyhow::Result;

use super::{Flow, Rule, Stage};
use crate::exit::problem;
use crate::text::glob::Glob;
use crate::trace::condition::Condition;

const GRAMMAR: &str = "a line is `[not|never|total] EVENT [returns] [FIELD=VALUE]… [COUNT]`, and a count is `once`, \
                       `N times`, `N to M times`, `at least N times` or `at most N times`";

/// The fields that only the end of a call has.
const RESULTS: [&str; 3] = ["ret", "outcome", "panic"];

impl Flow {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rules = Vec::new();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            rules.extend(
                rule(line, text).map_err(|why| problem(format!("line {line}: {why}"), GRAMMAR))?,
            );
        }
        if rules.is_empty() {
            return Err(problem(
                "the flow expects nothing: it has no line but comments",
                GRAMMAR,
            ));
        }
        Ok(Self { rules })
    }
}

fn rule(line: usize, text: &str) -> Result<Option<Rule>, String> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (keyword, words) = match words[..] {
        [] => return Ok(None),
        [keyword @ ("not" | "never" | "total"), ref rest @ ..] => (Some(keyword), rest),
        _ => (None, &words[..]),
    };
    let (words, count) = split_count(words)?;
    let (at_least, at_most) = match (keyword, count) {
        (Some(keyword @ ("not" | "never")), Some(_)) => {
            return Err(format!("`{keyword}` takes no count"));
        }
        (Some("not" | "never"), None) => (0, Some(0)),
        (_, count) => count.unwrap_or((1, None)),
    };
    let (event, returns, tests) = match *words {
        [] => return Err("no event is named".into()),
        [event, ..] if event.contains('=') => {
            return Err(format!("`{event}` needs an event before it; `*` is any"));
        }
        [event, "returns", ref tests @ ..] => (event, true, tests),
        [event, ref tests @ ..] => (event, false, tests),
    };
    let conditions = tests
        .iter()
        .map(|test| test.parse().map_err(|why| format!("`{test}`: {why}")));
    let conditions: Vec<Condition> = conditions.collect::<Result<_, _>>()?;
    let is_about = |test: &Condition, fields: &[&str]| {
        test.field
            .split(['.', '['])
            .next()
            .is_some_and(|root| fields.contains(&root))
    };
    let stage = if returns || conditions.iter().any(|test| is_about(test, &RESULTS)) {
        Stage::Return
    } else if conditions
        .iter()
        .any(|test| is_about(test, &["arm", "cond"]))
    {
        Stage::Branch
    } else {
        Stage::Start
    };
    let reads_arguments =
        stage == Stage::Return && !conditions.iter().all(|test| is_about(test, &RESULTS));
    let ordered = !matches!(keyword, Some("never" | "total"));
    let text = text.trim().into();
    Ok(Some(Rule {
        line,
        text,
        ordered,
        event: Glob::new(event),
        stage,
        conditions,
        reads_arguments,
        at_least,
        at_most,
    }))
}

/// The least and the most.
type Count = (u64, Option<u64>);

fn split_count<'w>(words: &'w [&'w str]) -> Result<(&'w [&'w str], Option<Count>), String> {
    let number = |word: &str| {
        word.parse::<u64>()
            .map_err(|_| format!("`{word}` is not a whole number"))
    };
    let (rest, times) = match words {
        [rest @ .., "once"] if !rest.is_empty() => (rest, 1),
        [rest @ .., times, "times" | "time"] => (rest, number(times)?),
        _ => return Ok((words, None)),
    };
    let (rest, count) = match rest {
        [rest @ .., "at", "least"] => (rest, (times, None)),
        [rest @ .., "at", "most"] => (rest, (0, Some(times))),
        [_, .., least, "to"] if number(least)? > times => {
            return Err(format!("no count is from {least} to {times}"));
        }
        [rest @ .., least, "to"] => (rest, (number(least)?, Some(times))),
        _ => (rest, (times, Some(times))),
    };
    Ok((rest, Some(count)))
}
