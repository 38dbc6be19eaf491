//! `diff`, through the real binary: on logs that the tests write, and on the runs of a real
//! program.

mod accuracy;
mod agreement;
mod concurrency;
mod differences;
mod evidence;
mod log;
mod noise;
mod program;
