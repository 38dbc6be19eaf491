//! What an expansion asks the compiler about a lock, and about the result of a wait.

use std::rc::Rc;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, LockResult, WaitTimeoutResult};

/// A lock, or a pointer to one. Each `__debug_probe_inner` follows one of the pointers of `std`, and
/// so runs none of the user's code.
pub struct Handle<'a, T: ?Sized>(pub &'a T);

macro_rules! follow {
    ($($pointer:ty),*) => {$(
        impl<'a, T: ?Sized> Handle<'a, $pointer> {
            /// What it points to.
            pub fn __debug_probe_inner(self) -> Handle<'a, T> {
                Handle(&**self.0)
            }
        }
    )*};
}

follow!(&T, &mut T, Arc<T>, Rc<T>, Box<T>);

/// Chosen for every other type.
pub trait NoPointer: Sized {
    /// Stays where it is.
    fn __debug_probe_inner(self) -> Self {
        self
    }
}

impl<T: ?Sized> NoPointer for Handle<'_, T> {}

/// The result of a wait that may fail. Call `__debug_probe_failed` on `&&&` of it.
pub struct Tried<'a, T>(pub &'a T);

/// Chosen for the results of `std` that say whether the time ran out.
pub trait FailedExactly {
    /// Whether it did.
    fn __debug_probe_failed(&self) -> bool;
}

impl<T> FailedExactly for &&Tried<'_, Result<T, RecvTimeoutError>> {
    fn __debug_probe_failed(&self) -> bool {
        matches!(self.0, Err(RecvTimeoutError::Timeout))
    }
}

impl<G> FailedExactly for &&Tried<'_, LockResult<(G, WaitTimeoutResult)>> {
    fn __debug_probe_failed(&self) -> bool {
        matches!(self.0, Ok((_, waited)) if waited.timed_out())
    }
}

/// Chosen for any other `Result`, and for an `Option`.
pub trait FailedAnyhow {
    /// Whether it is `Err` or `None`.
    fn __debug_probe_failed(&self) -> bool;
}

impl<T, E> FailedAnyhow for &Tried<'_, Result<T, E>> {
    fn __debug_probe_failed(&self) -> bool {
        self.0.is_err()
    }
}

impl<T> FailedAnyhow for &Tried<'_, Option<T>> {
    fn __debug_probe_failed(&self) -> bool {
        self.0.is_none()
    }
}

/// Chosen for every other type.
pub trait NeverFailed {
    /// False.
    fn __debug_probe_failed(&self) -> bool {
        false
    }
}

impl<T> NeverFailed for Tried<'_, T> {}
