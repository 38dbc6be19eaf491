//! `inspect CALL`.

use std::io::Write;

use debug_probe_tests::{Project, repository};
use serde_json::json;

use crate::{probe, program, record, summary};

const SOURCE: &str = "\
fn half(n: u32) -> u32 {
    n / 2
}

fn pick(n: u32) -> Result<u32, String> {
    let small = half(n);
    if small > 2 {
        return Err(format!(\"{small} is large\"));
    }
    let large = half(n * 10);
    Ok(small + large)
}

fn main() {
    for n in [4, 8] {
        let _ = pick(n);
    }
    let later = |n: u32| n + 1;
    std::thread::spawn(move || later(1)).join().unwrap();
}
";

#[test]
fn a_call_is_its_source_with_the_values_and_the_calls_on_their_lines() {
    let project = program(SOURCE);
    record(&project).success();
    project.write("src/main.rs", "fn main() {}");

    let expected = "\
app::pick#2 of 2  src/main.rs:5
called by app::main#1

 5 | fn pick(n: u32) -> Result<u32, String> {    // n = 8
 6 |     let small = half(n);                    // app::half#3 → 4  small = 4
 7 |     if small > 2 {                          // small = 4  → then
 8 |         return Err(format!(\"{small} is large\"));  // returns Err(\"4 is large\")
 9 ·     }
10 ·     let large = half(n * 10);
11 ·     Ok(small + large)
12 | }

lines with `·` did not run
";
    for call in ["pick#2", "app::pick#last", "pick"] {
        assert_eq!(
            probe(&project, &format!("inspect {call}")).success().stdout,
            expected
        );
    }
    let first = summary(&project, "inspect pick#1");
    assert_eq!(first["function"], "app::pick");
    assert_eq!(first["call"], "app::pick#1");
    assert_eq!(first["callees"], json!(["app::half#1", "app::half#2"]));
    assert_eq!(first["not_run"], json!([8]));
    let value = |line, name, value| json!({"line": line, "name": name, "value": value});
    let values = [
        (5, "n", 4),
        (6, "small", 2),
        (7, "small", 2),
        (10, "large", 20),
        (11, "ret", 22),
    ];
    assert_eq!(
        first["values"],
        json!(values.map(|(l, n, v)| value(l, n, v)))
    );

    probe(&project, "inspect main")
        .says("2 turns  n = 4, 8")
        .says("main::{closure}#2 → 2  n = 1");
    assert_eq!(
        summary(&project, "inspect {closure}#2")["function"],
        "app::main"
    );
    probe(&project, "show").says("pick#2");
}

#[test]
fn an_unknown_call_or_name_is_an_error_that_lists_near_ones() {
    let project = program(SOURCE);
    project.edit(
        "src/main.rs",
        "fn main() {",
        "mod other { pub fn half() {} }\nfn main() { other::half();",
    );
    record(&project).success();
    for (line, near) in [
        ("pik", "did you mean `app::pick`"),
        ("pick#3", "`app::pick#2`"),
        ("pick#0", "a number from 1"),
        ("half", "`app::other::half`, `app::half`"),
        ("pick --origin smal", "did you mean `small`"),
        ("pick --run absent", "the newest runs are: it"),
    ] {
        probe(&project, &format!("inspect {line}"))
            .code(2)
            .says(near);
    }
}

#[test]
fn a_long_call_fits_4_kb_and_says_how_to_get_more() {
    let line = |n| format!("    let word{n} = format!(\"{{:x>300}}\", {n});\n");
    let body: String = (0..200).map(line).collect();
    let project = program(&format!(
        "#![allow(unused)]\nfn main() {{\n{body}    panic!(\"at last\");\n}}\n"
    ));
    record(&project).code(101);

    let brief = probe(&project, "inspect main").success().says("--limit 0");
    assert!(brief.stdout.len() <= 4096, "{}", brief.stdout.len());
    brief
        .says("panicked: at last")
        .says("word199")
        .never_says("word7 ");
    probe(&project, "inspect main --lines 9-11")
        .says("word7 ")
        .never_says("word199");
    let whole = format!("{:x>300}", 7);
    probe(&project, "inspect main --limit 0")
        .says(&whole)
        .says("word199");
}

#[test]
fn a_log_of_the_first_release_is_read_in_any_encoding_with_or_without_its_source() {
    let sample = std::fs::read(repository().join("tests/samples/run-1/log.jsonl")).unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(&sample).unwrap();
    let windows = "\u{feff}".to_owned() + &String::from_utf8_lossy(&sample).replace('\n', "\r\n");
    let project = Project::copy_of("examples/checkout");
    project
        .write("plain.jsonl", &sample)
        .write("packed.gz", packed.finish().unwrap())
        .write("windows.jsonl", windows);
    for log in ["plain.jsonl", "packed.gz", "windows.jsonl"] {
        probe(&project, &format!("inspect parse --run {log}"))
            .success()
            .says("fn parse(")
            .says("= \"12.5\"")
            .says("--locals");
    }
    project.write("src/money.rs", "");
    probe(&project, "inspect parse --run plain.jsonl")
        .success()
        .says("= \"12.5\"")
        .says("no longer has this function");
}

#[test]
fn the_first_version_of_locals_in_a_stored_run_is_read() {
    let project = Project::package("app");
    for file in ["run.json", "log.jsonl", "probed.json"] {
        let sample = repository().join("tests/samples/locals-1").join(file);
        let place = format!(".debug-probe/runs/old/{file}");
        project.write(place, std::fs::read(sample).unwrap());
    }
    probe(&project, "inspect total --origin rebate")
        .success()
        .says("self.rebate = percent / 2;");
}

#[test]
fn the_index_of_a_large_log_is_kept_until_the_log_changes_or_it_is_damaged() {
    let project = Project::empty();
    let home = project.root().with_file_name("home");
    let project = project.with_env("CARGO_HOME", &home);
    let call = |number: u32| {
        let padding = "x".repeat(1000);
        format!(
            r#"{{"ts":"2026-01-01T00:00:00Z","event":"app::f","kind":"enter","pid":1,"thread":1,"seq":{number},"call":{number},"data":{{"n":{number},"padding":"{padding}"}}}}"#
        ) + "\n"
    };
    let log: String = (1..=17_000).map(call).collect();
    project.write("big.jsonl", &log);
    let inspect = || probe(&project, "inspect f --run big.jsonl").success();
    inspect().says("Read").says("n = 17000");
    inspect().never_says("Read").says("n = 17000");

    let index = std::fs::read_dir(home.join("debug-probe/index"))
        .unwrap()
        .next();
    let index = index.unwrap().unwrap().path();
    let bytes = std::fs::read(&index).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("xxxx"));
    let mut zeroed = bytes.clone();
    zeroed[1000..].fill(0);
    for damaged in [&bytes[..bytes.len() / 2], &zeroed] {
        std::fs::write(&index, damaged).unwrap();
        inspect().says("Read").says("n = 17000");
    }

    project.write("big.jsonl", log + &call(17_001));
    inspect().says("n = 17001");
}
