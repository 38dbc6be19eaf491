//! One compilation, in the process that cargo has started in place of the compiler.
//!
//! Whatever goes wrong with the probes, the crate is then compiled as cargo asked. So a probe never
//! fails a build, and the user's own errors are those of their own files.

use std::path::Path;

use anyhow::{Result, bail};

use super::crate_plan::{CratePlan, sources_id};
use super::mirror::{Mirror, real_folder_of};
use crate::builds::dep_info::DepInfo;
use crate::builds::prebuilt::{Cache, Prebuilt};
use crate::builds::stand_in::StandIn;
use crate::builds::wrapper::{BUILD_ID, WORKSPACE, plan_variable};
use crate::builds::wrapper::{Orders, Recording, Report, WeakProbe};
use crate::host::cargo::modules::{self, real_path};
use crate::host::process::Status;
use crate::host::rustc::{BuildError, Compiled, Invocation, SourcePlace};
use crate::instrument::attribute::Form;
use crate::instrument::blame;
use crate::instrument::draft::Draft;
use crate::instrument::settle::{Fault, Settled, settle};
use crate::source::sites::Depth;

/// Gives the compiler's status. What it printed has been passed on.
pub fn compile(orders: &Orders) -> Result<Status> {
    let call = orders.call()?;
    let root = call.root().and_then(real_path);
    let Some(root) = root.filter(|_| orders.owns_outputs_of(&call)) else {
        return call.run();
    };
    orders.note_call();
    let stand_in = StandIn::for_call(&call, orders).and_then(|it| it.compile(&call, orders).ok());
    let status = match (stand_in, orders.plan::<CratePlan>(&root)?) {
        (Some(compiled), _) => compiled.pass_on()?,
        // What is only checked never runs.
        (None, Some(plan)) if call.emits("link") => {
            modules::parsers()?.install(|| with_probes(orders, &call, &root, &plan))?
        }
        (None, _) => call.run()?,
    };
    if status.success() {
        DepInfo::edit(&call, |list| {
            list.add_variable(&plan_variable(&root));
            if call.root().is_some_and(Path::is_relative) {
                list.add_variable(WORKSPACE);
            }
        })?;
    }
    Ok(status)
}

fn with_probes(
    orders: &Orders,
    call: &Invocation,
    root: &Path,
    plan: &CratePlan,
) -> Result<Status> {
    let files = plan.read_files();
    let draft = plan.draft(&files);
    let mut report = Report {
        sources: sources_id(&files),
        only_for: None,
        weakened: Vec::new(),
        dropped: Vec::new(),
    };
    let attempts = Attempts::prepare(orders, call, plan, &draft);
    let status = match attempts.and_then(|attempts| attempts.finish(&mut report)) {
        Ok(compiled) => compiled.pass_on()?,
        Err(error) => {
            let status = call.run()?;
            if status.success() {
                // The cause may be gone by the next build, which therefore tries again.
                DepInfo::edit(call, |list| list.add_variable(BUILD_ID))?;
                report.only_for = Some(orders.plan_folder.clone());
                let cause = format!("{error:#}");
                let lost = |probe| weak_probe(plan, &draft, probe, &Form::withdrawn(), &cause);
                report.weakened = (0..draft.probes.len()).map(lost).collect();
            }
            status
        }
    };
    if status.success() {
        orders.report(root, call, &report)?;
    }
    Ok(status)
}

/// Compiles a crate's mirror, with its probes in one form after another.
struct Attempts<'a> {
    original: &'a Invocation,
    plan: &'a CratePlan,
    draft: &'a Draft<'a>,
    mirror: Mirror,
    /// `None` where the manifest gives the crate a runtime.
    runtime: Option<Prebuilt>,
    /// The forms of the newest attempt, and how it went.
    last: Option<(Vec<usize>, Compiled)>,
}

impl<'a> Attempts<'a> {
    fn prepare(
        orders: &Orders,
        call: &'a Invocation,
        plan: &'a CratePlan,
        draft: &'a Draft<'a>,
    ) -> Result<Self> {
        let ours = format!("{}=", plan.spelling.krate);
        let runtime = if call.values("--extern").any(|it| it.starts_with(&ours)) {
            None
        } else {
            Some(Cache::for_call(call)?.runtime_for(call, orders.sight())?)
        };
        Ok(Self {
            original: call,
            plan,
            draft,
            mirror: Mirror::create(orders.work_folder(call), &plan.extent, &probed_paths(draft))?,
            runtime,
            last: None,
        })
    }

    /// Leaves the outputs of the strongest probes that compile, and reports the others.
    fn finish(mut self, report: &mut Report) -> Result<Compiled> {
        let draft = self.draft;
        let weakest = draft.weakest();
        let settled = settle(&weakest, &mut |forms| {
            let faults = self.faults(forms)?;
            match faults.first() {
                Some(fault) if forms == weakest => bail!("{}", fault.message),
                _ => Ok(faults),
            }
        })?;
        let compiled = match self.last.take() {
            Some((forms, compiled)) if forms == settled.forms => compiled,
            _ => self.compile(&settled.forms)?,
        };
        let compiled = compiled.into_success()?;

        let mut weakened = self.weakened(&settled);
        DepInfo::edit(self.original, |list| {
            weakened.extend(self.bypassed(list));
            self.mirror.restore_paths(list);
            if let Some(prebuilt) = &self.runtime {
                list.add_file(&prebuilt.runtime);
            }
        })?;
        report.weakened = weakened;
        for (index, part) in draft.dropped_parts(&settled.forms) {
            let path = &self.plan.files[part.file].shown;
            report
                .dropped
                .push(part.dropped(path, settled.cause(index)));
        }
        Ok(compiled)
    }

    fn faults(&mut self, forms: &[usize]) -> Result<Vec<Fault>> {
        let mut compiled = self.compile(forms)?;
        if self.errors(&compiled).iter().any(blame::is_runtime_unused) {
            // `cfg` has left out every probe.
            self.runtime = None;
            compiled = self.compile(forms)?;
        }
        let mut faults = Vec::new();
        for error in self.errors(&compiled) {
            blame::refuse_if_caused_by_runtime(&error)?;
            faults.push(blame::fault(&error, self.draft, forms));
        }
        self.last = Some((forms.to_vec(), compiled));
        Ok(faults)
    }

    fn compile(&self, forms: &[usize]) -> Result<Compiled> {
        for file in self.draft.probed_files() {
            let text = self.draft.text(file, forms);
            self.mirror.write(&self.draft.files[file].path, &text)?;
        }
        let mut call = self.mirror.redirect(self.original)?;
        if self.plan.is_throwaway {
            call.remove_setting("debuginfo");
            call.remove_setting("incremental");
        }
        if let Some(prebuilt) = &self.runtime
            && self.draft.needs_runtime(forms)
        {
            prebuilt.link_into(&mut call, &self.plan.spelling.krate)?;
        }
        call.run_quietly()
    }

    fn errors(&self, compiled: &Compiled) -> Vec<BuildError> {
        compiled.errors(&|name| {
            let root = self.original.root()?;
            let shown_folder = self.original.shown(root.parent()?);
            let below = Path::new(name).strip_prefix(shown_folder).ok()?;
            let path = real_path(&real_folder_of(root).ok()?.join(below))?;
            let shown = self.plan.shown(&path).unwrap_or(name).to_owned();
            Some(SourcePlace { path, shown })
        })
    }

    fn weakened(&self, settled: &Settled) -> Vec<WeakProbe> {
        let mut weakened = Vec::new();
        let forms = settled.forms.iter().take(self.draft.probes.len());
        for (probe, &form) in forms.enumerate().filter(|(_, form)| **form > 0) {
            let form = &self.draft.probes[probe].slot.forms[form];
            let cause = settled.cause(probe);
            weakened.push(weak_probe(self.plan, self.draft, probe, form, cause));
        }
        weakened
    }

    /// The probes in files that the compiler read only in the original.
    fn bypassed(&self, list: &DepInfo) -> Vec<WeakProbe> {
        let draft = self.draft;
        let files = self.mirror.bypassed(&probed_paths(draft), list);
        let cause = "the crate names this file by an absolute path";
        (0..draft.probes.len())
            .filter(|&probe| files.contains(&&*draft.probes[probe].id.file(draft.files).path))
            .map(|probe| weak_probe(self.plan, draft, probe, &Form::withdrawn(), cause))
            .collect()
    }
}

fn probed_paths<'a>(draft: &Draft<'a>) -> Vec<&'a Path> {
    let files = draft.probed_files().into_iter();
    files.map(|file| draft.files[file].path.as_path()).collect()
}

fn weak_probe(
    plan: &CratePlan,
    draft: &Draft,
    probe: usize,
    form: &Form,
    cause: &str,
) -> WeakProbe {
    let id = draft.probes[probe].id;
    let line = id.function(draft.files).line;
    WeakProbe {
        function: id.name(draft.files),
        at: format!("{}:{line}", plan.files[id.file].shown),
        records: match form.depth {
            _ if !form.is_probe() => Recording::Nothing,
            Depth::Calls => Recording::Calls,
            Depth::Branches => Recording::Branches,
            Depth::Locals => Recording::Locals,
        },
        lacks: form.lacks.to_owned(),
        cause: cause.to_owned(),
    }
}
