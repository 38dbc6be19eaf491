//! Fills a build folder of ours with what the user has compiled already.
//!
//! Their folder is only read. Cargo still decides what is up to date: a copy keeps its times, so
//! it is exactly as fresh as its original.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::units::{self, CARGO_LOCK, OutputIndex, Unit, UnitKind, Units};
use super::wrapper::{PLAN_VARIABLES, PROBED};
use crate::host::console::Console;
use crate::host::files::{self, copy, lock::Turn};
use crate::source::lockfile::Graph;

pub struct Reuse<'a> {
    graph: &'a Graph,
    /// The packages of which nothing is taken over.
    pub never: BTreeSet<String>,
    /// The packages whose code our wrapper must compile.
    pub wrapped: BTreeSet<String>,
}

/// What to do in one profile's folder. Units go by their fingerprint's path.
#[derive(Default)]
struct Work {
    forget: Vec<PathBuf>,
    take: Vec<PathBuf>,
}

impl<'a> Reuse<'a> {
    /// Takes only packages from a registry or from git. A package at a path may be built from
    /// another copy of its source here, which cargo would not notice.
    pub fn of_published(graph: &'a Graph) -> Self {
        Self {
            graph,
            never: graph.local.clone(),
            wrapped: BTreeSet::new(),
        }
    }

    pub fn fill(&self, theirs: &Path, ours: &Path, console: &Console) -> Result<()> {
        let mut profiles = BTreeSet::from_iter(units::profiles(theirs));
        profiles.extend(units::profiles(ours));
        for profile in profiles {
            let their_profile = theirs.join(&profile);
            let their_units = self.units(&their_profile).unwrap_or_else(|| {
                super::warn_once(
                    &ours.join("unknown-layout"),
                    "this cargo lays out its builds in a way that we cannot read, so the \
                     dependencies are compiled once more",
                    console,
                );
                Units::new()
            });
            self.fill_profile(&their_profile, &their_units, &ours.join(profile), console)?;
        }
        Ok(())
    }

    fn fill_profile(
        &self,
        theirs: &Path,
        their_units: &Units,
        ours: &Path,
        console: &Console,
    ) -> Result<()> {
        let Work { forget, take } = self.work(their_units, ours);
        if forget.is_empty() && take.is_empty() {
            return Ok(());
        }
        files::create_folder(ours)?;
        let _turn = Turn::wait(&ours.join(CARGO_LOCK), &|| {
            console.status("Blocking", "waiting for file lock on build directory");
        })?;
        // The holder of the lock may have built more.
        let Work { forget, take } = self.work(their_units, ours);
        for fingerprint in forget {
            files::delete(&ours.join(fingerprint))?;
        }
        // These go first, so that no script is ever taken for done without them.
        let is_script_run = |path: &PathBuf| their_units[path].kind == UnitKind::ScriptRun;
        if take.iter().any(is_script_run) {
            for file in units::left_by_scripts(theirs) {
                files::create_folder(&ours.join(&file).with_file_name(""))?;
                let _ = copy::keeping_times(&theirs.join(&file), &ours.join(file), &|_| false);
            }
        }
        let index = OutputIndex::of(theirs);
        for fingerprint in take {
            let unit = &their_units[&fingerprint];
            // What cannot be copied gets compiled.
            let _ = copy_unit(unit, &fingerprint, &index.outputs(unit), theirs, ours);
        }
        Ok(())
    }

    fn work(&self, theirs: &Units, our_profile: &Path) -> Work {
        let mut ours = self.units(our_profile).unwrap_or_default();
        let depends_on = |path: &Path, text| units::depends_on(&our_profile.join(path), text);
        let differs = |path: &Path, unit: &Unit| {
            let original = theirs.get(path);
            unit.is_compiled_code() && original.is_some_and(|it| it.finished != unit.finished)
        };

        // A package that has lost its probes goes back to the user's build, with all above it.
        let mut released = BTreeSet::new();
        for (path, unit) in &ours {
            let is_wrapped = self.wrapped.contains(&unit.package);
            if !is_wrapped && differs(path, unit) && depends_on(path, PROBED) {
                released.insert(unit.package.clone());
            }
        }
        released.extend(self.graph.resting_on(&released));

        let mut work = Work::default();
        for (path, unit) in &ours {
            // Only a unit that the wrapper compiled is done again when its plan changes.
            let escapes_plan =
                || self.wrapped.contains(&unit.package) && !depends_on(path, PLAN_VARIABLES);
            if unit.is_compiled_code() && (released.contains(&unit.package) || escapes_plan()) {
                work.forget.push(path.clone());
            }
        }
        ours.retain(|path, _| !work.forget.contains(path));

        // A library is bound to the very files that it was compiled against. So where we have our
        // own build of a package, none of the user's libraries above it will do.
        let own = ours.iter().filter(|(path, unit)| differs(path, unit));
        let own = own.map(|(_, unit)| &unit.package);
        let mut unfit = self
            .graph
            .resting_on(own.chain(&self.wrapped).chain(&self.never));
        unfit.extend(self.wrapped.iter().cloned());
        for (path, unit) in theirs {
            let fits = match unit.kind {
                UnitKind::Library => !unfit.contains(&unit.package),
                UnitKind::Script | UnitKind::ScriptRun => true,
                UnitKind::Other => false,
            };
            if fits && !self.never.contains(&unit.package) && !ours.contains_key(path) {
                work.take.push(path.clone());
            }
        }
        work
    }

    fn units(&self, profile: &Path) -> Option<Units> {
        let is_wanted = |package: &str| self.graph.has(package) || self.wrapped.contains(package);
        units::read(profile, &is_wanted)
    }
}

/// The fingerprint is read first and put in place last. So whether we are killed, or the user's
/// cargo is at work on the unit, it never vouches for outputs that are missing or older.
fn copy_unit(
    unit: &Unit,
    fingerprint: &Path,
    outputs: &[PathBuf],
    theirs: &Path,
    ours: &Path,
) -> Result<()> {
    if outputs.is_empty() {
        return Ok(());
    }
    let staged = ours.join("staged-fingerprint");
    copy::keeping_times(&theirs.join(fingerprint), &staged, &|_| false)?;
    for output in outputs {
        let may_share = |file: &Path| unit.is_never_rewritten(file);
        files::create_folder(&ours.join(output).with_file_name(""))?;
        copy::keeping_times(&theirs.join(output), &ours.join(output), &may_share)?;
    }
    let place = ours.join(fingerprint);
    files::delete(&place)?;
    files::create_folder(&place.with_file_name(""))?;
    files::rename(&staged, &place)
}
