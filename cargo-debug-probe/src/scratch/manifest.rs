//! Puts what the new tests need into the old version of a manifest.

use toml_edit::{DocumentMut, Item, TableLike};

const TEST_TABLES: [&str; 4] = ["dev-dependencies", "dev_dependencies", "test", "bench"];

/// `old` with the test targets and dev-dependencies of `new`, or `None` where either is not a
/// manifest.
pub fn with_tests_of(old: &str, new: &str) -> Option<String> {
    let mut old: DocumentMut = old.parse().ok()?;
    let new: DocumentMut = new.parse().ok()?;
    for key in TEST_TABLES {
        old.remove(key);
        if let Some(item) = new.get(key) {
            old.insert(key, item.clone());
        }
    }
    for (target, tables) in entries(new.get("target")) {
        if let Some(item) = tables.get("dev-dependencies") {
            table_at(old.as_table_mut(), &["target", target])?
                .insert("dev-dependencies", item.clone());
        }
    }
    // A new dev-dependency may be inherited, and one that nothing inherits changes no build.
    let shared = new
        .get("workspace")
        .and_then(|workspace| workspace.get("dependencies"));
    for (name, item) in entries(shared) {
        table_at(old.as_table_mut(), &["workspace", "dependencies"])?
            .entry(name)
            .or_insert(item.clone());
    }
    Some(old.to_string())
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    let table = table.and_then(Item::as_table_like);
    table.into_iter().flat_map(TableLike::iter)
}

/// Creates the tables that are missing on the way.
fn table_at<'a>(mut table: &'a mut dyn TableLike, keys: &[&str]) -> Option<&'a mut dyn TableLike> {
    for key in keys {
        table = table
            .entry(key)
            .or_insert(toml_edit::table())
            .as_table_like_mut()?;
    }
    Some(table)
}
