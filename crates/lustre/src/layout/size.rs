//! Sizes in the syntax of `lfs`, where every suffix is a power of 1024.

const SUFFIXES: [char; 6] = ['K', 'M', 'G', 'T', 'P', 'E'];

/// Why a text is not a valid size.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is described by its message")]
pub enum SizeError {
    #[error("'{0}' is not a size; use a form such as 4096, 64K, 1.5G or 2T")]
    Invalid(String),
    #[error("lfs reads the B of '{0}' as blocks of 512 bytes; for bytes, leave it out")]
    Blocks(String),
    #[error("'{0}' is too large; a Lustre file must be smaller than 8E")]
    TooLarge(String),
}

/// Parses a size such as `4096`, `0x1000`, `64k`, `1.5G`, `4MB` or `4MiB`. As in `lfs`, a leading
/// zero means octal.
pub fn parse(text: &str) -> Result<u64, SizeError> {
    let invalid = || SizeError::Invalid(text.to_owned());
    let (whole, rest) = leading_number(text).ok_or_else(invalid)?;
    let (fraction, suffix) = match rest.strip_prefix('.') {
        Some(rest) => split_digits(rest, 10),
        None => ("", rest),
    };
    if suffix == "B" {
        return Err(SizeError::Blocks(text.to_owned()));
    }
    let suffix = suffix.trim_start().to_ascii_uppercase();
    let unit: u128 = match suffix.as_str() {
        "" | "C" => 1,
        "B" if text.ends_with('b') => 512,
        _ => {
            let (power, tail) = (1..)
                .zip(SUFFIXES)
                .find_map(|(power, letter)| Some((power, suffix.strip_prefix(letter)?)))
                .ok_or_else(invalid)?;
            if !matches!(tail, "" | "B" | "I" | "IB") {
                return Err(invalid());
            }
            1 << (10 * power)
        }
    };
    let part = fraction.bytes().rev().fold(0, |carried, digit| {
        (u128::from(digit - b'0') * unit + carried) / 10
    });
    whole
        .checked_mul(unit)
        .and_then(|bytes| i64::try_from(bytes.checked_add(part)?).ok())
        .map(i64::unsigned_abs)
        .ok_or_else(|| SizeError::TooLarge(text.to_owned()))
}

/// Reads a stripe count or an OST index: `16`, `-1`, `0x1f`.
pub(super) fn integer(text: &str) -> Option<i32> {
    let digits = text.strip_prefix('-');
    let (number, "") = leading_number(digits.unwrap_or(text))? else {
        return None;
    };
    let number = i32::try_from(number).ok()?;
    Some(if digits.is_some() { -number } else { number })
}

/// Formats a size in the shortest exact form that `lfs` accepts, such as `64K`, `1536M` or `1000`.
pub fn spell(bytes: u64) -> String {
    match (bytes.trailing_zeros() / 10) as usize {
        power @ 1.. if bytes > 0 => format!("{}{}", bytes >> (10 * power), SUFFIXES[power - 1]),
        _ => bytes.to_string(),
    }
}

fn leading_number(text: &str) -> Option<(u128, &str)> {
    let (radix, text) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(hex) => (16, hex),
        None if text.starts_with('0') => (8, text),
        None => (10, text),
    };
    let (digits, rest) = split_digits(text, radix);
    Some((u128::from_str_radix(digits, radix).ok()?, rest))
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_digit(radix));
    text.split_at(end.unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_those_of_lfs() {
        for (text, bytes) in [
            ("0", 0),
            ("4096", 4096),
            ("0x10000", 65_536),
            ("010k", 8192),
            ("2b", 1024),
            ("0.5M", 524_288),
            ("1.25GiB", 1_342_177_280),
            ("4MB", 4_194_304),
            ("1P", 1 << 50),
        ] {
            assert_eq!(parse(text), Ok(bytes), "{text}");
        }
        for text in ["", "-1", "M", "1X", "1,5G", "8E", "100B", "1e6", "1é"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn formatted_sizes_are_exact() {
        let spelled = [0, 1000, 65_536, 3 << 29, 1 << 62].map(spell);
        assert_eq!(spelled, ["0", "1000", "64K", "1536M", "4E"]);
    }
}
