//! The forms in which a value can be recorded.

use std::fmt::{Debug, Display};
use std::path::Path;

use super::collection::Preview;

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
