//! The probes that only some of the runs had. Their records would pass for differences.

use std::collections::BTreeSet;

use crate::runs::run::{Run, unshared_probes};
use crate::runs::store::StoredRun;
use crate::source::counterparts::Counterparts;
use crate::source::sites;
use crate::trace::address::{definer, is_inner};
use crate::trace::record::{Payload, Record};

/// They go by the names that a stored run has for them.
#[derive(Default)]
pub struct Unshared {
    pub probes: BTreeSet<String>,
    /// Only some had `--waits`.
    waits: bool,
}

impl Unshared {
    /// Between two versions of the code, a function or a decision may really be gone. So there it
    /// takes another `--probe` to show that only the probe is.
    pub fn among(runs: &[&StoredRun]) -> Self {
        let plans: BTreeSet<_> = runs.iter().map(|stored| stored.plan()).collect();
        let has_waits = |plan: &Vec<String>| plan.iter().any(|flag| flag == "--waits");
        let waits = plans.iter().any(has_waits) && !plans.iter().all(has_waits);
        let runs = runs.iter().map(|stored| &stored.run);
        let versions: BTreeSet<_> = runs.clone().map(|run| &run.setting.sources).collect();
        let has_one_version = versions.len() == 1 && !versions.contains(&None);
        if has_one_version || plans.len() > 1 {
            // A run that has records and lists no probe was built from another state of the tree.
            let lists_some = |run: &&Run| run.setting.probes.iter().any(|it| !it.is_empty());
            Self {
                probes: unshared_probes(runs.filter(lists_some)),
                waits,
            }
        } else {
            Self::default()
        }
    }

    /// A function that only one version has does not lack a probe in the other.
    pub fn allow_for(&mut self, versions: &Counterparts) {
        let renamed = versions.renamed.iter().flat_map(|(from, to)| [from, to]);
        for name in renamed.chain(&versions.one_sided) {
            self.probes.remove(name);
            self.probes.remove(&sites::with_branches(name));
            self.probes.remove(&sites::with_locals(name));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.probes.is_empty() && !self.waits
    }

    pub fn wrote(&self, record: &Record<'_>) -> bool {
        let function = definer(record.event);
        let detail = match record.payload {
            Payload::Branch(branch) if self.waits && branch.is_select() => return true,
            // Only `--waits` tells the closures that are spawned from the others.
            _ if self.waits && is_inner(record.event) && record.payload.is_call() => return true,
            Payload::Branch(_) => Some(sites::with_branches(function)),
            Payload::Local(_) => Some(sites::with_locals(function)),
            _ if is_inner(record.event) => Some(sites::with_locals(function)),
            Payload::Enter(_) | Payload::Exit(_) | Payload::Event(_) | Payload::Wait(_) => None,
        };
        self.probes.contains(function) || detail.is_some_and(|it| self.probes.contains(&it))
    }
}
