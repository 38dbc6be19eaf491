//! The source of each function that is looked at, parsed once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::call::Call;
use crate::logs::sources::Sources;
use crate::source::body::Body;
use crate::source::outline::{self, Outline};
use crate::text::name::last_segment;
use crate::trace::address::definer;

pub struct Bodies {
    pub sources: Sources,
    files: RefCell<HashMap<String, Rc<File>>>,
    /// By the path, the line and the name of a function.
    found: RefCell<HashMap<(String, usize, String), Parsed>>,
}

/// Both are empty where the file is gone, or no longer has the function at its line.
#[derive(Clone, Default)]
pub struct Parsed {
    /// Of the whole file.
    pub text: Rc<str>,
    pub body: Rc<Body>,
}

struct File {
    text: Rc<str>,
    outline: Outline,
}

impl Bodies {
    pub fn new(sources: Sources) -> Self {
        Self {
            sources,
            files: RefCell::default(),
            found: RefCell::default(),
        }
    }

    pub fn of(&self, call: &Call) -> Parsed {
        let key = (call.path.clone(), call.line, call.address.function.clone());
        let parse = || self.file(&call.path).parse(call).unwrap_or_default();
        self.found
            .borrow_mut()
            .entry(key)
            .or_insert_with(parse)
            .clone()
    }

    fn file(&self, path: &str) -> Rc<File> {
        let read = || {
            let text = self.sources.text(path).unwrap_or_default();
            Rc::new(File {
                outline: outline::of(&text).unwrap_or_default(),
                text: text.into(),
            })
        };
        self.files
            .borrow_mut()
            .entry(path.into())
            .or_insert_with(read)
            .clone()
    }
}

impl File {
    fn parse(&self, call: &Call) -> Option<Parsed> {
        let name = definer(&call.address.function);
        let is_inner = name != call.address.function;
        let function = self.outline.functions.iter().rfind(|it| {
            let is_at_line = it.line == call.line || (is_inner && it.lines.contains(&call.line));
            // A name that the user gave the probe says nothing of the function's.
            is_at_line && (it.own_name() == last_segment(name) || !name.contains("::"))
        })?;
        let body = Body::of(&self.text, function, is_inner.then_some(call.line));
        Some(Parsed {
            text: self.text.clone(),
            body: Rc::new(body.unwrap_or_else(|| Body {
                lines: Some(function.line..=*function.lines.end()),
                ..Body::default()
            })),
        })
    }
}
