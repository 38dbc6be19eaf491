//! `show` and `stats`, and the reader under them, on logs that the tests write and on a frozen
//! sample of format 1.

mod arrival;
mod exports;
mod follow;
#[cfg(unix)]
mod limits;
mod log;
mod page;
mod patterns;
mod runs;
mod show;
mod stats;
