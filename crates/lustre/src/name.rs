//! Target names, such as `my-fs-OST000a`.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetKind {
    Mdt,
    Ost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TargetName<'a> {
    pub fs: &'a str,
    pub kind: TargetKind,
    pub index: u16,
}

impl<'a> TargetName<'a> {
    /// Cuts at the last hyphen, since a file system's name may hold hyphens.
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

/// Lustre allows 8 characters; the limit here is wider, for vendor builds.
pub fn is_fs_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hyphen_in_the_file_system_stays() {
        let name = TargetName::parse("ib-lfs-OST000a").unwrap();
        assert_eq!(
            (name.fs, name.kind, name.index),
            ("ib-lfs", TargetKind::Ost, 10)
        );
    }

    #[test]
    fn lookalikes_are_no_targets() {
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
