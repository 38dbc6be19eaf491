//! What an expansion asks the compiler about a return type, by autoref: tokens cannot see through
//! an alias.

use std::marker::PhantomData;

use crate::format::Outcome;

/// A function's result. Call `__debug_probe_split` on a reference to it.
pub struct Returned<'a, T>(pub &'a T);

/// The part of a result that is worth recording.
pub enum Split<'a, T, E> {
    /// The whole value, or the inside of an `Ok`.
    Value(Outcome, &'a T),
    /// The inside of an `Err`.
    Error(&'a E),
}

/// Chosen for a `Result`.
pub trait SplitResult<'a, T, E> {
    /// Looks inside.
    fn __debug_probe_split(&self) -> Split<'a, T, E>;
}

impl<'a, T, E> SplitResult<'a, T, E> for Returned<'a, Result<T, E>> {
    fn __debug_probe_split(&self) -> Split<'a, T, E> {
        match self.0 {
            Ok(value) => Split::Value(Outcome::Ok, value),
            Err(error) => Split::Error(error),
        }
    }
}

/// Chosen for every other type.
pub trait Plain<'a, T> {
    /// Takes the value whole.
    fn __debug_probe_split(&self) -> Split<'a, T, ()>;
}

impl<'a, T> Plain<'a, T> for &Returned<'a, T> {
    fn __debug_probe_split(&self) -> Split<'a, T, ()> {
        Split::Value(Outcome::Return, self.0)
    }
}

/// Tells whether a return type `R` hides an elided lifetime, as `IterMut<T>` does. `F` is
/// `fn(&()) -> R`.
///
/// While such a result lives, the `&mut` argument that it borrows from cannot be read.
pub struct Lifetime<F>(PhantomData<F>);

impl<F> Lifetime<F> {
    /// The value to call the methods of [`Independent`] and [`Borrows`] on, by reference.
    pub const OF: Self = Self(PhantomData);
}

/// Chosen when `R` is one type for every lifetime of the argument.
pub trait Independent {
    /// True.
    fn __debug_probe_independent(&self) -> bool {
        true
    }

    /// Does nothing.
    fn __debug_probe_proceed(&self) {}
}

impl<R> Independent for Lifetime<fn(&()) -> R> {}

/// Chosen otherwise.
pub trait Borrows {
    /// False.
    fn __debug_probe_independent(&self) -> bool {
        false
    }

    /// Never called. Its type makes the code after it dead, and dead code is not borrow-checked.
    fn __debug_probe_proceed(&self) -> ! {
        unreachable!()
    }
}

impl<F> Borrows for &Lifetime<F> {}
