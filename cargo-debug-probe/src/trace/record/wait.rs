//! What a `wait` record holds.

use std::borrow::Cow;

use super::{Json, On, Step};

/// A step of a wait or of holding a lock, or a delay.
#[derive(Clone, Copy, Debug)]
pub struct Wait<'a> {
    /// The number of the call that it is in.
    pub within: Option<u64>,
    pub data: Json<'a>,
}

/// A visit to a point at which a schedule may delay. It follows the record of that point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    pub point: u32,
    /// From 1.
    pub number: u32,
    /// How long the thread or the task was delayed.
    pub micros: u32,
}

impl<'a> Wait<'a> {
    pub fn on(self) -> Option<On> {
        On::parse(&self.data.get("on")?.as_str()?)
    }

    /// A delay has none.
    pub fn step(self) -> Option<Step> {
        Step::parse(&self.data.get("step")?.as_str()?)
    }

    /// The source text of what it waits for.
    pub fn what(self) -> Cow<'a, str> {
        self.data.get("what").map(Json::text).unwrap_or_default()
    }

    /// The address of its lock, which tells the locks of one process apart.
    pub fn lock(self) -> Option<u64> {
        self.data.get("lock")?.as_u64()
    }

    /// Whether it is a task that waits, and not its thread.
    pub fn is_awaited(self) -> bool {
        self.on() == Some(On::Await) || self.what().ends_with(".await")
    }

    pub fn visit(self) -> Option<Visit> {
        let number = |key| self.data.get(key)?.as_u64()?.try_into().ok();
        Some(Visit {
            point: number("point")?,
            number: number("visit")?,
            micros: number("us")?,
        })
    }
}
