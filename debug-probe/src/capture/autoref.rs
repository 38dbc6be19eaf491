//! Chooses by the bounds that hold where the probe stands, so it cannot see through a type
//! parameter.
//!
//! Method lookup on `&&&&&Wrap(&x)` sheds one `&` at a time and takes the first impl whose bounds
//! hold.

use std::any::type_name;
use std::fmt::{self, Debug};

use super::collection::{Collection, Preview};
use super::primitive::Primitive;
use super::{Capture, Out, Show, Value, Wrap};

impl<T: ?Sized + Debug> Show for T {
    fn show(&self, out: &mut Out<'_>) -> fmt::Result {
        out.debug(type_name::<T>(), &self)
    }

    fn as_byte(&self) -> Option<u8> {
        None
    }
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
        Value::Shown(&self.0)
    }
}

impl<'a, T: ?Sized + Collection> Capture<'a> for &&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::Length(self.0.length())
    }
}

impl<'a, T: ?Sized> Capture<'a> for &'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        Value::TypeName(type_name::<T>())
    }
}
