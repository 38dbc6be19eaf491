//! Our lines in a pre-commit hook. They are POSIX shell, which Git for Windows runs too.

use serde::Serialize;

const BEGIN: &str = "# >>> debug-probe: `cargo debug-probe hook uninstall` removes these lines\n";
const END: &str = "# <<< debug-probe\n";
const SHEBANG: &str = "#!/bin/sh\n";
/// The name of a hook that could not take our lines, and that ours runs first.
pub const SET_ASIDE: &str = "pre-commit.before-debug-probe";

/// What the hook does about a leftover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Refuse,
    Strip,
}

impl Mode {
    fn command(self) -> &'static str {
        match self {
            Self::Refuse => "cargo-debug-probe check --staged --quiet",
            Self::Strip => "cargo-debug-probe strip --staged --quiet",
        }
    }

    /// The mode of our lines in a hook, if it has them.
    pub fn of(script: &str) -> Option<Self> {
        let (_, ours, _) = split(script)?;
        Some(if ours.contains(Self::Strip.command()) {
            Self::Strip
        } else {
            Self::Refuse
        })
    }
}

fn gate(mode: Mode) -> String {
    format!(
        r#"if ! command -v cargo-debug-probe >/dev/null 2>&1; then
    echo "error: cargo-debug-probe is not on PATH, so this commit cannot be checked for probes" >&2
    echo "help: install it with 'cargo install --path cargo-debug-probe' in a checkout of debug-probe," >&2
    echo "      or remove the hook: delete the lines from '>>> debug-probe' to '<<< debug-probe' in $0" >&2
    exit 1
fi
{} || exit
"#,
        mode.command()
    )
}

/// A hook of our own. It first runs the one that was set aside, if there is one.
pub fn alone(mode: Mode) -> String {
    let earlier = format!(
        "earlier=\"${{0%/*}}/{SET_ASIDE}\"\nif [ -x \"$earlier\" ]; then \"$earlier\" \"$@\" || exit; fi\n"
    );
    format!("{SHEBANG}{BEGIN}{earlier}{}{END}", gate(mode))
}

/// The user's shell script with our lines at its top, or `None` for a hook in any other language.
///
/// The script may end in `exit` or `exec`, and may stage files. So our lines run all of it first,
/// and check afterwards.
pub fn within(script: &str, mode: Mode) -> Option<String> {
    let (shebang, rest) = script.split_once('\n')?;
    let program = shebang
        .strip_prefix("#!")?
        .split(' ')
        .filter_map(|word| word.rsplit('/').next());
    let program = program
        .into_iter()
        .find(|word| !word.is_empty() && *word != "env" && !word.starts_with('-'))?;
    let gate: String = gate(mode)
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let ours = format!(
        "if [ -z \"${{DEBUG_PROBE_IN_HOOK:-}}\" ]; then\n    DEBUG_PROBE_IN_HOOK=1 \"$0\" \"$@\" || exit\n{gate}    exit 0\nfi\nunset DEBUG_PROBE_IN_HOOK\n"
    );
    matches!(program, "sh" | "bash" | "dash" | "ksh" | "zsh")
        .then(|| format!("{shebang}\n{BEGIN}{ours}{END}{rest}"))
}

/// The hook with another mode in our lines.
pub fn switched(script: &str, mode: Mode) -> String {
    let Some(((before, ours, after), old)) = split(script).zip(Mode::of(script)) else {
        return script.to_owned();
    };
    format!(
        "{before}{}{after}",
        ours.replace(old.command(), mode.command())
    )
}

/// The hook without our lines, or `None` if all of it was ours.
pub fn without(script: &str) -> Option<String> {
    let Some((before, ours, after)) = split(script) else {
        return Some(script.to_owned());
    };
    let was_alone = ours.contains(SET_ASIDE) && before == SHEBANG && after.is_empty();
    (!was_alone).then(|| format!("{before}{after}"))
}

fn split(script: &str) -> Option<(&str, &str, &str)> {
    let start = script.find(BEGIN.trim_end())?;
    let marker = start + script[start..].find(&format!("\n{}", END.trim_end()))? + 1;
    let end = crate::source::text::line_around(script, marker).end;
    Some((&script[..start], &script[start..end], &script[end..]))
}
