//! Packs a record's values. Values are cut and redacted here, before they leave the thread's own
//! buffer.

use std::fmt::{self, Write};

use super::bounded::{self, start_of, Bounded, Ending};
use crate::capture::{Out, Value};
use crate::format::{marker, Outcome};
use crate::packed::shape::STUCK;
use crate::packed::wire::{self, tag, Exit, Head};
use crate::redact::Secrecy;
use crate::settings::Settings;
use crate::sink::Sink;
use crate::site::{Field, Prepared};
use crate::spool::layout::Formatting;
use crate::sys;

/// Redaction looks this far past the limit, so that a secret is still known by its shape when the
/// cut falls inside it.
const LOOKAHEAD: usize = 256;

pub struct Packer<'a> {
    pub body: &'a mut Vec<u8>,
    pub text: &'a mut String,
    pub settings: &'a Settings,
    pub sink: &'a Sink,
    pub site: &'a Prepared,
    pub head: Head,
    /// The first value is what a call returns that was given the name of a secret.
    pub returns_secret: bool,
}

/// The length of a whole text, of which only the start may have been seen.
#[derive(Clone, Copy)]
enum Extent {
    Bytes(usize),
    /// Formatting was stopped, so nobody knows.
    Unknown,
}

impl Packer<'_> {
    /// Tells whether an argument is the name of a secret.
    #[inline]
    pub fn pack(mut self, fields: &[Field], [first, rest]: [&[Value<'_>]; 2]) -> bool {
        let mut previous = &Value::Absent;
        let mut names_a_secret = false;
        for (index, field) in fields.iter().enumerate() {
            let Some(value) = first.get(index).or_else(|| rest.get(index - first.len())) else {
                break;
            };
            let secrecy = match (field.secrecy, previous) {
                (Secrecy::Revealed, _) => Secrecy::Revealed,
                // The error of `read_password` is not the password.
                _ if index == 0 && self.is_error() => Secrecy::Plain,
                (_, Value::Str(name))
                    if field.may_follow_its_name && self.settings.redactor.names_a_secret(name) =>
                {
                    Secrecy::Secret
                }
                (Secrecy::Plain, _) if index == 0 && self.returns_secret => Secrecy::Password,
                (secrecy, _) => secrecy,
            };
            if let (true, Value::Str(text)) = (field.is_argument, value) {
                names_a_secret = names_a_secret || self.settings.redactor.is_name_of_secret(text);
            }
            self.value(value, secrecy, index, field);
            previous = value;
        }
        names_a_secret
    }

    #[inline]
    fn is_error(&self) -> bool {
        matches!(
            self.head.exit,
            Some(Exit {
                outcome: Outcome::Err,
                ..
            })
        )
    }

    #[inline]
    fn value(&mut self, value: &Value<'_>, secrecy: Secrecy, index: usize, field: &Field) {
        let settings = self.settings;
        let names_a_secret = &|name: &str| settings.redactor.names_a_secret(name);
        match *value {
            Value::Absent => self.body.push(tag::ABSENT),
            Value::Bool(yes) => self.body.push(if yes { tag::TRUE } else { tag::FALSE }),
            Value::Unit => self.plain("()"),
            Value::Str(text) => self.string(text, secrecy.of_text(text)),
            Value::Shown(value) => self.formatted(secrecy, index, field, None, &|out| {
                value.show(&mut Out::new(out, names_a_secret))
            }),
            Value::Debug(value) => {
                self.formatted(secrecy, index, field, None, &|out| write!(out, "{value:?}"))
            }
            Value::Display(value) => {
                self.formatted(secrecy, index, field, None, &|out| write!(out, "{value}"))
            }
            _ if secrecy == Secrecy::Secret => self.plain(marker::REDACTED),
            Value::Unsigned(number) => self.number(tag::POSITIVE, number),
            Value::Signed(number) if number < 0 => {
                self.number(tag::NEGATIVE, number.unsigned_abs())
            }
            Value::Signed(number) => self.number(tag::POSITIVE, number as u64),
            Value::F32(float) => self.word(tag::F32, float.to_bits().into()),
            Value::F64(float) => self.word(tag::F64, float.to_bits()),
            Value::Char(char) => self.plain(char.encode_utf8(&mut [0; 4])),
            Value::Path(path) => self.string(&path.to_string_lossy(), secrecy),
            Value::Length(length) => self.number(tag::LENGTH, length as u64),
            Value::TypeName(name) => {
                self.formatted(Secrecy::Revealed, index, field, None, &|out| {
                    write!(out, "<{name}>")
                })
            }
            Value::Collection(length, items) => {
                self.formatted(secrecy, index, field, Some(length), &|out| {
                    Out::new(out, names_a_secret).items(items, settings.value_limit)
                });
            }
        }
    }

    fn number(&mut self, tag: u8, number: u64) {
        self.body.push(tag);
        wire::number(self.body, number);
    }

    fn word(&mut self, tag: u8, word: u64) {
        self.body.push(tag);
        wire::word(self.body, word);
    }

    fn plain(&mut self, text: &str) {
        self.body.push(tag::TEXT);
        wire::bytes(self.body, text.as_bytes());
    }

    fn string(&mut self, text: &str, secrecy: Secrecy) {
        self.body.push(tag::TEXT);
        let seen = start_of(text, self.settings.value_limit + LOOKAHEAD);
        pack_text(
            self.body,
            self.settings,
            seen,
            secrecy,
            Extent::Bytes(text.len()),
        );
    }

    #[inline(never)]
    fn formatted(
        &mut self,
        secrecy: Secrecy,
        index: usize,
        field: &Field,
        length: Option<usize>,
        show: &dyn Fn(&mut Bounded<'_>) -> fmt::Result,
    ) {
        self.sink.set_formatting(Some(Formatting {
            site: self.site.id,
            form: self.head.form,
            field: index,
        }));
        let warn = || {
            let warning = self.site.shape.warning(self.head.form, index, STUCK);
            if let (Some(warning), false) = (warning, self.sink.is_watched()) {
                sys::warn(&warning);
            }
        };
        let ending = bounded::format(
            self.text,
            self.settings.value_limit + LOOKAHEAD,
            &field.overrun,
            &warn,
            show,
        );
        self.sink.set_formatting(None);
        match length {
            Some(length) => self.number(tag::COLLECTION, length as u64),
            None => self.body.push(tag::TEXT),
        }
        let (text, secrecy, extent) = match ending {
            Ending::Whole => (self.text.as_str(), secrecy, Extent::Bytes(self.text.len())),
            Ending::Cut => (self.text.as_str(), secrecy, Extent::Unknown),
            Ending::Panicked => return wire::bytes(self.body, marker::PANICKED.as_bytes()),
            Ending::TooSlow => (marker::TOO_SLOW, Secrecy::Revealed, Extent::Unknown),
        };
        pack_text(self.body, self.settings, text, secrecy, extent);
    }
}

/// Redacts the part of a text that was seen, and cuts it at the value limit.
fn pack_text(
    body: &mut Vec<u8>,
    settings: &Settings,
    seen: &str,
    secrecy: Secrecy,
    extent: Extent,
) {
    let text = settings.redactor.value(secrecy, seen);
    let all_seen = matches!(extent, Extent::Bytes(length) if length == seen.len());
    if (all_seen && text.len() <= settings.value_limit) || text == marker::REDACTED {
        return wire::bytes(body, text.as_bytes());
    }
    // The lookahead may end in the first part of a secret, too short to be recognised. So it is
    // dropped even where redaction has made room for it.
    let lookahead = seen.len().saturating_sub(settings.value_limit);
    let room = if all_seen {
        settings.value_limit
    } else {
        settings
            .value_limit
            .min(text.len().saturating_sub(lookahead))
    };
    let kept = start_of(&text, room);
    let cut = marker::CUT;
    let text = match extent {
        Extent::Bytes(length) => format!("{kept}{cut}: {length} bytes]"),
        Extent::Unknown => format!("{kept}{cut}]"),
    };
    wire::bytes(body, text.as_bytes());
}
