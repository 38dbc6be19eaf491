//! The spool: shared memory, backed by files, from which the CLI writes the log while the program
//! runs. The CLI's part is called the *collector*.
//!
//! A process makes *segments*, each one file. A thread claims a *chunk* of the newest segment and
//! fills it with *entries*, alone. An entry exists once the chunk's count of committed words covers
//! it. So an entry that a crash cut short is never seen, and a complete one survives in the file.
//!
//! To let go of a process, the collector sets its state to `CLOSING`, reads all that is committed,
//! and sets it to `CLOSED`. A writer loads the state after each commit. Both sides use sequentially
//! consistent order, so either the collector sees the entry, or the writer sees that the state is
//! not `OPEN`. The writer then waits to learn whether the entry was logged, and appends it if not.
//!
//! A writer does not wait for a collector that was killed, which it knows by the free lock. It sets
//! the state back to `OPEN`, and its entries stay in the spool for the next collector.
//!
//! Everything that the two sides share comes from [`platform`]. `tests/protocol/` replaces that
//! module, and runs the rest under loom.

mod collector;
#[cfg(feature = "__cli")]
mod cursor;
pub mod layout;
mod platform;
#[cfg(feature = "__cli")]
pub mod reader;
#[cfg(feature = "__cli")]
mod repeats;
pub mod segments;
#[cfg(feature = "__cli")]
mod source;
pub mod writer;
