//! The small pieces of a draft. Each is either there or dropped, whatever becomes of the others.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::spelling::Spelling;
use super::watch::Watch;
use crate::builds::wrapper::{DroppedKind, DroppedPart};
use crate::source::edit::Splice;
use crate::source::locals::Local;
use crate::source::outline::{RUNTIME, TypeItem};

pub struct Part {
    /// An index into the draft's files.
    pub file: usize,
    pub line: usize,
    name: String,
    /// An error that points here may be its doing.
    reach: Range<usize>,
    pub place: Place,
}

pub enum Place {
    /// A site of `locals` in the function of this probe.
    Site {
        probe: usize,
        number: usize,
    },
    /// A derive that shows a type's fields.
    Derive(Splice),
    Watch(Splice),
}

/// The parts that one file is to get, besides the sites of its probes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Additions {
    /// The names of the types whose fields are to be shown.
    pub types: Vec<String>,
    pub watches: Vec<Watch>,
}

impl Part {
    pub fn site(file: usize, probe: usize, number: usize, local: Local) -> Self {
        Self {
            file,
            line: local.line,
            name: local.name,
            reach: local.offset..local.offset + 1,
            place: Place::Site { probe, number },
        }
    }

    pub fn derive(file: usize, item: &TypeItem, spelling: &Spelling) -> Self {
        let mut text = format!("#[derive({}::__private::Fields)] ", spelling.path());
        if spelling.krate != RUNTIME {
            text += &format!("#[debug_probe_crate({})] ", spelling.krate);
        }
        Self {
            file,
            line: item.line,
            name: item.name.clone(),
            reach: item.range.clone(),
            place: Place::Derive(Splice::insert(item.start, text)),
        }
    }

    pub fn watch(file: usize, watch: &Watch, offset: usize, spelling: &Spelling) -> Self {
        Self {
            file,
            line: watch.line,
            name: watch.expression.clone(),
            reach: offset..offset + 1,
            place: Place::Watch(Splice::insert(offset, watch.statement(&spelling.path()))),
        }
    }

    /// `offset` is one of the original text.
    pub fn is_at(&self, file: usize, offset: usize) -> bool {
        self.file == file && self.reach.contains(&offset)
    }

    /// The text that it adds to its file. A site has none of its own.
    pub fn splice(&self) -> Option<&Splice> {
        match &self.place {
            Place::Site { .. } => None,
            Place::Derive(splice) | Place::Watch(splice) => Some(splice),
        }
    }

    /// `path` is that of its file.
    pub fn dropped(&self, path: &str, cause: &str) -> DroppedPart {
        DroppedPart {
            at: format!("{path}:{}", self.line),
            kind: match self.place {
                Place::Site { .. } => DroppedKind::Local,
                Place::Derive(_) => DroppedKind::Fields,
                Place::Watch(_) => DroppedKind::Watch,
            },
            name: self.name.clone(),
            cause: cause.to_owned(),
        }
    }
}
