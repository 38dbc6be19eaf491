//! Finds the records of a binary format in which each says how long it is, as those of PNG and RIFF
//! do. Such a file stays valid only if whole records go.

use std::iter::successors;

/// The file's own header may be this long.
const LONGEST_HEADER: usize = 32;
/// A layout is judged by this many records at most.
const RECORDS_JUDGED: usize = 64;

#[derive(Clone, Copy)]
struct Layout {
    /// How many bytes of a record come before its length.
    before: usize,
    /// How many the length has.
    width: usize,
    is_big_endian: bool,
    /// How many follow that the length does not count, such as a checksum.
    uncounted: usize,
}

/// The offsets at which records start, and the end. A wrong guess costs only a few runs.
pub fn starts(input: &[u8]) -> Vec<usize> {
    let headers = (0..=LONGEST_HEADER).filter(|_| str::from_utf8(input).is_err());
    let guesses = headers.flat_map(|header| Layout::all().map(move |layout| (header, layout)));
    let best = guesses.max_by_key(|&(header, layout)| layout.evidence(input, header));
    let best = best.filter(|&(header, layout)| layout.evidence(input, header) > 0);
    let mut starts = best.map_or(Vec::new(), |(header, layout)| {
        layout.starts(input, header).collect()
    });
    starts.push(input.len());
    starts.dedup();
    starts
}

impl Layout {
    fn all() -> impl Iterator<Item = Self> {
        let mut all = Vec::new();
        for before in 0..=4 {
            for width in 2..=4 {
                for uncounted in [0, 4, 8] {
                    all.extend([false, true].map(|is_big_endian| Self {
                        before,
                        width,
                        is_big_endian,
                        uncounted,
                    }));
                }
            }
        }
        all.into_iter()
    }

    /// How unlikely it is, in bits, that random bytes give lengths which fit as well. One that fits
    /// proves nothing, and neither do zeros.
    fn evidence(self, input: &[u8], header: usize) -> u32 {
        let starts = self.starts(input, header).take(RECORDS_JUDGED).skip(1);
        let lengths = starts.filter_map(|start| self.length_at(input, start));
        let bits = (8 * self.width as u32).saturating_sub(input.len().max(1).ilog2());
        lengths.filter(|&length| length > 0).count() as u32 * bits
    }

    fn starts(self, input: &[u8], header: usize) -> impl Iterator<Item = usize> {
        successors(Some(header), move |&start| {
            Some(start + self.overhead() + self.length_at(input, start)?)
        })
    }

    /// `None` unless the input has the whole record.
    fn length_at(self, input: &[u8], start: usize) -> Option<usize> {
        let field = input.get(start + self.before..)?.get(..self.width)?;
        let shift_in = |length: usize, &byte: &u8| (length << 8) | usize::from(byte);
        let length = match self.is_big_endian {
            true => field.iter().fold(0, shift_in),
            false => field.iter().rev().fold(0, shift_in),
        };
        (length <= input.len().checked_sub(start + self.overhead())?).then_some(length)
    }

    fn overhead(self) -> usize {
        self.before + self.width + self.uncounted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chunks_of_a_png_file_are_found() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
        let mut expected = vec![file.len()];
        for length in [13_u32, 700, 4000, 9, 2500] {
            file.extend(length.to_be_bytes());
            file.extend((0..4 + length + 4).map(|_| random.u8(..)));
            expected.push(file.len());
        }
        assert_eq!(starts(&file), expected);
        assert_eq!(starts(b"plain text"), [10]);
    }
}
