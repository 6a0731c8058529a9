//! Parses the one-line output of `lfs` commands about one file. The line may repeat the path, which
//! can contain any text, so these search from its end.

/// Returns the FID from `lfs path2fid`, such as `[0x200000402:0x2d4:0x0]`.
pub fn fid(text: &str) -> Option<&str> {
    let last = text.split_whitespace().next_back()?;
    (last.starts_with("[0x") && last.ends_with(']')).then_some(last)
}

/// Returns the flags from `lfs hsm_state`, such as `released exists archived, archive_id:1`, or
/// `none`.
pub fn hsm(text: &str) -> Option<&str> {
    let (_, flags) = text.rsplit_once(": (0x")?;
    let words = flags.split_once(')')?.1.trim_start_matches(',').trim();
    Some(if words.is_empty() { "none" } else { words })
}

/// Returns the cache type from `lfs pcc state`: `none`, `readwrite` or `readonly`.
pub fn cache(text: &str) -> Option<&str> {
    let (_, rest) = text.rsplit_once(", type: ")?;
    rest.split(',').next().map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_left_out() {
        assert_eq!(fid("/a b: [0x2:0x1:0x0]\n"), Some("[0x2:0x1:0x0]"));
        assert_eq!(hsm("/a (1): (0x00000000)\n"), Some("none"));
        assert_eq!(
            hsm("/a: (0x00000009) exists archived, archive_id:1\n"),
            Some("exists archived, archive_id:1")
        );
        assert_eq!(
            cache("file: /a, type: readonly, PCC_file: /c/1, flags: 0\n"),
            Some("readonly")
        );
        assert_eq!([fid("usage"), hsm("usage"), cache("usage")], [None; 3]);
    }
}
