//! What a trial's command starts ends with it, and the terminal stays usable.

use debug_probe_tests::Outcome;

use crate::project;

#[test]
fn a_timeout_ends_an_orphan_in_a_session_of_its_own() {
    let project = project();
    let script = "(setsid sh -c 'echo $$ >orphan; exec sleep 600' &); sleep 600";
    project.probe(&[
        "trials",
        "-n",
        "1",
        "--timeout",
        "1s",
        "--",
        "sh",
        "-c",
        script,
    ]);
    let program = format!("/proc/{}/exe", project.read("orphan").trim());
    assert!(std::fs::read_link(program).is_err());
}

#[test]
fn a_command_may_set_up_the_terminal() {
    let trials = "cargo-debug-probe trials -n 1 --timeout 60s -- sh -c 'stty -echo </dev/tty'";
    Outcome::of(
        project()
            .command("script")
            .args(["-qc", trials, "/dev/null"]),
    )
    .says("0 of 1");
}
