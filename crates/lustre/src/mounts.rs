//! Which file system a path is on, from text alone: `/proc/mounts` and `lfs getname`.

use std::path::{Component, Path, PathBuf};

use crate::name::is_fs_name;

/// One line of `/proc/mounts`, of any type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mount {
    pub source: String,
    pub point: String,
    pub fs_type: String,
    pub options: Vec<String>,
}

/// What the source of a client's mount says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Client {
    pub fs: String,
    /// Each management server with its NIDs, or with the host name that was mounted.
    pub mgs: Vec<Vec<String>>,
    pub subdirectory: Option<String>,
}

impl Mount {
    /// `None` for other file systems, and for a server's targets.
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

/// The mount that an absolute `path` lies on, going by its spelling: links are not followed.
pub fn containing<'a>(mounts: &'a [Mount], path: &Path) -> Option<&'a Mount> {
    let path = normalize(path);
    // Of equals this takes the last, which is mounted over the others.
    mounts
        .iter()
        .filter(|mount| path.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.len())
}

/// Resolves `.`, `..` and spare slashes without touching the file system.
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
    pub fs: String,
    pub instance: String,
    /// Lustre 2.17 leaves it out when asked about one path.
    pub point: Option<String>,
}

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

/// Splits `my-fs-ffff8e1c2a3b4000`, as `llite` and `lfs getname` name one mount.
pub fn split_instance(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('-')
        .filter(|(fs, instance)| is_fs_name(fs) && is_instance(instance))
}

pub(crate) fn is_instance(text: &str) -> bool {
    text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Commas join a server's NIDs and colons part servers, but an IPv6 address holds colons too.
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
    fn a_path_finds_its_mount_by_spelling() {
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
    fn a_source_gives_the_rails_of_each_server() {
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
