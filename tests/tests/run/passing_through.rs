//! A command under `run` keeps its input, output, signals, terminal and exit code.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use debug_probe_tests::{Outcome, binary};

use crate::bare;

#[test]
fn stdin_both_outputs_and_the_exit_code_pass_through() {
    let project = bare("passes");
    project.write("input", "typed\n");
    let mut command = project.command(binary());
    command.args(["run", "--", "sh", "-c", "cat; echo complaint >&2; exit 7"]);
    let ran =
        Outcome::of(command.stdin(std::fs::File::open(project.path("input")).unwrap())).code(7);
    assert_eq!(ran.stdout, "typed\n");
    assert!(ran.stderr.contains("complaint\n"), "{ran}");
}

#[test]
fn two_outputs_sent_to_one_place_keep_their_order() {
    let script = "cargo-debug-probe run -q -- sh -c 'for n in $(seq 200); do echo o$n; \
                  echo e$n >&2; done' 2>&1";
    let ran = Outcome::of(bare("ordered").command("sh").args(["-c", script])).success();
    let expected: String = (1..=200).map(|n| format!("o{n}\ne{n}\n")).collect();
    assert!(ran.stdout.contains(&expected), "{ran}");
}

#[test]
fn a_signal_reaches_the_command_and_its_run_is_kept() {
    let project = bare("signalled");
    for signal in ["TERM", "INT"] {
        let script =
            format!("trap 'exit 42' {signal}; echo ready; for n in $(seq 600); do sleep 0.1; done");
        let mut command = project.command("env");
        // A shell cannot trap a signal that it was told to ignore, as background jobs are.
        command
            .args(cfg!(target_os = "linux").then_some("--default-signal=INT"))
            .arg(binary());
        command.args(["run", "--name", signal, "--", "sh", "-c", &script]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut String::new())
            .unwrap();
        Outcome::of(
            project
                .command("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())]),
        )
        .success();
        assert_eq!(child.wait().unwrap().code(), Some(42));
        assert!(
            project
                .read(format!(".debug-probe/runs/{signal}/run.json"))
                .contains("\"exited\": 42")
        );
    }
}

#[test]
fn death_by_a_signal_passes_through() {
    let ran = bare("killed")
        .probe(&["run", "--", "sh", "-c", "kill -ABRT $$"])
        .says("signal 6");
    assert_eq!(ran.status.signal(), Some(6));
}

#[test]
fn a_child_that_outlives_the_command_is_neither_waited_for_nor_cut_off() {
    let project = bare("outlived");
    let script = "(for n in $(seq 600); do [ -e go ] && break; sleep 0.1; done; \
                  [ -e go ] && echo late) & echo early";
    let mut command = project.command(binary());
    command
        .args(["run", "--", "sh", "-c", script])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    assert!(child.wait().unwrap().success());
    project.write("go", "");
    let mut output = String::new();
    child.stdout.unwrap().read_to_string(&mut output).unwrap();
    assert_eq!(output, "early\nlate\n");
}

#[test]
fn a_reader_that_leaves_stops_the_command() {
    let ran = Outcome::of(
        bare("piped")
            .command("sh")
            .args(["-c", "cargo-debug-probe run -- yes | head -1"]),
    );
    assert_eq!(ran.success().never_says("panicked").stdout, "y\n");
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_the_command_has_it_and_a_failed_build_is_still_noticed() {
    let project = bare("on_terminal");
    let on_terminal =
        |line: &str| Outcome::of(project.command("script").args(["-qec", line, "/dev/null"]));
    // Only the foreground process group may change a terminal's settings.
    on_terminal(
        "cargo-debug-probe run --name tui -- sh -c 'test -t 0 -a -t 1 -a -t 2 && \
         stty raw && stty sane'",
    )
    .success();
    assert!(
        project
            .read(".debug-probe/runs/tui/run.json")
            .contains("\"output\": null")
    );

    project.write("src/lib.rs", "pub fn broken() -> u8 { \"\" }\n");
    on_terminal("cargo-debug-probe run -- cargo test")
        .code(101)
        .says("the build failed");
}
