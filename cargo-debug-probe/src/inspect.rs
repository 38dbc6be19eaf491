//! One call of a run, as its source with the values beside it, and where a value came from.
//!
//! `index` finds a call's records without reading the whole log, and `call` holds them. `course`
//! lays them beside the source. From that, `listing` makes the page, and `origin` walks backwards.

mod bodies;
pub mod call;
mod closures;
mod course;
mod index;
pub mod listing;
pub mod origin;
mod target;
mod value;

use anyhow::Result;

use self::bodies::Bodies;
pub use self::call::Ending;
use self::call::{Call, Window};
use self::course::Course;
use self::index::{CallNumber, Index};
pub use self::target::Target;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::logs::Log;
use crate::logs::sources::Sources;

/// A run whose calls can be looked up. It needs a thread with room to parse.
pub struct Inspector {
    index: Index,
    bodies: Bodies,
}

impl Inspector {
    /// The console hears of damage to the log.
    pub fn open(log: &Log, workspace: &Workspace, console: &Console) -> Result<Self> {
        Ok(Self {
            index: Index::open(log, console)?,
            bodies: Bodies::new(Sources::of(log, workspace)?),
        })
    }

    pub fn sources(&self) -> &Sources {
        &self.bodies.sources
    }

    fn course(&self, number: CallNumber, window: Window) -> Result<Course> {
        let call = Call::read(&self.index, number, window)?;
        Ok(Course::of(call, &self.bodies))
    }
}
