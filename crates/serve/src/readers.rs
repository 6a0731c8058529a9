//! Which local accounts may read the metrics: system accounts, and those who could read a recording.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ops::RangeInclusive;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::sys::stat::Mode;
use nix::unistd::{Gid, User, getegid, geteuid, getgrouplist};

const NOBODY: u32 = 65534;
const DEFAULT_UID_MIN: u32 = 1000;

/// Debian's fixed service accounts and systemd's `DynamicUser` are in this range.
const HIGH_SERVICE_UIDS: RangeInclusive<u32> = 60000..=65533;

/// Who may read the metrics on this machine, in addition to root and the system accounts.
#[derive(Debug, Clone, Default)]
pub struct LocalAccess {
    /// The allowed uids.
    pub users: Vec<u32>,
    /// The gids whose members are allowed.
    pub groups: Vec<u32>,
    /// Every account is allowed.
    pub is_everyone: bool,
    /// The directory of the run's recording. The group that can read it may read the metrics too.
    pub recording: Option<PathBuf>,
}

/// The local accounts that may read the metrics.
#[derive(Debug)]
pub struct AllowedReaders {
    pub is_everyone: bool,
    /// The group that recordings get.
    pub group: u32,
    /// That group, and those of `--allow-group`.
    pub groups: Vec<u32>,
    users: Vec<u32>,
    uid_min: u32,
}

impl AllowedReaders {
    /// Combines the flags with this machine's system accounts.
    pub fn new(access: &LocalAccess) -> Self {
        let login_defs = ["/etc/login.defs", "/usr/etc/login.defs"].map(read_text);
        let uid_min = login_defs.iter().find_map(|text| parse_uid_min(text));
        let group = recording_group(access.recording.as_deref());
        Self {
            group,
            is_everyone: access.is_everyone,
            groups: [&[group], &*access.groups].concat(),
            users: [&[0, NOBODY, geteuid().as_raw()], &*access.users].concat(),
            uid_min: uid_min.unwrap_or(DEFAULT_UID_MIN),
        }
    }

    /// The readers that can be listed without asking a directory service.
    pub fn listed_users(&self) -> BTreeSet<u32> {
        let passwd = read_text("/etc/passwd");
        let system = passwd.lines().filter_map(|line| {
            let fields = Vec::from_iter(line.split(':'));
            let (uid, shell) = (fields.get(2)?.parse().ok()?, Path::new(fields.get(6)?));
            (uid < self.uid_min || self.is_service(uid, Some(shell))).then_some(uid)
        });
        system.chain(self.users.iter().copied()).collect()
    }

    /// For an account that is not listed. It asks the user database, which may be slow.
    pub fn allows(&self, uid: u32) -> nix::Result<bool> {
        let Some(user) = User::from_uid(uid.into())? else {
            return Ok(self.is_service(uid, None));
        };
        if self.is_service(uid, Some(&user.shell)) {
            return Ok(true);
        }
        let name = CString::new(user.name).unwrap_or_default();
        let is_allowed = |group: &Gid| self.groups.contains(&group.as_raw());
        Ok(getgrouplist(&name, user.gid)?.iter().any(is_allowed))
    }

    /// A directory service may give people uids in either range, so the shell decides.
    fn is_service(&self, uid: u32, shell: Option<&Path>) -> bool {
        match shell {
            None => uid < self.uid_min,
            Some(shell) => {
                (uid < self.uid_min || HIGH_SERVICE_UIDS.contains(&uid))
                    && (shell.ends_with("nologin") || shell.ends_with("false"))
            }
        }
    }
}

fn read_text(path: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// The group that a new file in `directory` gets.
fn recording_group(directory: Option<&Path>) -> u32 {
    let absolute = directory.and_then(|path| std::path::absolute(path).ok());
    let nearest = absolute.and_then(|path| path.ancestors().find_map(|it| it.metadata().ok()));
    let inherited = nearest.filter(|it| it.mode() & Mode::S_ISGID.bits() != 0);
    inherited.map_or(getegid().as_raw(), |it| it.gid())
}

/// As in `useradd`, the last line wins, and numbers may be octal or hexadecimal.
fn parse_uid_min(login_defs: &str) -> Option<u32> {
    login_defs.lines().rev().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|&name| name == "UID_MIN")?;
        let value = words.next()?.trim_matches('"');
        let (digits, radix) = match value.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (value, if value.starts_with('0') { 8 } else { 10 }),
        };
        u32::from_str_radix(digits, radix).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uid_min_is_read_as_useradd_reads_it() {
        for (text, uid_min) in [
            ("#UID_MIN 7\nUID_MIN\t\t 500\nSYS_UID_MIN 201\n", Some(500)),
            ("UID_MIN 1000\nUID_MIN 0x800\n", Some(2048)),
            ("UID_MIN 01000\n", Some(512)),
            ("SUB_UID_MIN 100000\nUID_MIN\n", None),
        ] {
            assert_eq!(parse_uid_min(text), uid_min, "{text}");
        }
    }

    #[test]
    fn people_in_a_directory_service_are_not_system_accounts() {
        let readers = AllowedReaders {
            is_everyone: false,
            group: 0,
            groups: Vec::new(),
            users: Vec::new(),
            uid_min: 500,
        };
        for (uid, shell, is_service) in [
            (499, None, true),
            (500, None, false),
            (300, Some("/sbin/nologin"), true),
            (300, Some("/bin/bash"), false),
            (61200, Some("/usr/sbin/nologin"), true),
            (61200, Some("/bin/bash"), false),
            (61200, None, false),
            (1_234_567_890, Some("/bin/false"), false),
        ] {
            let found = readers.is_service(uid, shell.map(Path::new));
            assert_eq!(found, is_service, "{uid} {shell:?}");
        }
    }
}
