//! The spool: shared memory, backed by files, from which the CLI writes the log while the program
//! runs.
//!
//! A process makes *segments*, each one file. A thread claims a *chunk* of the newest segment and
//! fills it with *entries*, alone. An entry exists once the chunk's count of committed words covers
//! it, so one that a crash cut short is never seen, and one that was complete is safe in the
//! kernel's hands.
//!
//! To let go of a process, the collector sets it to `Closing`, reads all that is committed, and
//! sets it to `Closed`. A writer looks at the state after each commit. Both sides use sequentially
//! consistent order, so either the collector sees the entry, or the writer sees that it may not
//! have, waits for the answer, and appends what was missed.

pub mod layout;
#[cfg(feature = "__cli")]
pub mod reader;
#[cfg(feature = "__cli")]
mod source;
pub mod writer;
