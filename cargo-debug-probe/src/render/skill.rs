//! Where `skill --install` put the instructions.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;

#[derive(Serialize)]
pub struct Installed {
    /// The first of `paths`.
    pub path: String,
    pub paths: Vec<String>,
    pub changed: bool,
    pub dry_run: bool,
}

impl Message for Installed {
    fn human(&self, out: &mut String) -> fmt::Result {
        for path in &self.paths {
            match (self.changed, self.dry_run) {
                (false, _) => writeln!(out, "{path} is up to date")?,
                (true, true) => writeln!(out, "would write {path}")?,
                (true, false) => writeln!(out, "wrote {path}")?,
            }
        }
        Ok(())
    }
}
