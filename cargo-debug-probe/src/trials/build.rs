//! Tells the building of a command from the running of it.

use regex::Regex;

use crate::runs::run::{build_step, command_line};

/// The shell line that only builds, for a cargo command after at most a `cd` and some variables.
pub fn shell_build_step(line: &str) -> Option<String> {
    let plain = Regex::new(
        r#"^( *(?:cd [^;&|`$\n]+&& *)?(?:\w+=(?:'[^']*'|"[^"`$]*"|[\w./,:=+-]*) +)*)([^;&|<>`$~*\n]+)$"#,
    );
    let (_, [prefix, cargo]) = plain.ok()?.captures(line)?.extract();
    Some(format!(
        "{prefix}{}",
        command_line(&build_step(&shlex::split(cargo)?)?)
    ))
}

/// Whether the last thing in some output is cargo at work.
pub fn is_building(output: &str) -> bool {
    const AT_WORK: [&str; 3] = [
        "   Compiling ",
        "    Blocking waiting for file lock",
        " Downloading crates",
    ];
    output
        .trim_end()
        .lines()
        .next_back()
        .is_some_and(|last| AT_WORK.iter().any(|start| last.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_cargo_line_is_built_beforehand() {
        assert_eq!(
            shell_build_step("cargo test db -- --exact").unwrap(),
            "cargo test db --no-run"
        );
        assert_eq!(
            shell_build_step("cd ../b && A='x y' cargo run -q").unwrap(),
            "cd ../b && A='x y' cargo build -q"
        );
        for line in [
            "./drop-tables && cargo test",
            "cargo test; ./notify",
            "A=$(./next-id) cargo test",
            "make",
        ] {
            assert_eq!(shell_build_step(line), None, "{line}");
        }
    }
}
