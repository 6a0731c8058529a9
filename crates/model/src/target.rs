//! An OST or MDT, known by its whole name.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Whether a target stores metadata or file data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A metadata target.
    Mdt,
    /// An object storage target.
    Ost,
}

/// The full name of an OST or MDT. It is cheap to clone, and sorts by name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target(Arc<str>);

impl Target {
    /// The target with this full name, such as `labfs-OST0000`. The name is not validated.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        Self(name.into())
    }

    /// The full name: `labfs-OST0000`.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// The file system's name: `labfs`. Empty if the name has no `-`.
    pub fn fs(&self) -> &str {
        self.0.rsplit_once('-').map_or("", |(fs, _)| fs)
    }

    /// The name without the file system: `OST0000`.
    pub fn short_name(&self) -> &str {
        self.0.rsplit_once('-').map_or(&self.0, |(_, short)| short)
    }

    /// An MDT if the short name starts with `MDT`, and otherwise an OST.
    pub fn kind(&self) -> Kind {
        if self.short_name().starts_with("MDT") {
            Kind::Mdt
        } else {
            Kind::Ost
        }
    }

    /// Within a file system, every MDT is connected to every other target, in both directions.
    pub fn connects_to(&self, other: &Self) -> bool {
        self != other
            && self.fs() == other.fs()
            && (self.kind() == Kind::Mdt || other.kind() == Kind::Mdt)
    }
}

impl AsRef<str> for Target {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
