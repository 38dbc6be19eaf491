//! The event name of a probed function.
//!
//! An attribute on a method cannot see the impl block around it. The compiler can: the expansion
//! declares a type in the function, and that type's name holds the whole path.

/// How to name a function in the log.
pub struct Name(Source);

enum Source {
    Given(&'static str),
    Path {
        module: &'static str,
        marker: fn() -> &'static str,
        written_as: Option<&'static str>,
    },
}

impl Name {
    /// A name that the user chose.
    pub const fn given(name: &'static str) -> Self {
        Self(Source::Given(name))
    }

    /// The path of the function that holds the type whose name `marker` returns. `written_as` is
    /// its name in the source, where another macro may have changed that.
    pub const fn of(
        module: &'static str,
        marker: fn() -> &'static str,
        written_as: Option<&'static str>,
    ) -> Self {
        Self(Source::Path {
            module,
            marker,
            written_as,
        })
    }

    pub(crate) fn resolve(&self) -> String {
        match self.0 {
            Source::Given(name) => name.to_owned(),
            Source::Path {
                module,
                marker,
                written_as,
            } => {
                let path = function_path(&module.replace("r#", ""), &marker().replace("r#", ""));
                match written_as {
                    Some(name) => as_written(&path, name),
                    None => path,
                }
            }
        }
    }
}

/// A macro may rename the function, as in `__orig_greet`, or move it into another, as in
/// `greet::inner`.
fn as_written(path: &str, name: &str) -> String {
    let mut segments = split(path, "::");
    let is_inner = segments.pop() != Some(name) && segments.len() > 1;
    if !(is_inner && segments.last() == Some(&name)) {
        segments.push(name);
    }
    segments.join("::")
}

fn function_path(module: &str, marker: &str) -> String {
    let mut segments = split(marker, "::");
    segments.pop();
    let mut path = module.to_owned();
    // A name such as `<a::Type as b::Trait>::method` does not begin with the module.
    let mut modules = module
        .split("::")
        .filter(|_| !marker.starts_with('<'))
        .peekable();
    for segment in segments {
        if modules.peek().is_some() {
            modules.next_if_eq(&segment);
        } else if !segment.starts_with('{') && segment != "_" {
            path.push_str("::");
            path.push_str(&short(impl_type(segment).unwrap_or(segment)));
        }
    }
    path
}

/// The type in `<Type as Trait>`, `<impl Trait for Type>`, `<impl Type>` or `<Type>`.
fn impl_type(segment: &str) -> Option<&str> {
    let inner = segment.strip_prefix('<')?.strip_suffix('>')?;
    match inner.strip_prefix("impl ") {
        Some(header) => split(header, " for ").pop(),
        None => split(inner, " as ").first().copied(),
    }
}

/// A type without references, paths and generic arguments.
fn short(ty: &str) -> String {
    let mut ty = ty;
    while let Some(rest) = ["&", "'_ ", "mut ", "*const ", "*mut ", "dyn "]
        .iter()
        .find_map(|p| ty.strip_prefix(p))
    {
        ty = rest;
    }
    let ty = ty
        .strip_prefix("(dyn ")
        .map_or(ty, |bounds| bounds.trim_end_matches(')'));
    let mut short = String::new();
    let mut depth = 0usize;
    // An arrow becomes one character for the loop, so that its `>` closes no bracket.
    for c in split(ty, " + ")[0].replace("->", "\u{2192}").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            ':' => short.truncate(
                short
                    .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_')
                    .len(),
            ),
            '\u{2192}' => short.push_str("->"),
            _ => short.push(c),
        }
    }
    short
}

/// Splits at each `separator` outside brackets.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        match c {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::function_path;

    #[test]
    fn paths_are_read_from_each_form_of_type_name() {
        for (marker, expected) in [
            ("a::b::f::M", "a::b::f"),
            ("a::b::Db<_>::set::M", "a::b::Db::set"),
            (
                "a::b::Db<'_, _>::set::{{closure}}::inner::M",
                "a::b::Db::set::inner",
            ),
            ("<a::Db<_> as core::ops::Add<u8>>::add::M", "a::b::Db::add"),
            ("<&mut x::Db as a::b::Read>::read::M", "a::b::Db::read"),
            ("a::b::<impl x::Db<_>>::get::M", "a::b::Db::get"),
            (
                "a::b::_::<impl x::From<fn() -> u8> for &'_ y::Db>::from::M",
                "a::b::Db::from",
            ),
            (
                "<dyn a::b::Shape + core::marker::Send>::area::M",
                "a::b::Shape::area",
            ),
            ("<(x::A, [y::B<u8>]) as a::b::T>::f::M", "a::b::(A, [B])::f"),
            ("a::outer::b::f::M", "a::b::f"),
        ] {
            assert_eq!(function_path("a::b", marker), expected, "{marker}");
        }
    }
}
