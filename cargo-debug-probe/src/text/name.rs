//! The names of functions and events, such as `app::db::Db::set`, and their parts.

/// Below this likeness, from 0 to 1, a name is not worth suggesting.
const LEAST_LIKENESS: f64 = 0.5;
const MOST_SUGGESTIONS: usize = 3;

/// The name itself, then each ending of it that follows a `::`. Any of these can stand for it.
pub fn tails(name: &str) -> impl Iterator<Item = &str> {
    let after_separators = name.match_indices("::").map(|(at, _)| &name[at + 2..]);
    std::iter::once(name).chain(after_separators)
}

/// `set` of `app::db::Db::set`.
pub fn last_segment(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// `Db::set` of `app::db::Db::set`.
pub fn last_two_segments(name: &str) -> &str {
    match name.rmatch_indices("::").nth(1) {
        Some((at, _)) => &name[at + 2..],
        None => name,
    }
}

/// The few names or file paths that are spelled most like the wanted one, best first.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let wanted = parts_from_the_end(wanted);
    let mut near: Vec<_> = names
        .into_iter()
        .map(|name| (likeness(&wanted, &parts_from_the_end(name)), name.as_str()))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.truncate(MOST_SUGGESTIONS);
    near.into_iter().map(|(_, name)| name).collect()
}

fn parts_from_the_end(name: &str) -> Vec<String> {
    name.rsplit([':', '/', '*'])
        .filter(|part| !part.is_empty())
        .map(|part| part.to_lowercase().trim_end_matches(".rs").to_owned())
        .collect()
}

/// The last part counts twice, since it is the one that the user is surest of.
fn likeness(wanted: &[String], name: &[String]) -> f64 {
    let weights = std::iter::once(2.0).chain(std::iter::repeat(1.0));
    let weighted: f64 = (wanted.iter().zip(name).zip(weights))
        .map(|((a, b), weight)| weight * strsim::normalized_damerau_levenshtein(a, b))
        .sum();
    weighted / (wanted.len() + 1) as f64
}
