//! The groups of metrics that `--show` names.

use strum::VariantArray;

use std::str::FromStr;

use crate::unknown_name::UnknownName;

/// A group of node metrics that are read together.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Subsystem {
    /// CPU time, load average, interrupts and context switches.
    Cpu,
    /// Use of memory, page cache and swap.
    Memory,
    /// The size of each kernel slab cache.
    Slab,
    /// Free blocks and fragmentation in each memory zone.
    Buddy,
    /// Traffic, wait and utilisation of each block device.
    Disk,
    /// Traffic and errors of each network interface.
    Net,
    /// Traffic, errors and link speed of each InfiniBand port.
    Ib,
    /// TCP segments, retransmissions and connections.
    Tcp,
    /// The number of sockets in use, by type.
    Sockets,
    /// NFS calls, as a client and as a server.
    Nfs,
    /// Inodes and directory entries in memory, and open files.
    Inodes,
    /// CPU, memory and I/O of each process.
    Process,
    /// The temperature of each chip or thermal zone.
    Thermal,
    /// Programs' I/O and metadata calls on each Lustre file system.
    Lustre,
    /// LNet traffic, drops and errors.
    Lnet,
}

impl Subsystem {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in `--show`, in JSON and in recordings.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The noun for what one row describes, such as "device". `None` if the row is the whole node.
    pub fn item(self) -> Option<&'static str> {
        match self {
            Self::Slab => Some("cache"),
            Self::Buddy => Some("zone"),
            Self::Disk => Some("device"),
            Self::Net => Some("interface"),
            Self::Ib => Some("port"),
            Self::Process => Some("process"),
            Self::Thermal => Some("chip"),
            Self::Lustre => Some("file system"),
            _ => None,
        }
    }

    /// The name under which an item is compared with those of other nodes: for a process, whose id
    /// means nothing elsewhere, its program.
    pub fn peer_name(self, item: &str) -> &str {
        match item.rsplit_once('[') {
            Some((program, _)) if self == Self::Process => program,
            _ => item,
        }
    }
}

impl FromStr for Subsystem {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let found = Self::ALL.into_iter().find(|source| source.name() == name);
        found.ok_or_else(|| UnknownName::new("source", name, &Self::ALL.map(Self::name)))
    }
}
