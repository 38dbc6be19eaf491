//! The probes for a selection, and the source text that results. It reads and writes no file.
//!
//! A probe is known by its index in [`Draft::probes`]. A list of `forms` gives, for each probe, the
//! index of one of its slot's forms, where 0 is the strongest.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::Detail;
use super::select::{FunctionId, Selected};
use super::skip::SkipReason;
use super::slot::Slot;
use super::spelling::Spellings;
use crate::source::edit::{Change, Splice, splice};
use crate::source::find::{self, Names};
use crate::source::outline::SourceFile;
use crate::source::remove::{self, Staying};

pub struct Draft<'a> {
    pub files: &'a [SourceFile],
    /// In source order.
    pub probes: Vec<DraftProbe>,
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
            passed_over: Vec::new(),
            names,
        };
        for (id, slot) in wanted.into_iter().zip(slots.into_iter().flatten()) {
            match slot {
                Ok(slot) => draft.probes.push(DraftProbe { id, slot }),
                Err(reason) => draft.passed_over.push((id, reason)),
            }
        }
        draft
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
        vec![0; self.probes.len()]
    }

    pub fn weakest(&self) -> Vec<usize> {
        let probes = self.probes.iter();
        probes.map(|probe| probe.slot.forms.len() - 1).collect()
    }

    /// Whether any selected function still needs the runtime, with the probes in these forms.
    pub fn needs_runtime(&self, forms: &[usize]) -> bool {
        let mut probes = self.probes.iter().zip(forms);
        !self.passed_over.is_empty()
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
        let splices = self
            .probes_in(file)
            .map(|probe| self.probes[probe].slot.splice(forms[probe]));
        splice(&self.files[file].text, splices.collect())
    }

    /// The first file from which `strip` could not take these probes out exactly.
    pub fn unstrippable_file(&self) -> Option<&'a SourceFile> {
        let files = self.probed_files().into_par_iter();
        let file = files.find_first(|&file| !self.strips_cleanly(file))?;
        Some(&self.files[file])
    }

    /// The probe of the innermost function that holds this offset of a file, as written with these
    /// forms.
    pub fn probe_at(&self, path: &Path, mut offset: usize, forms: &[usize]) -> Option<usize> {
        let file = self.files.iter().position(|file| file.path == path)?;
        for probe in self.probes_in(file) {
            offset = self.probes[probe].slot.offset_without(forms[probe], offset);
        }
        self.probes_in(file).rfind(|&probe| {
            let function = self.probes[probe].id.function(self.files);
            function.range.contains(&offset)
        })
    }

    /// The probes on `async fn`s.
    pub fn async_probes(&self) -> Vec<usize> {
        (0..self.probes.len())
            .filter(|&probe| self.probes[probe].id.function(self.files).is_async)
            .collect()
    }

    /// The indexes of the files that have a probe.
    pub fn probed_files(&self) -> Vec<usize> {
        let mut files: Vec<_> = self.probes.iter().map(|probe| probe.id.file).collect();
        files.dedup();
        files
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
            .map(|probe| probe.slot.splice(0))
            .collect();
        let original = &self.files[file].text;
        strip(&splice(original, splices)) == strip(original)
    }
}
