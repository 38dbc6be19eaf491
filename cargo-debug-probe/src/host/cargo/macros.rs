//! Builds a proc-macro package of our own, apart from the user's settings.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, anyhow};
use cargo_metadata::Message;

use super::{complaint, config, program, run};
use crate::host::rustc::Compiler;
use crate::host::workspace::here;

/// Gives the library that cargo built from the package in this folder.
///
/// It takes what is on the disk before it asks the network. Where the user is, cargo may know of a
/// mirror; but it may also be held to vendored sources there, which lack what we need.
pub fn build(package: &Path, compiler: &Compiler, offline: bool) -> Result<PathBuf> {
    let target_dir = package.join("target");
    let rustc = compiler.path();
    let mut last_complaint = String::new();
    let modes: &[bool] = if offline { &[true] } else { &[true, false] };
    for &offline in modes {
        for cwd in [&here()?, package] {
            let output = run(program("CARGO", "cargo")
                .args(["build", "--release", "--color", "never"])
                .args(["--message-format", "json-render-diagnostics"])
                .args(offline.then_some("--offline"))
                .arg("--manifest-path")
                .arg(package.join("Cargo.toml"))
                .current_dir(cwd)
                .env("RUSTC", &rustc)
                .env("RUSTC_WRAPPER", "")
                .env("RUSTC_WORKSPACE_WRAPPER", "")
                .env("CARGO_ENCODED_RUSTFLAGS", "")
                .env("CARGO_TARGET_DIR", &target_dir)
                .env("CARGO_BUILD_BUILD_DIR", &target_dir)
                .env(config::LOCKFILE_VARIABLE, package.join("Cargo.lock"))
                .stdin(Stdio::null()))?;
            match library_in(&output.stdout) {
                Some(library) if output.status.success() => return Ok(library),
                _ => last_complaint = complaint(&output),
            }
        }
    }
    Err(anyhow!("\n{last_complaint}"))
}

fn library_in(messages: &[u8]) -> Option<PathBuf> {
    Message::parse_stream(messages).find_map(|message| match message {
        Ok(Message::CompilerArtifact(built)) if built.target.is_proc_macro() => {
            Some(built.filenames.into_iter().next()?.into())
        }
        _ => None,
    })
}
