//! Finds the calls of the closures and `async` blocks that one call has made, whoever ran them.

use anyhow::Result;

use super::call::{Call, Callee, Role, Step, What, Window};
use super::index::{CallNumber, Function, Index, LineNumber};
use crate::trace::address::{definer, is_inner};

/// How many of their first calls are read, and how many of their last.
const CALLS_AT_AN_END: u32 = 20;

pub struct Merged {
    /// In the order of the log.
    pub steps: Vec<Step>,
    /// No call of a closure was left out.
    pub is_complete: bool,
}

/// A call's steps, with those of its closures.
///
/// A closure that no call of its function is waiting for, such as one that was returned or
/// spawned, is taken for that of the newest call before it.
pub fn merge(index: &Index, number: CallNumber, call: &Call) -> Result<Merged> {
    let name = &call.address.function;
    let is_inner = |function: &str| is_inner(function) && definer(function) == definer(name);
    let mut merged = Merged {
        steps: call.steps.clone(),
        is_complete: true,
    };
    if is_inner(name) {
        merged.is_complete = false;
        return Ok(merged);
    }
    let functions = index.functions().iter();
    let mut next_began = LineNumber::MAX;
    if let Some(own) = functions
        .clone()
        .find(|it| it.name == *name && it.calls > call.address.number)
    {
        next_began = began(index, index.call_of(own, call.address.number + 1)?)?;
    }
    let last_step = call.steps.last().map_or(call.began, |step| step.logged);
    for function in functions.filter(|it| is_inner(&it.name)) {
        let first = calls_before(index, function, call.began)? + 1;
        let end = calls_before(index, function, next_began.max(last_step + 1))? + 1;
        let middle = first + CALLS_AT_AN_END..end.saturating_sub(CALLS_AT_AN_END);
        merged.is_complete &= middle.is_empty();
        for ordinal in (first..end.min(middle.start)).chain(middle.end.max(middle.start)..end) {
            let inner = index.call_of(function, ordinal)?;
            let is_ours = match nearest_call_of(index, name, inner)? {
                Some(above) => above == number,
                None => began(index, inner)? < next_began,
            };
            if is_ours {
                merged.add(inner, Call::read(index, inner, Window::Ends)?);
            }
        }
    }
    // The closure's own step has its line. That of its caller has none.
    let is_unplaced = |step: &Step| {
        step.line == 0
            && step
                .callee()
                .is_some_and(|it| is_inner(&it.address.function))
    };
    merged.steps.retain(|step| !is_unplaced(step));
    merged.steps.sort_by_key(|step| step.logged);
    Ok(merged)
}

impl Merged {
    fn add(&mut self, number: CallNumber, inner: Call) {
        self.is_complete &= inner.unread == 0;
        self.steps.push(Step {
            line: inner.line,
            logged: inner.began,
            what: What::Callee(Callee {
                number,
                address: inner.address,
                ending: inner.ending,
                changed: Vec::new(),
                site: None,
            }),
        });
        let steps = inner.steps.into_iter();
        self.steps
            .extend(steps.filter(|step| !step.has_role(Role::Result)));
    }
}

fn began(index: &Index, call: CallNumber) -> Result<LineNumber> {
    let first = index.call(call)?.members.start;
    Ok(index.members(first..first + 1)?[0])
}

/// How many of a function's calls began before a line, by a binary search.
fn calls_before(index: &Index, function: &Function, line: LineNumber) -> Result<u32> {
    let mut range = 0..function.calls;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if began(index, index.call_of(function, middle + 1)?)? < line {
            range.start = middle + 1;
        } else {
            range.end = middle;
        }
    }
    Ok(range.end)
}

/// The innermost caller that is a call of this function.
fn nearest_call_of(index: &Index, function: &str, call: CallNumber) -> Result<Option<CallNumber>> {
    let mut above = index.call(call)?.caller;
    while let Some(caller) = above {
        let row = index.call(caller)?;
        if row.address.function == function {
            break;
        }
        above = row.caller;
    }
    Ok(above)
}
