//! Chooses, at compile time, how a value of any type is recorded.
//!
//! An expansion calls a method on `&&&&&Wrap(&x)`. In a plain build, `autoref` chooses among that
//! method's impls by what is known of the type where the probe stands. The runtime that `--probe`
//! builds has `specialised` instead, which goes by the real type.
//!
//! These impls are compiled again in the user's crate for each type, often unoptimised, so they
//! only borrow: formatting comes later.

#[cfg(not(see_all))]
mod autoref;
mod collection;
#[cfg(see_all)]
mod containers;
mod primitive;
mod show;
#[cfg(see_all)]
mod specialised;
mod value;

pub use show::{Fields, Out, Page, Show};
pub use value::Value;

/// What [`Capture`] is looked up on.
pub struct Wrap<'a, T: ?Sized>(pub &'a T);

/// Turns `&&&&&Wrap(&x)` into the most telling [`Value`] that the type of `x` allows.
pub trait Capture<'a> {
    /// Its name keeps it apart from every method in the user's scope.
    fn __debug_probe_value(self) -> Value<'a>;
}
