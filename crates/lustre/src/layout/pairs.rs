//! Splits a line of `lfs` output into keys and values.

/// Returns the `key: value` pairs of one line, ignoring indentation and brackets.
pub(super) fn pairs(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = || line.split_whitespace();
    words()
        .zip(words().skip(1))
        .filter_map(|(key, value)| Some((key.strip_suffix(':')?, value.trim_end_matches(','))))
}
