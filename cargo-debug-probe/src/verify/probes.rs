//! Finds out which probes a log could have had records of.

use anyhow::Result;

use crate::host::cargo::ProjectFlags;
use crate::host::workspace::Workspace;
use crate::instrument::inventory;
use crate::logs::Log;
use crate::runs::run::unshared_probes;
use crate::source::sites::Site;

pub struct Probes {
    /// In the order of their paths and lines.
    pub sites: Vec<Site>,
    /// Those among them that were read from the source as it is now. The log may be older.
    pub in_source: Vec<Site>,
    /// Why a probe's silence proves nothing, where the log joins runs with different probes.
    pub gap: Option<String>,
}

impl Probes {
    /// A run with `--probe` has kept its own list. Any other log is held to today's source.
    pub fn of(log: &Log, workspace: &Workspace, flags: &ProjectFlags) -> Result<Self> {
        let mut sites = Vec::new();
        let mut needs_source = false;
        let runs = log.runs();
        let unshared = unshared_probes(runs.iter().flatten().map(|stored| &stored.run));
        let gap = (unshared.first()).map(|probe| format!("not every run had a probe `{probe}`"));
        for stored in runs {
            if let Some(stored) = stored
                && let Some(probed) = stored.probed()?
            {
                sites.extend(probed.sites(stored.run.weakened()));
            } else {
                needs_source = true;
            }
        }
        let in_source = if needs_source {
            inventory::in_source(workspace, flags)?
        } else {
            Vec::new()
        };
        if sites.is_empty() {
            sites.clone_from(&in_source);
        } else {
            sites.extend_from_slice(&in_source);
            sites.sort_by_cached_key(Site::place);
            sites.dedup_by_key(|site| site.place());
        }
        Ok(Self {
            sites,
            in_source,
            gap,
        })
    }
}
