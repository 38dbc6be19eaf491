//! Under `--probe`, values are seen that have no `Debug` where the probe stands.

use debug_probe_tests::Project;
use serde_json::{Value, json};

use crate::{fixture, log, probe, program, record, values_of};

fn with_values() -> Project {
    let project = program(&fixture("values"));
    let manifest = project.read("Cargo.toml") + "[dependencies]\nitertools = \"0.14\"\n";
    project.write("Cargo.toml", manifest);
    project.with_env("SHOP_API_KEY", "hunter2-three")
}

/// The value that was passed under this label.
fn passed(log: &[Value], what: &str) -> Value {
    let call = log.iter().find(|record| record["data"]["what"] == what);
    call.unwrap_or_else(|| panic!("no `{what}`"))["data"]["value"].clone()
}

#[test]
fn generics_fields_and_containers_are_seen_and_secrets_are_not() {
    let project = with_values();
    record(&project)
        .success()
        .says("itertools: 1+2\nonce: first\nbehind dyn: second")
        .never_says("warning: the probe");
    let log = log(&project);
    let line = format!(
        "Line {{ length: 2, table: [{}..], name: \"after\" }}",
        "0, ".repeat(16)
    );
    for (what, expected) in [
        ("number", json!(7)),
        ("struct", json!("Point { x: 1, y: 2 }")),
        ("nested", json!("Some((Empty, Dot(Point { x: 3, y: 4 })))")),
        ("result", json!(format!("Err({line})"))),
        ("map", json!({"len": 1, "items": "{1: [Empty]}"})),
        ("display", json!("by display")),
        ("text bytes", json!({"len": 7, "items": r#"b"GET /\r\n""#})),
        ("other bytes", json!({"len": 2, "items": "[0, 200]"})),
        ("key", json!("ApiKey([redacted])")),
        (
            "login",
            json!(r#"Login { user: "ann", password: "[redacted]" }"#),
        ),
        ("guarded", json!("<app::Guarded<app::Login>>")),
        ("raw", json!("Raw(0x0, <app::Either>, <app::Packed>)")),
        ("free", json!("Mutex { data: Empty }")),
        ("locked", json!("Mutex { data: <locked> }")),
    ] {
        assert_eq!(passed(&log, what), expected, "{what}");
    }
    let cycle = passed(&log, "cycle");
    let cycle = cycle.as_str().unwrap();
    assert!(cycle.ends_with("…[cut]") && cycle.len() < 1100, "{cycle}");

    let text = project
        .read(".debug-probe/runs/it/log.jsonl")
        .to_lowercase();
    assert!(!text.contains("hunter2") && !text.contains("kept-back"));
    assert_eq!(values_of(&project, "first"), ["[redacted]"]);
    assert_eq!(values_of(&project, "size"), [13]);
    assert_eq!(values_of(&project, "has_digit"), [true]);
    let letters = log.iter().filter_map(|record| record["data"].get("letter"));
    assert_eq!(Vec::from_iter(letters), ["[redacted]"; 7]);

    probe(
        &project,
        "run --name it --watch src/main.rs:83=password.replace('r',\"\") -- cargo run -q",
    )
    .success();
    probe(&project, "show").says("watch").never_says("hunte2");
}

#[test]
fn shallow_sees_what_a_plain_build_sees() {
    let project = with_values();
    probe(&project, "run --name it --probe take -- cargo run -q").success();
    assert_eq!(passed(&log(&project), "number"), 7);
    probe(
        &project,
        "run --name it --probe take --shallow -- cargo run -q",
    )
    .success();
    assert_eq!(passed(&log(&project), "number"), "<u8>");
    assert_eq!(passed(&log(&project), "struct"), "<app::Point<i32>>");
}

#[test]
#[ignore = "slow"]
fn a_compiler_that_refuses_the_feature_falls_back_and_says_so() {
    let project = program("fn take<T>(_value: T) {}\nfn main() { take(7u8) }");
    let strict = "#!/bin/sh\nunset RUSTC_BOOTSTRAP\nexec rustc \"$@\"\n";
    project.write_script("../strict-rustc", strict);
    // A cache of its own has no deep runtime from an earlier test.
    let home = project.root().with_file_name("home");
    probe(&project, "run --probe take --shallow -- true").success();
    std::fs::create_dir_all(home.join("debug-probe")).unwrap();
    let built = debug_probe_tests::cargo_home().join("debug-probe/built");
    let copy = "cp -R \"$0\" \"$1\" && find \"$1\" -name '*.rlib' -delete";
    let mut shell = project.command("sh");
    shell
        .args(["-c", copy])
        .arg(built)
        .arg(home.join("debug-probe"));
    debug_probe_tests::Outcome::of(&mut shell).success();
    let rustc = project.root().with_file_name("strict-rustc");
    let project = project
        .with_env("CARGO_HOME", home)
        .with_env("RUSTC", rustc);

    record(&project).success().says("as with `--shallow`");
    probe(&project, "show").says("take(_value: <u8>)");
}
