//! The spool's protocol under loom, which tries the ways in which threads can interleave and the
//! stale values that each ordering lets them read.
//!
//! The writer and the reader are the runtime's own files. Only the modules around them are
//! replaced: `platform` by loom's atomics and a folder in memory, and `log` by a list of lines.

mod log;
mod platform;
mod scenarios;

// The scenarios use only a part of these modules.
#[allow(dead_code)]
#[path = "../../src"]
mod runtime {
    pub mod clock;
    pub mod format;
    pub mod json;
    pub mod packed;

    pub mod sys {
        pub mod slot;
    }

    pub mod spool {
        mod collector;
        mod cursor;
        pub mod layout;
        pub mod reader;
        mod repeats;
        pub mod segments;
        mod source;
        pub mod writer;

        use crate::platform;
    }
}

use runtime::{clock, format, json, packed, spool};

mod settings {
    pub mod env {
        pub const LOG_LIMIT: &str = "the limit";
    }

    pub fn log_limit() -> u64 {
        u64::MAX
    }
}

mod sys {
    pub use crate::runtime::sys::slot::Slot;

    pub fn warn(warning: &str) {
        panic!("the spool warns: {warning}");
    }
}
