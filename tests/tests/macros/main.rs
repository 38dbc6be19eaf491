//! `#[probe]` and `probe!`, in programs that real cargo builds and runs.

mod calls;
mod misuse;
mod neighbours;
mod program;
mod sweep;
mod tasks;
mod transparent;
