//! Links records to the calls that they belong to.
//!
//! A record names its own call and its caller by [`CallId`]. Whoever walks the records keeps what
//! it knows of each call in [`Calls`], and looks it up by those two ids.

use rustc_hash::FxHashMap;

const PAGE: usize = 16;

/// One call of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId {
    /// An index into the reading's processes.
    pub process: usize,
    /// Unique within the process.
    pub number: u64,
}

/// A small value for each call.
///
/// Numbers mostly count up, so neighbours share a page, which stays in the processor's cache.
pub struct Calls<T> {
    pages: FxHashMap<CallId, [Option<T>; PAGE]>,
    len: usize,
}

impl<T> Default for Calls<T> {
    fn default() -> Self {
        Self {
            pages: FxHashMap::default(),
            len: 0,
        }
    }
}

impl<T> Calls<T> {
    /// A record that names no call finds nothing.
    pub fn get(&self, call: Option<CallId>) -> Option<&T> {
        let (page, slot) = locate(call?);
        self.pages.get(&page)?[slot].as_ref()
    }

    pub fn get_mut(&mut self, call: Option<CallId>) -> Option<&mut T> {
        let (page, slot) = locate(call?);
        self.pages.get_mut(&page)?[slot].as_mut()
    }

    /// How many calls have a value.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Does nothing for a record that names no call.
    pub fn insert(&mut self, call: Option<CallId>, value: T) {
        if let Some((page, slot)) = call.map(locate) {
            let replaced = self.pages.entry(page).or_default()[slot].replace(value);
            self.len += usize::from(replaced.is_none());
        }
    }

    /// Forgets a call that has ended, so that a long run needs room only for its open calls.
    pub fn remove(&mut self, call: Option<CallId>) -> Option<T> {
        let (page, slot) = locate(call?);
        let slots = self.pages.get_mut(&page)?;
        let value = slots[slot].take();
        self.len -= usize::from(value.is_some());
        if slots.iter().all(Option::is_none) {
            self.pages.remove(&page);
        }
        value
    }
}

/// The first call of the page that holds this one, and its place there.
fn locate(call: CallId) -> (CallId, usize) {
    let slot = call.number % PAGE as u64;
    let number = call.number - slot;
    (CallId { number, ..call }, slot as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(process: usize, number: u64) -> Option<CallId> {
        Some(CallId { process, number })
    }

    #[test]
    fn calls_of_two_processes_may_share_a_number() {
        let mut calls = Calls::default();
        calls.insert(call(0, u64::MAX), "server");
        calls.insert(call(1, u64::MAX), "client");
        calls.insert(None, "nowhere");
        assert_eq!(calls.get(call(0, u64::MAX)), Some(&"server"));
        assert_eq!(calls.get(call(1, u64::MAX)), Some(&"client"));
        assert_eq!(calls.get(call(0, u64::MAX - 1)), None);
        assert_eq!(calls.get(None), None);
    }

    #[test]
    fn calls_that_have_ended_take_no_room() {
        let mut calls = Calls::default();
        calls.insert(call(0, 1), 1);
        for number in 2..1000 {
            calls.insert(call(0, number), number);
            assert_eq!(calls.remove(call(0, number)), Some(number));
        }
        assert_eq!(calls.pages.len(), 1);
        assert_eq!(calls.len(), 1);
        assert_eq!(calls.get(call(0, 1)), Some(&1));
    }
}
