//! A failure in its run's log: which calls led up to it, and in which of them it came about.

use anyhow::Result;
use chrono::Utc;
use debug_probe::__cli::marker::REDACTED;

use super::cause::{Cause, Search};
use super::locks::begin_of_timeout;
use super::printed::ABORT;
use super::standstill::{Lane, Moment, Standstill};
use super::{Failure, Kind};
use crate::host::process::Status;
use crate::logs::Log;
use crate::runs::run::Run;
use crate::trace::read::Reading;
use crate::trace::record::{Exit, Outcome, Step, Time};
use crate::trace::tree::{Node, Tree};

/// Few programs nest their calls this deep on purpose.
const RUNAWAY_DEPTH: usize = 500;

pub struct Scene<'t> {
    /// With what the log adds to it.
    pub failure: Failure,
    pub cause: Cause<'t>,
    /// What each thread and task was doing, if it is a hang, or a time limit of the program's own.
    pub standstill: Option<Standstill>,
    /// For each node, whether it may have led to the failure.
    involved: Vec<bool>,
    tree: &'t Tree,
}

/// A call's part in a standstill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    /// It holds a lock of a deadlock, and waits for the next.
    Deadlocked,
    /// The same, where the deadlock is in doubt.
    PerhapsDeadlocked,
    /// It holds a lock that another call was waiting for.
    Holding,
    Waiting,
    /// It is in code that records nothing.
    Busy,
}

impl<'t> Scene<'t> {
    /// `None` unless the log is that of a stored run which failed.
    pub fn of_log(log: &Log, tree: &'t Tree, reading: &Reading) -> Result<Option<Self>> {
        let Some(stored) = &log.stored else {
            return Ok(None);
        };
        let first = Failure::all_of(stored)?.into_iter().next();
        Ok(first.map(|failure| Self::of(failure, &stored.run, tree, reading)))
    }

    pub fn of(mut failure: Failure, run: &Run, tree: &'t Tree, reading: &Reading) -> Self {
        let calls = tree
            .nodes()
            .filter(|it| it.is_call() && !is_in_other_test(*it, &failure));
        let search = Search {
            calls: calls.collect(),
            failure: &failure,
            ended: end_of(run, reading),
        };
        // A panic that unwound was survived, and something else aborted later.
        let was_survived = failure.has_aborted && search.panicked().is_some();
        let mut cause = search.cause().unwrap_or(Cause::Unseen);
        let timeout = fatal_timeout(cause, &search.calls);
        if was_survived {
            failure = Failure::new(Kind::Crash, &Status::Signalled(ABORT).to_string());
        }
        if let Some(message) = redacted_message(cause) {
            failure.message = message;
        }
        if let Some(call) = cause.call() {
            let test = call.record().test.map(String::from);
            failure.test = failure.test.or(test);
        }
        match cause {
            Cause::Spun(_) if failure.kind != Kind::Hang => {
                failure.message =
                    format!("it was in a loop when it ended with {}", failure.message);
                failure.kind = Kind::Hang;
            }
            // The output went to a terminal.
            Cause::Panicked(call) if failure.kind == Kind::Exit || failure.is_unfinished => {
                let test = failure.test;
                failure = Failure {
                    test,
                    ..panic_of(call)
                };
            }
            _ => {}
        }
        // Until it is known which test hung, a deadlock in any of them may be the reason.
        let timeout = timeout.filter(|_| failure.kind != Kind::Hang);
        let mut standstill = match timeout {
            Some(time) => Some(Standstill::at(
                tree,
                Moment {
                    time,
                    is_end: false,
                    test: failure.test.as_deref(),
                },
            )),
            None => standstill_of(run, tree, reading),
        };
        if let Some(first) = standstill.as_ref().and_then(Standstill::certain_deadlock)
            && failure.kind != Kind::Output
            && let call = tree.node(first.node)
            && (failure.kind == Kind::Hang || !is_in_other_test(call, &failure))
        {
            cause = Cause::Open(call);
            let mut message = "a lock that it waits for will never be free".to_owned();
            if failure.kind != Kind::Hang {
                message += &format!("; it then {}", failure.kind);
                message.extend(failure.at.as_ref().map(|at| format!(" at {at}")));
            }
            failure = Failure {
                at: first.at.clone(),
                test: call.record().test.map(String::from).or(failure.test),
                ..Failure::new(Kind::Deadlock, &message)
            };
        } else if failure.kind != Kind::Hang && timeout.is_none() {
            standstill = None;
        }
        Self {
            standstill: standstill.filter(Standstill::is_telling),
            involved: involved(tree, failure.test.as_deref(), cause),
            failure,
            cause,
            tree,
        }
    }

    /// The calls, events, branches and locals that may have led to the failure, in order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'t>> + Clone {
        self.tree.nodes().filter(|node| self.involved[node.id()])
    }

    /// The calls that kept its standstill up, the likeliest cause first. Those of other tests are
    /// left out, and so is a spin, which is its [`Cause`].
    pub fn stalled_calls(&self) -> Vec<(Stall, Node<'t>)> {
        let Some(standstill) = self.standstill.as_ref() else {
            return Vec::new();
        };
        let crossing = standstill.crossing_calls.iter();
        let part = match standstill.doubt {
            Some(_) => Stall::PerhapsDeadlocked,
            None => Stall::Deadlocked,
        };
        let mut stalled: Vec<_> = crossing.map(|&call| (part, call)).collect();
        if stalled.is_empty() && !matches!(self.cause, Cause::Spun(_)) {
            let holders = standstill.lanes.iter().flat_map(Lane::holders);
            stalled.extend(holders.filter_map(|it| Some((Stall::Holding, it.node?))));
            stalled.extend(standstill.lanes.iter().map(|lane| match lane.waits_in() {
                Some(_) => (Stall::Waiting, lane.node),
                None => (Stall::Busy, lane.node),
            }));
        }
        let calls = stalled
            .into_iter()
            .map(|(how, call)| (how, self.tree.node(call)));
        calls
            .filter(|(_, call)| !is_in_other_test(*call, &self.failure))
            .collect()
    }

    /// The finished calls of a spin's last turns, oldest first.
    pub fn repeated_calls(&self) -> Vec<Node<'t>> {
        let Cause::Spun(spin) = self.cause else {
            return Vec::new();
        };
        let is_inside = |call: &Node<'t>| call.ancestors().any(|it| it.id() == spin.call.id());
        let turns = self.nodes().filter(|node| node.id() >= spin.since.id());
        turns
            .filter(|it| it.is_call() && !it.never_returned())
            .filter(is_inside)
            .collect()
    }

    /// Whether the run was repeating itself or recursing where its log ends. That fills any log.
    pub fn is_runaway(&self) -> bool {
        match self.cause {
            Cause::Spun(_) => true,
            Cause::Open(call) => self.failure.is_stack_overflow() && call.depth() >= RUNAWAY_DEPTH,
            Cause::Panicked(_) | Cause::ReturnedError(_) | Cause::Unseen => false,
        }
    }

    /// How many threads and tasks were inside a call at the end.
    pub fn open_threads(&self) -> usize {
        self.nodes().filter(|node| node.is_innermost_open()).count()
    }

    /// Whether it is a loop that gets nowhere, so that more of the log would show nothing new.
    pub fn is_stuck(&self) -> bool {
        matches!(self.cause, Cause::Spun(spin) if spin.is_stuck)
    }

    /// The call that is nearest to the failure: its own, or else the last to end before it.
    pub fn last_call(&self) -> Option<Node<'t>> {
        let roots = self.nodes().filter(|it| it.is_call() && it.depth() == 0);
        let last_root = || roots.max_by_key(|root| (!root.never_returned(), root.end()));
        self.cause.call().or_else(last_root)
    }
}

/// What each thread and task was doing when a run ended, or is doing now. `None` if the log does
/// not go as far.
pub fn standstill_of(run: &Run, tree: &Tree, reading: &Reading) -> Option<Standstill> {
    let moment = Moment {
        time: end_of(run, reading)?,
        is_end: true,
        test: None,
    };
    Some(Standstill {
        stuck_probes: run
            .end
            .iter()
            .flat_map(|end| end.stuck_probes.clone())
            .collect(),
        ..Standstill::at(tree, moment)
    })
}

/// When the run ended, or the present for one that is still going. `None` if the log does not go as
/// far.
fn end_of(run: &Run, reading: &Reading) -> Option<Time> {
    let ended = Time(run.ended().unwrap_or_else(Utc::now).timestamp_nanos_opt()?);
    let last = reading.span().map_or(ended, |(_, last)| last);
    reading.truncated.is_none().then_some(ended.max(last))
}

fn is_in_other_test(node: Node<'_>, failure: &Failure) -> bool {
    match (node.record().test, &failure.test) {
        (Some(test), Some(failed)) => test != failed,
        _ => false,
    }
}

/// The moment before a time limit of the program's own ran out, if that was the last thing that the
/// failing call did, or a callee whose error it got.
fn fatal_timeout<'t>(cause: Cause<'t>, calls: &[Node<'t>]) -> Option<Time> {
    let has_failed =
        |call: &Node<'t>| matches!(call.outcome(), Some(Outcome::Panic | Outcome::Err));
    let last_to_end =
        || (calls.iter().copied().filter(|it| !it.never_returned())).max_by_key(|it| it.end());
    let failed = cause.call().or_else(last_to_end).filter(has_failed);
    let callee = |call: &Node<'t>| call.children().rfind(|it| it.is_call()).filter(has_failed);
    std::iter::successors(failed, callee).find_map(|call| {
        let has_waited = |it: &Node<'_>| {
            let step = it.as_wait().and_then(|wait| wait.step());
            step.is_some_and(|step| step != Step::Release)
        };
        let last = call.children().rfind(has_waited)?;
        begin_of_timeout(last).map(|_| Time(last.record().ts.0 - 1))
    })
}

/// The log's own message, if it hides something. The program's probes know of secrets that its
/// output does not show to be such.
fn redacted_message(cause: Cause<'_>) -> Option<String> {
    let message = match cause {
        Cause::Panicked(call) => call.ending()?.panic_message()?,
        Cause::ReturnedError(call) => call.ending()?.result()?,
        Cause::Spun(_) | Cause::Open(_) | Cause::Unseen => return None,
    };
    Some(message.text().into_owned()).filter(|text| text.contains(REDACTED))
}

fn panic_of(call: Node<'_>) -> Failure {
    let ending = call.ending();
    let message = ending.and_then(Exit::panic_message).map(|it| it.text());
    let at = ending.and_then(Exit::panic_at);
    Failure::of_panic(&message.unwrap_or_default(), at.as_deref())
}

/// All that the failing test did up to the failure, and what threads and processes of no test did
/// meanwhile, since it may have started them.
fn involved(tree: &Tree, test: Option<&str>, cause: Cause<'_>) -> Vec<bool> {
    let end = cause.call().map_or(Time::MAX, Node::end);
    let first = tree
        .roots()
        .find(|it| test.is_some() && it.record().test == test);
    let start = first.map(|first| first.record().ts);
    // What ran in a compiler, such as a macro, is over by then.
    let start = start.or_else(|| {
        let process = cause.call()?.record().process;
        let first = tree.roots().find(|it| it.record().process == process)?;
        Some(first.record().ts)
    });
    let mut involved = Vec::with_capacity(tree.nodes().len());
    for node in tree.nodes() {
        let record = node.record();
        let is_its = match (node.parent(), record.test) {
            (Some(parent), _) => involved[parent.id()],
            (None, Some(_)) if test.is_some() => record.test == test,
            (None, _) => start.is_none_or(|start| node.end() >= start),
        };
        involved.push(is_its && record.ts <= end);
    }
    involved
}
