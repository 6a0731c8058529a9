//! The groups of metrics that `--show` names.

use strum::VariantArray;

use std::str::FromStr;

use crate::unknown_name::UnknownName;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Subsystem {
    Cpu,
    Memory,
    Slab,
    Buddy,
    Disk,
    Net,
    Ib,
    Tcp,
    Sockets,
    Nfs,
    Inodes,
    Process,
    Thermal,
    Lustre,
    Lnet,
}

impl Subsystem {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in `--show`, in JSON and in recordings.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What one row stands for, unless it is the whole node.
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
