//! What `why` says when it cannot tell, and what it keeps to itself.

use crate::{explained, library, probe, program, suspects};

#[test]
fn a_command_that_gives_no_verdict_is_an_error() {
    let project = library("#[test] fn works() {}");
    probe(&project, "why").code(2).says("why -- cargo test");
    probe(&project, "why -- cargo test absent")
        .code(2)
        .says("runs no test");
    probe(&project, "why -- ./absent")
        .code(2)
        .says("cannot start");
    probe(&project, "why --locals -- cargo test")
        .code(2)
        .says("--probe");
    project.write("src/lib.rs", "#[test] fn works() { absent() }");
    probe(&project, "why -- cargo test")
        .code(2)
        .says("the build fails")
        .says("cannot find function `absent`");
    probe(&project, "run --name broken -- cargo test");
    probe(&project, "why broken")
        .code(2)
        .says("the build failed");
}

#[test]
fn a_failure_that_no_probe_saw_has_no_suspect() {
    let project = library("pub fn unused() {}\n#[test] fn sums() { assert_eq!(1 + 1, 3); }");
    let outcome = probe(&project, "--message-format json why -- cargo test").code(3);
    assert_eq!(outcome.summary()["failure"]["kind"], "assertion");
    probe(&project, "why")
        .code(3)
        .says("cannot tell: no probe saw the failure");
    probe(&project, "why -- false")
        .code(3)
        .says("exit status 1")
        .says("no probe fired");
}

#[test]
fn a_failure_that_does_not_repeat_is_left_to_trials() {
    let project = program("fn main() { std::fs::File::create_new(\"target/once\").unwrap_err(); }");
    probe(&project, "why -- cargo run")
        .code(3)
        .says("did not repeat")
        .says("trials");
}

#[test]
fn probes_that_change_the_outcome_are_taken_out_or_else_named() {
    let project = program(
        "struct Touchy;
         impl std::fmt::Debug for Touchy {
             fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { std::process::exit(0) }
         }
         fn pass<T>(_value: T) {}
         fn half(size: usize) -> usize { 4 / (size - 1) }
         fn main() { pass(Touchy); half(std::env::args().len()); }",
    );
    let summary = explained(&project, "-- cargo run");
    assert_eq!(suspects(&summary)[0], "app::half");
    assert!(
        summary["caveats"][0]
            .as_str()
            .unwrap()
            .contains("changed the outcome")
    );

    let notices = "if option_env!(\"RUSTC_WRAPPER\").is_some() { return; } pass(Touchy);";
    project.edit("src/main.rs", "pass(Touchy);", notices);
    probe(&project, "why -- cargo run")
        .code(3)
        .says("ends otherwise with probes than without");
}

#[test]
fn once_runs_the_command_once_and_a_close_call_is_a_guess() {
    let project = library(
        "pub fn left(n: u8) -> u8 { let more = n + 1; more * 2 }
         pub fn right(n: u8) -> u8 { let more = n + 2; more * 3 }
         #[test] fn agree() {
             std::fs::File::create_new(\"target/once\").unwrap();
             assert_eq!(left(1), right(1));
         }",
    );
    probe(&project, "why --once --name it -- cargo test")
        .code(1)
        .says("failed an assertion")
        .says("this order is a guess")
        .says("ran only with probes")
        .says("--run it")
        .never_says("Rerunning");
}

#[test]
fn a_secret_in_the_command_or_in_the_failure_is_not_printed() {
    let project = program(
        "fn sign_in(password: &str) { assert!(password.len() > 20, \"password={password}\"); }
         fn main() { sign_in(&std::env::args().nth(2).unwrap()); }",
    );
    probe(&project, "why -- cargo run -- --password hunter2-hunter2")
        .code(1)
        .says("1. app::sign_in")
        .never_says("hunter2");

    // Nothing in this message says that it holds a secret.
    project.edit(
        "src/main.rs",
        "password={password}",
        "no entry for {password}",
    );
    project.edit(
        "src/main.rs",
        "std::env::args().nth(2)",
        "std::env::var(\"DB_PASSWORD\")",
    );
    let project = project.with_env("DB_PASSWORD", "hunter3-hunter3");
    probe(&project, "why --name it -- cargo run")
        .says("no entry for [redacted]")
        .never_says("hunter3");
    assert!(
        !project
            .read(".debug-probe/runs/it/printed.json")
            .contains("hunter3")
    );
    project.edit(
        "src/main.rs",
        "std::env::var(\"DB_PASSWORD\").unwrap()",
        "\"hunter4-\".repeat(2)",
    );
    probe(&project, "why -- cargo run")
        .says("no entry for [redacted]")
        .never_says("hunter4-hunter4");
}

#[test]
fn the_passes_push_out_none_of_the_users_runs() {
    let project = program("fn main() { panic!() }");
    for _ in 0..19 {
        probe(&project, "run -- true").success();
    }
    assert_eq!(explained(&project, "-- cargo run")["run"], "run-20");
    let status = project.probe_json(&["status"]).summary();
    assert_eq!(status["runs"].as_array().unwrap().len(), 20);
}

#[test]
fn a_watchdog_does_not_hide_the_call_that_it_gave_up_on() {
    let project = program(
        "fn busy(n: u8) -> u8 { if n == 2 {
             let (_open, input) = std::sync::mpsc::channel::<u8>(); input.iter().count();
         } n }
         fn work(n: u8) -> u8 { let next = n + 1; let sum = busy(n) + next; sum }
         fn main() {}
         #[test]
         fn ends() {
             std::thread::spawn(|| {
                 std::thread::sleep(std::time::Duration::from_millis(700));
                 std::process::exit(101);
             });
             work(work(0) + 1);
         }",
    );
    let summary = explained(
        &project,
        "--probe . --include tests --waits --once -- cargo test",
    );
    assert_eq!(summary["suspects"][0]["call"], "app::busy#2", "{summary:#}");
}

#[test]
fn a_thread_that_only_waits_is_not_blamed_for_a_spin_or_for_the_exit_of_main() {
    let project = program(
        "fn receive(turn: u32) { if turn == 200 { std::thread::park() } }
         fn serve() { for turn in 0.. { receive(turn); } }
         fn status(size: usize) -> u8 { let code = size as u8 + 2; code }
         fn main() -> std::process::ExitCode {
             let server = std::thread::spawn(serve);
             let size = std::env::args().len();
             std::thread::sleep(std::time::Duration::from_millis(200));
             if size > 1 { server.join().unwrap(); }
             status(size).into()
         }",
    );
    let summary = explained(&project, "-- cargo run");
    assert_eq!(summary["failure"]["message"], "exit status 3");
    assert!(
        suspects(&summary)[..2].contains(&"app::status".into()),
        "{summary:#}"
    );

    let summary = explained(&project, "--timeout 2s -- cargo run -- wait");
    assert_eq!(summary["suspects"][0]["call"], "app::receive#201");
    assert_eq!(summary["is_guess"], true);
}
