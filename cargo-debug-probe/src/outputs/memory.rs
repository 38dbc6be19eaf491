//! Remembers each output by its hash, so that it can be told from a file that someone has written
//! or edited since. The notes lie in the user's home, where they outlast `strip`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::OutputKind;
use crate::host::files::{self, Stored};
use crate::host::home;

const FOLDER: &str = "outputs";
/// With more notes than this, those of files that are gone are deleted.
const MOST_WITHOUT_TIDYING: usize = 200;

#[derive(PartialEq, Serialize, Deserialize)]
struct Note {
    /// Absolute, with symlinks resolved.
    path: PathBuf,
    kind: OutputKind,
    sha1: String,
}

impl Stored for Note {
    const FORMAT: &'static str = "debug-probe-output/1";
}

impl Note {
    fn of(path: &Path, kind: OutputKind) -> Result<Self> {
        let mut file = BufReader::new(fs_err::File::open(path)?);
        let mut hash = sha1_smol::Sha1::new();
        while let chunk @ [_, ..] = file.fill_buf()? {
            hash.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
        Ok(Self {
            path: dunce::canonicalize(path)?,
            kind,
            sha1: hash.digest().to_string(),
        })
    }
}

/// Where the note about a file may be. `path` has its symlinks resolved.
fn places(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = format!("{}.json", home::name_for(path));
    home::places(FOLDER.as_ref()).map(move |folder| folder.join(&name))
}

/// A failure only means that the file will need `--force` to be replaced.
pub fn remember(path: &Path, kind: OutputKind) {
    if path.is_file()
        && let Ok(note) = Note::of(path, kind)
        && let Some(place) = places(&note.path).find(|it| files::store(it, &note).is_ok())
    {
        tidy(&place.with_file_name(""));
    }
}

pub fn recalls(path: &Path, kind: OutputKind) -> bool {
    let Ok(real) = dunce::canonicalize(path) else {
        return false;
    };
    // Only a file that has a note is read.
    let mut notes = places(&real).filter_map(|place| load(&place));
    notes.any(|note| Note::of(path, kind).is_ok_and(|now| now == note))
}

fn load(place: &Path) -> Option<Note> {
    files::load(place).ok()?
}

fn tidy(folder: &Path) {
    let places = files::entries(folder);
    if places.len() <= MOST_WITHOUT_TIDYING {
        return;
    }
    for place in places {
        if load(&place).is_some_and(|note| !note.path.exists()) {
            let _ = files::delete(&place);
        }
    }
}
