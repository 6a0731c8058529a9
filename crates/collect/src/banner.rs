//! Finds the first parameter's name after a login banner that lacks its newline.

use lltop_lustre::param;

/// A parameter's name and the value on its line. Known names start with one of `kinds`.
pub(crate) fn header<'a>(
    line: &'a [u8],
    kinds: &[&str],
    is_known: impl Fn(&str) -> bool,
) -> Option<(&'a str, &'a [u8])> {
    let before_value = &line[..memchr::memchr(b'=', line)?];
    let starts = kinds
        .iter()
        .filter_map(|kind| memchr::memmem::rfind(before_value, kind.as_bytes()));
    let mut candidates = [0]
        .into_iter()
        .chain(starts)
        .filter_map(|start| param::header(&line[start..]));
    candidates
        .find(|(name, _)| is_known(name))
        .or_else(|| param::header(line))
}
