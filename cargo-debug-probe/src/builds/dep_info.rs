//! The list of files and variables that rustc writes for each crate, in the syntax of make. Cargo
//! compiles the crate again when one of them changes.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::files;
use crate::host::rustc::Invocation;

pub struct DepInfo {
    text: String,
}

impl DepInfo {
    /// Changes the one that this call has written. Cargo reads it once its wrapper has ended.
    pub fn edit(call: &Invocation, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = call.output("", ".d");
        let mut list = Self {
            text: files::read_text(&path)?,
        };
        change(&mut list);
        files::write(&path, list.text.as_bytes())
    }

    /// The files that the compiler read.
    pub fn sources(&self) -> Vec<PathBuf> {
        let rule = self.text.lines().find_map(|line| line.split_once(": "));
        listed(rule.map_or("", |(_, sources)| sources))
    }

    /// Has the files below one folder count as those below another.
    pub fn move_folder(&mut self, from: &Path, to: &Path) {
        let [from, to] = [from, to].map(|folder| escaped(&folder.join("")));
        self.text = self.text.replace(&from, &to);
    }

    pub fn add_file(&mut self, file: &Path) {
        let added = format!(": {} ", escaped(file));
        self.text = self.text.replacen(": ", &added, 1);
    }

    /// The crate is up to date only while this variable is as it is now, set or not.
    pub fn add_variable(&mut self, name: &str) {
        let value = std::env::var(name).map(|value| format!("={value}"));
        let _ = write!(
            self.text,
            "\n# env-dep:{name}{}\n",
            value.unwrap_or_default()
        );
    }
}

/// The paths in a list of make's.
pub fn listed(text: &str) -> Vec<PathBuf> {
    let joined = text.replace("\\ ", "\0");
    let words = joined.split_whitespace();
    words.map(|word| word.replace('\0', " ").into()).collect()
}

fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ")
}
