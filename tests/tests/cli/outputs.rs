//! One guard serves every flag that names a file to write.

use debug_probe_tests::{Outcome, Project, binary, repository};

/// Each command line, to which the file's name is added.
const WRITERS: [&str; 6] = [
    "show log.jsonl -o",
    "show log.jsonl --format html -o",
    "report -o",
    "handoff --review log.jsonl -o",
    "handoff --patch",
    "run --log",
];

/// A hunt with a probe, a run and a log.
fn hunt() -> Project {
    let project = Project::package("cli-outputs");
    project
        .write("src/lib.rs", "pub fn one() {}\n")
        .commit_all();
    project.probe(&["add", "one", "--no-check"]).success();
    project.probe(&["run", "--", "false"]).code(1);
    let log = std::fs::read(repository().join("tests/samples/run-1/log.jsonl")).unwrap();
    project.write("log.jsonl", log);
    project
}

fn write_to(project: &Project, writer: &str, file: &str, flags: &[&str]) -> Outcome {
    let mut words: Vec<_> = writer.split(' ').collect();
    words.push(file);
    words.extend(flags);
    if words[0] == "run" {
        words.extend(["--", "true"]);
    }
    project.probe(&words)
}

#[test]
fn only_an_empty_file_or_an_earlier_output_is_replaced_unless_forced() {
    let project = hunt();
    for writer in WRITERS {
        project.write("out", "My notes.\n");
        write_to(&project, writer, "out", &[])
            .code(2)
            .says("--force");
        assert_eq!(project.read("out"), "My notes.\n", "{writer}");
        write_to(&project, writer, "out", &["--force"]).success();
        assert_ne!(project.read("out"), "My notes.\n", "{writer}");
        write_to(&project, writer, "out", &[]).success();
        project.write("out", "");
        write_to(&project, writer, "out", &[]).success();
    }
}

#[test]
fn an_output_that_was_edited_or_is_of_another_kind_stays() {
    let project = hunt();
    write_to(&project, "report -o", "out", &[]).success();
    write_to(&project, "show log.jsonl -o", "out", &[]).code(2);
    project.write("out", project.read("out") + "My notes.\n");
    write_to(&project, "report -o", "out", &[]).code(2);
    write_to(&project, "report -o", "log.jsonl", &[])
        .code(2)
        .says("is a log");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link() {
    let project = hunt();
    project.write("real.md", "");
    std::os::unix::fs::symlink("real.md", project.path("link.md")).unwrap();
    write_to(&project, "report -o", "link.md", &[]).success();
    assert!(project.path("link.md").is_symlink());
    assert!(project.read("real.md").starts_with('#'));
}

#[test]
fn a_log_is_kept_when_the_command_that_would_replace_it_cannot_start() {
    let project = hunt();
    let before = project.read("log.jsonl");
    project
        .probe(&["run", "--log", "log.jsonl", "--", "no-such-program"])
        .code(2);
    assert_eq!(project.read("log.jsonl"), before);
}

#[test]
fn a_note_of_format_1_still_vouches_for_its_file() {
    let project = hunt();
    let home = project.path("target/home");
    let report = || {
        let mut command = project.command(binary());
        Outcome::of(
            command
                .args(["report", "-o", "out"])
                .env("CARGO_HOME", &home),
        )
    };
    report().success();
    let mut notes = std::fs::read_dir(home.join("debug-probe/outputs")).unwrap();
    let note = notes.next().unwrap().unwrap().path();

    project.write("out", "An earlier report.\n");
    report().code(2);
    let sample = repository().join("tests/samples/output-1/note.json");
    let path = project.path("out").display().to_string();
    project.write(note, project.read(sample).replace("/shop/report.md", &path));
    report().success();
}

#[test]
fn a_log_that_no_run_of_ours_wrote_is_kept_when_it_is_replaced() {
    let project = hunt();
    let received = project.read("log.jsonl");
    write_to(&project, "run --log", "log.jsonl", &[]).says("a copy is kept");
    assert_eq!(project.read(".debug-probe/replaced/log.jsonl"), received);
}

#[test]
fn a_view_as_text_is_a_leftover_until_it_is_edited() {
    let project = hunt();
    write_to(&project, "show log.jsonl -o", "tree.txt", &[]).success();
    project.git(&["add", "tree.txt"]).success();
    project
        .probe(&["check", "--staged"])
        .code(1)
        .says("tree.txt");
    project
        .write("tree.txt", "My notes.\n")
        .probe(&["strip"])
        .success();
    assert_eq!(project.read("tree.txt"), "My notes.\n");
}
