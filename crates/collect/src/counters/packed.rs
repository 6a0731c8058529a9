//! A compact encoding of a record, about 10 bytes per counter, since a large site has millions.
//!
//! It has the start time and then, for each counter, its name, its unit, the lengths of its count
//! and sum, and those two without their high zero bytes. A record that ends a file has one more
//! byte. Equal records have equal bytes.

use lltop_lustre::stats::{Counter, Ending, Record, Unit};

const MAX_BYTES_PER_COUNTER: usize = 3 + 8 + 8;

/// Packs `record` into the start of `scratch`, and returns those bytes.
#[inline]
pub(super) fn pack<'a>(record: &Record, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let room = 8 + 1 + MAX_BYTES_PER_COUNTER * record.counters.len();
    if scratch.len() < room {
        scratch.resize(room, 0);
    }
    scratch[..8].copy_from_slice(&record.start_ns.to_le_bytes());
    let mut end = 8;
    for counter in &record.counters {
        let length = |number: u64| 8 - number.leading_zeros() as usize / 8;
        let (count_length, sum_length) = (length(counter.count), length(counter.sum));
        let bytes = &mut scratch[end..end + MAX_BYTES_PER_COUNTER];
        bytes[..3].copy_from_slice(&[
            counter.name,
            counter.unit as u8,
            (count_length << 4 | sum_length) as u8,
        ]);
        bytes[3..11].copy_from_slice(&counter.count.to_le_bytes());
        bytes[3 + count_length..11 + count_length].copy_from_slice(&counter.sum.to_le_bytes());
        end += 3 + count_length + sum_length;
    }
    scratch[end] = record.ending as u8;
    &scratch[..end + usize::from(record.ending != Ending::Whole)]
}

/// `packed` must be of a record that ends its file.
pub(super) fn mark_short(packed: &mut [u8]) {
    if let Some(ending) = packed.last_mut() {
        *ending = Ending::Short as u8;
    }
}

pub(super) fn unpack(packed: &[u8], record: &mut Record) {
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    record.clear();
    let Some((start, mut rest)) = packed.split_first_chunk() else {
        return;
    };
    record.start_ns = u64::from_le_bytes(*start);
    while let [name, unit, lengths, numbers @ ..] = rest {
        let (count, numbers) = numbers.split_at(usize::from(lengths >> 4));
        let sum;
        (sum, rest) = numbers.split_at(usize::from(lengths & 15));
        let unit = [Unit::Count, Unit::Bytes, Unit::Micros, Unit::Other][usize::from(unit & 3)];
        record.counters.push(Counter {
            name: *name,
            unit,
            count: number(count),
            sum: number(sum),
        });
    }
    record.ending = match *rest {
        [] => Ending::Whole,
        [ending] if ending == Ending::Last as u8 => Ending::Last,
        _ => Ending::Short,
    };
}
