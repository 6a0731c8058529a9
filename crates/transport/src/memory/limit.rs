//! The limits on the memory of this process: `ulimit -v`, and that of its cgroup.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

/// cgroup v1 writes "no limit" as a number near 2^63.
const UNLIMITED_BYTES: u64 = 1 << 60;

/// One limit on this process's memory.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// The size of the limit.
    pub bytes: u64,
    is_on_address_space: bool,
}

impl Limit {
    /// The current `ulimit -v`, if one is set.
    pub fn on_address_space() -> Option<Self> {
        address_space_limit().map(|bytes| Self {
            bytes,
            is_on_address_space: true,
        })
    }

    /// All limits that apply. They are read once, at the first call.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Limit>> = LazyLock::new(|| {
            let own = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
            let of_cgroup = cgroup_limit(&own, Path::new("/sys/fs/cgroup")).map(|bytes| Limit {
                bytes,
                is_on_address_space: false,
            });
            Limit::on_address_space()
                .into_iter()
                .chain(of_cgroup)
                .collect()
        });
        &ALL
    }

    /// The lowest of [`Limit::all`].
    pub fn lowest() -> Option<&'static Self> {
        Self::all().iter().min_by_key(|limit| limit.bytes)
    }

    /// The limit's name, for messages.
    pub fn name(&self) -> &'static str {
        match self.is_on_address_space {
            true => "`ulimit -v`",
            false => "the cgroup's memory limit",
        }
    }

    /// How much of this process's memory counts against the limit.
    pub fn used_bytes(&self) -> Option<u64> {
        let field = match self.is_on_address_space {
            true => "VmSize:",
            false => "RssAnon:",
        };
        status_bytes(field)
    }
}

/// The soft `ulimit -v` in bytes, if one is set.
pub(super) fn address_space_limit() -> Option<u64> {
    let (soft, _) = getrlimit(Resource::RLIMIT_AS).ok()?;
    (soft != RLIM_INFINITY).then_some(soft)
}

/// A size from `/proc/self/status`, such as `VmRSS:`.
pub(super) fn status_bytes(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let (_, line) = status.split_once(field)?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// The lowest limit of the cgroups in `own`, the text of `/proc/self/cgroup`, and their parents.
fn cgroup_limit(own: &str, root: &Path) -> Option<u64> {
    let limit = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let groups = Path::new(path.trim_start_matches('/')).ancestors();
        let texts = groups.filter_map(|it| fs::read_to_string(root.join(it).join(file)).ok());
        texts.filter_map(|text| text.trim().parse().ok()).min()
    };
    let lowest: u64 = own.lines().filter_map(limit).min()?;
    (lowest < UNLIMITED_BYTES).then_some(lowest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_cgroup_and_its_parents_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("user/memory.max", "536870912\n"),
            ("user/session/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/job/memory.limit_in_bytes", "1000000\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        for (own, expected) in [
            ("0::/user/session\n", Some(512 << 20)),
            ("4:memory:/job\n1:cpu:/user\n0::/\n", Some(1_000_000)),
            ("4:memory:/\n0::/other\n", None),
        ] {
            assert_eq!(cgroup_limit(own, root.path()), expected, "{own}");
        }
    }
}
