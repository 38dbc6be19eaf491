//! Finds and removes probes in any text. From the top of the repository:
//!
//! ```sh
//! mkdir -p fuzz/corpus
//! cargo fuzz run --sanitizer none recognise fuzz/corpus fuzz/seeds -- \
//!     -dict=fuzz/rust.dict -max_len=400 -max_total_time=120
//! ```
#![no_main]

/// The tool is a binary, so its pure modules are compiled in from their files.
#[path = "../../cargo-debug-probe/src/source"]
#[allow(dead_code, unused_imports, reason = "the tool uses the rest")]
mod source {
    pub mod find;
    pub mod remove;
    pub mod text;
}

use source::find::{Names, Package, find};
use source::remove::{Staying, remove};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut package = Package::default();
    package.learn(text, &Names::default());
    let names = Names {
        package: Some(package),
        ..Names::default()
    };
    let found = find(text, &names);
    let forced = Staying {
        force: true,
        ..Staying::default()
    };
    let stripped = remove(text, &found, forced);

    assert!(
        found
            .probes
            .iter()
            .all(|probe| text.get(probe.range.clone()).is_some()),
        "a range is not in the text"
    );
    // Apart from the `()` that stands in for an expression, `strip` only deletes.
    let mut original = text.chars();
    assert!(
        stripped
            .chars()
            .all(|c| "()".contains(c) || original.any(|it| it == c)),
        "strip wrote text of its own"
    );
    if found.probes.is_empty() || found.damage.is_some() {
        assert_eq!(stripped, text);
    } else if source::text::parse(text).is_ok() {
        assert!(
            source::text::parse(&stripped).is_ok(),
            "strip broke the syntax: {stripped}"
        );
    }

    let commented: String = text.lines().map(|line| format!("// {line}\n")).collect();
    assert!(
        find(&format!("{commented}const S: &str = {text:?};"), &names)
            .probes
            .is_empty(),
        "words are not probes"
    );
    proc_macro2::extra::invalidate_current_thread_spans();
});
