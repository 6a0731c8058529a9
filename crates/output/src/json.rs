//! JSON output, with one document per line.

use std::io::{self, Write};

use lltop_model::text::acts_on_terminal;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// The version of this format. Fields and kinds are added without changing it.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[schemars(extend("const" = SCHEMA.0))]
pub struct SchemaVersion(u32);

/// The `schema` field of every document.
pub const SCHEMA: SchemaVersion = SchemaVersion(1);

/// RFC 3339 in UTC, to the millisecond.
pub(crate) fn time(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}

/// Writes `document` and a newline, with all control characters escaped.
pub fn write_line(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    document.serialize(&mut Serializer::with_formatter(&mut *out, EscapeControls))?;
    writeln!(out)
}

/// Escapes DEL, the C1 controls and the marks that hide or reorder text. JSON allows them, but a
/// terminal would act on them.
struct EscapeControls;

impl Formatter for EscapeControls {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut rest: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| acts_on_terminal(c)) {
            write!(out, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        out.write_all(rest.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_control_character_is_written_raw() {
        let mut out = Vec::new();
        super::write_line(&mut out, &"a\x1b\x7f\u{9b}\u{202e}é").unwrap();
        assert_eq!(out, "\"a\\u001b\\u007f\\u009b\\u202eé\"\n".as_bytes());
    }
}
