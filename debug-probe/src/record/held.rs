//! Holds back the newest turns of a long loop, and forgets each once enough others have followed.
//!
//! Only a call's own locals and branches are ever held. Before any other record, all that is held
//! is written. So a turn that makes a call is kept whole, and a thread's records stay in order.

use crate::site::Prepared;

/// How many of a loop's last turns are kept.
const LAST_TURNS: usize = 4;
/// From this many turns on, those that are held are written each time that the number doubles. A
/// loop that never ends thus shows how far it has come.
const FIRST_CHECKPOINT: u64 = 256;

/// A thread's held records.
#[derive(Default)]
pub struct Held {
    /// Each record's site, and the length of its body.
    records: Vec<(&'static Prepared, usize)>,
    bodies: Vec<u8>,
    /// Changes with each release, which outdates every [`Window`].
    releases: u64,
    is_holding: bool,
    /// The call of the newest long loop. The fields below are about that call.
    call: u64,
    turns: u64,
    /// The arms that its long loops have taken, by their site's id.
    arms: Vec<(u32, usize)>,
}

/// Where the held turns of one loop begin.
#[derive(Default)]
pub struct Window {
    /// The thread that holds them, and its number of releases at the time.
    holder: Option<(u32, u64)>,
    starts: [Position; LAST_TURNS],
    turns: usize,
    /// No loop around this one holds a turn.
    is_outermost: bool,
}

#[derive(Clone, Copy, Default)]
struct Position {
    record: usize,
    byte: usize,
}

impl Window {
    pub fn has_been_used(&self) -> bool {
        self.holder.is_some()
    }
}

impl Held {
    #[inline]
    pub fn is_holding(&self) -> bool {
        self.is_holding
    }

    /// Counts a turn of a long loop, and tells whether to release before it begins.
    pub fn is_due(&mut self, call: u64) -> bool {
        let is_other_call = self.call != call;
        if is_other_call {
            self.call = call;
            self.turns = 0;
            self.arms.clear();
        }
        self.turns += 1;
        is_other_call || (self.turns >= FIRST_CHECKPOINT && self.turns.is_power_of_two())
    }

    /// Holds the records from here on, and forgets the loop's oldest turn if it has enough.
    pub fn begin_turn(&mut self, thread: u32, window: &mut Window) {
        if !self.has(thread, window) {
            *window = Window {
                holder: Some((thread, self.releases)),
                is_outermost: !self.is_holding,
                ..Window::default()
            };
            self.is_holding = true;
        }
        if window.turns == LAST_TURNS {
            let [oldest, next, ..] = window.starts;
            self.records.drain(oldest.record..next.record);
            self.bodies.drain(oldest.byte..next.byte);
            window.starts.rotate_left(1);
            window.turns -= 1;
            for start in &mut window.starts[..window.turns] {
                start.record -= next.record - oldest.record;
                start.byte -= next.byte - oldest.byte;
            }
        }
        window.starts[window.turns] = Position {
            record: self.records.len(),
            byte: self.bodies.len(),
        };
        window.turns += 1;
    }

    /// Whether the end of this loop is the end of holding.
    pub fn ends_with(&self, thread: u32, window: &Window) -> bool {
        window.is_outermost && self.has(thread, window)
    }

    pub fn may_take_local(&self, call: u64) -> bool {
        self.call == call
    }

    /// An arm is written the first time, with its turn, so that the log shows every arm that ran.
    pub fn may_take_arm(&mut self, call: u64, site: u32, arm: usize) -> bool {
        let is_known = self.arms.contains(&(site, arm));
        if self.call == call && !is_known {
            self.arms.push((site, arm));
        }
        self.call == call && is_known
    }

    pub fn take(&mut self, site: &'static Prepared, body: &[u8]) {
        self.records.push((site, body.len()));
        self.bodies.extend_from_slice(body);
    }

    /// Hands over each record in order, and holds no more until a turn begins.
    pub fn release(&mut self, mut write: impl FnMut(&'static Prepared, &[u8])) {
        let mut rest = &self.bodies[..];
        for (site, length) in self.records.drain(..) {
            let (body, after) = rest.split_at(length);
            write(site, body);
            rest = after;
        }
        self.bodies.clear();
        self.releases += 1;
        self.is_holding = false;
    }

    fn has(&self, thread: u32, window: &Window) -> bool {
        self.is_holding && window.holder == Some((thread, self.releases))
    }
}
