//! What `locals` records inside a call: its values, and the turns of its loops.

use crate::call;
use crate::capture::Value;
use crate::record::{self, Window};
use crate::settings::Settings;
use crate::site::Site;

/// Records a value at one of a function's sites.
pub fn local(sites: &'static [Site], id: usize, value: Value<'_>) {
    if let (Some(call), Some(site)) = (call::current(), sites.get(id)) {
        if value.is_scalar() || !site.takes_only_scalars() {
            record::event(site, call, &[value]);
        }
    }
}

/// Shows a value to `look`, and passes it on.
pub fn pass<T>(value: T, look: impl FnOnce(&T)) -> T {
    look(&value);
    value
}

/// The same for a place, which stays where it is.
pub fn peek<T: ?Sized>(place: &T, look: impl FnOnce(&T)) -> &T {
    look(place);
    place
}

/// One execution of a loop. A long one keeps its first and its last turns.
pub struct Loop {
    site: &'static Site,
    turns: u64,
    window: Window,
}

impl Loop {
    /// Before the first turn.
    pub fn new(site: &'static Site) -> Self {
        Self {
            site,
            turns: 0,
            window: Window::default(),
        }
    }

    /// Records that a turn begins, with its number from 1.
    pub fn turn(&mut self) {
        self.turns += 1;
        let Some(call) = call::current().filter(|_| !record::is_recording()) else {
            return;
        };
        if self.turns > Settings::get().first_turns {
            record::hold_turn(call, &mut self.window);
        }
        record::event(self.site, call, &[Value::Unsigned(self.turns)]);
    }
}

impl Drop for Loop {
    fn drop(&mut self) {
        if self.window.has_been_used() {
            record::end_loop(&self.window);
        }
    }
}
