//! The functions that a pasted panic names. It may come from another machine, a CI log or an older
//! commit.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Id, all, shown};
use crate::source::outline::SourceFile;

static SYMBOL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)\d+: +(?:0x[0-9a-f]+ - )?([<\w].*?)\s*$"));
static LOCATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)(panicked )?at (?:'.*', )?(.+?\.rs):(\d+)"));
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\x1b\[[0-9;]*m|::h[0-9a-f]{16}\b|\[[0-9a-f]{8,}\]|::\{\{?[\w.:#$ -]+\}\}?|\br#")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns above are valid")
}

#[derive(Debug, Default, PartialEq)]
struct Frame {
    symbol: Option<String>,
    location: Option<(String, usize)>,
}

pub fn functions(
    text: &str,
    files: &[SourceFile],
    packages: &[String],
    root: &Path,
) -> BTreeSet<Id> {
    let paths: Vec<_> = all(files, packages)
        .map(|id| {
            (
                id,
                files[id.file]
                    .paths(id.in_files(files).1)
                    .collect::<Vec<_>>(),
            )
        })
        .collect();
    let file_names: Vec<_> = files
        .iter()
        .map(|file| format!("/{}", shown(&file.path, root)))
        .collect();
    let mut found = BTreeSet::new();
    for Frame { symbol, location } in frames(text) {
        let is_at = |id: &Id| {
            let here = |(file, line): &(String, usize)| {
                file.ends_with(&file_names[id.file]) && id.in_files(files).1.lines.contains(line)
            };
            location.as_ref().is_some_and(here)
        };
        let Some(symbol) = symbol else {
            found.extend(paths.iter().map(|(id, _)| *id).rfind(is_at));
            continue;
        };
        let path = without_generics(&symbol);
        let words: Vec<_> = symbol
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        // An impl need not stand in its type's module, so only the crate and the last parts have to
        // agree.
        let ending_alike = |parts: usize| -> Vec<Id> {
            let agrees = |ours: &String| {
                ours.rsplit("::")
                    .take(parts)
                    .eq(path.rsplit("::").take(parts))
                    && ours
                        .split("::")
                        .next()
                        .is_some_and(|name| words.contains(&name))
            };
            paths
                .iter()
                .filter(|(_, ours)| ours.iter().any(agrees))
                .map(|(id, _)| *id)
                .collect()
        };
        let located = ending_alike(1).into_iter().filter(is_at).collect();
        found.extend(
            [located, ending_alike(usize::MAX), ending_alike(2)]
                .into_iter()
                .find(|ids| !ids.is_empty())
                .unwrap_or_default(),
        );
    }
    found
}

fn frames(text: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    for line in text.lines().map(|line| NOISE.replace_all(line, "")) {
        if let Some(found) = LOCATION.captures(&line) {
            let file = format!("/{}", found[2].replace('\\', "/"));
            let is_foreign = ["/rustc/", "/registry/src/", "/git/checkouts/"]
                .iter()
                .any(|part| file.contains(part));
            let location = found[3]
                .parse()
                .ok()
                .filter(|_| !is_foreign)
                .map(|line| (file, line));
            match frames
                .last_mut()
                .filter(|frame| frame.location.is_none() && found.get(1).is_none())
            {
                Some(frame) => frame.location = location,
                None => frames.push(Frame {
                    symbol: None,
                    location,
                }),
            }
        } else if let Some(found) = SYMBOL.captures(&line) {
            frames.push(Frame {
                symbol: Some(found[1].to_owned()),
                location: None,
            });
        }
    }
    frames
}

/// A path as rustc prints it, spelled as an event's name: `<a::B<T> as C>::f` is `a::B::f`.
pub(super) fn without_generics(symbol: &str) -> String {
    let symbol = symbol.replace("->", "");
    let Some(open) = symbol.find('<') else {
        return symbol;
    };
    let mut depth = 0;
    let close = symbol[open..].find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0
    });
    let Some(close) = close.map(|close| open + close) else {
        return symbol;
    };
    let (before, inside, after) = (
        &symbol[..open],
        &symbol[open + 1..close],
        without_generics(&symbol[close + 1..]),
    );
    let of_type = |text: &str| {
        let text = without_generics(text);
        let text = text.split(" as ").next().unwrap_or_default();
        text.rsplit([' ', '&'])
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    if before.is_empty() {
        of_type(inside) + &after
    } else if inside.starts_with("impl ") {
        format!(
            "{before}{}{after}",
            of_type(inside).rsplit("::").next().unwrap_or_default()
        )
    } else {
        format!("{}{after}", before.trim_end_matches(':'))
    }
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
                without_generics(frames(line)[0].symbol.as_ref().unwrap()),
                path
            );
        }
    }

    #[test]
    fn a_location_joins_its_frame_and_a_dependency_has_none() {
        let text = "thread 'main' panicked at src\\db.rs:7:9:\n 0: core::f\n    at /rustc/abc/src/lib.rs:1:1\n 1: app::g\n    at ./a b/src/lib.rs:3:5";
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
