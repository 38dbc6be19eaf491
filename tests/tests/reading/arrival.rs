//! Logs are read whatever their encoding, damage or number of files.

use std::io::Write;

use debug_probe_tests::{Outcome, Project, binary};
use serde_json::{Value, json};

use crate::log::{Log, sample, shown};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn read(project: &Project, log: &str) -> Value {
    project.probe_json(&["stats", log]).success().summary()["read"].take()
}

#[test]
fn every_encoding_reads_the_same() {
    let project = sample();
    // The text is so long that some read ends in the middle of a surrogate pair.
    let text = project
        .read("log")
        .replace("client", &format!("{0}x{0}", "🦀".repeat(9000)));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (head, tail) = text.as_bytes().split_at(1000);
    let spaced = debug_probe_tests::records(&text)
        .iter()
        .map(|line| format!("{line:#}").replace('\n', " ") + "\n")
        .collect::<String>();
    let expected = project
        .write("log", &text)
        .probe(&["show", "log", "--all"])
        .success()
        .stdout;
    assert!(expected.contains("größe") && expected.contains("🦀x🦀"));
    for (name, bytes) in [
        ("CRLF and a BOM", windows.clone().into_bytes()),
        ("blank lines", text.replace('\n', "\n\n  \n").into_bytes()),
        (
            "joined files with BOMs",
            text.replace('\n', "\n\u{feff}").into_bytes(),
        ),
        ("no final newline", text.trim_end().into()),
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
        ("UTF-16 with no BOM", utf16(&text, u16::to_le_bytes)),
        ("gzip in two members", [gzip(head), gzip(tail)].concat()),
        ("gzip of UTF-16", gzip(&utf16(&windows, u16::to_le_bytes))),
    ] {
        let output = project
            .write("log", bytes)
            .probe(&["show", "log", "--all"])
            .success()
            .never_says("warning");
        assert!(output.stdout == expected, "{name}");
    }
    assert_eq!(read(project.write("log", spaced), "log")["records"], 41);
}

#[test]
fn stdin_is_read_like_a_file() {
    let project = sample();
    project.write("log.gz", gzip(project.read("log").as_bytes()));
    let stdin = std::fs::File::open(project.path("log.gz")).unwrap();
    let piped = Outcome::of(project.command(binary()).args(["show", "-"]).stdin(stdin))
        .success()
        .says("stdin: 41 records");
    assert_eq!(piped.stdout, project.probe(&["show", "log"]).stdout);
}

#[test]
fn plain_lines_are_events() {
    let project = Project::empty();
    project.write(
        "log",
        r#"{"data":{"id":7},"event":"sorted \"keys\"","ts":"2025-03-01T12:00:00.5+00:00"}
{"ts":1740830401000,"event":"millis","data":"just text","kind":"theirs","thread":"main"}
{"ts":"soon","event":"bare"}
"#,
    );
    let output = project
        .probe(&["show", "log", "--format", "timeline"])
        .success()
        .never_says("warning");
    output
        .says("0.000000  • sorted \"keys\" id=7")
        .says("0.500000  • millis value=\"just text\"")
        .says("0.500000  • bare");
}

#[test]
fn torn_and_foreign_lines_are_counted_and_located_and_cost_no_other_record() {
    let mut log = Log::new();
    log.event("a", json!({}));
    log.text += "thread 'main' panicked at src/main.rs:1\n{\"reason\":\"build-finished\"}\n";
    // A write that a kill cut short, inside a value that looks like a record, and then another
    // process's record.
    log.text += r#"{"ts":"2025-03-01T00:00:00.000003Z","event":"lost","#;
    log.text += r#""data":{"x":{"ts":1,"event":"inner"},"y":"é"#;
    log.event("b", json!({})).text.pop();
    log.event("c", json!({}));
    let project = log.project();
    assert_eq!(shown(&project, &["log"]), ["a", "b", "c"]);
    let read = read(&project, "log");
    let damage = json!({
        "torn": {"count": 1, "at": ["log:5"]},
        "foreign": {"count": 2, "at": ["log:3", "log:4"]},
    });
    assert_eq!(
        (&read["damage"], &read["truncated"]),
        (&damage, &Value::Null)
    );
    project
        .probe(&["show", "log", "-q"])
        .says("1 torn line: log:5")
        .says("2 foreign lines: log:3, log:4");
}

#[test]
fn numbers_may_be_respelled_but_an_unknown_kind_is_no_event() {
    let mut log = Log::new();
    log.enter("call", json!({}))
        .record("newer", "mystery", json!({}), json!({}))
        .exit("ok", json!({}));
    log.text = log.text.replace("\"pid\":100", "\"pid\":\"100\"").replacen(
        "\"call\":2",
        "\"call\":2.0",
        1,
    );
    log.show(&[])
        .says("app (pid 100)")
        .says("call() → Ok")
        .says("1 foreign line: log:3")
        .never_says("newer");
}

#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_records_and_says_that_it_is_truncated() {
    let project = sample();
    let bytes = project.read("log").into_bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let in_a_character = bytes.iter().position(|byte| !byte.is_ascii()).unwrap() + 1;
    for end in (0..20)
        .map(|_| random.usize(400..bytes.len()))
        .chain([in_a_character])
    {
        let kept = &bytes[..end];
        let ends_whole = bytes[end] == b'\n' || bytes[end - 1] == b'\n';
        let lines =
            kept.iter().filter(|byte| **byte == b'\n').count() + usize::from(bytes[end] == b'\n');
        let read = read(project.write("log", kept), "log");
        assert_eq!(
            (&read["records"], read["truncated"].is_null()),
            (&json!(lines - 1), ends_whole),
            "{end}"
        );
    }
    let zipped = gzip(&bytes);
    assert_eq!(
        read(project.write("log", &zipped[..zipped.len() - 40]), "log")["truncated"]["cause"],
        "cut_short"
    );
}

#[test]
fn truncation_makes_only_a_verdict_that_depends_on_it_inconclusive() {
    let mut log = Log::new();
    log.enter("app::serve", json!({})).record(
        "truncated",
        "truncated",
        json!({}),
        json!({"limit": 9}),
    );
    let project = log.project();
    project
        .write("met", "serve\n")
        .write("open", "serve\nserve returns\n");
    project.probe(&["verify", "log", "--flow", "met"]).success();
    project
        .probe(&["verify", "log", "--flow", "open"])
        .code(3)
        .says("size limit at log:3");
    log.show(&[])
        .says("had not returned where the log is truncated");
}

#[test]
fn absurd_input_is_refused_at_a_stated_limit() {
    let project = Project::empty();
    let refused = |text: String, cause| {
        project
            .write("log", text)
            .probe(&["stats", "log"])
            .code(2)
            .says(cause)
    };
    refused(
        Log::new().take() + &"x".repeat(17 << 20),
        "log:2: the line is longer than the limit of 16 MiB",
    );
    refused(
        format!(
            "{{\"ts\":1,\"event\":\"e\",\"data\":{}",
            "[".repeat(1 << 20)
        ),
        "log:1: JSON nests deeper than the limit of 100",
    );
    refused("# Notes\n".into(), "not a debug log");
    refused(
        Log::new().take().replace("debug-probe/1", "debug-probe/2"),
        "install a newer",
    );
    project
        .probe(&["show", "missing"])
        .code(2)
        .says("no run and no file named `missing`");
    project.probe(&["show", "."]).code(2).says("is a folder");
    Project::empty()
        .probe(&["show"])
        .code(2)
        .says("no run and no debug log");
    project
        .write("log", "")
        .probe(&["show", "log"])
        .success()
        .says("no probe fired");
}

#[test]
fn deep_recursion_does_not_overflow_the_stack() {
    let mut log = Log::new();
    for depth in 0..30_000 {
        log.enter("app::descend", json!({"depth": depth}));
    }
    let project = log.project();
    project
        .probe(&["show", "log"])
        .success()
        .says("[198] app::descend")
        .says("app::descend(depth: 29999) never returned");
    project
        .probe(&["show", "log", "--format", "flow"])
        .success()
        .says("×30000");
    project
        .probe(&["show", "log", "--format", "html", "-o", "page.html"])
        .success();
}

#[test]
fn files_merge_by_time_and_a_record_in_two_of_them_counts_once() {
    let mut log = Log::new();
    let mut server = log.take();
    let mut client = String::new();
    let mut named = server.clone();
    client += &log
        .process(200, json!({"exe": "/bin/client"}))
        .event("send", json!({}))
        .take();
    let twin = log.on(100, 1).event("receive", json!({})).take();
    server += &(twin.clone() + &log.event("reply", json!({})).take());
    named += &twin;
    client += &log.on(200, 1).event("done", json!({})).take();
    let project = Project::empty();
    project
        .write("server", server)
        .write("client", client)
        .write("named", named);
    let output = project
        .probe_json(&["show", "named", "server", "client", "--format", "timeline"])
        .success();
    let rows = debug_probe_tests::records(&output.stdout);
    assert_eq!(
        rows.iter()
            .filter_map(|row| row["event"].as_str())
            .collect::<Vec<_>>(),
        ["send", "receive", "reply", "done"]
    );
    assert_eq!(
        output.summary()["read"]["processes"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
