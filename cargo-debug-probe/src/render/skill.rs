//! Where `skill --install` put the instructions.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;

#[derive(Serialize)]
pub struct Installed {
    pub path: String,
    pub changed: bool,
    pub dry_run: bool,
}

impl Message for Installed {
    fn human(&self, out: &mut String) -> fmt::Result {
        match (self.changed, self.dry_run) {
            (false, _) => writeln!(out, "{} is up to date", self.path),
            (true, true) => writeln!(out, "would write {}", self.path),
            (true, false) => writeln!(out, "wrote {}", self.path),
        }
    }
}
