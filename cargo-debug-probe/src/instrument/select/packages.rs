//! What `-p`, `--workspace` and `--exclude` select.

use anyhow::Result;
use cargo_metadata::{Metadata, Package};
use globset::Glob;

use crate::exit::problem;

/// The packages to look in, by name.
pub struct Packages {
    /// Those that cargo would build with the same flags.
    pub default: Vec<String>,
    /// Those that a selector may reach: every member, unless flags chose some.
    pub allowed: Vec<String>,
    /// Every member, whatever the flags.
    pub members: Vec<String>,
}

impl Packages {
    pub fn select(flags: &clap_cargo::Workspace, metadata: &Metadata) -> Result<Self> {
        let name = |package: &Package| package.name.to_string();
        let members: Vec<_> = metadata.packages.iter().map(name).collect();
        let mut default = members.clone();
        let mut allowed = members.clone();
        if !flags.workspace && !flags.all {
            if !flags.package.is_empty() {
                default = named(&flags.package, &members)?;
                allowed.clone_from(&default);
            } else if metadata.workspace_default_members.is_available() {
                let packages = metadata.workspace_default_packages();
                default = packages.into_iter().map(name).collect();
            }
        }
        let excluded = named(&flags.exclude, &members)?;
        for names in [&mut default, &mut allowed] {
            names.retain(|name| !excluded.contains(name));
        }
        Ok(Self {
            default,
            allowed,
            members,
        })
    }

    /// As if these were all the members.
    pub fn only(packages: &[Package]) -> Self {
        let names: Vec<_> = packages.iter().map(|it| it.name.to_string()).collect();
        Self {
            default: names.clone(),
            allowed: names.clone(),
            members: names,
        }
    }
}

/// The members that these specs match. As in cargo, a spec is a glob, and may end in `@VERSION`.
fn named(specs: &[String], members: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for spec in specs {
        let glob = Glob::new(spec.split('@').next().unwrap_or(spec))?.compile_matcher();
        if !members.iter().any(|name| glob.is_match(name)) {
            return Err(problem(
                format!("no member of this workspace is named `{spec}`"),
                format!("the members are `{}`", members.join("`, `")),
            ));
        }
        names.extend(members.iter().filter(|name| glob.is_match(name)).cloned());
    }
    Ok(names)
}
