//! Outcomes in words: each is one value that gives both the text for people and the JSON. No I/O.

pub mod add;
pub mod bisect;
pub mod check;
pub mod claim;
pub mod diff;
mod failure;
pub mod handoff;
pub mod hook;
mod hunk;
pub mod inspect;
pub mod page;
pub mod pair;
pub mod plan;
pub mod prove;
pub mod reduce;
pub mod report;
pub mod run;
pub mod show;
pub mod skill;
pub mod standstill;
pub mod stats;
pub mod status;
pub mod strip;
pub mod trials;
pub mod verify;
pub mod why;

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;

/// A result that is one text of our own, printed as it is.
#[derive(Serialize)]
pub struct Document<'a> {
    pub text: &'a str,
}

impl Message for Document<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        out.write_str(self.text)
    }
}
