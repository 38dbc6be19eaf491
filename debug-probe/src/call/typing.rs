//! Small aids by which an expansion keeps the types and captures of the body that it wraps.

/// A closure that consumes this is `FnOnce`, and so may return borrows of what it captured.
pub struct Once;

/// Makes an `async` block capture a value by move, even one that is `Copy`: a borrow would ask for
/// `Sync`.
pub struct Owned<T>(pub T);

impl<T> Owned<T> {
    /// Unwraps the value.
    pub fn take(self) -> T {
        self.0
    }
}

/// Stands in a branch that is never taken, to tell the compiler a type.
pub fn never<T>() -> T {
    unreachable!()
}
