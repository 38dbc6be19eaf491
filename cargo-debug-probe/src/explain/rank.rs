//! Orders the functions that led to a failure by how likely each is to hold the fault.
//!
//! A function's score is the different things that it did, since each is a chance to be wrong,
//! divided by how far it is from the failure. `docs/reference/why.md` explains each part, and
//! `docs/figures/why.md` says what the whole is worth.

use std::collections::BTreeMap;

use super::profile::{Function, Profile};
use super::since::Since;
use super::trail::Trail;
use crate::compare::Standing;
use crate::failure::{Cause, Failure, Kind, Scene, Stall};
use crate::source::counterparts::Hunk;
use crate::trace::address::{Address, definer, is_inner};
use crate::trace::record::Outcome;
use crate::trace::tree::Node;

/// The weight of a step that was also taken where nothing went wrong.
const SHARED_STEP: f64 = 0.25;
/// Added to each distance, so that the first few steps back do not count for too much.
const NEAREST: usize = 2;
/// The distance of a function that no value ties to the failure.
const OFF_THE_TRAIL: usize = 12;
/// For the function in which the failure came about. A tiny helper may still lose to its caller.
const AT_THE_FAILURE: f64 = 4.0;
/// Published code has been tried by more people.
const IN_A_DEPENDENCY: f64 = 0.5;
/// For a function that has not been edited since a good commit.
const UNEDITED: f64 = 0.1;
/// For the function in which the run first departs from that commit's, and for the next ones.
const DIVERGED: [f64; 3] = [16.0, 3.0, 2.0];
/// Off the failure itself, the first suspect is a guess unless it has this share of all scores.
const CLEAR_SHARE: f64 = 0.6;
/// A function is recursing if this many of its calls are open at once.
const RECURSIVE_CALLS: usize = 10;

pub struct Ranking<'t> {
    /// Best first.
    pub functions: Vec<Ranked<'t>>,
    pub is_guess: bool,
}

pub struct Ranked<'t> {
    pub name: &'t str,
    /// The call to look at.
    pub call: Address,
    pub tie: Tie,
    /// Some test or run has passed, and did not do all that this function did here.
    pub has_own_steps: bool,
    /// What has been edited in it since a good commit.
    pub hunk: Option<Hunk>,
    /// That commit's run parts from this one in it.
    pub diverges: bool,
    /// No other function was given the same as in that run and ended otherwise by its own doing.
    is_alone_answerable: bool,
    score: f64,
}

/// What ties a function to the failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Panicked,
    MadeTheError,
    /// It holds the loop that did not end.
    Spun {
        is_stuck: bool,
    },
    /// That loop calls it in each turn.
    Repeated,
    Recursed {
        open_calls: usize,
    },
    /// It had not returned when the process ended.
    Open,
    Stalled(Stall),
    /// One of its values or decisions is on the trail, at this distance.
    Trail(usize),
    /// It only ran before the failure.
    Ran,
}

impl Ranked<'_> {
    pub fn is_at_the_failure(&self) -> bool {
        !matches!(self.tie, Tie::Trail(_) | Tie::Ran)
    }
}

/// The functions that the log shows at the failure itself, each with its call there.
type AtFailure<'t> = BTreeMap<&'t str, (Tie, Node<'t>)>;

pub fn functions<'t>(
    scene: &Scene<'t>,
    profile: &Profile<'t>,
    trail: &Trail,
    since: Option<&Since>,
) -> Ranking<'t> {
    let at_failure = at_failure(scene);
    // Where a value is wrong and nothing broke, faults lie more often near what the test calls.
    let depth_counts = at_failure.keys().all(|name| profile.is_test(name));
    let partings = since.map_or(&[][..], |since| &since.partings);
    let answerable = (partings.iter()).filter(|it| it.standing == Some(Standing::Answerable));
    let answerable = Vec::from_iter(answerable.map(|it| &*it.divergence.function));
    let mut functions = Vec::new();
    for (&name, function) in profile.functions.iter().filter(|(_, it)| !it.is_test) {
        let (tie, call) = match (at_failure.get(name), trail.nearest_in(name)) {
            (Some((tie, call)), _) => (*tie, call.address()),
            (None, Some(hop)) => (Tie::Trail(hop.distance), Some(hop.call.clone())),
            (None, None) => (Tie::Ran, function.busiest_call().and_then(Node::address)),
        };
        let depth = match (tie, scene.cause) {
            (Tie::Repeated, Cause::Spun(spin)) => at_failure[name].1.depth() - spin.call.depth(),
            (Tie::Trail(_) | Tie::Ran, _) if depth_counts || function.is_main => function.depth,
            _ => 0,
        };
        let edit = since.and_then(|since| function.edit(&since.versions));
        let place = partings
            .iter()
            .position(|it| it.divergence.function == name);
        let by_history = match since {
            Some(_) if edit.is_none() => UNEDITED,
            _ => 1.0,
        } * place.and_then(|place| DIVERGED.get(place)).unwrap_or(&1.0);
        functions.extend(call.map(|call| {
            Ranked {
                name,
                call,
                tie,
                has_own_steps: profile.has_passing
                    && function.steps.values().any(|is_shared| !is_shared),
                hunk: (place.and_then(|place| partings[place].hunk.as_ref()))
                    .or_else(|| edit?.hunk_near(&function.lines()))
                    .cloned(),
                diverges: place.is_some(),
                is_alone_answerable: answerable == [name] && edit.is_some(),
                score: score(function, tie, depth) * by_history,
            }
        }));
    }
    functions.sort_by(|a, b| b.score.total_cmp(&a.score));
    // A standstill has an order of its own, and a deadlock leaves no room for other suspects.
    let stalled = scene.stalled_calls();
    let place = |name| {
        stalled
            .iter()
            .position(|(_, it)| definer(it.event()) == name)
    };
    functions.sort_by_cached_key(|it| place(it.name).unwrap_or(usize::MAX));
    if scene.failure.kind == Kind::Deadlock && functions.iter().any(|it| place(it.name).is_some()) {
        functions.retain(|it| place(it.name).is_some());
    }
    let total: f64 = functions.iter().map(|it| it.score).sum();
    let is_guess = functions.first().is_some_and(|first| match first.tie {
        Tie::Ran | Tie::Trail(_) if since.is_some() => !first.is_alone_answerable,
        Tie::Ran => true,
        Tie::Open => scene.open_threads() > 1,
        Tie::Stalled(Stall::Deadlocked) => false,
        Tie::Stalled(Stall::PerhapsDeadlocked) => true,
        Tie::Stalled(_) => functions[1..].iter().any(Ranked::is_at_the_failure),
        Tie::Trail(_) => trail.is_assumed || first.score < CLEAR_SHARE * total,
        _ => false,
    });
    Ranking {
        functions,
        is_guess,
    }
}

fn score(function: &Function<'_>, tie: Tie, depth: usize) -> f64 {
    let weight = |is_shared: &bool| if *is_shared { SHARED_STEP } else { 1.0 };
    let work: f64 = function.steps.values().map(weight).sum();
    let (distance, factor) = match tie {
        Tie::Trail(distance) => (distance.min(OFF_THE_TRAIL), 1.0),
        Tie::Ran => (OFF_THE_TRAIL, 1.0),
        _ => (0, AT_THE_FAILURE),
    };
    let trust = if function.is_in_dependency {
        IN_A_DEPENDENCY
    } else {
        1.0
    };
    work * factor * trust / ((NEAREST + distance) * (1 + depth)) as f64
}

fn at_failure<'t>(scene: &Scene<'t>) -> AtFailure<'t> {
    let one = |tie, call: Node<'t>| (definer(call.event()), (tie, call));
    let mut found = AtFailure::new();
    match scene.cause {
        Cause::Panicked(call) => {
            found.extend([one(Tie::Panicked, call)]);
            let maker = maker_of_error(call)
                .filter(|&it| it.id() != call.id() && unwraps_an_error(&scene.failure));
            found.extend(maker.map(|maker| one(Tie::MadeTheError, maker)));
        }
        Cause::ReturnedError(call) => {
            found.extend(maker_of_error(call).map(|it| one(Tie::MadeTheError, it)))
        }
        Cause::Spun(spin) => {
            let calls = scene.repeated_calls().into_iter();
            found.extend(calls.map(|call| one(Tie::Repeated, call)));
            found.extend([one(
                Tie::Spun {
                    is_stuck: spin.is_stuck,
                },
                spin.call,
            )]);
        }
        Cause::Open(call) if scene.failure.is_stack_overflow() => {
            let mut open = BTreeMap::<_, Vec<_>>::new();
            for call in call.ancestors() {
                open.entry(call.event()).or_default().push(call);
            }
            found.extend(
                [one(Tie::Open, call)]
                    .into_iter()
                    .filter(|_| call.depth() < RECURSIVE_CALLS),
            );
            for calls in open.values().filter(|calls| calls.len() >= RECURSIVE_CALLS) {
                found.extend([one(
                    Tie::Recursed {
                        open_calls: calls.len(),
                    },
                    calls[0],
                )]);
            }
        }
        Cause::Open(call) => {
            let has_panicked = matches!(scene.failure.kind, Kind::Panic | Kind::Assertion);
            found.extend([one(
                if has_panicked {
                    Tie::Panicked
                } else {
                    Tie::Open
                },
                call,
            )]);
        }
        Cause::Unseen => {}
    }
    // Of two calls of one function, the likelier comes last, and stays.
    let stalled = scene.stalled_calls().into_iter().rev();
    found.extend(stalled.map(|(stall, call)| one(Tie::Stalled(stall), call)));
    found
}

/// `unwrap` and `expect` end their message with the error.
fn unwraps_an_error(failure: &Failure) -> bool {
    failure.kind == Kind::Panic && failure.message.contains(": ")
}

/// Goes down from a call for as long as its last callee returned an error. A closure such as that
/// of `map_err` only changes one.
fn maker_of_error<'t>(call: Node<'t>) -> Option<Node<'t>> {
    let is_conversion = |it: &Node<'_>| {
        it.outcome() != Some(Outcome::Err)
            && (is_inner(it.event()) || CONVERSIONS.iter().any(|name| it.event().ends_with(name)))
    };
    let failed_callee = |call: &Node<'t>| {
        let last = call
            .children()
            .rfind(|it| it.is_call() && !is_conversion(it));
        last.filter(|it| it.outcome() == Some(Outcome::Err))
    };
    std::iter::successors(Some(call), failed_callee).last()
}

/// Functions that run while an error is on its way out.
const CONVERSIONS: [&str; 3] = ["::drop", "::fmt", "::from"];
