//! The general reader of one line, whatever its blanks.

use super::Unit;
use crate::aligned::{self, CounterLine, Window};
use crate::cursor::Cursor;

/// After the name: an optional colon, seconds, an optional fraction and its unit.
pub(super) fn time_line(cursor: &mut Cursor) -> Option<u64> {
    cursor.skip_blanks();
    if cursor.eat(b":") {
        cursor.skip_blanks();
    }
    // An elapsed time can be negative after a clock step; it is no use then.
    let is_negative = cursor.eat(b"-");
    let seconds = cursor.digits()?.0;
    let (fraction, digits) = if cursor.eat(b".") {
        cursor.eat(b"-");
        cursor.digits()?
    } else {
        (0, 9)
    };
    let nanos = if digits == 9 && cursor.eat(b" secs.nsecs\n") {
        fraction
    } else {
        // Lustre 2.9 does not pad its microseconds: `.91844` is 0.091844 s.
        let in_micros = memchr::memmem::find(cursor.line(), b"usecs").is_some();
        let digits = if in_micros { digits.max(6) } else { digits };
        fraction.checked_mul(10u64.pow(9u32.checked_sub(digits as u32)?))?
    };
    let time_ns = seconds.checked_mul(1_000_000_000)?.checked_add(nanos)?;
    Some(if is_negative { 0 } else { time_ns })
}

/// How a file writes a counter after its name.
pub(crate) trait Form {
    /// Where the kernel starts the figures, and what it puts between the name and the padding.
    const COLUMN: usize;
    const AFTER_NAME: &[u8];

    /// With the line's length. `window` is the start of `text`.
    fn aligned(window: &Window, text: &[u8]) -> Option<(CounterLine, usize)>;

    fn any(cursor: &mut Cursor) -> Option<CounterLine>;
}

pub(super) struct Samples;

impl Form for Samples {
    const COLUMN: usize = aligned::STATS_COLUMN;
    const AFTER_NAME: &[u8] = b" ";

    #[inline(always)]
    fn aligned(window: &Window, _: &[u8]) -> Option<(CounterLine, usize)> {
        aligned::counter_line(window)
    }

    fn any(cursor: &mut Cursor) -> Option<CounterLine> {
        counter_line(cursor)
    }
}

#[inline(always)]
pub(crate) fn unit(cursor: &mut Cursor) -> Unit {
    if cursor.eat(b"usecs") || cursor.eat(b"usec") {
        Unit::Micros
    } else if cursor.eat(b"bytes") {
        Unit::Bytes
    } else {
        if !cursor.eat(b"reqs") {
            cursor.skip(
                cursor
                    .rest()
                    .iter()
                    .take_while(|b| b.is_ascii_alphabetic() || **b == b'/')
                    .count(),
            );
        }
        Unit::Other
    }
}

fn counter_line(cursor: &mut Cursor) -> Option<CounterLine> {
    let separator = |cursor: &mut Cursor| {
        if !cursor.eat(b" ") || matches!(cursor.rest().first(), Some(b' ' | b'\t')) {
            cursor.skip_blanks();
        }
    };
    cursor.skip_blanks();
    let count = cursor.number()?;
    if !cursor.eat(b" samples [") {
        cursor.skip_blanks();
        cursor.expect(b"samples")?;
        cursor.skip_blanks();
        cursor.expect(b"[")?;
    }
    let unit = unit(cursor);
    cursor.expect(b"]")?;
    let mut sum = None;
    if !cursor.eat(b"\n") {
        separator(cursor);
        if cursor.skip_number().is_some() {
            separator(cursor);
            cursor.skip_number()?;
            separator(cursor);
            sum = Some(cursor.number()?);
            // The sum of squares wraps in ordinary use, and old versions have none.
            separator(cursor);
            let _ = cursor.skip_number();
        }
        cursor.eat_line_end().then_some(())?;
    }
    Some(CounterLine { unit, count, sum })
}
