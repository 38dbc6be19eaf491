//! Writes a value in the syntax of `Debug`, and stops as soon as there is no more room.

use std::fmt::{self, Debug, Display};

use super::collection::Preview;
use crate::format::marker::REDACTED;

/// A collection shows one item for this many bytes of the value limit.
const BYTES_PER_ITEM: usize = 16;
/// A collection in a field shows this many, so that the fields after it have room.
const ITEMS_IN_A_FIELD: usize = 16;
/// To format one of these would run code that the program is yet to run, and that may work only
/// once.
const FORMATTED_ONCE: [&str; 2] = ["itertools::format::", "core::fmt::Arguments"];

/// A value that can be written as text.
pub trait Show {
    /// Fails if the text was cut short.
    fn show(&self, out: &mut Out<'_>) -> fmt::Result;
    /// The value, if it is known to be a `u8`.
    fn as_byte(&self) -> Option<u8>;
}

/// Shows a type that lacks `Debug`. Under `--probe`, the types of the probed crates derive it.
pub trait Fields {
    /// Its name keeps it apart from every method in the user's scope.
    fn __debug_probe_fields(&self, out: &mut Out<'_>) -> fmt::Result;
}

/// Where the text goes.
pub trait Page: fmt::Write {
    /// How many more bytes it will keep.
    fn room(&self) -> usize;
}

/// Writes the parts of one value.
pub struct Out<'a> {
    page: &'a mut dyn Page,
    names_a_secret: &'a dyn Fn(&str) -> bool,
    is_in_a_field: bool,
}

impl<'a> Out<'a> {
    pub(crate) fn new(page: &'a mut dyn Page, names_a_secret: &'a dyn Fn(&str) -> bool) -> Self {
        Self {
            page,
            names_a_secret,
            is_in_a_field: false,
        }
    }

    /// `Name { key: value }`
    pub fn named(&mut self, name: &str, fields: &[(&str, &dyn Show)]) -> fmt::Result {
        self.page.write_str(name)?;
        for (index, (key, value)) in fields.iter().enumerate() {
            let before = if index == 0 { " { " } else { ", " };
            write!(self.page, "{before}{key}: ")?;
            self.part(*value)?;
        }
        self.page
            .write_str(if fields.is_empty() { "" } else { " }" })
    }

    /// `Name(value)`
    pub fn tuple(&mut self, name: &str, values: &[&dyn Show]) -> fmt::Result {
        self.page.write_str(name)?;
        for (index, value) in values.iter().enumerate() {
            self.page.write_str(if index == 0 { "(" } else { ", " })?;
            self.part(*value)?;
        }
        self.page
            .write_str(if values.is_empty() { "" } else { ")" })
    }

    /// A collection that is the whole value. It fails at the item that is one too many.
    pub(crate) fn items(&mut self, collection: &dyn Preview, value_limit: usize) -> fmt::Result {
        let most = (value_limit / BYTES_PER_ITEM).max(1);
        self.list(collection, most, &|_| Err(fmt::Error))
    }

    /// A collection inside another value.
    pub fn inner_items(&mut self, collection: &dyn Preview) -> fmt::Result {
        let most = match self.is_in_a_field {
            true => ITEMS_IN_A_FIELD,
            false => usize::MAX,
        };
        self.list(collection, most, &|page| page.write_str(".."))
    }

    /// A value of the type with this name, by its `Debug`.
    pub fn debug(&mut self, type_name: &str, value: &dyn Debug) -> fmt::Result {
        self.formatted(type_name, format_args!("{value:?}"))
    }

    /// The same by its `Display`.
    pub fn display(&mut self, type_name: &str, value: &dyn Display) -> fmt::Result {
        self.formatted(type_name, format_args!("{value}"))
    }

    /// Stands for a value that cannot be seen.
    pub fn type_name(&mut self, type_name: &str) -> fmt::Result {
        write!(self.page, "<{type_name}>")
    }

    /// Shows a value that its author gave no `Debug`, unless its type's name tells why.
    pub fn unless_secret(
        &mut self,
        type_name: &str,
        show: &dyn Fn(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        let path = type_name.split('<').next().unwrap_or(type_name);
        let name = path.rsplit(':').next().unwrap_or(path);
        if (self.names_a_secret)(name) {
            return write!(self.page, "{name}({REDACTED})");
        }
        let was_in_a_field = std::mem::replace(&mut self.is_in_a_field, true);
        let result = show(self);
        self.is_in_a_field = was_in_a_field;
        result
    }

    fn formatted(&mut self, type_name: &str, text: fmt::Arguments<'_>) -> fmt::Result {
        if FORMATTED_ONCE.iter().any(|once| type_name.contains(once)) {
            return self.type_name(type_name);
        }
        self.page.write_fmt(text)
    }

    /// Every value inside another passes through here, so this is what ends a cycle.
    fn part(&mut self, value: &dyn Show) -> fmt::Result {
        match self.page.room() {
            0 => Err(fmt::Error),
            _ => value.show(self),
        }
    }

    /// `the_rest` stands for the items after the first `most`.
    fn list(
        &mut self,
        collection: &dyn Preview,
        most: usize,
        the_rest: &dyn Fn(&mut dyn Page) -> fmt::Result,
    ) -> fmt::Result {
        let [open, close] = collection.brackets();
        if let Some(text) = text_in(collection, self.page.room()).filter(|_| open == "[") {
            return write!(self.page, "b{text:?}");
        }
        self.page.write_str(open)?;
        let mut count = 0;
        let listed = collection.items(&mut |key, item| {
            if count > 0 {
                self.page.write_str(", ")?;
            }
            count += 1;
            if count > most {
                return Err(fmt::Error);
            }
            if let Some(key) = key {
                self.part(key)?;
                self.page.write_str(": ")?;
            }
            self.part(item)
        });
        if count > most {
            the_rest(self.page)?;
        } else {
            listed?;
        }
        self.page.write_str(close)
    }
}

/// What a collection's first bytes spell, if they are text. With its quotes, the text of a longer
/// collection exceeds `room`.
fn text_in(collection: &dyn Preview, room: usize) -> Option<String> {
    /// The bytes of a character that the end splits are left out, and these make up for them.
    const SPARE: usize = 4;
    let is_printable = |byte: &u8| !byte.is_ascii_control() || b"\n\r\t".contains(byte);
    let mut bytes = Vec::new();
    let read = collection.items(&mut |_, item| {
        let byte = item.as_byte().filter(is_printable);
        bytes.push(
            byte.filter(|_| bytes.len() < room + SPARE)
                .ok_or(fmt::Error)?,
        );
        Ok(())
    });
    let is_long = bytes.len() == room + SPARE;
    if bytes.is_empty() || (read.is_err() && !is_long) {
        return None;
    }
    match std::str::from_utf8(&bytes) {
        Ok(_) => {}
        Err(error) if is_long && error.error_len().is_none() => bytes.truncate(error.valid_up_to()),
        Err(_) => return None,
    }
    String::from_utf8(bytes).ok()
}
