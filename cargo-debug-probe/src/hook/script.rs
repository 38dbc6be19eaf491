//! Our lines in a pre-commit hook. They are POSIX shell, which Git for Windows runs too.

use serde::Serialize;

use crate::source::text::line_around;

const BEGIN: &str = "# >>> debug-probe: `cargo debug-probe hook uninstall` removes these lines\n";
const END: &str = "# <<< debug-probe\n";
const SHEBANG: &str = "#!/bin/sh\n";
/// The name of a hook that could not take our lines, and that ours runs first.
pub const SET_ASIDE: &str = "pre-commit.before-debug-probe";
const DELETE_OUR_LINES: &str = "delete the lines from '>>> debug-probe' to '<<< debug-probe' in $0";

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
        Parts::of(script).map(|parts| parts.mode())
    }
}

/// A hook, split around our lines.
struct Parts<'a> {
    before: &'a str,
    ours: &'a str,
    after: &'a str,
}

impl<'a> Parts<'a> {
    fn of(script: &'a str) -> Option<Self> {
        let start = script.find(BEGIN.trim_end())?;
        let last_line = start + script[start..].find(&format!("\n{}", END.trim_end()))? + 1;
        let end = line_around(script, last_line).end;
        Some(Self {
            before: &script[..start],
            ours: &script[start..end],
            after: &script[end..],
        })
    }

    fn mode(&self) -> Mode {
        if self.ours.contains(Mode::Strip.command()) {
            Mode::Strip
        } else {
            Mode::Refuse
        }
    }
}

/// The lines that check or clean the commit. `removal` says how to remove them without our binary.
fn gate(mode: Mode, removal: &str) -> String {
    format!(
        r#"if ! command -v cargo-debug-probe >/dev/null 2>&1; then
    echo "error: cargo-debug-probe is not on PATH, so this commit cannot be checked for probes" >&2
    echo "help: install it with 'cargo install --path cargo-debug-probe' in a checkout of debug-probe," >&2
    echo "      or remove the hook: {removal}" >&2
    exit 1
fi
{} || exit
"#,
        mode.command()
    )
}

/// A hook of our own.
pub fn alone(mode: Mode) -> String {
    format!("{SHEBANG}{}", lines_alone(mode))
}

/// They first run the hook that was set aside, if there is one.
fn lines_alone(mode: Mode) -> String {
    let earlier = format!(
        r#"removal="{DELETE_OUR_LINES}"
earlier="${{0%/*}}/{SET_ASIDE}"
if [ -e "$earlier" ]; then removal="put $earlier back in the place of $0"; fi
if [ -x "$earlier" ]; then (
    # A hook may go by its own name and folder, so it runs as pre-commit in a twin of this folder.
    hooks=$(CDPATH= cd "${{0%/*}}" && pwd -P) || exit
    twin=$(mktemp -d "$hooks.XXXXXX" 2>/dev/null) || exec "$earlier" "$@"
    trap 'rm -rf "$twin"' EXIT
    trap 'exit 1' HUP INT TERM
    echo '*' >"$twin/.gitignore"
    cp -Pp "$earlier" "$twin/pre-commit" || exit
    for entry in "$hooks"/* "$hooks"/.[!.]*; do
        [ ! -e "$entry" ] || [ -e "$twin/${{entry##*/}}" ] || ln -s "$entry" "$twin/"
    done
    "$twin/pre-commit" "$@"
) || exit; fi
"#
    );
    format!("{BEGIN}{earlier}{}{END}", gate(mode, "$removal"))
}

/// The user's shell script with our lines at its top, or `None` for a hook in any other language.
///
/// The script may end in `exit` or `exec`, and may stage files. So our lines run all of it first,
/// and check afterwards.
pub fn within(script: &str, mode: Mode) -> Option<String> {
    let (shebang, rest) = script.split_once('\n')?;
    if !matches!(
        interpreter(shebang)?,
        "sh" | "bash" | "dash" | "ksh" | "zsh"
    ) {
        return None;
    }
    Some(format!("{shebang}\n{}{rest}", lines_within(mode)))
}

fn lines_within(mode: Mode) -> String {
    let gate: String = gate(mode, DELETE_OUR_LINES)
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let ours = format!(
        r#"if [ -z "${{DEBUG_PROBE_IN_HOOK:-}}" ]; then
    DEBUG_PROBE_IN_HOOK=1 "$0" "$@" || exit
{gate}    exit 0
fi
unset DEBUG_PROBE_IN_HOOK
"#
    );
    format!("{BEGIN}{ours}{END}")
}

/// The program that a shebang runs: `bash` for `#!/usr/bin/env -S bash -e`.
fn interpreter(shebang: &str) -> Option<&str> {
    shebang
        .strip_prefix("#!")?
        .split(' ')
        .filter_map(|word| word.rsplit('/').next())
        .find(|name| !name.is_empty() && *name != "env" && !name.starts_with('-'))
}

/// The hook with today's version of our lines in this mode, or `None` if it has none of them.
pub fn switched(script: &str, mode: Mode) -> Option<String> {
    let parts = Parts::of(script)?;
    let ours = if parts.ours.contains(SET_ASIDE) {
        lines_alone(mode)
    } else {
        lines_within(mode)
    };
    Some(format!("{}{ours}{}", parts.before, parts.after))
}

/// The hook without our lines, or `None` if all of it was ours.
pub fn without(script: &str) -> Option<String> {
    let Some(Parts {
        before,
        ours,
        after,
    }) = Parts::of(script)
    else {
        return Some(script.to_owned());
    };
    let was_alone = ours.contains(SET_ASIDE) && before == SHEBANG && after.is_empty();
    if was_alone {
        None
    } else {
        Some(format!("{before}{after}"))
    }
}
