//! What `cargo-debug-probe` needs of the runtime. The two are pinned to one version, and none of
//! this is stable.

pub use crate::format::{marker, Kind, Outcome, DEFAULT_LOG, FORMAT};
pub use crate::redact::Redactor;
pub use crate::settings::env;

/// The collector's side of the spool.
pub mod spool {
    pub use crate::sink::file::private;
    pub use crate::sink::spool::layout::OPEN_SIGN;
    pub use crate::sink::spool::reader::Reader;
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
    "\"\n\n[features]\n__cli = []\n\n[dependencies]\ndebug-probe-macros = { path = \"../debug-probe-macros\" }\n",
);

macro_rules! embed {
    ($($path:literal)*) => {
        &[("Cargo.toml", MANIFEST), $((concat!("src/", $path), include_str!($path)),)*]
    };
}

const SOURCES: &[(&str, &str)] = embed! {
    "branch.rs"
    "call.rs"
    "call/panic.rs"
    "call/returned.rs"
    "call/typing.rs"
    "capture.rs"
    "capture/collection.rs"
    "capture/primitive.rs"
    "cli.rs"
    "clock.rs"
    "format.rs"
    "future.rs"
    "lib.rs"
    "name.rs"
    "prelude.rs"
    "process.rs"
    "record.rs"
    "record/bounded.rs"
    "record/json.rs"
    "record/line.rs"
    "record/shape.rs"
    "record/values.rs"
    "record/wire.rs"
    "redact.rs"
    "redact/flags.rs"
    "redact/labelled.rs"
    "redact/name.rs"
    "redact/shape.rs"
    "settings.rs"
    "sink.rs"
    "sink/append.rs"
    "sink/file.rs"
    "sink/log.rs"
    "sink/spool.rs"
    "sink/spool/layout.rs"
    "sink/spool/reader.rs"
    "sink/spool/source.rs"
    "sink/spool/writer.rs"
    "site.rs"
    "sys.rs"
};

/// The files of both crates, by their path in a folder that holds the two side by side.
pub fn sources() -> Vec<(String, &'static str)> {
    let macros: &[(&str, &str)] = debug_probe_macros::__sources!();
    let runtime = SOURCES
        .iter()
        .map(|(path, text)| (format!("debug-probe/{path}"), *text));
    runtime
        .chain(
            macros
                .iter()
                .map(|(path, text)| (format!("debug-probe-macros/{path}"), *text)),
        )
        .collect()
}
