//! Names the thing that differs, and gives its value in each run as text. A stored claim holds
//! these same words, so they belong to the outcome and not to its rendering.

use std::time::Duration;

use crate::compare::change::Change;
use crate::compare::discrepancy::Difference;
use crate::compare::{Pair, field};
use crate::text::count;
use crate::text::name::last_two_segments;
use crate::trace::record::{Branch, Outcome, Payload};
use crate::trace::tree::Node;

pub fn subject(difference: &Difference<'_>, place: Node<'_>) -> String {
    let probe = last_two_segments(place.event());
    match difference {
        Difference::Value(change) if place.is_local() => format!("`{}`", change.path),
        Difference::Input(change) | Difference::Value(change) => {
            format!("`{}` of `{probe}`", change.path)
        }
        Difference::Argument(change) => format!("`{}` passed to `{probe}`", change.path),
        Difference::State(change) => format!("`{}` afterwards", change.path),
        Difference::Result(change) => part_of_the_answer(place, &change.path),
        Difference::Deadline { field, .. } => format!("the new `Instant` in `{field}`"),
        Difference::Outcome(_) => "the outcome".into(),
        Difference::Branch(_) => as_branch(place).map(decision).unwrap_or_default(),
        Difference::Unseen(type_name) => format!("`{type_name}`"),
        Difference::Missing | Difference::Extra | Difference::Repeated(_) => step(place),
        Difference::Reordered(_) => "what comes first".into(),
    }
}

pub fn values(difference: &Difference<'_>, place: Node<'_>) -> Pair<String> {
    let done = match place.record().payload {
        Payload::Enter(_) | Payload::Exit(_) => "called",
        Payload::Event(_) | Payload::Local(_) | Payload::Wait(_) => "logged",
        Payload::Branch(_) => "taken",
    };
    match difference {
        Difference::Input(change)
        | Difference::Argument(change)
        | Difference::Value(change)
        | Difference::Result(change)
        | Difference::State(change) => changed_values(change),
        Difference::Deadline { later_ns, .. } => Pair {
            good: "a time, counted from the call".into(),
            bad: shift(*later_ns),
        },
        Difference::Outcome(calls) => calls.map(ending),
        Difference::Branch(branches) => branches.map(|node| {
            let arm = as_branch(node).map(Branch::arm);
            arm.unwrap_or_default().into_owned()
        }),
        Difference::Unseen(_) => Pair::same("(no Debug)".into()),
        Difference::Missing => Pair {
            good: done.into(),
            bad: format!("not {done}"),
        },
        Difference::Extra => Pair {
            good: format!("not {done}"),
            bad: done.into(),
        },
        Difference::Repeated(counts) => counts.map(|n| format!("{done} {}", count(n, "time"))),
        Difference::Reordered(firsts) => firsts.map(step),
    }
}

pub fn changed_values(change: &Change) -> Pair<String> {
    change.values.as_ref().map(|value| match value.as_deref() {
        None => "(absent)".into(),
        // Without quotes, an empty value or the spaces around one would not show.
        Some(text) if text.is_empty() || text.trim() != text => format!("{text:?}"),
        Some(text) => text.into(),
    })
}

/// Such as "`.total` of the result", for the path `ret.total`.
fn part_of_the_answer(call: Node<'_>, path: &str) -> String {
    let answer = match call.outcome() {
        Some(Outcome::Err) => "the error",
        Some(Outcome::Panic) => "the panic's message",
        _ => "the result",
    };
    match path.find(['.', '[']) {
        Some(start) => format!("`{}` of {answer}", &path[start..]),
        None => answer.into(),
    }
}

/// How far a deadline moved, to the nearest tenth of a second.
fn shift(later_ns: i64) -> String {
    const TENTH_NS: u64 = 100_000_000;
    let tenths = (later_ns.unsigned_abs() + TENTH_NS / 2) / TENTH_NS;
    let direction = if later_ns > 0 { "later" } else { "earlier" };
    let rounded = Duration::from_nanos(tenths * TENTH_NS);
    format!("about {rounded:?} {direction}")
}

fn ending(call: Node<'_>) -> String {
    let Some(exit) = call.ending() else {
        return "never returned".into();
    };
    match (exit.outcome, field::answer(call).as_deref()) {
        (Some(Outcome::Cancelled), _) => "cancelled".into(),
        (Some(Outcome::Panic), Some(message)) => format!("panicked: {message}"),
        (Some(Outcome::Panic), None) => "panicked".into(),
        (Some(Outcome::Ok), value) => format!("Ok({})", value.unwrap_or("()")),
        (Some(Outcome::Err), error) => format!("Err({})", error.unwrap_or("..")),
        (_, Some(value)) => format!("returned {value}"),
        (_, None) => "returned".into(),
    }
}

fn as_branch(node: Node<'_>) -> Option<Branch<'_>> {
    node.record().payload.as_branch()
}

fn decision(branch: Branch<'_>) -> String {
    format!("`{}`", branch.written())
}

/// A call or an event with its arguments, or an arm with its decision.
fn step(node: Node<'_>) -> String {
    if let Some(branch) = as_branch(node) {
        return format!("the `{}` arm of {}", branch.arm(), decision(branch));
    }
    let name = last_two_segments(node.event());
    let arguments: Vec<_> = field::arguments(node)
        .iter()
        .map(|argument| format!("{} = {}", argument.name, argument.value))
        .collect();
    if arguments.is_empty() {
        format!("`{name}`")
    } else {
        format!("`{name}({})`", arguments.join(", "))
    }
}
