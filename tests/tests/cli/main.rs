//! What holds for every command, and the examples in the manual.

mod guide;
mod hints;
mod layers;
mod manual;
mod outputs;
mod skill;

use std::process::Stdio;

use debug_probe_tests::{Outcome, Project, binary};

/// The commands that `--help` lists, in its groups.
fn commands() -> Vec<String> {
    let help = Project::empty().probe(&["--help"]).success().stdout;
    let groups = help.lines().take_while(|line| *line != "Options:");
    let names = groups.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.map(String::from).collect()
}

#[test]
fn the_help_has_each_command_in_one_group() {
    let script = Project::empty().probe(&["completions", "fish"]).stdout;
    let top_level = script
        .lines()
        .filter(|it| it.contains("needs_command\" -f -a "));
    let names = top_level.filter_map(|line| line.split('"').nth(3));
    let mut all: Vec<_> = names.filter(|name| *name != "help").collect();
    let mut listed = commands();
    assert_eq!(listed[..2], ["why", "inspect"]);
    all.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, all);
}

#[test]
fn every_command_has_an_example_in_its_help() {
    for command in commands() {
        let help = Project::empty()
            .probe(&[&command, "--help"])
            .success()
            .stdout;
        let example = help
            .split_once("Example")
            .map_or("", |(_, example)| example);
        assert!(
            example.contains(&format!("debug-probe {command}")),
            "{help}"
        );
    }
}

#[test]
fn json_output_ends_with_a_summary_even_when_the_command_cannot_run() {
    let project = Project::empty();
    for command in commands() {
        for extra in [&[][..], &["--no-such-flag"]] {
            let ran = project.probe_json(&[&[command.as_str()], extra].concat());
            assert_eq!(
                ran.summary()["error"].is_string(),
                ran.status.code() == Some(2),
                "{ran}"
            );
        }
    }
    assert!(project.snapshot().is_empty());
}

#[test]
fn completions_cover_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Project::empty()
            .probe(&["completions", shell])
            .success()
            .says("from-backtrace")
            .says("handoff");
    }
    let script = "source <(cargo-debug-probe completions bash); \
                  COMP_WORDS=(cargo-debug-probe strip --st); COMP_CWORD=2
        $(complete -p cargo-debug-probe | sed 's/.*-F \\([^ ]*\\).*/\\1/') \
        cargo-debug-probe --st strip; echo $COMPREPLY";
    assert_eq!(
        Outcome::of(Project::empty().command("bash").args(["-c", script]))
            .success()
            .stdout,
        "--staged\n"
    );
}

#[test]
fn colour_follows_the_flag_and_no_color() {
    let project = Project::empty();
    let coloured = |args: &[&str], no_color: &str| {
        let mut command = project.command(binary());
        command
            .arg("status")
            .args(args)
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color);
        Outcome::of(&mut command).stderr.contains('\x1b')
    };
    assert!(coloured(&[], ""));
    assert!(!coloured(&[], "1"));
    assert!(!coloured(&["--color", "never"], ""));
    assert!(coloured(&["--color", "always"], "1"));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::empty();
    let ran = Outcome::of(
        project
            .command(binary())
            .arg("skill")
            .stdout(writer)
            .stderr(Stdio::piped()),
    )
    .success();
    assert_eq!(ran.stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_could_not_be_written_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    Outcome::of(Project::empty().command(binary()).arg("skill").stdout(full))
        .code(2)
        .says("cannot write");
}
