//! Tells the random parts of a temporary path from the parts that the program chose.

use super::FRAGMENT;

/// A name with this many digits is taken to be random.
const DIGITS_OF_A_RANDOM_NAME: usize = 4;

/// What lies below the temporary folder, with a `*` for each random name.
pub fn without_random_parts(path: &str) -> String {
    let parts = parts(path).map(|part| if part.is_random { "*" } else { part.name });
    parts.collect::<Vec<_>>().join("/")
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
        .flat_map(|path| parts(path.as_str()))
        .any(|part| part.is_random && part.name == value.trim_matches('"'))
}

struct Part<'a> {
    name: &'a str,
    is_random: bool,
}

/// The names below the temporary folder. The first is always taken to be random.
fn parts(path: &str) -> impl Iterator<Item = Part<'_>> {
    path.split(['/', '\\'])
        .filter(|name| !name.is_empty())
        .skip_while(|name| !matches!(*name, "tmp" | "T" | "Temp"))
        .skip(1)
        .enumerate()
        .map(|(index, name)| Part {
            name,
            is_random: index == 0 || looks_random(name),
        })
}

fn looks_random(name: &str) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    name.starts_with(".tmp") || digits == name.len() || digits >= DIGITS_OF_A_RANDOM_NAME
}
