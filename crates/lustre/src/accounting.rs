//! Parses a target's quota accounting, `osd-*.*.quota_slave.acct_{user,group,project}`.

use wide::u8x16;

/// What one user, group or project has on one target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    /// The uid, gid or project id.
    pub id: u32,
    /// Files on an MDT, and objects on an OST.
    pub inodes: u64,
    /// The allocated space.
    pub kib: u64,
}

/// The body of one accounting file, which may arrive in several pieces.
#[derive(Debug, Default)]
pub struct Table {
    records: Vec<Record>,
    /// The id whose `usage` line comes next.
    open_id: Option<u32>,
    has_title: bool,
    is_unsupported: bool,
    is_damaged: bool,
}

/// Why an accounting file gives no records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    /// The target does not account for this kind of owner.
    Unsupported,
    /// A record is garbled or truncated, so any sum would be too low.
    Damaged,
}

impl Table {
    /// Takes the well-formed records at the start of `text`, and returns the rest. Pass the next
    /// line to [`line`](Self::line), which gives the same result more slowly.
    pub fn take_aligned<'a>(&mut self, mut text: &'a [u8]) -> &'a [u8] {
        while self.open_id.is_none()
            && let Some((record, rest)) = aligned(text).or_else(|| compact(text))
        {
            self.records.push(record);
            text = rest;
        }
        text
    }

    /// Takes any one line. Lines that are no part of a record, such as prompts, are ignored.
    pub fn line(&mut self, line: &[u8]) {
        let line = line.trim_ascii();
        if let Some(id) = line.strip_prefix(b"- id:") {
            self.is_damaged |= self.open_id.is_some();
            self.open_id = number(id).and_then(|id| id.try_into().ok());
            self.is_damaged |= self.open_id.is_none();
        } else if let Some(usage) = line.strip_prefix(b"usage:") {
            match self.open_id.take().zip(amounts(usage)) {
                Some((id, (inodes, kib))) => self.records.push(Record { id, inodes, kib }),
                None => self.is_damaged = true,
            }
        } else if line.ends_with(b"_accounting:") {
            self.has_title = true;
        } else if line == b"not supported" {
            self.is_unsupported = true;
        } else {
            self.is_damaged |= line.starts_with(b"-") || line.starts_with(b"+");
        }
    }

    /// The records, sorted by id. An id that is listed twice counts once.
    pub fn finish(mut self) -> Result<Vec<Record>, Unusable> {
        if self.is_unsupported {
            return Err(Unusable::Unsupported);
        }
        if self.is_damaged || self.open_id.is_some() || !self.has_title {
            return Err(Unusable::Damaged);
        }
        if !self.records.is_sorted_by(|a, b| a.id < b.id) {
            self.records.sort_by_key(|record| record.id);
            self.records.dedup_by_key(|record| record.id);
        }
        Ok(self.records)
    }
}

/// Both lines of a record, as the kernel prints them.
fn aligned(text: &[u8]) -> Option<(Record, &[u8])> {
    let (id, text) = padded(text.strip_prefix(b"- id:      ")?)?;
    let (inodes, text) = column(text.strip_prefix(b"\n  usage:   { inodes: ")?)?;
    let (kib, text) = column(text.strip_prefix(b", kbytes: ")?)?;
    let id = id.try_into().ok()?;
    Some((Record { id, inodes, kib }, text.strip_prefix(b" }\n")?))
}

/// `+ID INODES KIB;`, to which lltop's filter shortens a record on the server.
fn compact(text: &[u8]) -> Option<(Record, &[u8])> {
    let (id, text) = padded(text.strip_prefix(b"+")?)?;
    let (inodes, text) = padded(text)?;
    let (kib, text) = padded(text)?;
    let id = id.try_into().ok()?;
    Some((Record { id, inodes, kib }, text.strip_prefix(b";\n")?))
}

/// As [`padded`], but quicker for a number that ends a column of 12 or 20 characters. Branches on
/// its length would mostly be mispredicted.
#[inline]
fn column(text: &[u8]) -> Option<(u64, &[u8])> {
    let fixed = || {
        let is_narrow = text.get(12) == Some(&b',') || text.get(13) == Some(&b'}');
        let text = match is_narrow {
            true => text,
            false => text.strip_prefix(&[b' '; 8])?,
        };
        let (field, rest) = text.split_first_chunk::<12>()?;
        let mut bytes = [b' '; 16];
        bytes[4..].copy_from_slice(field);
        let lanes = u8x16::from_array(bytes);
        let values = lanes - u8x16::splat(b'0');
        let digits = values.min(u8x16::splat(9)).simd_eq(values).to_bitmask();
        let spaces = lanes.simd_eq(u8x16::splat(b' ')).to_bitmask();
        let is_number = digits != 0 && (digits | spaces) == 0xffff && spaces & (spaces + 1) == 0;
        let word = u128::from_le_bytes(bytes);
        let value = eight_digits(word as u64) * 100_000_000 + eight_digits((word >> 64) as u64);
        (is_number && !rest.first()?.is_ascii_digit()).then_some((value, rest))
    };
    fixed().or_else(|| padded(text))
}

/// Joins neighbouring digits, then pairs, then fours. A space counts as 0.
fn eight_digits(word: u64) -> u64 {
    let ones = word & 0x0f0f_0f0f_0f0f_0f0f;
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours * 10_000 + (fours >> 32)) & 0xffff_ffff
}

/// The number of at most 19 digits that follows any spaces, and the text after it.
#[inline]
fn padded(mut text: &[u8]) -> Option<(u64, &[u8])> {
    while let Some(word) = text.first_chunk() {
        let spaces =
            (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() / 8;
        text = &text[spaces as usize..];
        if spaces < 8 {
            break;
        }
    }
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    let (mut value, mut digits) = (0_u64, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(digits) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        digits += 1;
    }
    (1..20).contains(&digits).then(|| (value, &text[digits..]))
}

fn number(text: &[u8]) -> Option<u64> {
    let (value, rest) = padded(text.trim_ascii())?;
    rest.is_empty().then_some(value)
}

/// The numbers in `{ inodes: 1, kbytes: 2 }`.
fn amounts(text: &[u8]) -> Option<(u64, u64)> {
    let inside = text.trim_ascii().strip_prefix(b"{")?.strip_suffix(b"}")?;
    let field = |key: &[u8]| {
        let mut fields = inside.split(|&byte| byte == b',');
        number(fields.find_map(|field| field.trim_ascii().strip_prefix(key))?)
    };
    field(b"inodes:").zip(field(b"kbytes:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "usr_accounting:
- id:      1001
  usage:   { inodes:               694629, kbytes:               655616 }
- id:      0
  usage:   { inodes:            7, kbytes: 1234567890123 }
";

    fn parse(text: &str, is_fast: bool) -> Result<Vec<Record>, Unusable> {
        let (mut table, mut rest) = (Table::default(), text.as_bytes());
        loop {
            if is_fast {
                rest = table.take_aligned(rest);
            }
            let Some(line) = rest.split_inclusive(|&byte| byte == b'\n').next() else {
                return table.finish();
            };
            table.line(line);
            rest = &rest[line.len()..];
        }
    }

    #[test]
    fn every_form_gives_the_same_records() {
        let expected = [(0, 7, 1_234_567_890_123), (1001, 694_629, 655_616)]
            .map(|(id, inodes, kib)| Record { id, inodes, kib });
        let reduced = "usr_accounting:\n+1001 694629 655616;\n+0 7 1234567890123;\n";
        let repeated = format!("{TEXT}{TEXT}");
        for (text, is_fast) in [
            (TEXT, true),
            (TEXT, false),
            (reduced, true),
            (&repeated, true),
        ] {
            assert_eq!(parse(text, is_fast), Ok(expected.to_vec()));
        }
        assert_eq!(parse("not supported\n", true), Err(Unusable::Unsupported));
    }

    #[test]
    fn numbers_of_every_length_read_the_same_in_every_column() {
        for digits in 1..20 {
            let number: u64 = "9876543210123456789"[..digits].parse().unwrap();
            for width in [0, 11, 12, 13, 20] {
                for rest in [", kbytes:            1 }\n", " }\n- id:      1\n  usage: "] {
                    let text = format!("{number:width$}{rest}");
                    assert_eq!(column(text.as_bytes()), Some((number, rest.as_bytes())));
                }
            }
        }
        assert_eq!(column(b"       12 34, k"), Some((12, &b" 34, k"[..])));
        assert_eq!(column(b"            , k"), None);
    }

    #[test]
    fn a_truncated_record_never_gives_a_smaller_number() {
        let whole = parse(TEXT, true).unwrap();
        for end in 0..TEXT.len() {
            let result = parse(&TEXT[..end], true);
            assert_eq!(result, parse(&TEXT[..end], false));
            assert!(result.iter().flatten().all(|it| whole.contains(it)));
            let ends_a_record = TEXT[..end].trim_end().ends_with('}');
            assert!(end < 20 || result.is_ok() == ends_a_record, "{end}");
        }
    }
}
