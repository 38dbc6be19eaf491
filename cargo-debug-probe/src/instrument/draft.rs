//! The probes for a selection, and the source text that results. It reads and writes no file.
//!
//! A probe is known by its index in [`Draft::probes`]. A list of `forms` gives, for each probe, the
//! index of one of its slot's forms, where 0 is the strongest. After those it has an entry for each
//! of the [`Draft::parts`], which is [`DROPPED`] or 0.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::Detail;
use super::part::{Additions, Part, Place};
use super::select::{FunctionId, Selected};
use super::skip::SkipReason;
use super::slot::Slot;
use super::spelling::Spellings;
use crate::source::edit::{Change, Splice, offset_before, splice};
use crate::source::find::{self, Names};
use crate::source::locals;
use crate::source::outline::SourceFile;
use crate::source::remove::{self, Staying};
use crate::source::sites::Depth;

const DROPPED: usize = 1;

pub struct Draft<'a> {
    pub files: &'a [SourceFile],
    /// In source order.
    pub probes: Vec<DraftProbe>,
    pub parts: Vec<Part>,
    /// The functions that were to get a probe, and turned out to need none.
    pub passed_over: Vec<(FunctionId, SkipReason)>,
    /// The names by which probes are recognised in this workspace.
    names: Names,
}

pub struct DraftProbe {
    pub id: FunctionId,
    pub slot: Slot,
}

impl<'a> Draft<'a> {
    /// It needs threads with room to parse.
    pub fn new(
        files: &'a [SourceFile],
        spellings: &Spellings,
        selected: &[Selected],
        detail: Detail,
    ) -> Self {
        let renames: BTreeSet<_> = spellings.values().map(|it| it.krate.clone()).collect();
        let names = Names {
            renames: renames.into_iter().collect(),
            ..Names::default()
        };
        let wanted: Vec<_> = selected
            .iter()
            .filter(|function| function.skip.is_none())
            .map(|function| function.id)
            .collect();
        let slots_in_one_file = |ids: &[FunctionId]| -> Vec<Result<Slot, SkipReason>> {
            let file = ids[0].file(files);
            let spelling = &spellings[file.package()];
            let probes = find::find(&file.text, &names).probes;
            ids.iter()
                .map(|id| Slot::of(&file.text, id.function(files), &probes, spelling, detail))
                .collect()
        };
        let by_file: Vec<_> = wanted.chunk_by(|a, b| a.file == b.file).collect();
        let slots: Vec<_> = by_file.into_par_iter().map(slots_in_one_file).collect();

        let mut draft = Self {
            files,
            probes: Vec::new(),
            parts: Vec::new(),
            passed_over: Vec::new(),
            names,
        };
        for (id, slot) in wanted.into_iter().zip(slots.into_iter().flatten()) {
            match slot {
                Ok(slot) => draft.probes.push(DraftProbe { id, slot }),
                Err(reason) => draft.passed_over.push((id, reason)),
            }
        }
        draft.parts = draft.sites();
        draft
    }

    /// It is an error if a watch has no place, and the parts after it are then missing.
    pub fn add(&mut self, file: usize, additions: &Additions, spellings: &Spellings) -> Result<()> {
        let source = &self.files[file];
        let spelling = &spellings[source.package()];
        let types = source.outline.types.iter();
        let wanted = types.filter(|item| additions.types.contains(&item.name));
        (self.parts).extend(wanted.map(|item| Part::derive(file, item, spelling)));
        for watch in &additions.watches {
            let offset = watch.offset_in(source)?;
            let line = source.text[offset..].lines().next().unwrap_or_default();
            if !line.contains(&watch.statement(&spelling.path())) {
                self.parts.push(Part::watch(file, watch, offset, spelling));
            }
        }
        Ok(())
    }

    /// The parts that these forms leave out, each with its index in them. A site is not among them
    /// if its whole function has lost `locals`.
    pub fn dropped_parts(&self, forms: &[usize]) -> impl Iterator<Item = (usize, &Part)> {
        let parts = (self.probes.len()..).zip(&self.parts);
        parts.filter(|(index, part)| forms[*index] == DROPPED && self.has_room_for(part, forms))
    }

    /// Whether every selected function was left out beforehand.
    pub fn is_empty(&self) -> bool {
        self.probes.is_empty() && self.passed_over.is_empty()
    }

    /// The packages that compile a probed file, and so need the runtime.
    pub fn packages(&self) -> Vec<String> {
        let probed = self.probes.iter().map(|probe| probe.id);
        let passed_over = self.passed_over.iter().map(|(id, _)| *id);
        let mut packages = BTreeSet::new();
        for id in probed.chain(passed_over) {
            packages.extend(
                id.file(self.files)
                    .mounts
                    .iter()
                    .map(|mount| &mount.package),
            );
        }
        packages.into_iter().cloned().collect()
    }

    pub fn strongest(&self) -> Vec<usize> {
        vec![0; self.probes.len() + self.parts.len()]
    }

    pub fn weakest(&self) -> Vec<usize> {
        let probes = self.probes.iter();
        let probes = probes.map(|probe| probe.slot.forms.len() - 1);
        probes.chain(self.parts.iter().map(|_| DROPPED)).collect()
    }

    /// Whether any selected function still needs the runtime, with the probes in these forms.
    pub fn needs_runtime(&self, forms: &[usize]) -> bool {
        let mut probes = self.probes.iter().zip(forms);
        !self.passed_over.is_empty()
            || self.kept_parts(forms).next().is_some()
            || probes.any(|(probe, &form)| probe.slot.forms[form].is_probe())
    }

    /// The changes from one list of forms to another. `None` is the source as it was read.
    pub fn changes(&self, from: Option<&[usize]>, to: Option<&[usize]>) -> Vec<Change> {
        let mut changes = Vec::new();
        for file in self.probed_files() {
            let text = |forms: Option<&[usize]>| match forms {
                Some(forms) => self.text(file, forms),
                None => self.files[file].text.clone(),
            };
            changes.extend(Change::rewrite(
                &self.files[file].path,
                &text(from),
                text(to),
            ));
        }
        changes
    }

    /// The text of the file at this index, with its probes in these forms.
    pub fn text(&self, file: usize, forms: &[usize]) -> String {
        splice(&self.files[file].text, self.splices(file, forms))
    }

    /// The first file from which `strip` could not take these probes out exactly.
    pub fn unstrippable_file(&self) -> Option<&'a SourceFile> {
        let files = self.probed_files().into_par_iter();
        let file = files.find_first(|&file| !self.strips_cleanly(file))?;
        Some(&self.files[file])
    }

    /// The index of a file, and the offset in its original of one in its text with these forms.
    pub fn locate(&self, path: &Path, offset: usize, forms: &[usize]) -> Option<(usize, usize)> {
        let file = self.files.iter().position(|file| file.path == path)?;
        Some((file, offset_before(offset, self.splices(file, forms))))
    }

    /// The probe of the innermost function that holds an offset of the original.
    pub fn probe_at(&self, file: usize, offset: usize) -> Option<usize> {
        self.probes_in(file).rfind(|&probe| {
            let function = self.probes[probe].id.function(self.files);
            function.range.contains(&offset)
        })
    }

    /// The parts that these forms have at an offset of the original, by their index in the forms.
    pub fn parts_at(&self, file: usize, offset: usize, forms: &[usize]) -> Vec<usize> {
        let there = (self.kept_parts(forms)).filter(|(_, part)| part.is_at(file, offset));
        there.map(|(index, _)| index).collect()
    }

    /// The probes on `async fn`s.
    pub fn async_probes(&self) -> Vec<usize> {
        (0..self.probes.len())
            .filter(|&probe| self.probes[probe].id.function(self.files).is_async)
            .collect()
    }

    /// The indexes of the files that have a probe or a part.
    pub fn probed_files(&self) -> Vec<usize> {
        let with_probes = self.probes.iter().map(|probe| probe.id.file);
        let with_parts = self.parts.iter().map(|part| part.file);
        Vec::from_iter(with_probes.chain(with_parts).collect::<BTreeSet<_>>())
    }

    fn sites(&self) -> Vec<Part> {
        let sites_of = |(index, probe): (usize, &DraftProbe)| {
            let mut sites = Vec::new();
            if probe.slot.forms[0].depth == Depth::Locals {
                let id = probe.id;
                let found = locals::of(&id.file(self.files).text, id.function(self.files));
                let numbered = found.into_iter().enumerate();
                sites.extend(numbered.map(|(number, it)| Part::site(id.file, index, number, it)));
            }
            sites
        };
        let probes = self.probes.par_iter().enumerate();
        probes.flat_map_iter(sites_of).collect()
    }

    fn kept_parts(&self, forms: &[usize]) -> impl Iterator<Item = (usize, &Part)> {
        let parts = (self.probes.len()..).zip(&self.parts);
        parts.filter(|(index, part)| forms[*index] != DROPPED && self.has_room_for(part, forms))
    }

    fn has_room_for(&self, part: &Part, forms: &[usize]) -> bool {
        match part.place {
            Place::Site { probe, .. } => {
                self.probes[probe].slot.forms[forms[probe]].depth == Depth::Locals
            }
            Place::Derive(_) | Place::Watch(_) => true,
        }
    }

    fn splices(&self, file: usize, forms: &[usize]) -> Vec<Splice> {
        let mut dropped_sites = BTreeMap::<_, Vec<_>>::new();
        for (_, part) in self.dropped_parts(forms) {
            if let Place::Site { probe, number } = part.place {
                dropped_sites.entry(probe).or_default().push(number);
            }
        }
        let probes = self.probes_in(file).map(|probe| {
            let dropped = dropped_sites.get(&probe).map_or(&[][..], Vec::as_slice);
            self.probes[probe].slot.splice(forms[probe], dropped)
        });
        probes.chain(self.splices_of_parts(file, forms)).collect()
    }

    fn splices_of_parts(&self, file: usize, forms: &[usize]) -> impl Iterator<Item = Splice> {
        let parts = self.kept_parts(forms).map(|(_, part)| part);
        let in_file = parts.filter(move |part| part.file == file);
        in_file.filter_map(|part| part.splice().cloned())
    }

    fn probes_in(&self, file: usize) -> Range<usize> {
        let start = self.probes.partition_point(|probe| probe.id.file < file);
        let end = self.probes.partition_point(|probe| probe.id.file <= file);
        start..end
    }

    /// Whether `strip` would leave the same text with this file's probes as without them.
    fn strips_cleanly(&self, file: usize) -> bool {
        let strip = |text: &str| {
            let staying = Staying {
                force: true,
                ..Staying::default()
            };
            remove::remove(text, &find::find(text, &self.names), staying)
        };
        let splices: Vec<Splice> = self.probes[self.probes_in(file)]
            .iter()
            .filter(|probe| !probe.slot.adopts_macro)
            .map(|probe| probe.slot.splice(0, &[]))
            .chain(self.splices_of_parts(file, &self.strongest()))
            .collect();
        let original = &self.files[file].text;
        strip(&splice(original, splices)) == strip(original)
    }
}
