//! Chooses by the real type of a value, also behind a type parameter or before it is inferred.
//!
//! This takes the unstable `specialization`, so only the runtime that the CLI builds has it. An
//! impl can only be specialised by a narrower one. So each choice is a trait of its own, whose
//! default passes on to the next.

use std::any::type_name;
use std::fmt::{self, Debug, Display};
use std::panic::RefUnwindSafe;

use super::collection::{Collection, Preview};
use super::containers::Container;
use super::primitive::Primitive;
use super::{Capture, Fields, Out, Show, Value, Wrap};

impl<'a, T: ?Sized> Capture<'a> for &&&&&'a Wrap<'_, T> {
    fn __debug_probe_value(self) -> Value<'a> {
        T::as_primitive(&self.0)
    }
}

impl<T: ?Sized> Show for T {
    fn show(&self, out: &mut Out<'_>) -> fmt::Result {
        T::by_items(self, out)
    }

    fn as_byte(&self) -> Option<u8> {
        T::byte(self)
    }
}

/// Declares a function for every type. It has the first body where the bounds hold, and the second
/// elsewhere.
macro_rules! choices {
    ($(
        $(#[$doc:meta])*
        $choice:ident: fn $method:ident <$life:lifetime> $parameters:tt -> $output:ty;
        where [$($bounds:tt)*] $chosen:block else $otherwise:block
    )*) => {$(
        $(#[$doc])*
        trait $choice {
            fn $method<$life> $parameters -> $output;
        }

        impl<T: ?Sized> $choice for T {
            #[allow(unused_variables)]
            default fn $method<$life> $parameters -> $output $otherwise
        }

        impl<T: ?Sized + $($bounds)*> $choice for T {
            fn $method<$life> $parameters -> $output $chosen
        }
    )*};
}

choices! {
    AsPrimitive: fn as_primitive<'a>(it: &'a &'a Self) -> Value<'a>;
    where [Primitive] { T::value(it) } else { T::as_collection(it) }

    AsCollection: fn as_collection<'a>(it: &'a &'a Self) -> Value<'a>;
    where [Collection + Preview] { Value::Collection(it.length(), it) } else { Value::Shown(it) }

    ByItems: fn by_items<'a>(it: &'a Self, out: &mut Out<'_>) -> fmt::Result;
    where [Preview] { out.inner_items(&it) } else { T::by_contents(it, out) }

    ByContents: fn by_contents<'a>(it: &'a Self, out: &mut Out<'_>) -> fmt::Result;
    where [Container] { T::contents(it, out) } else { T::by_debug(it, out) }

    /// It comes before the fields, since a `Debug` may have been written to keep a secret.
    ByDebug: fn by_debug<'a>(it: &'a Self, out: &mut Out<'_>) -> fmt::Result;
    where [Debug] { out.debug(type_name::<T>(), &it) } else { T::by_fields(it, out) }

    ByFields: fn by_fields<'a>(it: &'a Self, out: &mut Out<'_>) -> fmt::Result;
    where [Fields] {
        out.unless_secret(type_name::<T>(), &|out| T::__debug_probe_fields(it, out))
    } else {
        T::by_display(it, out)
    }

    /// A `Display` that works only once needs a `Cell` to use up, and a `dyn Display` may hide
    /// one. Neither is `RefUnwindSafe`.
    ByDisplay: fn by_display<'a>(it: &'a Self, out: &mut Out<'_>) -> fmt::Result;
    where [Display + RefUnwindSafe] {
        out.unless_secret(type_name::<T>(), &|out| out.display(type_name::<T>(), &it))
    } else {
        out.type_name(type_name::<T>())
    }
}

trait Byte {
    fn byte(&self) -> Option<u8>;
}

impl<T: ?Sized> Byte for T {
    default fn byte(&self) -> Option<u8> {
        None
    }
}

impl Byte for u8 {
    fn byte(&self) -> Option<u8> {
        Some(*self)
    }
}
