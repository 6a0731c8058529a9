//! Names and numbers as the page shows them.

use lltop_model::text::printable;

pub(super) fn shown(text: impl AsRef<str>) -> String {
    printable(text.as_ref()).into_owned()
}

/// `1,234,567`
pub(super) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
