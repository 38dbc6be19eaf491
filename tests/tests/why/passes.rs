//! How `why` chooses and narrows its probes.

use crate::{explained, library, probe, suspects};

#[test]
fn a_hot_leaf_that_would_fill_the_log_is_left_out() {
    let project = library(
        "fn mix(sum: u64, item: u64) -> u64 { sum.wrapping_add(item) }
         pub fn mean(count: u64) -> u64 {
             let mut sum = 0;
             for item in 0..count { sum = mix(sum, item); }
             sum / (count + 2)
         }
         #[test] fn of_many() { assert_eq!(mean(300_001), 150_000); }",
    );
    let summary = explained(&project, "-- cargo test");
    assert_eq!(suspects(&summary), ["app::mean"]);
    assert!(
        summary["caveats"][0]
            .as_str()
            .unwrap()
            .contains("`app::mix`")
    );
    probe(&project, "inspect mean").says("300001 turns");
}

#[test]
fn a_test_that_fails_only_after_another_is_run_with_it() {
    let tests: String = (1..=7)
        .map(|number| format!("#[test] fn counts_{number}() {{}}\n"))
        .collect();
    let project = library(&format!(
        "use std::sync::atomic::{{AtomicU8, Ordering::SeqCst}};
         static NEXT: AtomicU8 = AtomicU8::new(0);
         pub fn ticket() -> u8 {{ NEXT.fetch_add(1, SeqCst) }}
         #[test] fn before() {{ ticket(); }}
         #[test] fn counts() {{ assert_eq!(ticket(), 0); }}
         {tests}"
    ));
    probe(&project, "why -- cargo test -- --test-threads=1")
        .code(1)
        .says("with all its tests")
        .says("1. app::ticket")
        .never_says("did not repeat");
}

#[test]
#[ignore = "slow"]
fn the_failure_is_followed_into_a_dependency() {
    let project = library(
        "use bytesize::ByteSize;
         pub fn label(bytes: u64) -> String { ByteSize::b(bytes).to_string() }
         pub fn gap(text: &str) -> usize { strsim::hamming(text, \"abc\").unwrap() }
         pub fn grown(size: u64) -> u64 { ByteSize::pib(size).0 }
         #[test] fn labels() { assert_eq!(label(2048), \"2 KiB\"); }
         #[test] fn gaps() { gap(\"ab\"); }
         #[test] fn grows() { let _ = ByteSize(u64::MAX) + ByteSize(1); }",
    );
    let dependencies = "[dependencies]\nbytesize = \"=2.0.0\"\nstrsim = \"=0.11.1\"\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + dependencies);
    for (test, function) in [
        ("labels", "bytesize::display::Display::fmt"),
        ("gaps", "strsim::generic_hamming"),
        ("grows", "bytesize::ByteSize::add"),
    ] {
        let summary = explained(&project, &format!("-- cargo test {test}"));
        let mut first_two = suspects(&summary).into_iter().take(2);
        assert!(first_two.any(|it| it == function), "{summary:#}");
    }
    let chosen = explained(&project, "--probe label -- cargo test labels");
    assert_eq!(suspects(&chosen), ["app::label"]);
}

#[test]
fn a_stored_run_that_passed_counts_against_what_it_did_too() {
    let project = library(
        "pub fn clean(text: &str) -> &str { let text = text.trim(); let size = text.len(); let start = size - size; &text[start..] }
         pub fn sign(text: &str) -> i8 { if text.starts_with('-') { 1 } else { 1 } }
         #[test] fn minus() { assert_eq!((sign(\"-2\"), clean(\"2\")), (-1, \"2\")); }
         #[test] fn plus() { assert_eq!((sign(\"2\"), clean(\"2\")), (1, \"2\")); }",
    );
    let run = "run --probe . --include tests --locals";
    probe(&project, &format!("{run} --name bad -- cargo test minus"))
        .code(101)
        .says("why bad");
    let reasons = || explained(&project, "bad")["suspects"].to_string();
    assert!(!reasons().contains("passing"));
    probe(&project, &format!("{run} --name good -- cargo test plus")).success();
    assert_eq!(suspects(&explained(&project, "bad"))[0], "app::sign");
    assert!(reasons().contains("passing"));
}

#[test]
fn a_member_is_explained_from_its_own_folder_and_so_is_a_doctest() {
    let project = library("pub fn first() {}");
    let workspace = "[workspace]\nmembers = [\"part\"]\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + workspace);
    project.write(
        "part/Cargo.toml",
        "[package]\nname = \"part\"\nedition = \"2024\"\n",
    );
    project.write(
        "part/src/lib.rs",
        "/// ```\n/// assert_eq!(part::half(8), 4);\n/// ```\n\
         pub fn half(n: u8) -> u8 { let less = n - 2; less / 2 }\n",
    );
    let outcome = project.probe_in("part", &["why", "--", "cargo", "test"]);
    outcome
        .code(1)
        .says("failed an assertion")
        .says("1. part::half")
        .says("ret = 3");
}
