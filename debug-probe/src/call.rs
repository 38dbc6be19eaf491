//! A probed call, from its `enter` record to its `exit`.

mod current;
mod panic;
mod returned;
mod typing;

use std::thread;

pub use self::current::Silence;
pub(crate) use self::current::{current, switch_to};
pub use self::returned::{Borrows, Independent, Lifetime, Plain, Returned, Split, SplitResult};
pub use self::typing::{never, Once, Owned};
use crate::capture::Value;
use crate::format::Outcome;
use crate::record::{self, Entered};
use crate::site::Site;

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
        let panic = panic::pass_on(self.entered.call, caller);
        record::exit(
            self.site,
            self.entered,
            Outcome::Panic,
            Value::Absent,
            panic.as_ref(),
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
