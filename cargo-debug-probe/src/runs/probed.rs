//! The probes of a run that had some inserted at build time.
//!
//! The source shows no sign of them, and may change at any time. So the run keeps what it takes to
//! read its log later.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::store::StoredRun;
use crate::builds::wrapper::{Recording, WeakProbe};
use crate::host::files::{self, Stored};
use crate::source::sites::Site;

#[derive(Serialize, Deserialize)]
pub struct Probed {
    /// The flags that asked for the probes.
    pub plan: Vec<String>,
    pub in_source: Vec<Site>,
    /// As they were planned, before any was weakened.
    pub inserted: Vec<Site>,
    /// The text of each selected file without the inserted probes, by the path that its sites have.
    pub sources: BTreeMap<String, String>,
}

impl Stored for Probed {
    const FORMAT: &'static str = "debug-probe-probed/1";
}

impl Probed {
    pub fn selectors(&self) -> Vec<&str> {
        let flags = self.plan.iter();
        flags.filter_map(|it| it.strip_prefix("--probe=")).collect()
    }

    /// The probes that the programs had, in the order of their paths and lines.
    pub fn sites(&self, weakened: &[WeakProbe]) -> Vec<Site> {
        let weakened: BTreeMap<_, _> = weakened.iter().map(|it| (&it.at, it.records)).collect();
        let in_source = self
            .in_source
            .iter()
            .map(|site| (site.place(), site.clone()));
        let mut sites: BTreeMap<_, _> = in_source.collect();
        for site in &self.inserted {
            let mut site = site.clone();
            match weakened.get(&site.at()) {
                Some(Recording::Nothing) => continue,
                Some(Recording::Calls) => {
                    site.decisions.clear();
                    site.locals = None;
                }
                Some(Recording::Branches) => site.locals = None,
                Some(Recording::Locals) | None => {}
            }
            sites.insert(site.place(), site);
        }
        sites.into_values().collect()
    }
}

impl StoredRun {
    /// `None` for a run with no probes but those in the source.
    pub fn probed(&self) -> Result<Option<Probed>> {
        files::load(&self.probed_path())
    }

    /// As [`Probed::plan`]. It is empty if there is none, or it cannot be read.
    pub fn plan(&self) -> Vec<String> {
        let probed = self.probed().ok().flatten();
        probed.map(|probed| probed.plan).unwrap_or_default()
    }

    pub(super) fn probed_path(&self) -> PathBuf {
        self.dir.join("probed.json")
    }
}
