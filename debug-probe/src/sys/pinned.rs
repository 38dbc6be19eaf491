//! Pins one field of a pair. An `async fn` around a future would need no unsafe code, but would
//! hold room for that future twice.

use std::pin::Pin;

/// A value that is pinned with the pair, and one that is not. They drop in that order.
pub struct Beside<P, T> {
    pinned: P,
    other: T,
}

impl<P, T> Beside<P, T> {
    pub(crate) fn new(pinned: P, other: T) -> Self {
        Self { pinned, other }
    }

    pub(crate) fn parts(self: Pin<&mut Self>) -> (Pin<&mut P>, &mut T) {
        // SAFETY: nothing else reaches `pinned`, so it never moves. The pair has no `Drop` of its
        // own, and is `Unpin` only if `P` is.
        unsafe {
            let Self { pinned, other } = self.get_unchecked_mut();
            (Pin::new_unchecked(pinned), other)
        }
    }
}
