//! Finds the file system of a path from `/proc/mounts` and `lfs getname`, without accessing the
//! path.

use std::path::{Component, Path, PathBuf};

use crate::name::is_fs_name;

/// One line of `/proc/mounts`, for any type of file system.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mount {
    /// The device, or `MGSNID:/FSNAME` for a Lustre client.
    pub source: String,
    /// The mount point.
    pub point: String,
    /// The type, such as `lustre` or `ext4`.
    pub fs_type: String,
    /// The mount options.
    pub options: Vec<String>,
}

/// The parts of a Lustre client's mount source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Client {
    /// The name of the file system.
    pub fs: String,
    /// For each management server, its NIDs or the host name that was given to `mount`.
    pub mgs: Vec<Vec<String>>,
    /// The subdirectory, if only part of the file system is mounted.
    pub subdirectory: Option<String>,
}

impl Mount {
    /// Parses the source of a Lustre client mount. Returns `None` for other file systems and for a
    /// server's targets.
    pub fn client(&self) -> Option<Client> {
        let (nodes, path) = self
            .source
            .split_once(":/")
            .filter(|_| self.fs_type == "lustre")?;
        let (fs, subdirectory) = path.split_once('/').unwrap_or((path, ""));
        is_fs_name(fs).then(|| Client {
            fs: fs.to_owned(),
            mgs: split_nodes(nodes),
            subdirectory: (!subdirectory.is_empty()).then(|| subdirectory.to_owned()),
        })
    }

    /// The target that a server has mounted here.
    pub fn target(&self) -> Option<&str> {
        self.options
            .iter()
            .find_map(|option| option.strip_prefix("svname="))
    }
}

/// Parses `/proc/mounts`, and skips malformed lines.
pub fn parse(text: &str) -> Vec<Mount> {
    let mount = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        Some(Mount {
            source: unescape(fields.next()?),
            point: unescape(fields.next().filter(|point| point.starts_with('/'))?),
            fs_type: fields.next()?.to_owned(),
            options: fields.next()?.split(',').map(String::from).collect(),
        })
    };
    text.lines().filter_map(mount).collect()
}

/// Returns the mount that contains an absolute `path`. Symbolic links are not followed.
pub fn containing<'a>(mounts: &'a [Mount], path: &Path) -> Option<&'a Mount> {
    let path = normalize(path);
    // If several mounts have the same mount point, this takes the last one, which hides the others.
    mounts
        .iter()
        .filter(|mount| path.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.len())
}

/// Resolves `.`, `..` and repeated slashes without accessing the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            component => normal.push(component),
        }
    }
    normal
}

/// One line of `lfs getname`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    /// The name of the file system.
    pub fs: String,
    /// The hexadecimal ID that distinguishes this mount from others on the same client.
    pub instance: String,
    /// The mount point. Lustre 2.17 omits it when `lfs getname` is given a path.
    pub point: Option<String>,
}

/// Parses `lfs getname`, and skips lines that do not name a Lustre mount.
pub fn parse_getname(text: &str) -> Vec<Name> {
    let name = |line: &str| {
        let (name, point) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        let (fs, instance) = split_instance(name)?;
        let point = (!point.is_empty()).then(|| point.trim().to_owned());
        Some(Name {
            fs: fs.to_owned(),
            instance: instance.to_owned(),
            point,
        })
    };
    text.lines().filter_map(name).collect()
}

/// Splits a mount's name, such as `my-fs-ffff8e1c2a3b4000`, into the file system name and the
/// instance ID.
pub fn split_instance(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('-')
        .filter(|(fs, instance)| is_fs_name(fs) && is_instance(instance))
}

pub(crate) fn is_instance(text: &str) -> bool {
    text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Splits a list of servers. Commas separate one server's NIDs, and colons separate servers. IPv6
/// addresses also contain colons, so only those after an `@` count.
fn split_nodes(mut text: &str) -> Vec<Vec<String>> {
    let (mut nodes, mut node) = (Vec::new(), Vec::new());
    while !text.is_empty() {
        let network = text.find('@').unwrap_or(0);
        let end = text[network..]
            .find([',', ':'])
            .map_or(text.len(), |at| network + at);
        node.push(text[..end].to_owned());
        if !text[end..].starts_with(',') {
            nodes.push(std::mem::take(&mut node));
        }
        text = text.get(end + 1..).unwrap_or_default();
    }
    nodes
}

/// The kernel writes these four characters in octal.
fn unescape(field: &str) -> String {
    field
        .replace(r"\040", " ")
        .replace(r"\011", "\t")
        .replace(r"\012", "\n")
        .replace(r"\134", r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNTS: &str = r"/dev/vda / ext4 rw 0 0
systemd-1 /mnt/my\040fs autofs rw 0 0
192.0.2.1@o2ib,2001:db8::1@tcp:2001:db8::2@tcp:/my-fs/projects/a /mnt/my\040fs lustre rw,flock 0 0
tmpfs /mnt/my\040fs/tmp tmpfs rw 0 0
/dev/vdb /mnt/ost0 lustre rw,svname=labfs-OST0000 0 0
nfs1:/home /home nfs rw 0 0
";

    #[test]
    fn the_mount_of_a_path_is_found_from_its_text() {
        let mounts = parse(MOUNTS);
        let fs = |path| {
            containing(&mounts, Path::new(path))?
                .client()
                .map(|client| client.fs)
        };
        for path in [
            "/mnt/my fs",
            "/mnt//my fs/",
            "/mnt/my fs/a/./b",
            "/home/../mnt/my fs",
        ] {
            assert_eq!(fs(path).as_deref(), Some("my-fs"), "{path}");
        }
        for path in [
            "/mnt/my fs2",
            "/mnt/my fs/tmp/x",
            "/mnt/ost0",
            "/home",
            "/mnt/my fs/..",
        ] {
            assert_eq!(fs(path), None, "{path}");
        }
        assert_eq!(mounts[4].target(), Some("labfs-OST0000"));
    }

    #[test]
    fn a_mount_source_gives_the_nids_of_each_server() {
        let client = parse(MOUNTS)[2].client().unwrap();
        assert_eq!(
            client.mgs,
            [
                vec!["192.0.2.1@o2ib", "2001:db8::1@tcp"],
                vec!["2001:db8::2@tcp"]
            ]
        );
        assert_eq!(client.subdirectory.as_deref(), Some("projects/a"));
    }

    #[test]
    fn getname_reads_with_and_without_the_path() {
        let names =
            parse_getname("my-fs-ffff888005b7b000 /mnt/a b\nlabfs-0000000012ab34cd\nnot-lustre\n");
        let names: Vec<_> = names
            .iter()
            .map(|name| (name.fs.as_str(), name.point.as_deref()))
            .collect();
        assert_eq!(names, [("my-fs", Some("/mnt/a b")), ("labfs", None)]);
    }
}
