//! A probed call, from its `enter` record to its `exit`, and which call each thread is in.

mod panic;
mod returned;
mod typing;

use std::cell::Cell;
use std::thread;

pub use self::returned::{Borrows, Independent, Lifetime, Plain, Returned, Split, SplitResult};
pub use self::typing::{never, Once, Owned};
use crate::capture::Value;
use crate::format::Outcome;
use crate::record::{self, Entered};
use crate::site::Site;

/// Stands for the current call while the expressions of `fields` or `watch` are evaluated.
const SILENCED: u64 = u64::MAX;

thread_local! {
    // Constant and without a destructor, so that it can still be read while the thread exits.
    static CURRENT: Cell<u64> = const { Cell::new(0) };
}

/// Makes `call` this thread's current call, and returns the one that was.
pub(crate) fn switch_to(call: u64) -> u64 {
    CURRENT.with(|current| current.replace(call))
}

/// The call that a record written now belongs to (0 outside any), unless nothing should be
/// recorded.
pub(crate) fn current() -> Option<u64> {
    Some(CURRENT.with(Cell::get)).filter(|&call| call != SILENCED)
}

/// Writes the record of a `probe!`.
pub fn event(site: &'static Site, values: &[Value<'_>]) {
    if let Some(call) = current() {
        panic::listen();
        record::event(site, call, values);
    }
}

/// A call that has begun and has no `exit` record yet.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    site: &'static Site,
    pub(crate) entered: Entered,
}

impl Open {
    pub(crate) fn close(self, outcome: Outcome, ret: Value<'_>, watched: &[Value<'_>]) {
        record::exit(self.site, self.entered, outcome, ret, None, watched);
    }

    /// Closes a call that a panic is leaving for `caller`.
    pub(crate) fn unwind(self, caller: u64) {
        let message = panic::pass_on(self.entered.call, caller);
        record::exit(
            self.site,
            self.entered,
            Outcome::Panic,
            Value::Absent,
            message.as_deref(),
            &[],
        );
    }
}

/// The running call of this thread. Dropping it records an exit whose value was not seen.
pub struct Call {
    /// `None` for a call that a probe itself caused, which is not recorded.
    open: Option<Open>,
    /// A destructor that runs during a panic has not itself panicked.
    began_unwinding: bool,
}

impl Call {
    /// Writes the `enter` record.
    pub fn enter(site: &'static Site, values: &[Value<'_>]) -> Self {
        panic::listen();
        let Some(entered) = current().and_then(|parent| record::enter(site, parent, values)) else {
            return Self::unrecorded();
        };
        switch_to(entered.call);
        Self {
            open: Some(Open { site, entered }),
            began_unwinding: thread::panicking(),
        }
    }

    /// A call that writes nothing.
    pub fn unrecorded() -> Self {
        Self {
            open: None,
            began_unwinding: false,
        }
    }

    /// Writes the `exit` record.
    pub fn exit(&mut self, outcome: Outcome, ret: Value<'_>, watched: &[Value<'_>]) {
        if let Some(open) = self.leave() {
            open.close(outcome, ret, watched);
        }
    }

    /// Hands the thread back to the caller.
    pub(crate) fn leave(&mut self) -> Option<Open> {
        let open = self.open.take()?;
        switch_to(open.entered.parent);
        Some(open)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        match self.leave() {
            Some(open) if thread::panicking() && !self.began_unwinding => {
                open.unwind(open.entered.parent)
            }
            Some(open) => open.close(Outcome::Return, Value::Absent, &[]),
            None => {}
        }
    }
}

/// Silences the probes that the expressions of `fields` and `watch` reach.
///
/// Without it, `watch(self.len())` on a whole impl block would make `len` call itself for ever.
pub struct Silence {
    interrupted: u64,
}

impl Silence {
    /// Returns `None` if a probe caused this call. The expressions must then not be evaluated.
    pub fn begin() -> Option<Self> {
        (current().is_some() && !record::is_recording()).then(|| Self {
            interrupted: switch_to(SILENCED),
        })
    }

    /// Ends the silence once the values have been worked out.
    pub fn end<'a, 'b>(self, values: &'a [Value<'b>]) -> &'a [Value<'b>] {
        values
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        switch_to(self.interrupted);
    }
}
