//! Finds the call in which a failure came about.

use super::repetition::Spin;
use super::{Failure, Kind};
use crate::text::name::last_segment;
use crate::trace::record::{Exit, Outcome, Time};
use crate::trace::tree::Node;

/// What the log shows of the failure itself.
#[derive(Clone, Copy)]
pub enum Cause<'t> {
    /// The innermost call that the panic left.
    Panicked(Node<'t>),
    /// The outermost call that returned the error.
    ReturnedError(Node<'t>),
    Spun(Spin<'t>),
    /// The innermost call that had not returned when its process ended.
    Open(Node<'t>),
    /// The failure came about outside every probed call, or the log does not go as far.
    Unseen,
}

pub struct Search<'a, 't> {
    /// All but those of other tests.
    pub calls: Vec<Node<'t>>,
    pub failure: &'a Failure,
    /// When the run ended. `None` if the log does not go as far.
    pub ended: Option<Time>,
}

impl<'t> Cause<'t> {
    pub fn call(self) -> Option<Node<'t>> {
        match self {
            Self::Panicked(call) | Self::ReturnedError(call) | Self::Open(call) => Some(call),
            Self::Spun(spin) => Some(spin.call),
            Self::Unseen => None,
        }
    }
}

impl<'t> Search<'_, 't> {
    pub fn cause(&self) -> Option<Cause<'t>> {
        match self.failure.kind {
            Kind::Panic | Kind::Assertion if self.failure.has_aborted => self.open(),
            Kind::Panic | Kind::Assertion => self.panicked(),
            Kind::Error => self.returned_error(),
            // Other threads are still at work when `main` returns.
            Kind::Exit if self.has_main_ended() => self.uncaught_panic(),
            Kind::Exit => self.open().or_else(|| self.uncaught_panic()),
            Kind::Hang if self.failure.is_unfinished => match self.open() {
                spin @ Some(Cause::Spun(_)) => spin,
                open => self.uncaught_panic().or(open),
            },
            Kind::Hang | Kind::Deadlock | Kind::Crash => self.open(),
            Kind::Output => None,
        }
    }

    fn calls(&self) -> impl DoubleEndedIterator<Item = Node<'t>> {
        self.calls.iter().copied()
    }

    pub fn panicked(&self) -> Option<Cause<'t>> {
        let is_it = |call: &Node<'_>| {
            let at = call.ending().and_then(Exit::panic_at);
            at.is_none() || at.as_deref() == self.failure.at.as_deref()
        };
        let panicked = self.calls().filter(|&call| is_innermost_panic(call));
        panicked
            .filter(is_it)
            .max_by_key(|call| call.end())
            .map(Cause::Panicked)
    }

    /// For a run whose output is not known. Among several tests, one that panics may be meant to.
    fn uncaught_panic(&self) -> Option<Cause<'t>> {
        let last = self.calls().rfind(|&call| is_innermost_panic(call))?;
        let is_uncaught = last.stack().all(|it| it.outcome() == Some(Outcome::Panic));
        let mut tests = self.calls().filter_map(|call| call.record().test);
        let is_alone = tests.all(|test| Some(test) == last.record().test);
        (is_uncaught && is_alone).then_some(Cause::Panicked(last))
    }

    fn returned_error(&self) -> Option<Cause<'t>> {
        let is_failed_root =
            |call: &Node<'_>| call.depth() == 0 && call.outcome() == Some(Outcome::Err);
        let last = self
            .calls()
            .filter(is_failed_root)
            .max_by_key(|call| call.end());
        self.ended.and(last).map(Cause::ReturnedError)
    }

    fn has_main_ended(&self) -> bool {
        let is_main = |call: &Node<'_>| call.depth() == 0 && last_segment(call.event()) == "main";
        self.calls()
            .rfind(is_main)
            .is_some_and(|main| !main.never_returned())
    }

    /// Of several threads with open calls, it takes one that spins, or else the last to act that is
    /// no watchdog.
    fn open(&self) -> Option<Cause<'t>> {
        let open: Vec<_> = self
            .calls()
            .filter(|call| call.is_innermost_open())
            .collect();
        if self.failure.is_stack_overflow() {
            return open
                .into_iter()
                .max_by_key(|call| call.depth())
                .map(Cause::Open);
        }
        // A program may well work hard and then exit. A test has no reason to, but a watchdog.
        let is_a_hang = |spin: &Spin<'_>| match self.failure.kind {
            Kind::Hang => true,
            Kind::Exit => spin.is_stuck || spin.call.record().test.is_some(),
            _ => false,
        };
        let mut spins = open
            .iter()
            .filter_map(|&call| Spin::around(call, self.ended));
        let spin = spins.find(is_a_hang).map(Cause::Spun);
        let last =
            (open.into_iter()).max_by_key(|&call| (!is_a_watchdog(call), last_sign_of(call)));
        spin.or(self.ended.and(last).map(Cause::Open))
    }
}

fn is_innermost_panic(call: Node<'_>) -> bool {
    let place = |call: Node<'_>| {
        let ending = call
            .ending()
            .filter(|it| it.outcome == Some(Outcome::Panic));
        ending.map(|it| it.panic_at().map(String::from))
    };
    let own = place(call);
    own.is_some() && call.children().all(|child| place(child) != own)
}

/// Whether it is a thread that a test spawned, and whose last step was to sleep.
fn is_a_watchdog(open: Node<'_>) -> bool {
    let last_wait = open.children().next_back().and_then(Node::as_wait);
    open.record().test.is_some()
        && open.stack().any(|call| call.spawner().is_some())
        && last_wait.is_some_and(|wait| wait.what().contains("sleep("))
}

fn last_sign_of(open: Node<'_>) -> Time {
    open.children()
        .next_back()
        .map_or(open.record().ts, Node::end)
}
