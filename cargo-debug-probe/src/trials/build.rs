//! Tells the building of a command from the running of it.

use regex::Regex;

use crate::runs::build::build_step;
use crate::runs::run::command_line;

/// A shell line that does nothing but run one program. The first group is what comes before the
/// program, and the second is the program with its arguments.
const PLAIN_LINE: &str = concat!(
    r"^( *",
    // At most one `cd DIR &&`.
    r"(?:cd [^;&|`$\n]+&& *)?",
    // Any number of `NAME=VALUE`, in which the shell runs nothing.
    r#"(?:\w+=(?:'[^']*'|"[^"`$]*"|[\w./,:=+-]*) +)*"#,
    // Words with no operator, redirection or expansion.
    r")([^;&|<>`$~*\n]+)$",
);

/// The shell line that only builds, for a cargo command after at most a `cd` and some variables.
pub fn shell_build_step(line: &str) -> Option<String> {
    let (_, [prefix, cargo]) = Regex::new(PLAIN_LINE).ok()?.captures(line)?.extract();
    let step = build_step(&shlex::split(cargo)?)?;
    Some(format!("{prefix}{}", command_line(&step)))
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
