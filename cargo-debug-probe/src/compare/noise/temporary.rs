//! Tells the random parts of a temporary path from the parts that the program chose.

use super::{FRAGMENT, Surroundings};

/// Matches a temporary folder and all that follows it in a path.
pub const PATH: &str = r#"(/tmp|/var/folders/[^/]+/[^/]+/T|\\+Temp)[/\\]+[^\s"':]+"#;
/// A name with this many digits may well be random.
const DIGITS_OF_A_RANDOM_NAME: usize = 4;

/// What lies below the temporary folder, with a `*` for each random name. `is_random` gets a name
/// with its depth below that folder. Gives `None` for text that is no path.
pub fn without(path: &str, is_random: &dyn Fn(usize, &str) -> bool) -> Option<String> {
    if !path.starts_with(['/', '\\']) {
        return None;
    }
    let names = names(path).enumerate();
    let names = names.map(|(depth, name)| if is_random(depth, name) { "*" } else { name });
    Some(names.collect::<Vec<_>>().join("/"))
}

/// Whether a value is a random part of a temporary path in this text, as the `file_name` of a
/// temporary folder is.
pub fn is_random_part_of_a_path(value: &str, text: &str) -> bool {
    let roots = ["/tmp/", "/T/", "Temp\\"];
    if !roots.iter().any(|root| text.contains(root)) {
        return false;
    }
    FRAGMENT
        .find_iter(text)
        .flat_map(|path| names(path.as_str()).enumerate())
        .any(|(depth, name)| name == value.trim_matches('"') && may_be_random(depth, name))
}

pub fn may_be_random(depth: usize, name: &str) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    depth == 0 || is_generated(name) || digits >= DIGITS_OF_A_RANDOM_NAME
}

impl Surroundings {
    /// Whether a name was generated, or holds a pid of the run or a reading of its clock.
    pub(super) fn is_random_name(&self, name: &str) -> bool {
        let mut numbers = name.split(|c: char| !c.is_ascii_digit());
        is_generated(name) || numbers.any(|number| self.noise_of_number("", number).is_some())
    }
}

/// A counter, or a name that the `tempfile` crate or `mktemp` makes.
fn is_generated(name: &str) -> bool {
    let is_mktemp = name.len() == "tmp.XXXXXXXXXX".len() && name.starts_with("tmp.");
    is_mktemp || name.starts_with(".tmp") || name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The names below the temporary folder.
fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\'])
        .filter(|name| !name.is_empty())
        .skip_while(|name| !matches!(*name, "tmp" | "T" | "Temp"))
        .skip(1)
}
