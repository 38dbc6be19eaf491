//! The probes that one `add` places: which functions get one, the files that result, and whose
//! fault an error is.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::insert::{self, Detail, Slot, Spelling};
use super::select::Id;
use crate::source::edit::Change;
use crate::source::find::{self, Names};
use crate::source::outline::SourceFile;

/// A selected function that gets no probe, and why.
pub type LeftOut = (Id, &'static str);

/// How a package reaches the runtime.
pub struct Link {
    /// The runtime's name in its source.
    pub krate: String,
    pub is_2015: bool,
    /// It depends on another crate named `probe`.
    pub has_probe_dependency: bool,
}

pub struct Draft<'a> {
    pub files: &'a [SourceFile],
    /// In the order of their ids. Elsewhere a probe is an index into this, and `forms` gives a form
    /// for each.
    pub probes: Vec<(Id, Slot)>,
    /// The functions that turned out to need no probe, and why.
    pub passed_over: Vec<LeftOut>,
    names: Names,
}

impl<'a> Draft<'a> {
    /// `links` has every member.
    pub fn new(
        files: &'a [SourceFile],
        chosen: &BTreeSet<Id>,
        links: &BTreeMap<String, Link>,
        detail: Detail,
    ) -> Self {
        let packages_where = |holds: fn(&SourceFile) -> bool| -> HashSet<&String> {
            files
                .iter()
                .filter(|file| holds(file))
                .flat_map(|file| &file.mounts)
                .map(|mount| &mount.package)
                .collect()
        };
        let own_probe = packages_where(|file| file.outline.has_own_probe);
        let blind_imports = packages_where(|file| file.outline.imports_blindly);
        let hidden_name = packages_where(|file| file.outline.hides_crate_name);
        let renames: BTreeSet<_> = links.values().map(|link| link.krate.clone()).collect();
        let names = Names {
            renames: renames.into_iter().collect(),
            ..Names::default()
        };
        let chosen: Vec<_> = chosen.iter().copied().collect();
        let slots = chosen
            .par_chunk_by(|a, b| a.file == b.file)
            .flat_map_iter(|ids| {
                let file = &files[ids[0].file];
                let package = &file.mounts[0].package;
                let link = &links[package];
                let spelling = Spelling {
                    krate: link.krate.clone(),
                    absolute: hidden_name.contains(package) && !link.is_2015,
                    own_probe: own_probe.contains(package) || link.has_probe_dependency,
                    blind_imports: blind_imports.contains(package),
                };
                let probes = find::find(&file.text, &names).probes;
                let slot = |id: &Id| {
                    (
                        *id,
                        Slot::of(file, id.in_files(files).1, &probes, &spelling, detail),
                    )
                };
                ids.iter().map(slot).collect::<Vec<_>>()
            });
        let slots: Vec<_> = slots.collect();
        let mut draft = Self {
            files,
            probes: Vec::new(),
            passed_over: Vec::new(),
            names,
        };
        for (id, slot) in slots {
            match slot {
                Ok(slot) => draft.probes.push((id, slot)),
                Err(why) => draft.passed_over.push((id, why)),
            }
        }
        draft
    }

    /// A file from which `strip` could not take these probes exactly.
    pub fn unsafe_file(&self) -> Option<&'a SourceFile> {
        let by_file = self
            .probes
            .par_chunk_by(|a, b| a.0.file == b.0.file)
            .map(|probes| (&self.files[probes[0].0.file], probes));
        let is_unsafe = |(file, probes): &(&SourceFile, &[(Id, Slot)])| {
            !insert::strips_cleanly(&file.text, &self.names, probes.iter().map(|(_, slot)| slot))
        };
        by_file.find_first(is_unsafe).map(|(file, _)| file)
    }

    /// The packages that compile a probed file, and so need the runtime.
    pub fn packages(&self) -> Vec<String> {
        let ids = self
            .probes
            .iter()
            .map(|(id, _)| id)
            .chain(self.passed_over.iter().map(|(id, _)| id));
        let mounts = ids.flat_map(|id| &self.files[id.file].mounts);
        mounts
            .map(|mount| &mount.package)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .cloned()
            .collect()
    }

    pub fn strongest(&self) -> Vec<usize> {
        vec![0; self.probes.len()]
    }

    pub fn weakest(&self) -> Vec<usize> {
        self.probes
            .iter()
            .map(|(_, slot)| slot.forms.len() - 1)
            .collect()
    }

    /// Whether these forms withdraw every probe, and no other was found.
    pub fn is_empty_in(&self, forms: &[usize]) -> bool {
        self.passed_over.is_empty()
            && !self
                .probes
                .iter()
                .zip(forms)
                .any(|((_, slot), &form)| slot.forms[form].is_probe())
    }

    /// The changes from one set of forms to another. `None` is the source as we found it.
    pub fn changes(&self, from: Option<&[usize]>, to: Option<&[usize]>) -> Vec<Change> {
        let by_file = self
            .probes
            .par_chunk_by(|a, b| a.0.file == b.0.file)
            .filter_map(|probes| {
                let (file, first) = (
                    &self.files[probes[0].0.file],
                    self.probes.partition_point(|(id, _)| *id < probes[0].0),
                );
                let text = |forms: Option<&[usize]>| {
                    let forms = forms.map_or(&[][..], |forms| &forms[first..]);
                    insert::render(
                        &file.text,
                        probes
                            .iter()
                            .map(|(_, slot)| slot)
                            .zip(forms.iter().copied()),
                    )
                };
                Change::rewrite(&file.path, &text(from), text(to))
            });
        by_file.collect()
    }

    /// The probe of the innermost function that holds this offset of a file, as written with these
    /// forms.
    pub fn probe_at(&self, (path, offset): &(PathBuf, usize), forms: &[usize]) -> Option<usize> {
        let file = self.files.iter().position(|file| file.path == *path)?;
        let probes = self.probes.partition_point(|(id, _)| id.file < file)
            ..self.probes.partition_point(|(id, _)| id.file <= file);
        let mut original = *offset;
        for probe in probes.clone() {
            let (start, growth) = self.probes[probe].1.growth(forms[probe]);
            if original > start {
                original = original.saturating_add_signed(-growth).max(start);
            }
        }
        probes.rev().find(|&probe| {
            self.probes[probe]
                .0
                .in_files(self.files)
                .1
                .range
                .contains(&original)
        })
    }

    /// The probes on `async fn`s.
    pub fn async_probes(&self) -> Vec<usize> {
        (0..self.probes.len())
            .filter(|&probe| self.probes[probe].0.in_files(self.files).1.is_async)
            .collect()
    }
}
