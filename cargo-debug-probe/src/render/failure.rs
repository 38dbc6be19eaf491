//! How a command failed, as `why`, `diff` and `show` say it.

use std::fmt::{self, Write};

use super::diff::excerpt::Excerpts;
use crate::compare::Pair;
use crate::failure::{Failure, Kind};
use crate::text::style::{BAD, BOLD};
use crate::text::{clip, inert};

const WIDTH: usize = 150;
const LINES: usize = 3;

/// `whole` is what to call the command, if no test is known to have failed.
pub fn write(failure: &Failure, whole: &str, out: &mut String) -> fmt::Result {
    let who = match &failure.test {
        Some(test) => format!("the test `{}`", inert(&clip(test, WIDTH))),
        None => whole.into(),
    };
    write!(
        out,
        "{BAD}failure{BAD:#}{BOLD}: {who} {}{BOLD:#}",
        match failure.is_unfinished {
            true => "may have hung".into(),
            false => failure.kind.to_string(),
        }
    )?;
    if let Some(at) = &failure.at {
        write!(out, " at {}", inert(short_place(at)))?;
    }
    let mut lines = failure
        .message
        .lines()
        .filter(|line| !line.trim().is_empty());
    if matches!(
        failure.kind,
        Kind::Hang | Kind::Deadlock | Kind::Crash | Kind::Exit | Kind::Output
    ) {
        return writeln!(out, ": {}", inert(&clip(lines.next().unwrap_or(""), WIDTH)));
    }
    writeln!(out)?;
    let sides = failure.sides();
    for line in lines.take(if sides.is_some() { 1 } else { LINES }) {
        writeln!(out, "  {}", inert(&clip(line, WIDTH)))?;
    }
    if let Some([left, right]) = sides {
        let sides = Pair::new(left.to_owned(), right.to_owned());
        let Pair {
            good: left,
            bad: right,
        } = Excerpts { whole: false }.contrast(&sides, WIDTH);
        writeln!(out, "   left: {left}\n  right: {right}")?;
    }
    Ok(())
}

/// A place in a downloaded dependency, from its package's folder on.
pub fn short_place(at: &str) -> &str {
    let in_registry = at.split_once("/registry/src/");
    let in_index = in_registry.and_then(|(_, rest)| rest.split_once('/'));
    in_index.map_or(at, |(_, rest)| rest)
}
