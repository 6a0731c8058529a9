//! A parsing cursor that reads numbers and spaces eight bytes at a time, because counter files
//! consist mostly of those.

/// A word with `byte` in all eight positions.
const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

const POWERS_OF_TEN: [u64; 9] = [
    1,
    10,
    100,
    1_000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    pub fn rest(self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    pub fn skip(&mut self, bytes: usize) {
        self.rest = self.rest.get(bytes..).unwrap_or_default();
    }

    /// The next eight bytes as a little-endian word, padded with zeros at the end of the text.
    #[inline(always)]
    pub fn word(&self) -> u64 {
        #[cold]
        fn padded(rest: &[u8]) -> u64 {
            rest.iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        self.rest
            .first_chunk()
            .map_or_else(|| padded(self.rest), |bytes| u64::from_le_bytes(*bytes))
    }

    #[inline(always)]
    pub fn eat<const N: usize>(&mut self, expected: &[u8; N]) -> bool {
        match self.rest.split_first_chunk::<N>() {
            Some((found, rest)) if found == expected => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn expect<const N: usize>(&mut self, expected: &[u8; N]) -> Option<()> {
        self.eat(expected).then_some(())
    }

    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        loop {
            let spaces = (self.word() ^ repeated(b' ')).trailing_zeros() as usize / 8;
            self.skip(spaces);
            if spaces < 8 && !self.eat(b"\t") {
                return;
            }
        }
    }

    /// Consumes the rest of the line if it is only white space.
    #[inline(always)]
    pub fn eat_line_end(&mut self) -> bool {
        self.eat(b"\n") || {
            self.skip_spaces();
            self.eat(b"\r");
            self.eat(b"\n") || self.rest.is_empty()
        }
    }

    /// Consumes the rest of the line, and returns it without its newline.
    #[inline]
    pub fn line(&mut self) -> &'a [u8] {
        let end = memchr::memchr(b'\n', self.rest).unwrap_or(self.rest.len());
        let line = &self.rest[..end];
        self.skip(end + 1);
        line
    }

    /// Returns how many of the next eight bytes are leading digits, and a word with each digit's
    /// value in its byte.
    #[inline(always)]
    fn digit_run(&self) -> (usize, u64) {
        let values = self.word() ^ repeated(b'0');
        let above_nine = (values.wrapping_add(repeated(0x76)) | values) & repeated(0x80);
        (above_nine.trailing_zeros() as usize / 8, values)
    }

    /// Consumes an unsigned number. Returns its value and its number of digits.
    #[inline(always)]
    pub fn digits(&mut self) -> Option<(u64, usize)> {
        let (mut count, values) = self.digit_run();
        if count == 0 {
            return None;
        }
        let (mut number, mut total) = (value_of(values, count), count);
        self.skip(count);
        while count == 8 {
            let values;
            (count, values) = self.digit_run();
            number = number
                .checked_mul(POWERS_OF_TEN[count])?
                .checked_add(value_of(values, count))?;
            total += count;
            self.skip(count);
        }
        Some((number, total))
    }

    /// Consumes a counter value. The kernel prints unsigned counters as signed, so a negative value
    /// is converted back.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        match self.digits() {
            Some((number, _)) => Some(number),
            None => {
                self.expect(b"-")?;
                Some(self.digits()?.0.wrapping_neg())
            }
        }
    }

    /// Consumes a number without computing its value. Fails if there is none.
    #[inline(always)]
    pub fn skip_number(&mut self) -> Option<()> {
        self.eat(b"-");
        let mut count = Some(self.digit_run().0).filter(|&count| count > 0)?;
        self.skip(count);
        while count == 8 {
            count = self.digit_run().0;
            self.skip(count);
        }
        Some(())
    }
}

#[inline(always)]
fn value_of(values: u64, count: usize) -> u64 {
    eight_digits(values.checked_shl(64 - 8 * count as u32).unwrap_or(0))
}

/// Combines eight decimal digits into a number. Each byte of `values` is one digit, and the lowest
/// byte is the most significant.
#[inline(always)]
pub(crate) fn eight_digits(values: u64) -> u64 {
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::Cursor;

    #[test]
    fn numbers_of_every_length_agree_with_the_standard_library() {
        for length in 1..=20 {
            let digits = &"18446744073709551615"[..length];
            for tail in ["", " 7", ":", "/", "\u{e9}"] {
                let text = format!("{digits}{tail}");
                let mut cursor = Cursor::new(text.as_bytes());
                assert_eq!(cursor.number(), digits.parse().ok());
                assert_eq!(cursor.rest(), tail.as_bytes());
            }
        }
        assert_eq!(Cursor::new(b"-2").number(), Some(u64::MAX - 1));
        assert_eq!(Cursor::new(b"18446744073709551616").number(), None);
    }
}
