//! Temporary, always-on probes that write a JSONL log of the path a program really took.
//!
//! `cargo debug-probe add` puts probes in and `cargo debug-probe strip` takes them out again, with
//! this dependency.
//!
//! Records go to `debug-difficult-bug.jsonl` in the working directory, from any thread or process,
//! in any profile.
//!
//! | variable | effect |
//! | --- | --- |
//! | `DEBUG_PROBE_LOG` | the log's path |
//! | `DEBUG_PROBE_ROLE` | a label for the process |
//! | `DEBUG_PROBE_LOG_LIMIT` | the size at which a log is closed; `1G` unless set |
//! | `DEBUG_PROBE_VALUE_LIMIT` | the size at which a value is cut; `1K` unless set |
//! | `DEBUG_PROBE_TURNS` | how many of a long loop's first turns `locals` keeps; `64` unless set |
//! | `DEBUG_PROBE_REDACT` | names to redact, with commas between them |
//! | `DEBUG_PROBE_REVEAL` | names not to redact, with commas between them |
#![deny(unsafe_code)]
#![warn(missing_docs)]
// The CLI sets `see_all` when it builds this crate for `--probe`.
#![allow(unexpected_cfgs)]
#![cfg_attr(see_all, allow(incomplete_features), feature(specialization))]
// Cargo holds a path dependency to the lints in the user's `RUSTFLAGS`. Only our own build, which
// has `__cli`, should be judged.
#![cfg_attr(
    not(feature = "__cli"),
    allow(
        warnings,
        edition_2024_expr_fragment_specifier,
        if_let_rescope,
        let_underscore_drop,
        missing_copy_implementations,
        missing_debug_implementations,
        missing_unsafe_on_extern,
        unnameable_types,
        unreachable_pub,
        unused_qualifications,
        unused_results
    )
)]

mod branch;
mod call;
mod capture;
mod clock;
mod format;
mod future;
mod json;
mod local;
mod locals;
mod log;
mod name;
mod packed;
pub mod prelude;
mod process;
mod record;
mod redact;
mod schedule;
mod settings;
mod shake;
mod sink;
mod site;
mod spawn;
mod spool;
mod sys;
mod wait;

pub use debug_probe_macros::probe;

/// For a function under mockall's `#[automock]`.
#[doc(hidden)]
pub mod mocked {
    /// The same as [`probe`](macro@crate::probe). mockall copies an attribute to the fields and
    /// modules of its mock, where none can stand, unless the attribute has this name.
    pub use debug_probe_macros::probe as instrument;
}

#[cfg(feature = "__cli")]
#[doc(hidden)]
#[path = "cli.rs"]
pub mod __cli;

/// What the macros expand to. No stable interface.
#[doc(hidden)]
pub mod __private {
    pub use std::any::type_name;
    pub use std::fmt::Result as Written;
    pub use std::future::Future;
    pub use std::ops::ControlFlow::{Break, Continue};
    pub use std::option::Option::{None, Some};
    pub use std::pin::pin;
    pub use std::{file, line, module_path};

    #[cfg(see_all)]
    pub use debug_probe_macros::__Fields as Fields;
    #[cfg(not(see_all))]
    pub use debug_probe_macros::__NoFields as Fields;
    pub use debug_probe_macros::__event;
    #[cfg(feature = "__cli")]
    pub use debug_probe_macros::__shared_modules;

    pub use crate::branch::{branch, tried, FromResidual, Try};
    pub use crate::call::{event, never, Call, Once, Owned, Silence};
    pub use crate::call::{Borrows, Independent, Lifetime, Plain, Returned, Split, SplitResult};
    pub use crate::capture::{Capture, Fields, Out, Value, Wrap};
    pub use crate::format::{On, Outcome};
    pub use crate::future::task;
    pub use crate::locals::{local, pass, peek, Loop};
    pub use crate::name::Name;
    pub use crate::site::Site;
    pub use crate::spawn::{Spawner, Work};
    pub use crate::wait::{Handle, Tried, Wait};

    /// The traits among which method lookup chooses for `waits`.
    pub mod waits {
        pub use crate::spawn::{IsFunction as _, IsFuture as _, IsNoWork as _};
        pub use crate::wait::{FailedAnyhow as _, FailedExactly as _};
        pub use crate::wait::{NeverFailed as _, NoPointer as _};
    }
}
