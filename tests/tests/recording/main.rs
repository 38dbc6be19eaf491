//! What reaches the log, through either sink, whatever the program does.
#![cfg(unix)]

mod embedded;
mod faults;
mod lives;
mod program;
mod secrets;
mod spool;
mod unchanged;
mod values;
