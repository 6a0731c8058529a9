//! The fast path for counter lines with the kernel's exact padding. It reads 16 bytes at a time.
//!
//! Most of the time for a large response is spent here. A line that differs in any way is left to
//! the general parsers, and a test checks that both paths give the same results.

use wide::u8x16;

use crate::cursor::eight_digits;
use crate::stats::record::Unit;

/// The bytes from the start of a line. It is long enough for a job's counter up to its histogram,
/// and may extend into the next line.
pub(crate) type Window = [u8; 144];

/// The column of the first value in a `stats` line.
pub(crate) const STATS_COLUMN: usize = 26;
/// The column of the first value in a `job_stats` line.
pub(crate) const JOB_COLUMN: usize = 19;

/// The values of one counter line.
pub(crate) struct CounterLine {
    pub unit: Unit,
    pub count: u64,
    pub sum: Option<u64>,
}

#[inline(always)]
fn bytes<const N: usize>(window: &Window, at: usize) -> Option<&[u8; N]> {
    window.get(at..)?.first_chunk()
}

#[inline(always)]
fn has<const N: usize>(window: &Window, at: usize, expected: &[u8; N]) -> bool {
    // Compare eight bytes at a time, because a long slice comparison compiles to a function call.
    let Some(found) = bytes::<N>(window, at) else {
        return false;
    };
    let ((found_words, found_rest), (words, rest)) =
        (found.as_chunks::<8>(), expected.as_chunks::<8>());
    let differences = found_words.iter().zip(words).fold(0, |all, (a, b)| {
        all | (u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b))
    });
    differences == 0 && found_rest == rest
}

/// A mask with one bit for each digit among the 16 bytes at `at`.
#[inline(always)]
fn digits(window: &Window, at: usize) -> Option<u64> {
    let values = u8x16::from_array(*bytes(window, at)?) - u8x16::splat(b'0');
    Some(
        values
            .min(u8x16::splat(9))
            .simd_eq(values)
            .to_bitmask()
            .into(),
    )
}

/// A mask with one bit for each space among the 16 bytes at `at`.
#[inline(always)]
fn spaces(window: &Window, at: usize) -> Option<u64> {
    Some(
        u8x16::from_array(*bytes(window, at)?)
            .simd_eq(u8x16::splat(b' '))
            .to_bitmask()
            .into(),
    )
}

/// The value of the `length` digits before `end`. `length` is at most 16.
#[inline(always)]
fn number(window: &Window, end: usize, length: usize) -> Option<u64> {
    const MASKS: [u128; 17] = {
        let mut masks = [0; 17];
        let mut length = 1;
        while length <= 16 {
            masks[length] = u128::from_ne_bytes([0x0f; 16]) << (8 * (16 - length));
            length += 1;
        }
        masks
    };
    let values = u128::from_le_bytes(*bytes(window, end.checked_sub(16)?)?) & MASKS.get(length)?;
    Some(eight_digits(values as u64) * 100_000_000 + eight_digits((values >> 64) as u64))
}

/// Like [`number`], but faster for up to eight digits.
#[inline(always)]
fn short_number(window: &Window, end: usize, length: usize) -> Option<u64> {
    if !(1..=8).contains(&length) {
        return number(window, end, length);
    }
    let values = u64::from_le_bytes(*bytes(window, end.checked_sub(8)?)?);
    Some(eight_digits(
        values & u64::from_ne_bytes([0x0f; 8]) << (64 - 8 * length),
    ))
}

/// The bytes of a line before its first value. They identify a padded counter name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label([u64; 4]);

impl Label {
    #[inline(always)]
    pub fn of(window: &Window, column: usize) -> Option<Self> {
        let word = |at| Some(u64::from_le_bytes(*bytes(window, at)?));
        Some(Self([
            word(0)?,
            word(8)?,
            word(column - 16)?,
            word(column - 8)?,
        ]))
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = (self.0[0] ^ self.0[1].rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - SLOTS.ilog2())) as usize
    }
}

const SLOTS: usize = 256;

/// A hash table from label to name ID. Each slot holds two entries, because two names of one file
/// often collide.
#[derive(Debug, Clone)]
pub(crate) struct Labels(Box<[Slot; SLOTS]>);

type Slot = [Option<(Label, u8)>; 2];

impl Default for Labels {
    fn default() -> Self {
        Self(Box::new([[None; 2]; SLOTS]))
    }
}

impl Labels {
    #[inline(always)]
    pub fn name(&self, label: Label) -> Option<u8> {
        self.0[label.slot()]
            .iter()
            .flatten()
            .find(|(known, _)| (0..4).fold(0, |all, at| all | (known.0[at] ^ label.0[at])) == 0)
            .map(|(_, name)| *name)
    }

    pub fn learn(&mut self, label: Label, name: u8) {
        if self.name(label).is_none() {
            let slot = &mut self.0[label.slot()];
            *slot = [Some((label, name)), slot[0]];
        }
    }
}

/// The number that starts at `at`, and the offset of its end.
#[inline(always)]
fn leading_number(window: &Window, at: usize) -> Option<(u64, usize)> {
    let length = digits(window, at)?.trailing_ones() as usize;
    let value = short_number(window, at + length, length).filter(|_| (1..16).contains(&length))?;
    Some((value, at + length))
}

/// Parses `snapshot_time   1798173262.344061001 secs.nsecs`. Returns the time in nanoseconds and
/// the line's length.
#[inline(always)]
pub(crate) fn time_line(window: &Window, column: usize) -> Option<(u64, usize)> {
    let (seconds, point) = leading_number(window, column)?;
    let is_valid = has(window, point, b".")
        && digits(window, point + 1)? & 0x1ff == 0x1ff
        && has(window, point + 10, b" secs.nsecs\n");
    let time_ns =
        seconds
            .checked_mul(1_000_000_000)?
            .checked_add(number(window, point + 10, 9)?)?;
    is_valid.then_some((time_ns, point + 22))
}

/// Parses `write   64 samples [usecs] 9923 114832 1605441 54947815645`. Returns the counter and the
/// line's length.
#[inline(always)]
pub(crate) fn counter_line(window: &Window) -> Option<(CounterLine, usize)> {
    let (count, at) = leading_number(window, STATS_COLUMN)?;
    let unit = match bytes(window, at)? {
        b" samples [usecs]" => Unit::Micros,
        b" samples [bytes]" => Unit::Bytes,
        b" samples [reqs]\n" => {
            return Some((
                CounterLine {
                    unit: Unit::Other,
                    count,
                    sum: None,
                },
                at + 16,
            ));
        }
        _ => return None,
    };
    let at = at + 16;
    let mut breaks = !(digits(window, at)?
        | digits(window, at + 16)? << 16
        | digits(window, at + 32)? << 32
        | digits(window, at + 48)? << 48);
    let has_empty_number = breaks & breaks << 1;
    let mut next_break = || {
        let offset = breaks.trailing_zeros() as usize;
        breaks &= breaks.wrapping_sub(1);
        offset
    };
    let (before_min, before_max, before_sum) = (next_break(), next_break(), next_break());
    let (after_sum, mut end) = (next_break(), next_break());
    if has(window, at + after_sum, b"\n") {
        end = after_sum;
    } else if !has(window, at + after_sum, b" ") {
        return None;
    }
    let is_valid = before_min == 0
        && end < 64
        && has_empty_number.trailing_zeros() as usize > end
        && has(window, at, b" ")
            & has(window, at + before_max, b" ")
            & has(window, at + before_sum, b" ")
            & has(window, at + end, b"\n");
    let sum = number(
        window,
        at + after_sum,
        after_sum.checked_sub(before_sum + 1)?,
    )?;
    is_valid.then_some((
        CounterLine {
            unit,
            count,
            sum: Some(sum),
        },
        at + end + 1,
    ))
}

/// The number of digits in a value that is right-aligned in the `width` columns before `end`.
#[inline(always)]
fn field_length(window: &Window, end: usize, width: usize) -> Option<usize> {
    let length = (digits(window, end - 16)? as u16).leading_ones() as usize;
    let padding = (0xffff >> length) & !(0xffff >> width);
    ((1..=width).contains(&length) && spaces(window, end - 16)? & padding == padding)
        .then_some(length)
}

/// Parses a job's counter up to the end of its sum, or of its unit if it has no sum. Returns the
/// counter and that offset.
#[inline(always)]
pub(crate) fn job_counter(window: &Window) -> Option<(CounterLine, usize)> {
    // A job lists every counter, and most of them are zero.
    if has(window, 33, b"       0") && has(window, JOB_COLUMN, b"{ samples:           0, unit: usecs, min:        0, max:        0, sum:                0,") {
        return Some((CounterLine { unit: Unit::Micros, count: 0, sum: Some(0) }, 107));
    }
    has(window, JOB_COLUMN, b"{ samples: ").then_some(())?;
    let count = short_number(window, 41, field_length(window, 41, 11)?)?;
    let unit = match bytes(window, 41)? {
        b", unit: usecs, min: " => Unit::Micros,
        b", unit: bytes, min: " => Unit::Bytes,
        _ => {
            return has(window, 41, b", unit:  reqs }").then_some((
                CounterLine {
                    unit: Unit::Other,
                    count,
                    sum: None,
                },
                54,
            ));
        }
    };
    field_length(window, 69, 8)?;
    field_length(window, 84, 8)?;
    let sum = number(window, 107, field_length(window, 107, 16)?)?;
    let is_valid = has(window, 69, b", max: ")
        && has(window, 84, b", sum: ")
        && matches!(window[107], b',' | b' ');
    is_valid.then_some((
        CounterLine {
            unit,
            count,
            sum: Some(sum),
        },
        107,
    ))
}

/// The length of a job's counter line, if the line ends directly after its sum of squares.
#[inline(always)]
pub(crate) fn job_counter_length(window: &Window, sum_end: usize) -> Option<usize> {
    let is_number = (digits(window, 116)? | spaces(window, 116)?)
        & (digits(window, 118)? | spaces(window, 118)?)
        == 0xffff;
    (sum_end == 107 && has(window, 107, b", sumsq: ") && is_number && has(window, 134, b" }\n"))
        .then_some(137)
}
