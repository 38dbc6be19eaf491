//! What `waits` records inside a call: where it blocks, and which locks it holds.

mod future;
mod types;

use std::any::type_name;
use std::time::Duration;

pub use self::types::{FailedAnyhow, FailedExactly, Handle, NeverFailed, NoPointer, Tried};
use crate::call;
use crate::capture::Value;
use crate::format::{On, Step};
use crate::record;
use crate::site::Site;

/// One evaluation of an expression that may wait. If that takes a lock, the expansion has this
/// dropped just after the guard.
pub struct Wait {
    site: &'static Site,
    /// `None` where nothing is to be recorded.
    call: Option<u64>,
    /// The lock's address.
    lock: Option<u64>,
    /// What it records on getting a guard.
    on_guard: Step,
    /// What it records if it is dropped now.
    on_drop: Option<Step>,
}

impl Wait {
    /// Nothing is recorded yet.
    pub fn new(site: &'static Site) -> Self {
        let never_waits = matches!(site.waits_on(), Some(On::Spawn | On::Touch));
        let is_wanted = !never_waits || record::is_shaken();
        Self {
            site,
            call: call::current().filter(|_| is_wanted),
            lock: None,
            on_guard: Step::Take,
            on_drop: None,
        }
    }

    /// For a guard that may outlive this.
    pub fn handing_on(mut self) -> Self {
        self.on_guard = Step::HandOn;
        self
    }

    /// Names the lock. Many things that are no lock have a `read` or a `write`.
    pub fn at<T: ?Sized>(&mut self, Handle(lock): Handle<'_, T>) -> &mut Self {
        if self.site.waits_on() == Some(On::Lock) || type_name::<T>().contains("RwLock") {
            let address: *const T = lock;
            self.lock = Some(address.cast::<()>() as usize as u64);
        } else {
            self.call = None;
        }
        self
    }

    /// Gives `take` a lock that must be worked out only once.
    pub fn with<'w, T, R>(&'w mut self, lock: T, take: impl FnOnce(&'w mut Self, T) -> R) -> R {
        take(self, lock)
    }

    /// Records that the wait begins.
    pub fn begin(&mut self) -> &mut Self {
        record::pause(self.step(Step::Begin));
        self
    }

    /// Records that it ended with this value, and passes that on.
    pub fn end<T>(&mut self, value: T) -> T {
        self.end_unless(value, |_| false)
    }

    /// The same for a wait with a time limit, or a try.
    pub fn end_unless<T>(&mut self, value: T, failed: fn(&T) -> bool) -> T {
        let step = if failed(&value) {
            Step::Fail
        } else if self.lock.is_some() && is_guard(type_name::<T>()) {
            self.on_guard
        } else {
            Step::End
        };
        // A future that was ready at once has not waited.
        if step != Step::End || self.on_drop.is_some() {
            record::pause(self.step(step));
        }
        value
    }

    /// Records which arm of a `select!` has won.
    pub fn won(&mut self, arm: usize) {
        self.end(());
        if let Some(call) = self.call {
            record::branch(self.site, call, Step::ALL.len() + arm);
        }
    }

    /// Records that the guard has been dropped.
    pub fn release(&mut self) {
        if let Some(step) = self.on_drop {
            record::pause(self.step(step));
        }
    }

    /// Records that what was spawned here has begun to run.
    pub(crate) fn run(&mut self) {
        record::pause(self.step(Step::Run));
    }

    /// Gives the delay that a schedule has here.
    fn step(&mut self, step: Step) -> Option<Duration> {
        self.on_drop = match step {
            Step::Begin => Some(Step::End),
            Step::Take => Some(Step::Release),
            Step::Run => self.on_drop,
            Step::End | Step::Fail | Step::HandOn | Step::Release => None,
        };
        let lock = self.lock.map_or(Value::Absent, Value::Unsigned);
        record::wait(self.site, self.call?, step, lock)
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        self.release();
    }
}

/// The guards of `std`, `parking_lot`, tokio and others all have that word in their names.
fn is_guard(type_name: &str) -> bool {
    let is_wrapper = |name: &&str| name.ends_with("::Result") || name.ends_with("::Option");
    let name = type_name.split(['<', ',']).find(|name| !is_wrapper(name));
    name.is_some_and(|name| name.ends_with("Guard"))
}
