//! Turns the text of a flow file into its rules.

use anyhow::Result;

use super::{Count, Flow, Rule, Stage};
use crate::exit::problem;
use crate::text::glob::Glob;
use crate::trace::condition::Condition;
use crate::trace::record::{PANIC, RESULT};

const GRAMMAR: &str = "a line is `[not|never|total] EVENT [returns] [FIELD=VALUE]… [COUNT]`, \
                       and a count is `once`, `N times`, `N to M times`, `at least N times` \
                       or `at most N times`";

/// The fields that only the end of a call has.
const RETURN_FIELDS: [&str; 3] = [RESULT, "outcome", PANIC];
/// The fields that only a branch has.
const BRANCH_FIELDS: [&str; 2] = ["arm", "cond"];

impl Flow {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rules = Vec::new();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            match rule(line, text) {
                Ok(rule) => rules.extend(rule),
                Err(why) => return Err(problem(format!("line {line}: {why}"), GRAMMAR)),
            }
        }
        if rules.is_empty() {
            let why = "the flow expects nothing: it has no line but comments";
            return Err(problem(why, GRAMMAR));
        }
        Ok(Self { rules })
    }
}

/// `None` for a blank line or a comment.
fn rule(line: usize, text: &str) -> Result<Option<Rule>, String> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (keyword, words) = match words[..] {
        [] => return Ok(None),
        [keyword @ ("not" | "never" | "total"), ref rest @ ..] => (Some(keyword), rest),
        _ => (None, &words[..]),
    };
    let (words, count) = split_count(words)?;
    let count = match (keyword, count) {
        (Some(keyword @ ("not" | "never")), Some(_)) => {
            return Err(format!("`{keyword}` takes no count"));
        }
        (Some("not" | "never"), None) => Count::between(0, 0),
        (_, Some(count)) => count,
        (_, None) => Count::at_least(1),
    };

    let (event, words) = words.split_first().ok_or("no event is named")?;
    if event.contains('=') {
        return Err(format!("`{event}` needs an event before it; `*` is any"));
    }
    let after_returns = words.strip_prefix(&["returns"]);
    let mut conditions = Vec::<Condition>::new();
    for word in after_returns.unwrap_or(words) {
        conditions.push(word.parse().map_err(|why| format!("`{word}`: {why}"))?);
    }

    let is_about_the_return = |condition: &Condition| is_about(condition, &RETURN_FIELDS);
    let is_about_a_branch = |condition: &Condition| is_about(condition, &BRANCH_FIELDS);
    let stage = if after_returns.is_some() || conditions.iter().any(is_about_the_return) {
        Stage::Return
    } else if conditions.iter().any(is_about_a_branch) {
        Stage::Branch
    } else {
        Stage::Start
    };
    Ok(Some(Rule {
        line,
        text: text.trim().into(),
        is_ordered: !matches!(keyword, Some("never" | "total")),
        event: Glob::new(event),
        stage,
        reads_arguments: stage == Stage::Return && !conditions.iter().all(is_about_the_return),
        conditions,
        count,
    }))
}

/// Whether a condition tests one of these fields, or a path into one.
fn is_about(condition: &Condition, fields: &[&str]) -> bool {
    let root = condition.field.split(['.', '[']).next();
    root.is_some_and(|root| fields.contains(&root))
}

/// Takes the count off the end of a line, if it has one.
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
        [rest @ .., "at", "least"] => (rest, Count::at_least(times)),
        [rest @ .., "at", "most"] => (rest, Count::between(0, times)),
        [_, .., least, "to"] if number(least)? > times => {
            return Err(format!("no count is from {least} to {times}"));
        }
        [rest @ .., least, "to"] => (rest, Count::between(number(least)?, times)),
        _ => (rest, Count::between(times, times)),
    };
    Ok((rest, Some(count)))
}

impl Count {
    fn at_least(least: u64) -> Self {
        Self { least, most: None }
    }

    fn between(least: u64, most: u64) -> Self {
        let most = Some(most);
        Self { least, most }
    }
}
