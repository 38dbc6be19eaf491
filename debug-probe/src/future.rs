//! An async call: it is the current call only while it is polled, on whichever thread that happens.

use std::future::Future;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::call::{switch_to, Call, Open};
use crate::capture::{Capture, Value, Wrap};
use crate::format::Outcome;
use crate::record;
use crate::site::Site;
use crate::sys::Beside;

/// A call that is waiting for its future. Dropping it records that it was cancelled.
pub struct Pending(Option<Open>);

impl Call {
    /// Hands the thread back to the caller, and leaves the call open.
    pub fn suspend(mut self) -> Pending {
        Pending(self.leave())
    }
}

impl Pending {
    /// Polls `body` as this call.
    pub fn run<'a, F>(&'a mut self, body: Pin<&'a mut F>) -> Running<'a, F> {
        Running { call: self, body }
    }

    /// Writes the `exit` record.
    pub fn exit(&mut self, outcome: Outcome, ret: Value<'_>, watched: &[Value<'_>]) {
        if let Some(open) = self.0.take() {
            open.close(outcome, ret, watched);
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.exit(Outcome::Cancelled, Value::Absent, &[]);
    }
}

/// The future of [`Pending::run`].
pub struct Running<'a, F> {
    call: &'a mut Pending,
    body: Pin<&'a mut F>,
}

impl<F: Future> Future for Running<'_, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Self { call, body } = self.get_mut();
        let guard = PollGuard::begin(call);
        let poll = body.as_mut().poll(context);
        guard.end();
        poll
    }
}

/// An `async` block as a call of its own, which begins at its first poll.
pub fn task<F: Future>(site: &'static Site, block: F) -> Beside<F, Task> {
    Beside::new(block, Task { site, call: None })
}

/// What stands beside the block of a [`task`].
pub struct Task {
    site: &'static Site,
    call: Option<Pending>,
}

impl<F: Future> Future for Beside<F, Task> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let (block, Task { site, call }) = self.parts();
        let call = call.get_or_insert_with(|| Call::enter(site, &[]).suspend());
        let poll = Pin::new(&mut call.run(block)).poll(context);
        if let Poll::Ready(result) = &poll {
            // Which borrows are needed depends on how this crate is built.
            #[allow(clippy::needless_borrow)]
            call.exit(
                Outcome::Return,
                (&&&&&Wrap(result)).__debug_probe_value(),
                &[],
            );
        }
        poll
    }
}

/// One poll. It is dropped only if the poll panics.
struct PollGuard<'a> {
    call: &'a mut Pending,
    /// The call that was current before the poll.
    poller: Option<u64>,
}

impl<'a> PollGuard<'a> {
    fn begin(call: &'a mut Pending) -> Self {
        let poller = call.0.map(|open| switch_to(open.entered.call));
        Self { call, poller }
    }

    fn end(self) {
        record::release_turns();
        self.poller.map(switch_to);
        mem::forget(self);
    }
}

impl Drop for PollGuard<'_> {
    fn drop(&mut self) {
        if let (Some(open), Some(poller)) = (self.call.0.take(), self.poller) {
            switch_to(poller);
            open.unwind(poller);
        }
    }
}
