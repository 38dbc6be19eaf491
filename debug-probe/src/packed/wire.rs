//! The packed form of a record: a head, then one tagged value for each key. Names and places are
//! left to its shape.

use crate::format::Outcome;

/// The byte before each value.
pub mod tag {
    pub const ABSENT: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    /// Then a number.
    pub const POSITIVE: u8 = 3;
    /// Then its magnitude.
    pub const NEGATIVE: u8 = 4;
    /// Then its bits, as a word.
    pub const F32: u8 = 5;
    pub const F64: u8 = 6;
    /// Then its bytes.
    pub const TEXT: u8 = 7;
    /// Then a number.
    pub const LENGTH: u8 = 8;
    /// Then a number and bytes.
    pub const COLLECTION: u8 = 9;
}

/// In place of a call's id, this bit with an id means: in no call, but spawned by that one.
pub const SPAWNED: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Head {
    /// Which of its site's forms the record has.
    pub form: usize,
    /// Ids start at 1, and 0 is none.
    pub call: u64,
    pub parent: u64,
    pub exit: Option<Exit>,
}

/// What only an `exit` record has.
#[derive(Clone, Copy)]
pub struct Exit {
    pub outcome: Outcome,
    /// The time of the call's `enter` record.
    pub began: u64,
}

impl Head {
    #[inline]
    pub fn pack(&self, site: u32, out: &mut Vec<u8>) {
        number(out, u64::from(site));
        number(out, self.form as u64);
        number(out, self.call);
        number(out, self.parent);
        match self.exit {
            None => out.push(0),
            Some(Exit { outcome, began }) => {
                out.push(1 + outcome as u8);
                word(out, began);
            }
        }
    }

    #[inline]
    pub fn unpack(input: &mut Input<'_>) -> Option<Self> {
        let _site = input.number()?;
        let form = input.number()? as usize;
        let call = input.number()?;
        let parent = input.number()?;
        let exit = match usize::from(input.byte()?) {
            0 => None,
            outcome => Some(Exit {
                outcome: *Outcome::ALL.get(outcome - 1)?,
                began: input.word()?,
            }),
        };
        Some(Self {
            form,
            call,
            parent,
            exit,
        })
    }
}

/// Seven bits a byte, the lowest first.
#[inline]
pub fn number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub fn word(out: &mut Vec<u8>, word: u64) {
    out.extend_from_slice(&word.to_le_bytes());
}

pub fn bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads what the functions above wrote. Input that is damaged or has run out gives `None`.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    pub fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.take(8)?.try_into().ok()?))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.take(usize::try_from(length).ok()?)
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.0.get(..length)?;
        self.0 = &self.0[length..];
        Some(taken)
    }
}
