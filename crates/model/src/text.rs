//! Makes untrusted text (job ids, host names, log lines) safe to print on a terminal.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Escapes every character that could move the cursor, reorder the line or be invisible.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(acts_on_terminal) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts_on_terminal(c) {
            for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(shown, "\\x{byte:02X}");
            }
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The name, if it is safe in a command without quoting: it has no shell syntax and is not an
/// option.
pub fn shell_safe(name: &str) -> Option<&str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "._:@-".contains(c);
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    (starts_well && name.chars().all(plain)).then_some(name)
}

/// The name if it is [safe in a command](shell_safe), and otherwise a placeholder for the reader to
/// replace.
pub fn or_placeholder<'a>(name: &'a str, placeholder: &'a str) -> &'a str {
    shell_safe(name).unwrap_or(placeholder)
}

fn acts_on_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Width in terminal cells.
pub fn width(text: &str) -> usize {
    text.width()
}

/// Cuts `text` to `cells` columns, ending it with `~` if anything was lost.
pub fn shorten(text: &str, cells: usize) -> Cow<'_, str> {
    if width(text) <= cells {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let mut short: String = text
        .chars()
        .take_while(|c| {
            used += c.width().unwrap_or(0);
            used < cells
        })
        .collect();
    // A variation selector makes the character before it wider.
    while width(&short) >= cells && short.pop().is_some() {}
    if cells > 0 {
        short.push('~');
    }
    Cow::Owned(short)
}

/// Orders names as people do: `oss2` before `oss10`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|x, y| x.is_ascii_digit() == y.is_ascii_digit())
            .map(|run| {
                let is_number = run.first().is_some_and(u8::is_ascii_digit);
                (if is_number { run.len() } else { usize::MAX }, run)
            })
    }
    runs(a).cmp(runs(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_become_text() {
        assert_eq!(printable("esc\x1b[31m\n"), "esc\\x1B[31m\\x0A");
        assert_eq!(printable("a\u{202e}b\u{9b}"), "a\\xE2\\x80\\xAEb\\xC2\\x9B");
        assert_eq!(printable("données-日本語"), "données-日本語");
    }

    #[test]
    fn shortening_counts_cells() {
        assert_eq!(shorten("日本語", 6), "日本語");
        assert_eq!(shorten("日本語", 4), "日~");
        assert_eq!(shorten("abc", 0), "");
        assert_eq!(shorten("a❤\u{fe0f}bc", 3), "a❤~");
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["oss10", "mds1", "oss2", "oss"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["mds1", "oss", "oss2", "oss10"]);
    }
}
