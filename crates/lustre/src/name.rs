//! Target names, such as `my-fs-OST000a`.

/// Whether a target stores metadata or file data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetKind {
    /// A metadata target.
    Mdt,
    /// An object storage target.
    Ost,
}

/// The parts of a target's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TargetName<'a> {
    /// The name of the file system.
    pub fs: &'a str,
    /// Whether it is an MDT or an OST.
    pub kind: TargetKind,
    /// The target's index, which the name shows in hexadecimal.
    pub index: u16,
}

impl<'a> TargetName<'a> {
    /// Parses a name such as `my-fs-OST000a`. It splits at the last hyphen, because the name of a
    /// file system may contain hyphens.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (fs, target) = name.rsplit_once('-')?;
        let (kind, index) = target.split_at_checked(3)?;
        let kind = match kind {
            "MDT" => TargetKind::Mdt,
            "OST" => TargetKind::Ost,
            _ => return None,
        };
        if !is_fs_name(fs) || index.len() != 4 || !index.bytes().all(|b| b.is_ascii_hexdigit()) {
            return None;
        }
        let index = u16::from_str_radix(index, 16).ok()?;
        Some(Self { fs, kind, index })
    }
}

/// Whether `name` is a valid file system name. Lustre allows 8 characters, but this accepts 64 for
/// the sake of vendor builds.
pub(crate) fn is_fs_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_name_may_contain_a_hyphen() {
        let name = TargetName::parse("ib-lfs-OST000a").unwrap();
        assert_eq!(
            (name.fs, name.kind, name.index),
            ("ib-lfs", TargetKind::Ost, 10)
        );
    }

    #[test]
    fn similar_names_are_not_targets() {
        for name in [
            "MGS",
            "fs-QMT0000",
            "fs-OST00",
            "-OST0000",
            "fs-OST+001",
            "fs-éé0000",
        ] {
            assert_eq!(TargetName::parse(name), None, "{name}");
        }
    }
}
