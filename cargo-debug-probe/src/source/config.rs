//! The settings in a manifest's `[workspace.metadata.debug-probe]` or
//! `[package.metadata.debug-probe]`.

use std::path::Path;

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use toml_edit::{DocumentMut, Item};

use crate::exit::problem;

#[derive(Clone, Debug, Default)]
pub struct Config {
    allow: GlobSet,
    /// Whether every new `.jsonl` file counts as a log.
    pub all_jsonl: bool,
    /// More names whose values are secret.
    pub redact: Vec<String>,
    /// Names whose values are not secret, although they sound so.
    pub reveal: Vec<String>,
}

impl Config {
    /// Reads both tables. A manifest that is not TOML has no settings; a wrong setting is an error.
    pub fn parse(manifest: &str) -> Result<Self> {
        let mut config = Self::default();
        if !manifest.contains("debug-probe") {
            return Ok(config);
        }
        let Ok(document) = manifest.parse::<DocumentMut>() else {
            return Ok(config);
        };
        let mut allow = GlobSetBuilder::new();
        for section in ["workspace", "package"] {
            let table = document
                .get(section)
                .and_then(|table| table.get("metadata")?.get("debug-probe")?.as_table_like());
            for (key, value) in table.into_iter().flat_map(|table| table.iter()) {
                config.set(key, value, &mut allow).map_err(|help| {
                    let table = format!("[{section}.metadata.debug-probe]");
                    problem(format!("cannot use `{key}` in `{table}`"), help)
                })?;
            }
        }
        config.allow = allow.build()?;
        Ok(config)
    }

    /// Takes in one setting. The error tells the user what to write instead.
    fn set(&mut self, key: &str, value: &Item, allow: &mut GlobSetBuilder) -> Result<(), String> {
        let list = || strings(value).ok_or(r#"give it a list of strings, such as `["a", "b"]`"#);
        match key {
            "allow" => {
                for pattern in list()? {
                    let pattern = pattern.trim_start_matches("./").trim_matches('/');
                    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
                    allow.add(glob.map_err(|error| error.to_string())?);
                }
            }
            "all-jsonl" => self.all_jsonl |= value.as_bool().ok_or("write `true` or `false`")?,
            "redact" => self.redact.extend(list()?),
            "reveal" => self.reveal.extend(list()?),
            _ => return Err("the settings are `allow`, `all-jsonl`, `redact` and `reveal`".into()),
        }
        Ok(())
    }

    /// Whether `allow` names this path, which is relative to the manifest's folder, or a folder
    /// above it.
    pub fn allows(&self, path: &Path) -> bool {
        let is_named = |path: &Path| !path.as_os_str().is_empty() && self.allow.is_match(path);
        !self.allow.is_empty() && path.ancestors().any(is_named)
    }
}

fn strings(value: &Item) -> Option<Vec<String>> {
    value
        .as_array()?
        .iter()
        .map(|item| item.as_str().map(str::to_owned))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allow_takes_files_folders_and_globs() {
        let manifest = "[workspace.metadata.debug-probe]\n\
                        allow = ['src/demo.rs', './examples/', 'benches/*.rs']";
        let config = Config::parse(manifest).unwrap();
        for path in ["src/demo.rs", "examples/a/b.rs", "benches/a.rs"] {
            assert!(config.allows(Path::new(path)), "{path}");
        }
        for path in ["src/lib.rs", "src/examples/a.rs", "benches/a/b.rs"] {
            assert!(!config.allows(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn a_wrong_setting_is_named_and_a_broken_manifest_has_none() {
        for (setting, key) in [
            ("alow = []", "`alow`"),
            ("allow = 'a'", "`allow`"),
            ("all-jsonl = 1", "`all-jsonl`"),
        ] {
            let error =
                Config::parse(&format!("[package.metadata.debug-probe]\n{setting}")).unwrap_err();
            assert!(error.to_string().contains(key), "{error}");
        }
        assert!(
            !Config::parse("[package.metadata.debug-probe]\nall-jsonl = true\n[oops")
                .unwrap()
                .all_jsonl
        );
    }
}
