//! Thread-local values that do not keep a library loaded.
//!
//! The C library refuses to unload code in which a living thread has a destructor. The library's
//! statics would then survive `dlclose`, which they do not without probes.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::thread::LocalKey;

use crate::sys;

/// A thread's value. It has no destructor of its own, so an [`AtExit`] has to drop it.
pub struct Local<T>(Cell<Option<ManuallyDrop<Box<T>>>>);

impl<T> Local<T> {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    #[inline]
    pub fn take(&self) -> Option<Box<T>> {
        self.0.take().map(ManuallyDrop::into_inner)
    }

    /// The place must be empty.
    #[inline]
    pub fn put(&self, value: Box<T>) {
        self.0.set(Some(ManuallyDrop::new(value)));
    }
}

/// As a thread-local, it calls its function when the thread ends.
pub struct AtExit(pub fn());

impl AtExit {
    /// Gives false if the thread is ending, and the function has been called already. In a library
    /// it is never called, so that each thread leaks its few values.
    pub fn arm(key: &'static LocalKey<Self>) -> bool {
        sys::library().is_some() || key.try_with(|_| ()).is_ok()
    }
}

impl Drop for AtExit {
    fn drop(&mut self) {
        (self.0)();
    }
}
