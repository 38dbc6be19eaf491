//! Rewrites absolute paths, so that nothing in a copy leads back to the original.

use std::path::Path;

use super::entry::TreeEntry;
use crate::host::files;

/// The files whose paths cargo follows.
const CARGO_FILES: [&str; 3] = ["Cargo.toml", ".cargo/config.toml", ".cargo/config"];

/// The entry at `path`, leading into `to` wherever it led into `from`. Only links and cargo's own
/// files are changed.
pub fn entry(mut entry: TreeEntry, path: &Path, from: &Path, to: &Path) -> TreeEntry {
    if let TreeEntry::Link(target) = &entry
        && let Some(bytes) = code_outside(&path.with_file_name("").join(target), path, from)
    {
        entry = TreeEntry::File {
            bytes,
            executable: false,
        };
    }
    match &mut entry {
        TreeEntry::Link(target) => {
            if let Ok(rest) = target.strip_prefix(from) {
                *target = to.join(rest);
            }
        }
        TreeEntry::File { bytes, .. } => {
            if CARGO_FILES.iter().any(|name| path.ends_with(name))
                && let Ok(text) = str::from_utf8(bytes)
            {
                *bytes = moved(text, from, to).into();
            }
        }
    }
    entry
}

/// What a link leads to, if that is outside `from` and is a file that we or cargo may write. The
/// copy then gets a file of its own.
fn code_outside(target: &Path, link: &Path, from: &Path) -> Option<Vec<u8>> {
    let is_code = link.extension().is_some_and(|extension| extension == "rs")
        || link.ends_with("Cargo.toml")
        || link.ends_with("Cargo.lock");
    (is_code && !files::lies_within(target, from)).then(|| fs_err::read(target).ok())?
}

/// The text with `to` wherever it names the folder `from`, and not one whose name only begins or
/// ends alike.
pub fn moved(text: &str, from: &Path, to: &Path) -> String {
    let from = from.to_string_lossy();
    let to = to.to_string_lossy();
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let mut out = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(&*from) {
        let end = start + from.len();
        if !text[..start].ends_with(in_name) && !text[end..].starts_with(in_name) {
            out.push_str(&text[done..start]);
            out.push_str(&to);
            done = end;
        }
    }
    out + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_moved() {
        let text = "--manifest-path=/w/app/Cargo.toml '/w/app' /w/app-data /x/w/app";
        assert_eq!(
            moved(text, "/w/app".as_ref(), "/c".as_ref()),
            "--manifest-path=/c/Cargo.toml '/c' /w/app-data /x/w/app"
        );
    }
}
