//! What a claim cites: a log, an event in a log, a line of the source, or a command.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::runs::run::Run;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub cited: Cited,
    /// The id of the fingerprint of the code that it came from, where that is known.
    pub sources: Option<String>,
}

/// Each is a copy, since a run can be replaced and a line edited.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cited {
    Log(CitedLog),
    Event {
        log: CitedLog,
        /// The glob that the user gave.
        event: String,
        /// How many records matched.
        count: u64,
        /// The first of them, as text.
        first: String,
    },
    Line {
        path: String,
        line: usize,
        text: String,
    },
    Command {
        command: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CitedLog {
    Run(Box<Run>),
    File {
        path: String,
        modified: Option<DateTime<Utc>>,
        /// Someone else sent it, or nothing shows that it was written in this workspace.
        reported: bool,
    },
}

impl Evidence {
    /// Marks a log file as sent by someone else, so that it says nothing about our code. A stored
    /// run is always our own.
    pub fn mark_reported(&mut self) {
        if let Cited::Log(CitedLog::File { reported, .. }) = &mut self.cited {
            *reported = true;
            self.sources = None;
        }
    }
}

impl Cited {
    pub fn log(&self) -> Option<&CitedLog> {
        match self {
            Self::Log(log) | Self::Event { log, .. } => Some(log),
            Self::Line { .. } | Self::Command { .. } => None,
        }
    }

    pub fn line_text(&self) -> Option<&str> {
        match self {
            Self::Line { text, .. } => Some(text),
            Self::Log(_) | Self::Event { .. } | Self::Command { .. } => None,
        }
    }
}

impl CitedLog {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Run(run) => Some(run),
            Self::File { .. } => None,
        }
    }

    pub fn is_reported(&self) -> bool {
        matches!(self, Self::File { reported: true, .. })
    }

    /// Its name and its time. The name alone may be given to another log later.
    pub(super) fn identity(&self) -> (&str, Option<DateTime<Utc>>) {
        match self {
            Self::Run(run) => (&run.name, Some(run.started)),
            Self::File { path, modified, .. } => (path, *modified),
        }
    }
}
