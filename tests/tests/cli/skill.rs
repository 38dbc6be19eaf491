//! The instructions for coding agents.

use debug_probe_tests::Project;

#[test]
fn every_command_in_the_skill_runs_in_a_virtual_workspace() {
    let project = Project::empty().build_in("skill");
    for (path, (bytes, _)) in Project::copy_of("examples/checkout").snapshot() {
        project.write(std::path::Path::new("shop").join(path), bytes);
    }
    project
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"shop\"]\nresolver = \"2\"\n",
        )
        .write(".gitignore", "/target\n")
        .edit("shop/Cargo.toml", "[workspace]", "")
        .edit("shop/src/money.rs", "parse(\"12.50\")", "parse(\"12.5\")");
    project.cargo(&["generate-lockfile"]).success();
    project.commit_all();
    let skill = project.probe(&["skill"]).success().stdout;
    assert!(skill.starts_with("---\nname: debug-probe\ndescription: "));

    let commands: Vec<_> = skill
        .lines()
        .filter_map(|line| line.strip_prefix("cargo debug-probe "))
        .collect();
    assert!(commands.len() > 10);
    for command in commands {
        let words: Vec<_> = command
            .split(' ')
            .map(|word| word.trim_matches('\''))
            .collect();
        if words[0] == "prove" {
            project.edit(
                "shop/src/money.rs",
                "fraction.len() == 2 { fraction",
                "fraction.len() <= 2 { format!(\"{fraction:0<2}\")",
            );
        }
        let finds_a_fault = ["diff", "why"].contains(&words[0]);
        project.probe(&words).code(i32::from(finds_a_fault));
    }
    assert_eq!(
        project.git(&["status", "--porcelain"]).stdout,
        " M shop/src/money.rs\n"
    );
}

#[test]
fn installing_the_skill_keeps_an_edited_copy() {
    let project = Project::package("skilled");
    let path = ".agents/skills/debug-probe/SKILL.md";
    let before = project.snapshot();
    project
        .probe(&["skill", "--install", "--dry-run"])
        .success()
        .says("+name: debug-probe");
    project
        .probe(&["skill", "--install"])
        .success()
        .says("wrote");
    project
        .probe(&["skill", "--install"])
        .success()
        .says("up to date");
    let for_claude = ".claude/skills/debug-probe/SKILL.md";
    let written = [path, for_claude].map(std::path::Path::new);
    assert_eq!(project.changed_since(&before), written);
    assert_eq!(project.read(path), project.read(for_claude));
    assert_eq!(project.read(path), project.probe(&["skill"]).stdout);

    project.write(path, "mine");
    project
        .probe(&["skill", "--install"])
        .code(2)
        .says("--force");
    assert_eq!(project.read(path), "mine");
    project.probe(&["skill", "--install", "--force"]).success();
    project
        .probe(&["skill", "--install", "elsewhere"])
        .success();
    assert_eq!(
        project.read("elsewhere/debug-probe/SKILL.md"),
        project.read(path)
    );
}
