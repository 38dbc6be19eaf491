//! Names the function that has a race's window, and those that run in it.

use serde::{Deserialize, Serialize};

use super::IsTest;
use super::stops::{Lane, Stop, common_call, step_of};
use crate::failure::standstill::{Moment, Standstill};
use crate::text::name::last_two_segments;
use crate::trace::address::definer;
use crate::trace::record::Step;
use crate::trace::tree::{Node, Tree};

const MOST_INTRUDERS: usize = 2;

/// A function that takes part in a race.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blamed {
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// Its part, as a phrase.
    pub what: String,
}

/// The steps of a lane on either side of a delay.
#[derive(Clone, Copy)]
struct Sides<'t> {
    before: Option<Node<'t>>,
    after: Option<Node<'t>>,
}

/// A deadlock names its own functions, whichever of them was delayed.
pub fn of_deadlock(tree: &Tree) -> Vec<Blamed> {
    let standstill = Standstill::at(tree, Moment::for_ever());
    let lanes = standstill.deadlock().iter().zip(&standstill.crossing_calls);
    let blamed = lanes.map(|(lane, &call)| Blamed {
        function: function(tree.node(call)).into(),
        at: lane.at.clone(),
        what: format!(
            "it deadlocks: it holds one lock while it waits in `{}`",
            lane.waits_in().unwrap_or_default()
        ),
    });
    blamed.collect()
}

/// The function that has both the step before a delay and the one after it, and then those that ran
/// in between.
pub fn of_delay(
    tree: &Tree,
    stop: &Stop<'_>,
    inside: &[Stop<'_>],
    is_test: IsTest<'_>,
) -> Vec<Blamed> {
    let is_code = |call: &Node<'_>| call.is_call() && !is_test(function(*call));
    let sides = Sides::of(tree, stop);
    let Sides { before, after } = sides;
    let around = before
        .zip(after)
        .and_then(|(one, other)| common_call(one, other));
    // A lane that has done nothing yet is late, and its spawner has not waited for it.
    let spawner = || {
        stop.node
            .stack()
            .last()?
            .spawner()
            .filter(|_| before.is_none())
    };
    let own = around
        .filter(is_code)
        .or_else(|| spawner().filter(is_code))
        .or_else(|| stop.node.stack().find(is_code))
        .or_else(|| after?.stack().find(is_code))
        .unwrap_or(stop.node);

    let mut intruders = intruders(sides, inside, &is_code);
    let names: Vec<_> = intruders.iter().copied().map(name).collect();
    let who = match &names[..] {
        [] => "another thread or task runs".into(),
        [only] => format!("{only} runs"),
        _ => format!("{} run", names.join(" and ")),
    };
    // A callee's record has the line of the callee.
    let is_own_line = |step: &Node<'_>| step.parent().is_some_and(|it| it.id() == own.id());
    let place = [after, before].into_iter().flatten().find(is_own_line);
    let mut blamed = vec![Blamed {
        function: function(own).into(),
        at: place.unwrap_or(own).record().at.map(String::from),
        what: format!("{who} {}", sides.describe(own)),
    }];
    intruders.retain(|&call| function(call) != function(own));
    blamed.extend(intruders.into_iter().map(|call| Blamed {
        function: function(call).into(),
        at: call.record().at.map(String::from),
        what: format!("it runs inside the window of {}", name(own)),
    }));
    blamed
}

/// The calls that used what the window's own steps use. Failing that, the outermost of those with
/// any step, and then any at all.
fn intruders<'t>(
    sides: Sides<'_>,
    inside: &[Stop<'t>],
    is_code: &dyn Fn(&Node<'_>) -> bool,
) -> Vec<Node<'t>> {
    let nodes = || inside.iter().map(|stop| stop.node);
    let conflicts = |step: &Node<'_>| {
        let mut own = [sides.before, sides.after].into_iter().flatten();
        own.any(|own| use_the_same(own, *step))
    };
    let innermost = |node: Node<'t>| node.stack().find(|it| is_code(it));
    let outermost = |node: Node<'t>| node.stack().filter(|it| is_code(it)).last();
    let tiers: [Vec<_>; 3] = [
        nodes().filter(conflicts).filter_map(innermost).collect(),
        nodes()
            .filter(|&it| is_step(it))
            .filter_map(outermost)
            .collect(),
        nodes().filter_map(outermost).collect(),
    ];
    let mut found: Vec<Node<'t>> = Vec::new();
    for call in tiers
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default()
    {
        let is_new = found.iter().all(|&it| function(it) != function(call));
        found.extend((is_new && found.len() < MOST_INTRUDERS).then_some(call));
    }
    found
}

/// Whether two steps are on one lock, or on fields of one name.
fn use_the_same(one: Node<'_>, other: Node<'_>) -> bool {
    let field = |what: &str| Some(what.split('(').next()?.rsplit('.').nth(1)?.to_owned());
    let (Some(one), Some(other)) = (one.as_wait(), other.as_wait()) else {
        return false;
    };
    match (one.lock(), other.lock()) {
        (None, None) => field(&one.what()).is_some_and(|it| Some(it) == field(&other.what())),
        (one, other) => one == other,
    }
}

impl<'t> Sides<'t> {
    fn of(tree: &'t Tree, stop: &Stop<'t>) -> Self {
        let mut steps = (tree.nodes()).filter(|&it| is_step(it) && Lane::of(it) == stop.lane);
        let is_done = |it: &Node<'_>| step_of(*it) != Some(Step::Begin) && it.id() < stop.own.id();
        Self {
            before: steps.clone().rfind(is_done),
            after: match stop.step() {
                Some(Step::Begin) => Some(stop.node),
                _ => steps.find(|it| it.id() > stop.own.id()),
            },
        }
    }

    /// Such as "between `a.load()` (line 3) and `Db::save`", as `call` sees the steps.
    fn describe(self, call: Node<'_>) -> String {
        let describe = |step: Node<'_>| {
            let is_callee = |it: &Node<'_>| it.parent().is_some_and(|it| it.id() == call.id());
            if let Some(callee) = step.stack().find(is_callee).filter(|it| it.is_call()) {
                return name(callee);
            }
            let what = step.as_wait().map(|it| it.what()).unwrap_or_default();
            let at = step.record().at.unwrap_or_default();
            format!("`{what}` ({})", at.rsplit('/').next().unwrap_or(at))
        };
        match (self.before.map(describe), self.after.map(describe)) {
            (Some(before), Some(after)) if before == after => {
                format!("between two uses of {before}")
            }
            (Some(before), Some(after)) => format!("between {before} and {after}"),
            (Some(before), None) => format!("just after {before}"),
            (None, Some(after)) => format!("before {after}"),
            (None, None) => "while it is there".into(),
        }
    }
}

/// Whether it is a part of something that other threads can see.
fn is_step(node: Node<'_>) -> bool {
    step_of(node).is_some_and(|step| step != Step::Run)
}

fn function(call: Node<'_>) -> &str {
    definer(call.event())
}

fn name(call: Node<'_>) -> String {
    format!("`{}`", last_two_segments(function(call)))
}
