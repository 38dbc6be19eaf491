//! One call of a run, as its source with the values beside it, and where a value came from.
//!
//! `index` finds a call's records without reading the whole log, and `call` holds them. `course`
//! lays them beside the source. From that, `listing` says what happened on each line, and `origin`
//! walks backwards. `batch` does both for many calls.

pub mod batch;
mod bodies;
pub mod call;
mod closures;
mod course;
mod equal;
mod index;
pub mod listing;
pub mod origin;
mod target;
mod value;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use self::bodies::Bodies;
pub use self::call::Ending;
use self::call::{Call, Window};
use self::course::Course;
use self::index::{CallNumber, Index, LineNumber};
pub use self::target::Target;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::logs::Log;
use crate::logs::sources::Sources;

/// Walks from one call come by the same callers, so this many courses are remembered.
const COURSES_REMEMBERED: usize = 256;

/// A run whose calls can be looked up. It needs a thread with room to parse.
pub struct Inspector {
    index: Index,
    bodies: Bodies,
    courses: RefCell<HashMap<(CallNumber, Window), Rc<Course>>>,
    equals: RefCell<HashMap<(LineNumber, String), equal::Found>>,
}

impl Inspector {
    /// The console hears of damage to the log.
    pub fn open(log: &Log, workspace: &Workspace, console: &Console) -> Result<Self> {
        Ok(Self {
            index: Index::open(log, console)?,
            bodies: Bodies::new(Sources::of(log, workspace)?),
            courses: RefCell::default(),
            equals: RefCell::default(),
        })
    }

    pub fn sources(&self) -> &Sources {
        &self.bodies.sources
    }

    fn course(&self, number: CallNumber, window: Window) -> Result<Rc<Course>> {
        let mut courses = self.courses.borrow_mut();
        if let Some(known) = courses.get(&(number, window)) {
            return Ok(known.clone());
        }
        if courses.len() == COURSES_REMEMBERED {
            courses.clear();
        }
        let call = Call::read(&self.index, number, window)?;
        let course = Rc::new(Course::of(call, &self.bodies));
        courses.insert((number, window), course.clone());
        Ok(course)
    }
}
