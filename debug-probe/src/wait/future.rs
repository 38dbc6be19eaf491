//! The wait of an `.await`, which begins only if its future is not ready.

use std::any::type_name;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;

use super::Wait;
use crate::format::Step;
use crate::record;
use crate::sys::Beside;

/// What stands beside the future.
pub struct Awaiting<'w, T> {
    wait: &'w mut Wait,
    failed: fn(&T) -> bool,
    /// The end of a delay, until which other tasks get the thread.
    delayed_until: Option<Instant>,
}

type Until<'w, F> = Beside<<F as IntoFuture>::IntoFuture, Awaiting<'w, <F as IntoFuture>::Output>>;

impl Wait {
    /// The same future, which records this wait.
    pub fn until<F: IntoFuture>(&mut self, future: F) -> Until<'_, F> {
        self.until_unless(future, |_| false)
    }

    /// The same for a future with a time limit.
    pub fn until_unless<F: IntoFuture>(
        &mut self,
        future: F,
        failed: fn(&F::Output) -> bool,
    ) -> Until<'_, F> {
        let awaiting = Awaiting {
            wait: self,
            failed,
            delayed_until: None,
        };
        Beside::new(future.into_future(), awaiting)
    }
}

impl<F: Future<Output = T>, T> Future for Beside<F, Awaiting<'_, T>> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let (future, awaiting) = self.parts();
        if record::is_shaken() && awaiting.is_delayed(type_name::<F>()) {
            std::thread::yield_now();
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let wait = &mut *awaiting.wait;
        match future.poll(context) {
            Poll::Ready(value) => Poll::Ready(wait.end_unless(value, awaiting.failed)),
            Poll::Pending => {
                if wait.on_drop.is_none() {
                    wait.begin();
                }
                Poll::Pending
            }
        }
    }
}

impl<T> Awaiting<'_, T> {
    /// A delay lets other tasks run only where the future itself could: it has been pending, or it
    /// is one of tokio's, which yield when their task has run for long. Anywhere else that would
    /// make an order which the program cannot have, so the thread sleeps.
    fn is_delayed(&mut self, future: &str) -> bool {
        if self.delayed_until.is_none() {
            let has_been_pending = self.wait.on_drop.is_some();
            let step = if has_been_pending {
                Step::Run
            } else {
                Step::Begin
            };
            let delay = self.wait.step(step);
            if has_been_pending || future.starts_with("tokio::") {
                self.delayed_until = delay.map(|delay| Instant::now() + delay);
            } else {
                record::pause(delay);
            }
        }
        self.delayed_until = self.delayed_until.filter(|&end| Instant::now() < end);
        self.delayed_until.is_some()
    }
}
