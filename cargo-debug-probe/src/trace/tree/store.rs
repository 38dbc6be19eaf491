//! Keeps the records of a run compactly: each name once, and all `data` in one string.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::trace::address::definer;
use crate::trace::calls::Calls;
use crate::trace::record::{Branch, Enter, Event, Exit, Json, Local, Outcome, Payload};
use crate::trace::record::{Place, Record, Time, Wait};

#[derive(Default)]
pub struct Store {
    entries: Vec<Entry>,
    data: String,
    names: Vec<Box<str>>,
    name_ids: FxHashMap<Box<str>, NameId>,
    /// The latest time on each thread of each process.
    clocks: FxHashMap<(usize, u64), Time>,
}

/// A record, with its texts kept elsewhere.
struct Entry {
    ts: Time,
    seq: Number,
    /// The call that starts or ends here, or the one that an event or a branch is in.
    call: Number,
    parent: Number,
    ns: Number,
    thread: u64,
    data_start: usize,
    line: u64,
    data_length: u32,
    file: u32,
    process: u32,
    event: NameId,
    at: NameId,
    test: NameId,
    shape: Shape,
}

/// Which payload an entry stands for.
#[derive(Clone, Copy)]
enum Shape {
    Enter,
    /// An `enter` that has the call which spawned it as its parent here.
    Spawned,
    Exit(Option<Outcome>),
    Event,
    Branch,
    Local,
    Wait,
}

/// An `Option<u64>` in half the room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Number(u64);

impl Number {
    const ABSENT: Self = Self(u64::MAX);

    fn new(number: Option<u64>) -> Self {
        number.map_or(Self::ABSENT, Self)
    }

    fn get(self) -> Option<u64> {
        (self != Self::ABSENT).then_some(self.0)
    }
}

/// An index into the names, or one past any name for a key that the record lacks.
#[derive(Clone, Copy)]
struct NameId(u32);

impl NameId {
    const ABSENT: Self = Self(u32::MAX);
}

impl Store {
    pub fn push(&mut self, record: &Record<'_>) {
        let (shape, call, parent, ns) = match record.payload {
            Payload::Enter(enter) if enter.spawned_by.is_some() => {
                (Shape::Spawned, enter.call, enter.spawned_by, None)
            }
            Payload::Enter(enter) => (Shape::Enter, enter.call, enter.parent, None),
            Payload::Exit(exit) => (Shape::Exit(exit.outcome), exit.call, exit.parent, exit.ns),
            Payload::Event(event) => (Shape::Event, event.within, None, None),
            Payload::Branch(branch) => (Shape::Branch, branch.within, None, None),
            Payload::Local(local) => (Shape::Local, local.within, None, None),
            Payload::Wait(wait) => (Shape::Wait, wait.within, None, None),
        };
        let data = record.data().raw();
        let entry = Entry {
            ts: self.steady_time(record),
            seq: Number::new(record.seq),
            call: Number::new(call),
            parent: Number::new(parent),
            ns: Number::new(ns),
            thread: record.thread,
            data_start: self.data.len(),
            line: record.place.line,
            data_length: data.len() as u32,
            file: record.place.file,
            process: record.process as u32,
            event: self.intern(record.event),
            at: record.at.map_or(NameId::ABSENT, |at| self.intern(at)),
            test: record.test.map_or(NameId::ABSENT, |test| self.intern(test)),
            shape,
        };
        self.entries.push(entry);
        self.data.push_str(data);
    }

    /// Makes it as if the probes that wrote these records had not been there: what happened inside
    /// such a call now belongs to its caller.
    pub fn leave_out(&mut self, is_unwanted: &dyn Fn(&Record<'_>) -> bool) {
        self.sort();
        let mut callers = Calls::<Number>::default();
        let mut kept = 0;
        for index in 0..self.entries.len() {
            let record = self.get(index as u32);
            let caller = match record.caller() {
                Some(caller) => *callers.get(Some(caller)).unwrap_or(&Number(caller.number)),
                None => Number::ABSENT,
            };
            if is_unwanted(&record) {
                callers.insert(record.own_call(), caller);
                continue;
            }
            if record.payload.is_call() {
                self.entries[index].parent = caller;
            } else {
                self.entries[index].call = caller;
            }
            self.entries.swap(kept, index);
            kept += 1;
        }
        self.entries.truncate(kept);
    }

    /// Gives functions new names, and their closures with them. No record may be added afterwards.
    pub fn rename(&mut self, new_names: &BTreeMap<String, String>) {
        for name in &mut self.names {
            let function = definer(name);
            if let Some(new) = new_names.get(function) {
                *name = format!("{new}{}", &name[function.len()..]).into();
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Puts the records in time order.
    pub(super) fn sort(&mut self) {
        let key = |entry: &Entry| (entry.ts, entry.process, entry.seq);
        if !self.entries.is_sorted_by_key(key) {
            self.entries.sort_by_key(key);
        }
    }

    /// Callers mostly want one field, and once this is inlined the others cost nothing.
    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> Record<'_> {
        let entry = &self.entries[index as usize];
        Record {
            ts: entry.ts,
            event: self.name(entry.event).unwrap_or_default(),
            process: entry.process as usize,
            thread: entry.thread,
            seq: entry.seq.get(),
            at: self.name(entry.at),
            test: self.name(entry.test),
            place: Place {
                file: entry.file,
                line: entry.line,
            },
            payload: self.payload(entry),
        }
    }

    /// Answers without touching the record's texts, which are seldom in the processor's cache.
    #[inline]
    pub(super) fn is_call(&self, index: u32) -> bool {
        match self.entries[index as usize].shape {
            Shape::Enter | Shape::Spawned | Shape::Exit(_) => true,
            Shape::Event | Shape::Branch | Shape::Local | Shape::Wait => false,
        }
    }

    #[inline(always)]
    fn payload(&self, entry: &Entry) -> Payload<'_> {
        let data_end = entry.data_start + entry.data_length as usize;
        let data = Json::from_raw(&self.data[entry.data_start..data_end]);
        let call = entry.call.get();
        let parent = entry.parent.get();
        match entry.shape {
            Shape::Enter => Payload::Enter(Enter {
                call,
                parent,
                spawned_by: None,
                arguments: data,
            }),
            Shape::Spawned => Payload::Enter(Enter {
                call,
                parent: None,
                spawned_by: parent,
                arguments: data,
            }),
            Shape::Exit(outcome) => Payload::Exit(Exit {
                call,
                parent,
                outcome,
                ns: entry.ns.get(),
                data,
            }),
            Shape::Event => Payload::Event(Event {
                within: call,
                fields: data,
            }),
            Shape::Branch => Payload::Branch(Branch { within: call, data }),
            Shape::Local => Payload::Local(Local { within: call, data }),
            Shape::Wait => Payload::Wait(Wait { within: call, data }),
        }
    }

    /// The lines of one thread are in order, even where the system's clock was set back.
    fn steady_time(&mut self, record: &Record<'_>) -> Time {
        // A plain line has no `seq`, and does not say which thread wrote it.
        if record.seq.is_none() {
            return record.ts;
        }
        let thread = (record.process, record.thread);
        let clock = self.clocks.entry(thread).or_insert(record.ts);
        *clock = record.ts.max(*clock);
        *clock
    }

    #[inline]
    fn name(&self, id: NameId) -> Option<&str> {
        self.names.get(id.0 as usize).map(|name| &**name)
    }

    fn intern(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.name_ids.get(name) {
            return id;
        }
        let id = NameId(self.names.len() as u32);
        self.names.push(name.into());
        self.name_ids.insert(name.into(), id);
        id
    }
}
