//! Operations, what each one costs, and the service that handles it.

use strum::{EnumCount, IntoStaticStr, VariantArray};

/// Something that a target counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Op {
    /// A bulk read of file data.
    Read,
    /// A bulk write of file data.
    Write,
    /// Opens a file. It travels inside an [`Op::Enqueue`].
    Open,
    /// Closes a file.
    Close,
    /// Creates a file, as part of an open.
    Mknod,
    /// Removes a file's name.
    Unlink,
    /// Creates a directory.
    Mkdir,
    /// Removes a directory.
    Rmdir,
    /// Renames a file within its directory.
    Rename,
    /// Reads attributes. On an MDT it travels inside an [`Op::Enqueue`].
    Getattr,
    /// Changes attributes.
    Setattr,
    /// Reads an extended attribute.
    Getxattr,
    /// Truncates an object.
    Punch,
    /// Flushes a file to the disk.
    Sync,
    /// Removes an OST object, at the request of an MDS.
    Destroy,
    /// Creates OST objects, at the request of an MDS.
    Create,
    /// Asks for the free space.
    Statfs,
    /// Reads a setting of the target.
    GetInfo,
    /// Changes a setting, such as the client's grant.
    SetInfo,
    /// Reads or changes a quota.
    Quotactl,
    /// Requests a lock.
    #[strum(serialize = "ldlm_enqueue")]
    Enqueue,
    /// Gives up a lock.
    #[strum(serialize = "ldlm_cancel")]
    Cancel,
    /// The server asks the client to give up a lock.
    #[strum(serialize = "ldlm_bl_callback")]
    BlockingCallback,
    /// The server grants a lock for which the client had to wait.
    #[strum(serialize = "ldlm_cp_callback")]
    CompletionCallback,
    /// The server asks the client for the size of a file.
    #[strum(serialize = "ldlm_gl_callback")]
    GlimpseCallback,
}

/// Which way data moves, as the client sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// From the disk to the client.
    Read,
    /// From the client to the disk.
    Write,
}

impl Op {
    /// The operations of `ldlm_stats`, in its order.
    pub const LOCKS: [Self; 5] = [
        Self::Enqueue,
        Self::Cancel,
        Self::BlockingCallback,
        Self::CompletionCallback,
        Self::GlimpseCallback,
    ];

    /// The name of its counter in Lustre.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether `ldlm_stats` counts it. Job statistics do not count these.
    pub fn is_lock(self) -> bool {
        self >= Self::Enqueue
    }

    /// Whether it transfers file data.
    pub(crate) fn is_bulk(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    /// Whether it needs a free inode.
    pub(crate) fn creates(self) -> bool {
        matches!(self, Self::Mknod | Self::Mkdir | Self::Create)
    }

    /// The CPU time of one operation on a typical server, in microseconds.
    pub(crate) fn cpu_us(self) -> f64 {
        use Op::*;
        match self {
            BlockingCallback | CompletionCallback | GlimpseCallback => 0.0,
            Enqueue | Cancel | Statfs | GetInfo | SetInfo => 20.0,
            Read | Write | Punch | Sync | Destroy | Create | Getxattr | Quotactl => 80.0,
            Close | Getattr => 130.0,
            Open | Setattr => 300.0,
            Mknod | Unlink | Mkdir | Rmdir | Rename => 500.0,
        }
    }

    /// How often one operation goes to the disk, on average. Most lookups find their data in
    /// memory, and changes share a journal commit.
    pub(crate) fn disk_accesses(self) -> (Direction, f64) {
        use Op::*;
        match self {
            Read => (Direction::Read, 1.0),
            Write | Sync => (Direction::Write, 1.0),
            Open | Getattr | Getxattr => (Direction::Read, 0.05),
            Mknod | Unlink | Mkdir | Rmdir | Rename | Setattr | Punch | Destroy | Create => {
                (Direction::Write, 0.2)
            }
            _ => (Direction::Read, 0.0),
        }
    }
}

/// A pool of threads on a server, which all the server's targets share.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumCount, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    /// Locks and attributes of OST objects.
    Ost,
    /// Free space queries to an OST.
    OstCreate,
    /// Reads, writes and truncation on an OST.
    OstIo,
    /// Updates from other servers to an OST. It stays idle here.
    OstOut,
    /// Allocation of object numbers. It stays idle here.
    OstSeq,
    /// Most metadata requests.
    Mdt,
    /// Lookups of the MDT that holds a file. It stays idle here.
    MdtFld,
    /// File data that is stored on an MDT.
    MdtIo,
    /// Requests from other servers to an MDT.
    MdtOut,
    /// Closes and extended attributes.
    MdtReadpage,
    /// Allocation of file identifiers to clients. It stays idle here.
    MdtSeqm,
    /// Allocation of file identifiers to servers. It stays idle here.
    MdtSeqs,
    /// Lock cancellation, on every server.
    LdlmCanceld,
}

impl Service {
    /// Its name in Lustre's parameters, such as `ost_io`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The service of an OSS that handles `op`. A callback is sent by the server, so it has none.
    pub(crate) fn on_ost(op: Op) -> Option<Self> {
        Some(match op {
            _ if op > Op::Cancel => return None,
            Op::Cancel => Self::LdlmCanceld,
            Op::Read | Op::Write | Op::Punch => Self::OstIo,
            Op::Statfs => Self::OstCreate,
            _ => Self::Ost,
        })
    }

    /// The service of an MDS that handles `op` from a client.
    pub(crate) fn on_mdt(op: Op) -> Option<Self> {
        Some(match op {
            _ if op > Op::Cancel => return None,
            Op::Cancel => Self::LdlmCanceld,
            Op::Read | Op::Write | Op::Punch => Self::MdtIo,
            Op::Close | Op::Getxattr => Self::MdtReadpage,
            _ => Self::Mdt,
        })
    }
}
