//! The table of what looks sensitive by its shape. Secrets that are known by their name, or by a
//! vendor's prefix, are found by the runtime's redactor.

use std::net::{IpAddr, Ipv4Addr};

use regex::Regex;

use super::Category;

pub struct Rule {
    name: &'static str,
    pub category: Category,
    /// Its one group is the sensitive part.
    pattern: &'static str,
    /// Checks that part for what a pattern cannot tell.
    pub confirm: fn(&str) -> bool,
}

/// They apply in this order, each to the text that those before it have left.
pub const RULES: [Rule; 7] = [
    Rule {
        name: "email address",
        category: Category::Email,
        pattern: r"([\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})",
        confirm: always,
    },
    Rule {
        name: "home folder",
        category: Category::User,
        pattern: concat!(
            r"(?:/home/|/Users/|\\Users\\+)",
            // A name may hold spaces, unless nothing after it shows that the path goes on.
            r#"([^/\\\s"'\[][^/\\"'\n]*?)"#,
            r#"(?:[/\\"']|$|\s[^/\\]*$)"#,
        ),
        confirm: always,
    },
    Rule {
        name: "host of a URL",
        category: Category::Host,
        pattern: r"[a-z][a-z0-9+]*://(?:[^/@\s]*@)?([A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+)",
        confirm: always,
    },
    Rule {
        name: "IPv4 address",
        category: Category::Address,
        pattern: r"(?-u:\b)([0-9]{1,3}(?:\.[0-9]{1,3}){3})(?-u:\b)",
        confirm: identifies_a_machine,
    },
    Rule {
        name: "IPv6 address",
        category: Category::Address,
        pattern: r"(?-u:\b)([0-9a-fA-F]{4}:[0-9a-fA-F:]*:[0-9a-fA-F]{1,4})(?-u:\b)",
        confirm: identifies_a_machine,
    },
    Rule {
        name: "card number",
        category: Category::Card,
        pattern: r"(?-u:\b)([3-6][0-9]{3}(?:[ -]?[0-9]){11,12})(?-u:\b)",
        confirm: passes_luhn,
    },
    Rule {
        name: "random token",
        category: Category::Token,
        pattern: r"([A-Za-z0-9+_-]{32,}={0,2})",
        confirm: looks_random,
    },
];

impl Rule {
    pub fn regex(&self) -> Regex {
        Regex::new(self.pattern)
            .unwrap_or_else(|error| panic!("the rule `{}` is invalid: {error}", self.name))
    }
}

fn always(_: &str) -> bool {
    true
}

fn identifies_a_machine(text: &str) -> bool {
    // A Rust path such as `face::add` parses as an IPv6 address.
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let address = text.parse::<IpAddr>();
    address.is_ok_and(|address| !address.is_loopback() && address != Ipv4Addr::UNSPECIFIED)
}

/// The checksum that every card number has.
fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let mut sum = 0;
    for (place, digit) in digits.enumerate() {
        let value = if place % 2 == 1 { digit * 2 } else { digit };
        sum += value / 10 + value % 10;
    }
    sum % 10 == 0
}

/// Whether it mixes characters as a key does, and a long identifier does not.
fn looks_random(text: &str) -> bool {
    const SEVERAL: usize = 3;
    let has_several = |class: fn(&u8) -> bool| text.bytes().filter(class).count() >= SEVERAL;
    let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mixes_cases = has_several(u8::is_ascii_uppercase) && has_several(u8::is_ascii_lowercase);
    has_several(u8::is_ascii_digit) && (is_hex || mixes_cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the rule of this name, on its own, finds in the text.
    fn found<'a>(name: &str, text: &'a str) -> Option<&'a str> {
        let rule = RULES.iter().find(|rule| rule.name == name).unwrap();
        let part = rule.regex().captures(text)?.get(1)?.as_str();
        (rule.confirm)(part).then_some(part)
    }

    #[test]
    fn each_rule_has_its_own_name_and_one_group() {
        for (index, rule) in RULES.iter().enumerate() {
            assert!(RULES[..index].iter().all(|other| other.name != rule.name));
            assert_eq!(rule.regex().captures_len(), 2, "{}", rule.name);
        }
    }

    #[test]
    fn an_email_address_needs_a_domain() {
        let found = |text| found("email address", text);
        assert_eq!(found("to <a.b+c@example.org>"), Some("a.b+c@example.org"));
        assert_eq!(found("serde@1.0.200"), None);
        assert_eq!(found("root@localhost"), None);
    }

    #[test]
    fn a_home_folder_is_found_on_each_system() {
        let found = |text| found("home folder", text);
        assert_eq!(found("/home/someone/app"), Some("someone"));
        assert_eq!(found("/Users/someone"), Some("someone"));
        assert_eq!(found(r"C:\Users\Some One\app"), Some("Some One"));
        assert_eq!(found("/home/[user-1]/app"), None);
        assert_eq!(found("/homework/app"), None);
    }

    #[test]
    fn a_host_is_a_dotted_name_in_a_url() {
        let found = |text| found("host of a URL", text);
        assert_eq!(found("redis://app@db.example:6379/0"), Some("db.example"));
        assert_eq!(found("http://localhost:3000/"), None);
        assert_eq!(found("config.toml"), None);
    }

    #[test]
    fn an_ipv4_address_is_valid_and_not_local() {
        let found = |text| found("IPv4 address", text);
        assert_eq!(found("peer 192.0.2.7:80"), Some("192.0.2.7"));
        for text in ["127.0.0.1", "0.0.0.0", "999.1.1.1", "1.2.3"] {
            assert_eq!(found(text), None, "{text}");
        }
    }

    #[test]
    fn an_ipv6_address_is_not_a_rust_path() {
        let found = |text| found("IPv6 address", text);
        assert_eq!(found("[2001:db8::1]:80"), Some("2001:db8::1"));
        for text in ["face::add", "0000::1", "2026:12:25"] {
            assert_eq!(found(text), None, "{text}");
        }
    }

    #[test]
    fn a_card_number_has_its_checksum() {
        let found = |text| found("card number", text);
        assert_eq!(found("4111-1111-1111-1111"), Some("4111-1111-1111-1111"));
        assert_eq!(found("card 378282246310005"), Some("378282246310005"));
        assert_eq!(found("4111 1111 1111 1112"), None);
    }

    #[test]
    fn a_token_is_long_and_hex_or_mixed() {
        let found = |text| found("random token", text);
        let mixed = "9fK2mQ7xLp4Rt8Vw1Zb6Nc3Hd5Js0YaEe==";
        let hex = "0123456789abcdef0123456789abcdef";
        assert_eq!(found(mixed), Some(mixed));
        assert_eq!(found(hex), Some(hex));
        assert_eq!(found(&hex[1..]), None);
        assert_eq!(found("a_rather_long_test_name_with_1_2_3_in_it"), None);
    }
}
