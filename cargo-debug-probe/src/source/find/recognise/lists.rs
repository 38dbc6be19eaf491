//! Tells our part from the user's where the two can share a list: in `use a::{…}` and in
//! `cfg_attr(…)`.

use std::ops::Range;

use super::Recogniser;
use crate::source::find::cuts::{self, Cut, Gap, ListPart};
use crate::source::find::imports::{MAX_DEPTH, Path, Shape, UseTree};
use crate::source::find::scopes::Meaning;
use crate::source::find::{HELPER, items};

/// How much of an import or an attribute is ours.
pub enum Share {
    Nothing,
    /// These cuts take ours out.
    Part(Vec<Cut>),
    All,
}

impl<'a> Recogniser<'a, '_> {
    /// `at` is the keyword of the import that the tree is in.
    pub(super) fn share_of_tree(&self, tree: &UseTree<'a>, at: usize) -> Share {
        let Shape::Group { open, items } = &tree.shape else {
            let is_ours = match (self.scopes.resolve(&tree.path, at), &tree.shape) {
                (Meaning::Helper, Shape::Name(name)) => !self.is_module_in_use(&tree.path, name),
                (Meaning::Helper, _) => false,
                (meaning, _) => meaning.is_ours(),
            };
            return if is_ours { Share::All } else { Share::Nothing };
        };
        let shares: Vec<_> = items
            .iter()
            .map(|item| (item.tokens.clone(), self.share_of_tree(item, at)))
            .collect();
        match self.cut_down_to_one(*open, &shares) {
            Some(cuts) => Share::Part(cuts),
            None => self.share_of_list(shares),
        }
    }

    /// Where only one item of a group is the user's, the braces were added for ours and go too.
    fn cut_down_to_one(&self, open: usize, shares: &[(Range<usize>, Share)]) -> Option<Vec<Cut>> {
        let tokens = self.tokens;
        let staying: Vec<_> = shares
            .iter()
            .filter(|(_, share)| !matches!(share, Share::All))
            .collect();
        let [(kept, Share::Nothing)] = staying[..] else {
            return None;
        };
        let group = tokens.bytes(open..tokens.after(open));
        let has_comments = !tokens.comments(group.clone()).is_empty();
        if shares.len() == 1 || tokens.is(kept.start, "self") || has_comments {
            return None;
        }
        let kept = tokens.bytes(kept.clone());
        let cut = |range| Cut {
            range,
            gap: Gap::Exact,
        };
        Some(vec![cut(group.start..kept.start), cut(kept.end..group.end)])
    }

    /// Whether this import is of a module that has the helper's name, and the file takes something
    /// else from that module.
    fn is_module_in_use(&self, path: &Path<'a>, name: &str) -> bool {
        let tokens = self.tokens;
        let takes_other_item = |i| {
            let starts_path =
                tokens.is(i, name) && tokens.before(i) != "::" && tokens.is(i + 1, "::");
            starts_path && tokens.word(i + 2).is_some_and(|item| item != HELPER)
        };
        let is_the_function = path.segments.ends_with(&[HELPER, HELPER]);
        !is_the_function && (0..tokens.len()).any(takes_other_item)
    }

    /// Judges the attribute whose path starts at token `i`, looking inside `cfg_attr`.
    ///
    /// `item` is the token after the closing `]`. The first token of each of our arguments is added
    /// to `arguments`.
    pub(super) fn share_of_attribute(
        &self,
        i: usize,
        item: usize,
        arguments: &mut Vec<usize>,
        depth: usize,
    ) -> Share {
        let tokens = self.tokens;
        let Some((path, end)) = Path::at(tokens, i) else {
            return Share::Nothing;
        };
        let has_arguments = tokens.is(end, "(");
        if path.bare() == Some("cfg_attr") && has_arguments && depth < MAX_DEPTH {
            let mut shares = Vec::new();
            // The first part is the condition.
            for part in tokens.list(end).into_iter().skip(1) {
                let share = self.share_of_attribute(part.start, item, arguments, depth + 1);
                shares.push((part, share));
            }
            return self.share_of_list(shares);
        }
        if !self
            .scopes
            .is_attribute(&path, i, items::takes_probe(tokens, item))
        {
            return Share::Nothing;
        }
        if has_arguments {
            arguments.extend(tokens.list(end).iter().map(|part| part.start));
        }
        Share::All
    }

    /// Our share of a list, given the tokens of each part and our share of it.
    fn share_of_list(&self, shares: Vec<(Range<usize>, Share)>) -> Share {
        let mut parts = Vec::new();
        let mut inner_cuts = Vec::new();
        for (tokens, share) in shares {
            let goes = matches!(share, Share::All);
            parts.push(ListPart { tokens, goes });
            if let Share::Part(cuts) = share {
                inner_cuts.extend(cuts);
            }
        }
        if !parts.is_empty() && parts.iter().all(|part| part.goes) {
            return Share::All;
        }
        let mut cuts = cuts::from_list(self.tokens, &parts);
        cuts.extend(inner_cuts);
        if cuts.is_empty() {
            Share::Nothing
        } else {
            Share::Part(cuts)
        }
    }
}
