//! A cell that survives a fork.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A cell for a value that is never freed. Unlike `OnceLock` it never blocks, so a fork cannot
/// leave it stuck.
pub struct Slot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Slot<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or `fill` published it from a box that is never freed or
        // written again.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// Stores the value unless another thread was quicker, and returns whichever was stored.
    pub fn fill(&self, value: T) -> &'static T {
        let ours = Box::into_raw(Box::new(value));
        let stored = self.0.compare_exchange(
            std::ptr::null_mut(),
            ours,
            Ordering::AcqRel,
            Ordering::Acquire,
        );
        // SAFETY: either pointer comes from a box that is never freed or written again.
        unsafe { &*stored.err().unwrap_or(ours) }
    }

    /// Forgets the value. References to it stay good.
    pub fn clear(&self) {
        self.0.store(std::ptr::null_mut(), Ordering::Release);
    }
}
