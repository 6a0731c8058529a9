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

/// Whether it is a control character, or hides or reorders text.
pub fn acts_on_terminal(c: char) -> bool {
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

/// A number for the start of a name. Where the numbers of two names differ, they have the order of
/// [`natural_order`].
pub fn natural_prefix(name: &str) -> u128 {
    /// It starts a run of other characters. A run of digits starts with its length.
    const TEXT: u8 = u8::MAX;
    let (mut prefix, mut used) = ([0; 16], 0);
    let mut push = |byte| {
        if let Some(slot) = prefix.get_mut(used) {
            (*slot, used) = (byte, used + 1);
        }
    };
    let runs = name
        .as_bytes()
        .chunk_by(|x, y| x.is_ascii_digit() == y.is_ascii_digit());
    'name: for run in runs {
        let is_number = run[0].is_ascii_digit();
        if is_number && run.len() >= usize::from(TEXT - 1) {
            push(TEXT - 1);
            break;
        }
        push(if is_number { run.len() as u8 } else { TEXT });
        for &byte in run {
            push(byte.max(1));
            // 0 ends a run, so these two bytes cannot be told apart.
            if byte <= 1 {
                break 'name;
            }
        }
        if !is_number {
            push(0);
        }
    }
    u128::from_be_bytes(prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_never_contradicts_the_natural_order() {
        let long = "7".repeat(300);
        let parts = [
            "", "0", "9", "10", "007", "a", "ab", ".", "é", "\0", "\x01", &long,
        ];
        let pairs = parts.iter().flat_map(|a| parts.map(|b| format!("{a}{b}")));
        let mut names = Vec::from_iter(pairs.flat_map(|ab| parts.map(|c| format!("{ab}{c}"))));
        names.sort_by(|a, b| natural_order(a, b));
        assert!(names.iter().map(|name| natural_prefix(name)).is_sorted());
        assert!(natural_prefix("10.0.9.1@tcp") < natural_prefix("10.0.10.1@tcp"));
    }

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
