//! Carries the call that starts a thread or a task, and its test, to where that work runs.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::call::{current, switch_to};
use crate::packed::wire::SPAWNED;
use crate::record;
use crate::site::Site;
use crate::sys::Beside;
use crate::wait::Wait;

/// A call as it hands out work.
#[derive(Clone, Copy)]
pub struct Spawner {
    site: &'static Site,
    /// `None` where nothing is to be recorded.
    call: Option<u64>,
    test: Option<&'static str>,
}

/// While this lives, the thread works for a [`Spawner`]. It holds what the thread did before.
pub struct Adopted(Option<(u64, Option<&'static str>)>);

impl Spawner {
    /// The current call.
    pub fn here(site: &'static Site) -> Self {
        Self {
            site,
            call: current().filter(|&call| call != 0),
            test: record::test(),
        }
    }

    /// Begins its work on this thread.
    pub fn start(self) -> Adopted {
        let adopted = self.resume();
        Wait::new(self.site).run();
        adopted
    }

    fn resume(self) -> Adopted {
        let call = self.call.filter(|_| current().is_some());
        Adopted(call.map(|call| (switch_to(call | SPAWNED), record::switch_test(self.test))))
    }

    /// The same future, which is its work wherever it is polled.
    pub fn future<F: Future>(self, future: F) -> Beside<F, Spawned> {
        let spawned = Spawned {
            spawner: self,
            has_started: false,
        };
        Beside::new(future, spawned)
    }
}

impl Drop for Adopted {
    fn drop(&mut self) {
        if let Some((call, test)) = self.0 {
            switch_to(call);
            record::switch_test(test);
        }
    }
}

/// What stands beside a spawned future.
pub struct Spawned {
    spawner: Spawner,
    has_started: bool,
}

impl<F: Future> Future for Beside<F, Spawned> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let (future, spawned) = self.parts();
        let _adopted = match std::mem::replace(&mut spawned.has_started, true) {
            true => spawned.spawner.resume(),
            false => spawned.spawner.start(),
        };
        future.poll(context)
    }
}

/// An argument of `spawn` whose tokens do not tell what it is. Call `__debug_probe_work` on `&&&`
/// of it, and `wrap` on what that gives.
pub struct Work<'a, T>(pub &'a T);

/// Declares a trait that method lookup may choose for a [`Work`], and the type that it gives.
macro_rules! sort_of_work {
    ($choice:ident gives $sort:ident) => {
        /// One sort of [`Work`].
        pub trait $choice {
            /// Names the sort.
            fn __debug_probe_work(&self) -> $sort {
                $sort
            }
        }

        /// Wraps that sort.
        pub struct $sort;
    };
}

sort_of_work!(IsFuture gives FutureWork);
sort_of_work!(IsFunction gives FunctionWork);
sort_of_work!(IsNoWork gives NoWork);

impl<F: Future> IsFuture for &&Work<'_, F> {}
impl<F: FnOnce() -> T, T> IsFunction for &Work<'_, F> {}
impl<T> IsNoWork for Work<'_, T> {}

impl FutureWork {
    /// As [`Spawner::future`].
    pub fn wrap<F: Future>(self, spawner: Spawner, future: F) -> Beside<F, Spawned> {
        spawner.future(future)
    }
}

impl FunctionWork {
    /// The same function, as the spawner's work.
    pub fn wrap<T>(self, spawner: Spawner, function: impl FnOnce() -> T) -> impl FnOnce() -> T {
        move || {
            let _adopted = spawner.start();
            function()
        }
    }
}

impl NoWork {
    /// Leaves it as it is.
    pub fn wrap<T>(self, _: Spawner, value: T) -> T {
        value
    }
}
