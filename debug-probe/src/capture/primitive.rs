//! The types that JSON has a form for: numbers, booleans and text.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::value::Value;

pub trait Primitive {
    fn value(&self) -> Value<'_>;
}

macro_rules! primitives {
    ($($($type:ty),+ => |$it:ident| $value:expr;)*) => {
        $($(impl Primitive for $type {
            fn value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        })+)*
    };
}

primitives! {
    () => |_it| Value::Unit;
    bool => |it| Value::Bool(*it);
    u8, u16, u32 => |it| Value::Unsigned(u64::from(*it));
    i8, i16, i32 => |it| Value::Signed(i64::from(*it));
    u64 => |it| Value::Unsigned(*it);
    i64 => |it| Value::Signed(*it);
    usize => |it| Value::Unsigned(*it as u64);
    isize => |it| Value::Signed(*it as i64);
    u128 => |it| u64::try_from(*it).map_or(Value::Display(it), Value::Unsigned);
    i128 => |it| {
        let unsigned = u64::try_from(*it).map_or(Value::Display(it), Value::Unsigned);
        i64::try_from(*it).map_or(unsigned, Value::Signed)
    };
    f32 => |it| Value::F32(*it);
    f64 => |it| Value::F64(*it);
    char => |it| Value::Char(*it);
    str, String => |it| Value::Str(it);
    Path, PathBuf => |it| Value::Path(it);
    // Formatting it would run the caller's `Display` impls a second time, and some work only once.
    std::fmt::Arguments<'_> => |it| {
        it.as_str().map_or(Value::TypeName("core::fmt::Arguments"), Value::Str)
    };
}

macro_rules! pointers {
    ($($pointer:ty $(where $bound:ident)?),*) => {
        $(impl<T: ?Sized + Primitive $(+ $bound)?> Primitive for $pointer {
            fn value(&self) -> Value<'_> {
                T::value(self)
            }
        })*
    };
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T> where ToOwned);
