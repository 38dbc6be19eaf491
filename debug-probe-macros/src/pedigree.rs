//! The code that a value is made from, in which the runtime looks for the name of a secret.
//!
//! The CLI compiles this file too.

use std::collections::HashMap;

use proc_macro2::Ident;
use syn::visit_mut::{self, VisitMut};
use syn::{FieldPat, Member, Pat};

use super::places::{bindings, name_of, words};

/// How much of a value's own code is kept, and how much of that of the variable it is made from.
const CHARS_KEPT: usize = 200;

/// The pedigree of each variable so far.
#[derive(Default)]
pub struct Pedigrees(HashMap<String, String>);

impl Pedigrees {
    /// The start of some code, and then the pedigree of the first variable that it reads. So
    /// `copy.trim()` still names the password that `copy` came from. A length gives nothing away.
    pub fn of(&self, code: &str) -> String {
        let mut pedigree: String = code.chars().take(CHARS_KEPT).collect();
        let words: Vec<_> = words(code).filter(|word| !word.is_empty()).collect();
        let is_read = |&(at, _): &(usize, &&str)| words.get(at + 1) != Some(&"len");
        let mut read = words.iter().enumerate().filter(is_read);
        if let Some(earlier) = read.find_map(|(_, word)| self.0.get(*word)) {
            let skipped = earlier.chars().count().saturating_sub(CHARS_KEPT);
            pedigree.push_str(" , ");
            pedigree.extend(earlier.chars().skip(skipped));
        }
        pedigree
    }

    /// For a new variable.
    pub fn note(&mut self, variable: String, pedigree: &str) {
        self.0.insert(variable, pedigree.into());
    }

    /// For an assignment, which may be on a path that does not run.
    pub fn add(&mut self, variable: String, pedigree: &str) {
        let known = self.0.entry(variable).or_default();
        *known = format!("{pedigree} , {known}");
    }
}

/// The names that a pattern gives to parts of a value, each after a comma: the fields that lead to
/// one variable, or else all its fields and variables.
pub fn labels_in(pattern: &mut Pat, only_of: Option<&Ident>) -> String {
    let mut labels = Labels {
        only_of,
        text: String::new(),
    };
    labels.visit_pat_mut(pattern);
    for binding in bindings(pattern).iter().filter(|_| only_of.is_none()) {
        labels.text += &format!(" , {}", name_of(&binding.ident));
    }
    labels.text
}

struct Labels<'a> {
    only_of: Option<&'a Ident>,
    text: String,
}

impl VisitMut for Labels<'_> {
    fn visit_field_pat_mut(&mut self, field: &mut FieldPat) {
        let bound = bindings(&mut field.pat);
        let leads_to_it = |name: &Ident| bound.iter().any(|it| it.ident == *name);
        if let (Member::Named(name), true) = (&field.member, self.only_of.map_or(true, leads_to_it))
        {
            self.text += &format!(" , {name}");
        }
        visit_mut::visit_field_pat_mut(self, field);
    }
}
