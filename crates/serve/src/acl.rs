//! Read access to a file for named users and groups, as `setfacl` gives it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, fsetxattr};

// The format is that of linux/posix_acl_xattr.h: a version, then entries in the order of their tags.
const ATTRIBUTE: &str = "system.posix_acl_access";
const VERSION: [u8; 4] = 2_u32.to_le_bytes();
const OWNER: u16 = 0x01;
const USER: u16 = 0x02;
const OWNING_GROUP: u16 = 0x04;
const GROUP: u16 = 0x08;
const MASK: u16 = 0x10;
const OTHERS: u16 = 0x20;
const NO_ID: u32 = u32::MAX;
const READ: u16 = 4;
const WRITE: u16 = 2;

/// Makes the mode 0640, and keeps the entries that the file inherited from its directory.
pub fn grant_read(file: &File, users: &[u32], groups: &[u32]) -> io::Result<()> {
    let mut inherited = [0; 4096];
    let length = fgetxattr(file, ATTRIBUTE, &mut inherited[..]).unwrap_or(0);
    let (inherited, _) = (inherited.get(VERSION.len()..length).unwrap_or_default()).as_chunks();

    let mut entries = BTreeMap::new();
    entries.extend(users.iter().map(|&uid| ((USER, uid), READ)));
    entries.extend(groups.iter().map(|&gid| ((GROUP, gid), READ)));
    for &[t0, t1, p0, p1, i0, i1, i2, i3] in inherited {
        let id = u32::from_le_bytes([i0, i1, i2, i3]);
        let tag = u16::from_le_bytes([t0, t1]);
        entries.insert((tag, id), u16::from_le_bytes([p0, p1]));
    }
    let mode = [
        (OWNER, READ | WRITE),
        (OWNING_GROUP, READ),
        (MASK, READ),
        (OTHERS, 0),
    ];
    entries.extend(mode.map(|(tag, rights)| ((tag, NO_ID), rights)));

    let mut bytes = VERSION.to_vec();
    for ((tag, id), rights) in entries {
        bytes.extend(tag.to_le_bytes());
        bytes.extend(rights.to_le_bytes());
        bytes.extend(id.to_le_bytes());
    }
    Ok(fsetxattr(file, ATTRIBUTE, &bytes, XattrFlags::empty())?)
}
