//! Makes cargo and the test harness name each test and program that they run, however quiet the
//! user has told them to be. Only those names show that two versions ran the same test.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::files::{self, platform};
use crate::runs::build::{build_step, runs_tests};
use crate::runs::test_output::Starts;
use crate::text::shell;

/// Stands in for cargo on the `PATH`, so that it also serves a cargo that a script starts. It
/// leaves any other subcommand alone, since a script may compare what its program prints. It notes
/// its folder and its arguments, since a script may hide what cargo says.
const SHIM: &str = r#"#!/bin/sh
printf '%s\0' "$PWD" cargo "$@" >"${0%/*}/../calls/$$"
for word; do
    case $word in
        test | t | nextest) break ;;
        -* | +*) ;;
        *) exec CARGO "$@" ;;
    esac
done
last=
for word; do
    shift
    case $last,$word in
        *,-q | *,--quiet) ;;
        *,-q?*) set -- "$@" "-${word#-q}" ;;
        *,--format=terse) ;;
        --format,terse) set -- "$@" pretty ;;
        *,--status-level=*) ;;
        --status-level,*) set -- "$@" pass ;;
        *) set -- "$@" "$word" ;;
    esac
    last=$word
done
CARGO_TERM_QUIET=false exec CARGO "$@"
"#;

/// The folder of the shim's notes, beside its own.
const CALLS: &str = "calls";

/// A cargo that the command started.
pub struct CargoCall {
    pub cwd: PathBuf,
    pub words: Vec<String>,
}

impl CargoCall {
    /// The calls that the shim below `home` has noted. Each is given once.
    pub fn take_all(home: &Path) -> Result<Vec<Self>> {
        let mut calls = Vec::new();
        for note in files::entries(&home.join(CALLS)) {
            let text = String::from_utf8_lossy(&fs_err::read(&note)?).into_owned();
            files::delete(&note)?;
            let mut words = text.split_terminator('\0').map(String::from);
            calls.extend(words.next().map(|cwd| Self {
                cwd: cwd.into(),
                words: words.collect(),
            }));
        }
        Ok(calls)
    }

    pub fn runs_tests(&self) -> bool {
        let only_builds_or_lists =
            |word: &String| ["--no-run", "--list", "list"].contains(&&**word);
        runs_tests(&self.words) && !self.words.iter().any(only_builds_or_lists)
    }
}

pub struct Loud {
    pub command: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
    pub starts: Starts,
}

impl Loud {
    /// The shim is written below `home`.
    pub fn new(command: &[String], home: &Path) -> Result<Self> {
        let starts = what_starts(command);
        let mut loud = Self {
            command: command.to_vec(),
            env: vec![("NEXTEST_STATUS_LEVEL".into(), "pass".into())],
            starts,
        };
        if starts != Starts::Unknown {
            let mut is_cargos = true;
            loud.command.retain(|word| {
                is_cargos &= word != "--" || starts == Starts::Tests;
                !(is_cargos && matches!(word.as_str(), "-q" | "--quiet"))
            });
            loud.env.push(("CARGO_TERM_QUIET".into(), "false".into()));
        }
        if cfg!(unix) {
            loud.env
                .extend(path_with_shim(home)?.map(|path| ("PATH".into(), path)));
        }
        Ok(loud)
    }
}

fn what_starts(command: &[String]) -> Starts {
    if build_step(command).is_none() {
        return Starts::Unknown;
    }
    let cargos_words = || command[1..].iter().take_while(|word| *word != "--");
    let subcommand = cargos_words().find(|word| !word.starts_with(['-', '+']));
    // In a cluster such as `-qr`, the `q` is not ours to take out.
    let stays_quiet = cargos_words().any(|word| word.starts_with("-q") && word != "-q");
    match subcommand.map(String::as_str) {
        Some("run" | "r") if !stays_quiet => Starts::Program,
        _ if runs_tests(command) => Starts::Tests,
        _ => Starts::Unknown,
    }
}

fn path_with_shim(home: &Path) -> Result<Option<OsString>> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<PathBuf> = std::env::split_paths(&path).collect();
    let mut candidates = folders.iter().map(|folder| folder.join("cargo"));
    let Some(cargo) = candidates.find(|cargo| cargo.is_absolute() && cargo.is_file()) else {
        return Ok(None);
    };
    let folder = home.join("bin");
    let shim = folder.join("cargo");
    let exec = format!("exec {}", shell::quoted(&cargo.to_string_lossy()));
    files::write_private(&shim, SHIM.replace("exec CARGO", &exec).as_bytes())?;
    platform::make_executable(&shim)?;
    files::create_folder(&home.join(CALLS))?;
    folders.insert(0, folder);
    Ok(std::env::join_paths(folders).ok())
}
