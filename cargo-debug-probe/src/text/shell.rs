//! Text as part of a command that the user may paste into a shell.

use super::inert;

/// One word, whatever the text holds.
pub fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:,@+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    in_quotes(text)
}

/// As [`quoted`], but with quotes even where a shell needs none.
pub fn in_quotes(text: &str) -> String {
    format!("'{}'", inert(text).replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_any_text_back_as_one_word() {
        for text in [
            "a::b",
            "",
            "a b",
            "x'; rm y; echo '",
            "$(x)`y`*",
            "~",
            "a=b",
        ] {
            assert_eq!(shlex::split(&quoted(text)).unwrap(), [text]);
        }
        assert_eq!(quoted("app::Db::set"), "app::Db::set");
        assert_eq!(quoted("<T as U>::f"), "'<T as U>::f'");
    }
}
