//! The `probe!` macro, which cannot share a module with the `#[probe]` attribute.

/// Records an event, with any values that explain it.
///
/// ```no_run
/// use debug_probe::prelude::*;
///
/// let (id, body, peer) = (7, b"PING", std::net::Ipv4Addr::LOCALHOST);
/// probe!("read.ok", id, bytes = body.len(), peer = %peer, first = ?body.first());
/// probe!(file: "debug-server-flow.jsonl", "accepted", id);
/// ```
///
/// A field is `name`, `name = expr`, or either with `%` (Display) or `?` (Debug) before the value.
/// Values are borrowed, never moved, and need no `Debug`. The macro's own value is `()`.
///
/// Inside a function that has [`#[probe]`](macro@crate::probe), it needs no import.
#[doc(inline)]
pub use crate::__probe as probe;

/// Lets an expansion make use of a glob import of this module.
#[doc(hidden)]
pub const __PRELUDE: () = ();

#[doc(hidden)]
#[macro_export]
macro_rules! __probe {
    (@nothing) => {};
    ($($input:tt)*) => {
        $crate::__private::__event!($crate $($input)*)
    };
}
