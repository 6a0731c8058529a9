//! Evidence and advice about a file's layout. The file is the place, if its path is known.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

/// Why a layout does not suit its file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LayoutEvidence {
    /// The file has objects on OSTs that are nearly full.
    OnFullOsts {
        /// By index.
        osts: Vec<OstUse>,
    },
    /// The file is too small to reach all of its objects.
    UnusedObjects {
        /// The file's size.
        size_bytes: u64,
        /// The objects that hold data.
        used_objects: u64,
        /// All of its objects.
        objects: u64,
    },
    /// Most of a large file is on one OST.
    MostlyOnOneOst {
        /// The OST's index.
        ost: u32,
        /// The part of the file that it holds.
        bytes: u64,
    },
    /// Transfers touch more than one object.
    CrossingTransfers {
        /// The size of a read or write.
        transfer_bytes: u64,
        /// The stripe size.
        stripe_bytes: u64,
        /// The part of the transfers that cross a stripe boundary, from 0 to 1.
        share: f64,
    },
}

/// How full one OST is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OstUse {
    /// Its index.
    pub index: u32,
    /// From 0 to 1.
    pub used_ratio: f64,
}

/// The next step for a layout.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LayoutAdvice {
    /// Give the file this layout.
    ChangeLayout(NewLayout),
    /// Look at the space of all OSTs.
    ShowOstSpace,
    /// Free space, because no OST has room for a copy.
    FreeSpaceFirst,
    /// Verify the new mirror before dropping the old one.
    VerifyMirror,
    /// Change the application's transfer size.
    PadTransfers {
        /// The suggested size.
        bytes: u64,
        /// Whether the suggested stripe size fits the present transfers exactly.
        stripes_fit: bool,
    },
}

/// A suggested layout.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NewLayout {
    /// How the file gets it.
    pub method: LayoutMethod,
    /// The number of objects.
    pub stripe_count: u64,
    /// An OST may hold several of the objects.
    pub is_overstriped: bool,
    /// The stripe size.
    pub stripe_bytes: u64,
    /// The OSTs to use. If empty, the MDS chooses.
    pub osts: Vec<u32>,
    /// The pool that the file stays in.
    pub pool: Option<String>,
}

/// How a file gets a new layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LayoutMethod {
    /// The file does not exist yet.
    Create,
    /// Its data is copied.
    Migrate,
    /// It gets another mirror, because a migration would drop its other mirrors.
    AddMirror,
}
