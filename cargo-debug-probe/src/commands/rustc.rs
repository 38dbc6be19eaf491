//! What this program does when cargo starts it in place of the compiler.

use crate::builds::wrapper::Orders;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::host::process::{self, Status};
use crate::instrument::at_build;

/// Ends as the compiler did.
pub fn run(orders: &Orders) -> Exit {
    match at_build::compile(orders) {
        Ok(Status::Exited(code)) => Exit::Passed(code),
        Ok(Status::Signalled(signal)) => {
            process::die_by(signal);
            Exit::CouldNotRun
        }
        Ok(Status::TimedOut | Status::Interrupted) => Exit::CouldNotRun,
        Err(error) => {
            Console::hidden().failure(&error);
            Exit::CouldNotRun
        }
    }
}
