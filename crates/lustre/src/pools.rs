//! Parses the output of `lfs pool_list`.

use crate::name::TargetName;

/// Returns the pools that `lfs pool_list FS` lists, without the `FS.` prefix.
pub fn parse_names<'a>(text: &'a str, fs: &str) -> impl Iterator<Item = &'a str> {
    text.lines()
        .filter_map(move |line| line.trim().strip_prefix(fs)?.strip_prefix('.'))
}

/// Returns the targets that `lfs pool_list FS.POOL` lists.
pub fn parse_members(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| line.trim().strip_suffix("_UUID"))
        .filter(|target| TargetName::parse(target).is_some())
}
