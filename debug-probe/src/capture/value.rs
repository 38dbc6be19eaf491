//! The forms in which a value can be recorded.

use std::fmt::{Debug, Display};
use std::path::Path;

use super::collection::Preview;
use super::Show;

/// A borrowed value on its way into a record.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// No value: the key is left out.
    Absent,
    /// `()`.
    Unit,
    /// A boolean.
    Bool(bool),
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// An `f32`, which would gain digits as an `f64`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A character.
    Char(char),
    /// Text.
    Str(&'a str),
    /// A path, which may not be Unicode.
    Path(&'a Path),
    /// Recorded as the best text that its type allows.
    Shown(&'a dyn Show),
    /// Recorded as its `Debug` text.
    Debug(&'a dyn Debug),
    /// Recorded as its `Display` text.
    Display(&'a dyn Display),
    /// A length and the first items.
    Collection(usize, &'a dyn Preview),
    /// The length of a collection whose items have no `Debug`.
    Length(usize),
    /// The name of a type that has no `Debug`.
    TypeName(&'static str),
}

impl Value<'_> {
    /// Whether recording it reads no memory but its own.
    pub(crate) fn is_scalar(&self) -> bool {
        use Value::{Bool, Char, Signed, Unsigned, F32, F64};
        matches!(
            self,
            Bool(_) | Unsigned(_) | Signed(_) | F32(_) | F64(_) | Char(_)
        )
    }
}
