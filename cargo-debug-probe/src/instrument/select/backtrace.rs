//! The functions that a pasted panic names. It may come from another machine, a CI log or an older
//! commit.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::FunctionId;
use crate::host::workspace::Workspace;
use crate::source::name::{self, SEPARATOR};
use crate::source::outline::SourceFile;

/// `3: app::run`, or `3: 0x55d0c0ffee - app::run`.
static SYMBOL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)\d+: +(?:0x[0-9a-f]+ - )?(?<symbol>[<\w].*?)\s*$"));
/// `at src/db.rs:7` under a symbol, or the panic's own `panicked at 'message', src/db.rs:7`.
static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|\s)(?<panic>panicked )?at (?:'.*', )?(?<file>.+?\.rs):(?<line>\d+)")
});
/// Colours, the hashes of both manglings, `::{{closure}}` and the like, and `r#`.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\x1b\[[0-9;]*m|::h[0-9a-f]{16}\b|\[[0-9a-f]{8,}\]|::\{\{?[\w.:#$ -]+\}\}?|\br#")
});
/// Where the standard library and dependencies are compiled.
const FOREIGN_FOLDERS: [&str; 3] = ["/rustc/", "/registry/src/", "/git/checkouts/"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns above are valid")
}

struct Frame {
    symbol: Option<String>,
    /// The file, with a `/` before it and between its parts, and the line.
    location: Option<(String, usize)>,
}

/// A function that a frame may mean.
struct Candidate {
    id: FunctionId,
    names: Vec<String>,
    /// From the workspace root, with a `/` before it.
    file: String,
    lines: RangeInclusive<usize>,
}

/// Those among `ids` that the backtrace names.
pub fn functions(
    text: &str,
    ids: &[FunctionId],
    files: &[SourceFile],
    workspace: &Workspace,
) -> Vec<FunctionId> {
    let describe = |&id: &FunctionId| Candidate {
        id,
        names: id.file(files).names_of(id.function(files)),
        file: format!("/{}", workspace.relative(&id.file(files).path)),
        lines: id.function(files).lines.clone(),
    };
    let candidates: Vec<_> = ids.iter().map(describe).collect();
    frames(text)
        .iter()
        .flat_map(|frame| frame.functions(&candidates))
        .collect()
}

impl Frame {
    fn functions(&self, candidates: &[Candidate]) -> Vec<FunctionId> {
        let Some(symbol) = &self.symbol else {
            let innermost = candidates.iter().rfind(|function| self.is_in(function));
            return innermost.map(|function| function.id).into_iter().collect();
        };
        let wanted = name::of_symbol(symbol);
        let words: Vec<_> = symbol
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        // An `impl` need not stand in its type's module, so a name may agree with the symbol only
        // in its last parts. Its crate must still appear somewhere in the symbol.
        let ends_alike = |function: &Candidate, parts: usize| {
            function.names.iter().any(|name| {
                let ending = name.rsplit(SEPARATOR).take(parts);
                ending.eq(wanted.rsplit(SEPARATOR).take(parts))
                    && words.contains(&name::crate_of(name))
            })
        };
        // The surest sign first: the location, then the whole name, then `Type::method`.
        let signs: [&dyn Fn(&Candidate) -> bool; 3] = [
            &|function| ends_alike(function, 1) && self.is_in(function),
            &|function| ends_alike(function, usize::MAX),
            &|function| ends_alike(function, 2),
        ];
        for sign in signs {
            let found = candidates.iter().filter(|function| sign(function));
            let found: Vec<_> = found.map(|function| function.id).collect();
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    fn is_in(&self, function: &Candidate) -> bool {
        self.location.as_ref().is_some_and(|(file, line)| {
            file.ends_with(&function.file) && function.lines.contains(line)
        })
    }
}

fn frames(text: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    for line in text.lines() {
        let line = NOISE.replace_all(line, "");
        if let Some(found) = LOCATION.captures(&line) {
            let location = own_location(&found["file"], &found["line"]);
            let is_panic = found.name("panic").is_some();
            match frames.last_mut() {
                Some(frame) if frame.location.is_none() && !is_panic => frame.location = location,
                _ => frames.push(Frame {
                    symbol: None,
                    location,
                }),
            }
        } else if let Some(found) = SYMBOL.captures(&line) {
            frames.push(Frame {
                symbol: Some(found["symbol"].to_owned()),
                location: None,
            });
        }
    }
    frames
}

/// `None` for a location that cannot be in the user's code.
fn own_location(file: &str, line: &str) -> Option<(String, usize)> {
    let file = format!("/{}", file.replace('\\', "/"));
    if FOREIGN_FOLDERS.iter().any(|folder| file.contains(folder)) {
        return None;
    }
    Some((file, line.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_of_both_manglings_become_paths() {
        for (line, path) in [
            ("   3: app::db::Db<T>::set::{{closure}}", "app::db::Db::set"),
            (
                "  12:     0x55d0c0ffee - app::db::open::h0123456789abcdef",
                "app::db::open",
            ),
            (
                "4: <&mut app::Pipe<fn() -> u8> as std::io::Read>::read",
                "app::Pipe::read",
            ),
            (
                "5: <app[0a1b2c3d4e5f]::Db<u8>>::get::<u8>::{closure#0}",
                "app::Db::get",
            ),
            (
                "6: app::ext::<impl core::convert::From<u8> for app::Id>::from",
                "app::ext::Id::from",
            ),
            (
                "2026-01-01T10:00:00Z \x1b[1m 7: app::r#type::run\x1b[0m\r",
                "app::type::run",
            ),
        ] {
            assert_eq!(
                name::of_symbol(frames(line)[0].symbol.as_ref().unwrap()),
                path
            );
        }
    }

    #[test]
    fn a_location_joins_its_frame_and_a_dependency_has_none() {
        let text = "thread 'main' panicked at src\\db.rs:7:9:\n 0: core::f\n    \
                    at /rustc/abc/src/lib.rs:1:1\n 1: app::g\n    at ./a b/src/lib.rs:3:5";
        let locations: Vec<_> = frames(text)
            .into_iter()
            .map(|frame| frame.location)
            .collect();
        assert_eq!(
            locations,
            [
                Some(("/src/db.rs".into(), 7)),
                None,
                Some(("/./a b/src/lib.rs".into(), 3))
            ]
        );
    }
}
