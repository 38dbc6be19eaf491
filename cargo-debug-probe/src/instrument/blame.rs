//! Reads a compiler error: which probes it points at, or whether no weaker probe could mend it.

use anyhow::Result;

use super::draft::Draft;
use super::settle::Fault;
use crate::exit::problem;
use crate::host::rustc::BuildError;
use crate::source::outline::RUNTIME;

/// What rustc says of a chain of futures that our wrappers have made too deep. Not all of these
/// errors have a code.
const TOO_DEEP: [&str; 3] = ["recursion limit", "overflow evaluating", "depth limit"];
/// A lang item, such as the panic handler, is defined twice.
const DUPLICATE_LANG_ITEM: &str = "E0152";

/// `forms` are those that the failed build had.
pub fn fault(error: &BuildError, draft: &Draft, forms: &[usize]) -> Fault {
    let is_shared = TOO_DEEP.iter().any(|words| error.message.contains(words));
    let mut functions = Vec::new();
    let mut parts = Vec::new();
    for place in &error.places {
        if let Some((file, offset)) = draft.locate(&place.path, place.offset, forms) {
            functions.extend(draft.probe_at(file, offset));
            // An error may also quote the token that an innocent site stands for.
            let there = draft.parts_at(file, offset, forms).into_iter();
            parts.extend(there.map(|part| (!place.is_generated, part)));
        }
    }
    parts.sort_by_key(|(is_quoted, _)| *is_quoted);
    let within = functions.first().copied();
    let suspects: Vec<_> = match is_shared {
        true => draft.async_probes(),
        false => parts.iter().map(|(_, it)| *it).chain(functions).collect(),
    };
    let at = match &error.at {
        Some(at) => format!("{at}: "),
        None => String::new(),
    };
    // One line may have several sites, each with the same error.
    let first_part = parts.first().map(|(_, part)| part);
    Fault {
        // A message may spell out a type that a probe changes, so a code is the steadier name.
        key: format!(
            "{at}{} {first_part:?}",
            error.code.as_ref().unwrap_or(&error.message)
        ),
        message: format!("{at}{}", error.message),
        within: if is_shared {
            suspects.first().copied()
        } else {
            within
        },
        suspects,
        is_shared,
    }
}

/// Fails for an error that comes from linking the runtime at all.
pub fn refuse_if_caused_by_runtime(error: &BuildError) -> Result<()> {
    let message = &error.message;
    match error.code.as_deref() {
        _ if is_runtime_unused(error) => Err(problem(
            format!(
                "this package denies `unused_crate_dependencies`, and a target has no probe: \
                 {message}"
            ),
            "select a function in that target too, or allow the lint while you debug",
        )),
        Some(DUPLICATE_LANG_ITEM) => Err(problem(
            format!("probes link `std`, and this crate replaces a part of it: {message}"),
            "probe a library that it uses instead, and reproduce the bug in that library's tests \
             on the host",
        )),
        _ => Ok(()),
    }
}

/// Whether the crate denies unused dependencies, and compiles no probe.
pub fn is_runtime_unused(error: &BuildError) -> bool {
    error.code.as_deref() == Some("unused_crate_dependencies") && error.message.contains(RUNTIME)
}
