//! Which packages of a lockfile rest on which. Packages go by name here, whatever their version.

use std::collections::{BTreeMap, BTreeSet};

use super::parse::Lockfile;

#[derive(Default)]
pub struct Graph {
    /// For each package, those that depend on it directly.
    users: BTreeMap<String, Vec<String>>,
    /// The packages at a path, such as the user's own.
    pub local: BTreeSet<String>,
    /// The name and version of each package that is there for the runtime alone.
    pub only_for_runtime: Vec<(String, String)>,
}

impl Graph {
    /// Text that is no lockfile gives a graph without packages.
    pub fn parse(text: &str) -> Self {
        let mut graph = Self::default();
        let Some(lockfile) = Lockfile::parse(text) else {
            return graph;
        };
        let needed = lockfile.needed(&|_| true);
        for (index, package) in lockfile.packages.into_iter().enumerate() {
            graph.users.entry(package.name.clone()).or_default();
            for dependency in package.dependencies {
                let users = graph.users.entry(dependency.name).or_default();
                users.push(package.name.clone());
            }
            if package.source.is_none() {
                graph.local.insert(package.name.clone());
            }
            if !needed.contains(&index) {
                graph.only_for_runtime.push((package.name, package.version));
            }
        }
        graph
    }

    pub fn is_empty(&self) -> bool {
        self.users.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.users.keys()
    }

    pub fn has(&self, package: &str) -> bool {
        self.users.contains_key(package)
    }

    /// The packages that depend on any of these, directly or not.
    pub fn resting_on<'a>(
        &self,
        packages: impl IntoIterator<Item = &'a String>,
    ) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let mut queue: Vec<String> = packages.into_iter().cloned().collect();
        while let Some(package) = queue.pop() {
            for user in self.users.get(&package).into_iter().flatten() {
                if found.insert(user.clone()) {
                    queue.push(user.clone());
                }
            }
        }
        found
    }
}
