//! Operations, and the lines that each Lustre version has for them.

use super::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    Read,
    Write,
    Open,
    Close,
    Mknod,
    Unlink,
    Mkdir,
    Rmdir,
    Rename,
    Getattr,
    Setattr,
    Getxattr,
    Punch,
    Sync,
    Destroy,
    Create,
    Statfs,
    GetInfo,
    SetInfo,
    Quotactl,
    Enqueue,
    Cancel,
    BlockingCallback,
    CompletionCallback,
    GlimpseCallback,
}

impl Op {
    pub(super) const COUNT: usize = Self::GlimpseCallback as usize + 1;

    /// In the order of `ldlm_stats`.
    pub const LOCKS: [Self; 5] = [
        Self::Enqueue,
        Self::Cancel,
        Self::BlockingCallback,
        Self::CompletionCallback,
        Self::GlimpseCallback,
    ];

    /// Lustre's name for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Open => "open",
            Self::Close => "close",
            Self::Mknod => "mknod",
            Self::Unlink => "unlink",
            Self::Mkdir => "mkdir",
            Self::Rmdir => "rmdir",
            Self::Rename => "rename",
            Self::Getattr => "getattr",
            Self::Setattr => "setattr",
            Self::Getxattr => "getxattr",
            Self::Punch => "punch",
            Self::Sync => "sync",
            Self::Destroy => "destroy",
            Self::Create => "create",
            Self::Statfs => "statfs",
            Self::GetInfo => "get_info",
            Self::SetInfo => "set_info",
            Self::Quotactl => "quotactl",
            Self::Enqueue => "ldlm_enqueue",
            Self::Cancel => "ldlm_cancel",
            Self::BlockingCallback => "ldlm_bl_callback",
            Self::CompletionCallback => "ldlm_cp_callback",
            Self::GlimpseCallback => "ldlm_gl_callback",
        }
    }

    pub fn is_lock(self) -> bool {
        self >= Self::Enqueue
    }
}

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

const fn timed(op: Op) -> Line {
    line(op.name(), Some(op))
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
    since(Version::V2_15, timed(Op::Read)),
    since(Version::V2_15, timed(Op::Write)),
    timed(Op::Getattr),
    timed(Op::Setattr),
    timed(Op::Punch),
    timed(Op::Sync),
    timed(Op::Destroy),
    timed(Op::Create),
    timed(Op::Statfs),
    timed(Op::GetInfo),
    timed(Op::SetInfo),
    timed(Op::Quotactl),
    since(Version::V2_15, line("prealloc", None)),
];

const MDT: &[Line] = &[
    timed(Op::Open),
    timed(Op::Close),
    timed(Op::Mknod),
    line("link", None),
    timed(Op::Unlink),
    timed(Op::Mkdir),
    timed(Op::Rmdir),
    timed(Op::Rename),
    timed(Op::Getattr),
    timed(Op::Setattr),
    timed(Op::Getxattr),
    line("setxattr", None),
    timed(Op::Statfs),
    timed(Op::Sync),
    line("samedir_rename", Some(Op::Rename)),
    since(
        Version::V2_17,
        line("parallel_rename_file", Some(Op::Rename)),
    ),
    since(Version::V2_17, line("parallel_rename_dir", None)),
    line("crossdir_rename", None),
    since(Version::V2_17, line("rename_trylocks", None)),
    since(Version::V2_15, timed(Op::Read)),
    since(Version::V2_15, timed(Op::Write)),
    bytes("read_bytes", Op::Read),
    bytes("write_bytes", Op::Write),
    timed(Op::Punch),
    since(Version::V2_15, line("migrate", None)),
    since(Version::V2_15, line("fallocate", None)),
];

/// The lines of a target's counters, in Lustre's order.
pub(super) fn lines(is_mdt: bool, version: Version) -> impl Iterator<Item = &'static Line> {
    let all = if is_mdt { MDT } else { OST };
    all.iter().filter(move |line| line.since <= version)
}
