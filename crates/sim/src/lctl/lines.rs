//! The counter lines that each Lustre release prints for a target, an export or a job.

use crate::site::op::Op;
use crate::site::version::Version;

/// One line of a `stats` file or a job record.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub name: &'static str,
    /// `None` for a counter that no simulated load moves.
    pub op: Option<Op>,
    pub in_bytes: bool,
    since: Version,
}

const fn line(name: &'static str, op: Option<Op>) -> Line {
    Line {
        name,
        op,
        in_bytes: false,
        since: Version::V2_12,
    }
}

const fn bytes(name: &'static str, op: Op) -> Line {
    Line {
        in_bytes: true,
        ..line(name, Some(op))
    }
}

const fn since(version: Version, line: Line) -> Line {
    Line {
        since: version,
        ..line
    }
}

const OST: &[Line] = &[
    bytes("read_bytes", Op::Read),
    bytes("write_bytes", Op::Write),
    since(Version::V2_14, line("read", Some(Op::Read))),
    since(Version::V2_14, line("write", Some(Op::Write))),
    line("getattr", Some(Op::Getattr)),
    line("setattr", Some(Op::Setattr)),
    line("punch", Some(Op::Punch)),
    line("sync", Some(Op::Sync)),
    line("destroy", Some(Op::Destroy)),
    line("create", Some(Op::Create)),
    line("statfs", Some(Op::Statfs)),
    line("get_info", Some(Op::GetInfo)),
    line("set_info", Some(Op::SetInfo)),
    line("quotactl", Some(Op::Quotactl)),
    since(Version::V2_15, line("prealloc", None)),
];

const MDT: &[Line] = &[
    line("open", Some(Op::Open)),
    line("close", Some(Op::Close)),
    line("mknod", Some(Op::Mknod)),
    line("link", None),
    line("unlink", Some(Op::Unlink)),
    line("mkdir", Some(Op::Mkdir)),
    line("rmdir", Some(Op::Rmdir)),
    line("rename", Some(Op::Rename)),
    line("getattr", Some(Op::Getattr)),
    line("setattr", Some(Op::Setattr)),
    line("getxattr", Some(Op::Getxattr)),
    line("setxattr", None),
    line("statfs", Some(Op::Statfs)),
    line("sync", Some(Op::Sync)),
    line("samedir_rename", Some(Op::Rename)),
    since(
        Version::V2_16,
        line("parallel_rename_file", Some(Op::Rename)),
    ),
    since(Version::V2_16, line("parallel_rename_dir", None)),
    line("crossdir_rename", None),
    since(Version::V2_17, line("rename_trylocks", None)),
    since(Version::V2_14, line("read", Some(Op::Read))),
    since(Version::V2_14, line("write", Some(Op::Write))),
    bytes("read_bytes", Op::Read),
    bytes("write_bytes", Op::Write),
    line("punch", Some(Op::Punch)),
    since(Version::V2_15, line("migrate", None)),
    since(Version::V2_15, line("fallocate", None)),
];

/// The lines of a target's counters, in Lustre's order.
pub(super) fn lines(is_mdt: bool, version: Version) -> impl Iterator<Item = &'static Line> {
    let all = if is_mdt { MDT } else { OST };
    all.iter().filter(move |line| line.since <= version)
}
