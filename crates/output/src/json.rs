//! One JSON document a line.

use std::io::{self, Write};

use serde::Serialize;

/// The `schema` field of every document. Fields are only ever added, so it stays 1.
pub const SCHEMA: u32 = 1;

/// RFC 3339 in UTC, to the millisecond.
pub fn time(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}

pub fn write_line(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    // JSON allows these raw, but a terminal would act on them.
    let line = serde_json::to_string(document)?;
    let mut rest = line.as_str();
    while let Some((at, c)) = rest.char_indices().find(|(_, c)| c.is_control()) {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
        rest = &rest[at + c.len_utf8()..];
    }
    writeln!(out, "{rest}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_control_character_is_written_raw() {
        let mut out = Vec::new();
        super::write_line(&mut out, &"a\x1b\x7f\u{9b}é").unwrap();
        assert_eq!(out, "\"a\\u001b\\u007f\\u009bé\"\n".as_bytes());
    }
}
