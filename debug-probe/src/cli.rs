//! What `cargo-debug-probe` needs of the runtime. The two are pinned to one version, and none of
//! this is stable.

pub use crate::format::{marker, Kind, On, Outcome, Step, DEFAULT_LOG, FORMAT};
pub use crate::redact::Redactor;
pub use crate::schedule::{Delay, Schedule};
pub use crate::settings::env;

/// The collector's side of the spool.
pub mod spool {
    pub use crate::log::file::{loss_mark, private};
    pub use crate::log::{MakeRoom, Room};
    pub use crate::spool::layout::{LOCK, OPEN_SIGN, PACE_SIGN};
    pub use crate::spool::reader::{Collected, Reader};
}

/// The manifest as `add` unpacks it. `cargo package` rewrites the real one to take the macros from
/// a registry.
const MANIFEST: &str = concat!(
    "[package]\nname = \"debug-probe\"\nversion = \"",
    env!("CARGO_PKG_VERSION"),
    "\"\nedition = \"2021\"\nrust-version = \"",
    env!("CARGO_PKG_RUST_VERSION"),
    "\"\nlicense = \"",
    env!("CARGO_PKG_LICENSE"),
    "\"\n\n[features]\n__cli = []\n\n[dependencies]\n",
    "debug-probe-macros = { path = \"../debug-probe-macros\" }\n",
);

macro_rules! embed {
    ($($path:literal)*) => {
        &[("Cargo.toml", MANIFEST), $((concat!("src/", $path), include_str!($path)),)*]
    };
}

const SOURCES: &[(&str, &str)] = embed! {
    "branch.rs"
    "call.rs"
    "call/current.rs"
    "call/panic.rs"
    "call/returned.rs"
    "call/typing.rs"
    "capture.rs"
    "capture/autoref.rs"
    "capture/collection.rs"
    "capture/containers.rs"
    "capture/primitive.rs"
    "capture/show.rs"
    "capture/specialised.rs"
    "capture/value.rs"
    "cli.rs"
    "clock.rs"
    "format.rs"
    "future.rs"
    "json.rs"
    "lib.rs"
    "local.rs"
    "locals.rs"
    "log.rs"
    "log/append.rs"
    "log/file.rs"
    "log/set.rs"
    "log/tail.rs"
    "name.rs"
    "packed.rs"
    "packed/line.rs"
    "packed/shape.rs"
    "packed/wire.rs"
    "prelude.rs"
    "process.rs"
    "record.rs"
    "record/bounded.rs"
    "record/held.rs"
    "record/thread.rs"
    "record/values.rs"
    "redact.rs"
    "redact/flags.rs"
    "redact/known.rs"
    "redact/labelled.rs"
    "redact/name.rs"
    "redact/rules.rs"
    "redact/scan.rs"
    "redact/secrecy.rs"
    "redact/shape.rs"
    "redact/syntax.rs"
    "redact/url.rs"
    "redact/value.rs"
    "redact/words.rs"
    "schedule.rs"
    "settings.rs"
    "settings/environment.rs"
    "shake.rs"
    "sink.rs"
    "site.rs"
    "spawn.rs"
    "spool.rs"
    "spool/collector.rs"
    "spool/cursor.rs"
    "spool/layout.rs"
    "spool/platform.rs"
    "spool/reader.rs"
    "spool/repeats.rs"
    "spool/segments.rs"
    "spool/source.rs"
    "spool/writer.rs"
    "sys.rs"
    "sys/c.rs"
    "sys/errno.rs"
    "sys/library.rs"
    "sys/lock.rs"
    "sys/mapping.rs"
    "sys/pinned.rs"
    "sys/slot.rs"
    "wait.rs"
    "wait/future.rs"
    "wait/types.rs"
};

/// `cargo fmt --all` goes into every path dependency.
const NO_FORMATTING: &str = "disable_all_formatting = true\n";

/// The files of both crates, by their path in a folder that holds the two side by side.
pub fn sources() -> Vec<(String, &'static str)> {
    let macros: &[(&str, &str)] = debug_probe_macros::__sources!();
    let runtime = SOURCES
        .iter()
        .map(|(path, text)| (format!("debug-probe/{path}"), *text));
    let macros = macros
        .iter()
        .map(|(path, text)| (format!("debug-probe-macros/{path}"), *text));
    let settings = ("rustfmt.toml".to_owned(), NO_FORMATTING);
    runtime.chain(macros).chain([settings]).collect()
}
