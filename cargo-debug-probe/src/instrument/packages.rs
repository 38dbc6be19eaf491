//! What `-p`, `--workspace` and `--exclude` select.

use anyhow::Result;
use cargo_metadata::Metadata;
use globset::Glob;

use super::select::Packages;
use crate::exit::problem;

pub fn select(flags: &clap_cargo::Workspace, metadata: &Metadata) -> Result<Packages> {
    let members: Vec<_> = metadata
        .packages
        .iter()
        .map(|package| package.name.to_string())
        .collect();
    let named = |specs: &[String]| -> Result<Vec<String>> {
        let mut names = Vec::new();
        for spec in specs {
            let glob = Glob::new(spec.split('@').next().unwrap_or(spec))?.compile_matcher();
            let known = names.len();
            names.extend(members.iter().filter(|name| glob.is_match(name)).cloned());
            if names.len() == known {
                let help = format!("the members are `{}`", members.join("`, `"));
                return Err(problem(
                    format!("no member of this workspace is named `{spec}`"),
                    help,
                ));
            }
        }
        Ok(names)
    };
    let (mut default, mut allowed) = if flags.workspace || flags.all {
        (members.clone(), members.clone())
    } else if !flags.package.is_empty() {
        (named(&flags.package)?, named(&flags.package)?)
    } else if metadata.workspace_default_members.is_available() {
        (
            metadata
                .workspace_default_packages()
                .iter()
                .map(|package| package.name.to_string())
                .collect(),
            members.clone(),
        )
    } else {
        (members.clone(), members.clone())
    };
    let excluded = named(&flags.exclude)?;
    default.retain(|name| !excluded.contains(name));
    allowed.retain(|name| !excluded.contains(name));
    Ok(Packages { default, allowed })
}
