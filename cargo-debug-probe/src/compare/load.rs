//! Reads the runs of one comparison, and makes them comparable.

use anyhow::Result;
use rayon::prelude::*;

use super::noise::Rules;
use super::{Comparison, Ignore, Pair, Question, Unshared, versions};
use crate::host::workspace::Workspace;
use crate::logs::Log;
use crate::logs::sources::Sources;
use crate::runs::printed::Printed;
use crate::runs::run::Run;
use crate::runs::store::StoredRun;
use crate::source::counterparts::Counterparts;
use crate::text::limit::Limit;
use crate::trace::read::Reading;
use crate::trace::tree::{Store, Tree};

/// A run whose log has been read.
pub struct LoadedRun {
    /// What messages call it.
    pub label: String,
    pub tree: Tree,
    pub reading: Reading,
    /// Set where `run` or `trials` recorded it.
    pub recorded: Option<Run>,
    pub printed: Option<Printed>,
    pub sources: Sources,
}

pub struct LoadedRuns {
    /// The good run, the bad one, then the baselines.
    pub all: Vec<LoadedRun>,
    pub unshared: Unshared,
    /// Set where the two runs are of different code, and each has kept its source.
    pub versions: Option<Counterparts>,
    nothing_ignored: Ignore,
}

impl LoadedRuns {
    /// `logs` are the good one, the bad one, then the baselines. It tells of each that it has read.
    pub fn read(
        logs: &[&Log],
        workspace: &Workspace,
        has_read: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let stored: Vec<_> = logs.iter().filter_map(|it| it.stored.as_ref()).collect();
        let mut unshared = Unshared::among(&stored);
        let versions = match Pair::new(&logs[0].stored, &logs[1].stored)
            .map(Option::as_ref)
            .both()
        {
            Some(runs) => versions::of(runs)?,
            None => None,
        };
        if let Some(versions) = &versions {
            unshared.allow_for(versions);
        }
        let load = |(index, log): (usize, &&Log)| {
            let is_older = index != 1;
            let versions = versions.as_ref().filter(|_| is_older);
            LoadedRun::read(log, &unshared, versions, workspace).inspect(|_| has_read())
        };
        Ok(Self {
            all: logs
                .par_iter()
                .enumerate()
                .map(load)
                .collect::<Result<_>>()?,
            unshared,
            versions,
            nothing_ignored: Ignore::new(&[]),
        })
    }

    pub fn of_stored(runs: Pair<&StoredRun>, workspace: &Workspace) -> Result<Self> {
        let good = Log::of_run(runs.good.clone())?;
        let bad = Log::of_run(runs.bad.clone())?;
        Self::read(&[&good, &bad], workspace, &|| ())
    }

    pub fn runs(&self) -> Pair<&LoadedRun> {
        Pair::new(&self.all[0], &self.all[1])
    }

    /// With every rule for noise, and nothing else ignored.
    pub fn question(&self, limit: Limit) -> Question<'_> {
        Question {
            runs: self.runs(),
            baselines: &self.all[2..],
            versions: self.versions.as_ref(),
            ignore: &self.nothing_ignored,
            rules: Rules::all_but(&[]),
            limit,
        }
    }

    pub fn compare(&self, limit: Limit) -> Comparison<'_> {
        self.question(limit).answer()
    }
}

impl LoadedRun {
    /// With `later`, its functions get the names that they have in that version.
    fn read(
        log: &Log,
        unshared: &Unshared,
        later: Option<&Counterparts>,
        workspace: &Workspace,
    ) -> Result<Self> {
        // Whether a task has to wait is a matter of timing, in which any two runs differ.
        let (mut store, reading) = log.fold(None, Store::default, |store, record| {
            if record.payload.as_wait().is_none() {
                store.push(record);
            }
        })?;
        if !unshared.is_empty() {
            store.leave_out(&|record| unshared.wrote(record));
        }
        if let Some(later) = later {
            store.rename(&later.renamed);
        }
        Ok(Self {
            sources: Sources::of(log, workspace)?,
            label: log.label.clone(),
            tree: Tree::new(store),
            reading,
            recorded: log.stored.as_ref().map(|stored| stored.run.clone()),
            printed: match &log.stored {
                Some(stored) => stored.printed()?,
                None => None,
            },
        })
    }
}
