//! Chooses, at compile time, how a value of any type is recorded.
//!
//! Method lookup on `&&&&&Wrap(&x)` sheds one `&` at a time and takes the first impl whose bounds
//! hold. These impls are compiled again in the user's crate for each type, often unoptimised, so
//! they only borrow: formatting comes later.

mod collection;
mod primitive;
mod value;

use std::fmt::Debug;

pub use collection::{Collection, Preview};
use primitive::Primitive;
pub use value::Value;

/// What [`Capture`] is looked up on.
pub struct Wrap<'a, T: ?Sized>(pub &'a T);

/// Turns `&&&&&Wrap(&x)` into the most telling [`Value`] that the type of `x` allows.
pub trait Capture<'a> {
    /// Its name keeps it apart from every method in the user's scope.
    fn __debug_probe_value(self) -> Value<'a>;
}

impl<'a, T: ?Sized + Primitive> Capture<'a> for &&&&&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        self.0.value()
    }
}

impl<'a, T: ?Sized + Collection + Preview> Capture<'a> for &&&&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::Collection(self.0.length(), &self.0)
    }
}

impl<'a, T: ?Sized + Debug> Capture<'a> for &&&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::Debug(&self.0)
    }
}

impl<'a, T: ?Sized + Collection> Capture<'a> for &&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::Length(self.0.length())
    }
}

impl<'a, T: ?Sized> Capture<'a> for &'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::TypeName(std::any::type_name::<T>())
    }
}
