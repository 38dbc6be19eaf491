//! A record as a few bytes. Packing is all that a probe must do at once: the line of JSON can be
//! made later, and by another process.

pub mod line;
pub mod shape;
pub mod wire;

use shape::Shape;

/// A packed record, with the shape that is needed to read it.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub shape: &'a Shape,
    pub time: u64,
    /// The bytes, as [`wire`] lays them out.
    pub body: &'a [u8],
}
