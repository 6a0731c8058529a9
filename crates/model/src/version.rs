//! A Lustre version, such as `2.15.8` or `2.14.0_ddn154`.

use std::fmt;

/// Ordered by its numbers, then by its suffix as text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Major, minor and patch. A patch of 50 or more is a development build of the next release.
    pub numbers: [u32; 3],
    /// Whatever follows the numbers, with its separator: `_ddn154`, `.2_cray_12`, or nothing.
    pub suffix: String,
}

impl Version {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            numbers: [major, minor, patch],
            suffix: String::new(),
        }
    }

    /// Reads the first line of the `version` parameter.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // Old releases print `lustre: 2.5.3`.
        let text = text.strip_prefix("lustre:").unwrap_or(text).trim_start();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-+~".contains(c);
        if text.len() > 64 || !text.chars().all(is_plain) {
            return None;
        }
        let (major, rest) = text.split_once('.')?;
        let (minor, rest) = rest.split_once('.')?;
        let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let patch = rest.strip_suffix(suffix)?;
        Some(Self {
            numbers: [
                major.parse().ok()?,
                minor.parse().ok()?,
                patch.parse().ok()?,
            ],
            suffix: suffix.to_owned(),
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}{}", self.suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn versions_keep_their_suffix_and_compare_by_number() {
        let texts = [
            "2.9.0",
            "2.14.0",
            "2.14.0_ddn154",
            "2.15.0.4_rc2_cray",
            "2.16.1",
        ];
        let versions = texts.map(|text| Version::parse(text).unwrap());
        assert_eq!(versions.each_ref().map(Version::to_string), texts);
        assert!(versions.is_sorted());
        assert_eq!(Version::parse("lustre: 2.5.3"), Some(Version::new(2, 5, 3)));
    }

    #[test]
    fn anything_else_is_unknown() {
        for text in [
            "",
            "2.16",
            "2.16.",
            "v2.16.1",
            "2.16.1 \x1b[2J",
            "2.99999999999.0",
        ] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }
}
