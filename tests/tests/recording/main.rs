//! What reaches the log, through each sink, whatever the program does.

mod embedded;
mod faults;
mod lives;
mod program;
mod secrets;
#[cfg(unix)]
mod spool;
#[cfg(unix)]
mod unchanged;
mod values;
