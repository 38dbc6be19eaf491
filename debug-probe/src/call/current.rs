//! Which call each thread is in.

use std::cell::Cell;

use crate::capture::Value;
use crate::record;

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
