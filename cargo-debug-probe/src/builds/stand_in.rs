//! Where a manifest names the runtime, gives cargo the prebuilt one instead of compiling it again.
//!
//! That spares the wait for `syn`. It also keeps a program to one runtime, where some of its probes
//! are in the source and others are inserted at build time.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use anyhow::Result;

use super::dep_info::DepInfo;
use super::prebuilt::Cache;
use super::wrapper::{DEEP, Orders, UNNEEDED};
use crate::host::files;
use crate::host::rustc::{Compiled, Invocation};
use crate::source::manifest::{MACROS, PACKAGE};

const SYN: &str = "syn";

#[derive(Clone, Copy)]
pub enum StandIn {
    /// A crate that passes on all of the prebuilt runtime.
    Runtime,
    /// A copy of the prebuilt macros.
    Macros,
    /// An empty crate, since only the macros would have used it.
    Syn,
}

impl StandIn {
    /// The one that can take the place of the library which this call compiles.
    pub fn for_call(call: &Invocation, orders: &Orders) -> Option<Self> {
        let has_feature = |name: &str| {
            let setting = format!("feature=\"{name}\"");
            call.values("--cfg").any(|found| found == setting)
        };
        let uses_macros = || {
            let mut libraries = call.values("--extern");
            libraries.any(|library| library.starts_with("debug_probe_macros="))
        };
        let mut kinds = call.values("--crate-type");
        // `__cli` asks for more than the prebuilt libraries have.
        if !kinds.any(|kind| kind == "lib" || kind == "proc-macro") || has_feature("__cli") {
            return None;
        }
        match std::env::var("CARGO_PKG_NAME").ok()?.as_str() {
            PACKAGE if uses_macros() => Some(Self::Runtime),
            MACROS => Some(Self::Macros),
            // The macros ask for neither feature, so another user has come since we read the lock.
            SYN if has_feature("default") || has_feature("derive") => None,
            SYN if orders.is_unneeded_package() => Some(Self::Syn),
            _ => None,
        }
    }

    /// It is an error if the cache cannot serve this compiler and target.
    pub fn compile(self, call: &Invocation, orders: &Orders) -> Result<Compiled> {
        let cache = Cache::for_call(call)?;
        let mut call = call.clone();
        let (source, library) = match self {
            Self::Runtime => {
                let prebuilt = cache.runtime_for(&call, orders.sight())?;
                prebuilt.link_into(&mut call, "prebuilt")?;
                ("pub use prebuilt::*;", prebuilt.runtime)
            }
            Self::Macros | Self::Syn => ("", cache.macros()?),
        };
        let root = orders.work_folder(&call).join("lib.rs");
        if files::read_if_present(&root)?.as_deref() != Some(source.as_bytes()) {
            files::write_private(&root, source.as_bytes())?;
        }
        call.set_root(&root);
        if call.values("--cap-lints").next().is_none() {
            call.push("--cap-lints", "allow");
        }
        let compiled = call.run_quietly()?.into_success()?;
        if let Self::Macros = self {
            let output = call.output(DLL_PREFIX, DLL_SUFFIX);
            files::write_private(&output, &fs_err::read(&library)?)?;
        }
        DepInfo::edit(&call, |list| {
            list.add_file(&library);
            list.add_variable(UNNEEDED);
            list.add_variable(DEEP);
        })?;
        Ok(compiled)
    }
}
