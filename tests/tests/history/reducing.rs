//! `reduce`.

use debug_probe_tests::{Project, listed};

use crate::{package, probe, probe_json, with_script, work};

/// An empty input fails in another way than a line with nothing after its `=`.
const SETTINGS: &str = r#"
fn initial(value: &str) -> char {
    value.chars().next().unwrap()
}

fn read(text: &str) {
    assert!(!text.is_empty());
    for line in text.lines() {
        if let Some((_, value)) = line.split_once('=') {
            initial(value);
        }
    }
}

fn main() {
    let path = std::env::args().nth(1).unwrap();
    read(&std::fs::read_to_string(path).unwrap());
}
"#;

/// A folder that is no workspace, with a `needle` in the file `big.txt`.
fn haystack() -> Project {
    let project = Project::empty();
    let hay: String = (0..500).map(|n| format!("hay {n}\n")).collect();
    project.write("big.txt", format!("{hay}a needle here\n{hay}"));
    project
}

#[test]
fn it_keeps_the_panic_and_names_the_function_by_the_nearest_input_that_passes() {
    let project = package("src/main.rs", SETTINGS);
    let lines = |from| String::from_iter((from..from + 2500).map(|n| format!("key{n}=value\n")));
    project.write("big.ini", lines(0) + "colour=\n" + &lines(2500));
    let before = work(&project);

    let summary = probe_json(
        &project,
        "reduce big.ini -o ../small.ini -- cargo run -q -- big.ini",
    )
    .success()
    .summary();
    assert_eq!(project.read("../small.ini"), "=");
    assert_eq!(summary["failure"]["at"], "src/main.rs:3");
    assert_eq!(summary["bytes_after"], 1);
    assert!(
        listed(&summary, "suspects", "function").contains(&"app::initial".into()),
        "{summary}"
    );
    assert!(work(&project) == before);
    probe(&project, "report")
        .success()
        .says("fails in the same way on the 1 byte")
        .says("cargo run -q -- ../small.ini");
}

#[test]
fn an_error_stays_the_same_although_the_input_has_its_words() {
    let project = Project::empty();
    project.write("keys", "# duplicate key\nx\nx\n");
    let script = "if grep -q x {}; then echo duplicate key; else echo missing header; fi; false";
    with_script(&project, "reduce keys", script).success();
    assert_eq!(project.read("keys.reduced"), "x");

    with_script(&project, "reduce keys", "cat {}.other")
        .success()
        .says("may miss the files beside it")
        .never_says("Recorded");
}

#[test]
fn a_secret_stays_hidden_when_its_name_has_gone() {
    let project = Project::empty();
    project.write("conf", "password=hunter2\n");
    let words = [
        "reduce",
        "conf",
        "--",
        "sh",
        "-c",
        "! grep -q 'h[u]nter2' {}",
    ];
    (project.probe(&words).success())
        .says("part of a secret")
        .never_says("hunter");
}

#[test]
#[ignore = "slow"]
fn the_candidate_may_be_stdin_and_binary_and_the_failure_a_text_or_a_hang() {
    let project = haystack();
    probe(&project, "reduce big.txt --wrong needle -- cat")
        .success()
        .says("no function is named");
    assert_eq!(project.read("big.reduced.txt"), "needle");

    project.write(
        "big.bin",
        [&[0xff; 40][..], b"\x01\xfe\x7f", &[0x80; 40]].concat(),
    );
    let script = "! od -An -v -w1000 -tx1 {} | grep -q 'fe 7f'";
    with_script(&project, "reduce big.bin", script).success();
    assert_eq!(
        std::fs::read(project.path("big.reduced.bin")).unwrap(),
        b"\xfe\x7f"
    );

    project.write("hang", "abz");
    let script = "! grep -q z {} || sleep 600";
    with_script(&project, "reduce hang --timeout 1s", script).success();
    assert_eq!(project.read("hang.reduced"), "z");
}

#[test]
fn candidates_run_side_by_side_only_when_told() {
    let project = haystack();
    project.write("big.txt", "one\nneedle\ntwo\nthree\n");
    let script = "mkdir busy || touch clash; sleep 0.03; rmdir busy; ! grep -q needle {}";
    let script = format!("exec 2>/dev/null; {script}");
    with_script(&project, "reduce big.txt", &script).success();
    assert!(!project.path("clash").exists());
    with_script(&project, "reduce big.txt -j 4", &script).success();
    assert!(project.path("clash").exists());
    assert_eq!(project.read("big.reduced.txt"), "needle");
}

#[test]
fn ctrl_c_keeps_the_best_so_far_and_the_same_command_goes_on() {
    let project = haystack();
    let script = "echo >>runs; test $(wc -l <runs) != 9 || { kill -INT $PPID; sleep 600; }
                  ! grep -q needle {}";
    let stopped = with_script(&project, "reduce big.txt", script)
        .code(3)
        .summary();
    let so_far = project.read("big.reduced.txt");
    assert!(so_far.contains("needle") && so_far.len() < project.read("big.txt").len() / 4);
    assert_eq!(stopped["bytes_after"], so_far.len());

    let resumed = with_script(&project, "reduce big.txt", script)
        .success()
        .summary();
    assert_eq!(project.read("big.reduced.txt"), "needle");
    // Only the original and the interrupted candidate ran twice.
    assert_eq!(resumed["runs"], project.read("runs").len() - 2);
}

#[test]
fn no_file_of_the_users_is_replaced_and_each_refusal_has_a_next_step() {
    let project = haystack();
    project.write("mine.txt", "mine");
    std::os::unix::fs::symlink("big.txt", project.path("link")).unwrap();
    let before = (project.read("big.txt"), project.read("mine.txt"));
    probe(&project, "reduce big.txt -o link --force -- false")
        .code(2)
        .says("is the input");
    probe(&project, "reduce big.txt -o mine.txt -- false")
        .code(2)
        .says("--force");
    probe(&project, "reduce absent.txt -- false")
        .code(2)
        .says("name the file");
    probe(&project, "reduce big.txt -- no-such-program")
        .code(2)
        .says("cannot start");
    probe(&project, "reduce big.txt -- true")
        .code(3)
        .says("does not fail")
        .says("--wrong");
    probe(&project, "reduce big.txt -- false")
        .code(3)
        .says("put `{}` where");
    assert!(!project.path("big.reduced.txt").exists());
    with_script(
        &project,
        "reduce big.txt",
        "! grep -q needle {}; s=$?; echo >{}; exit $s",
    )
    .success();
    assert_eq!((project.read("big.txt"), project.read("mine.txt")), before);
}
