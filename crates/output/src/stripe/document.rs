//! The JSON of a layout. Programs rely on these names, so never rename or remove one.

use lltop_analyze::stripe::LayoutKind;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantNames;

use crate::json::SchemaVersion;

/// One layout; each line of the output is one.
#[derive(Serialize, JsonSchema)]
pub struct StripeDocument<'a> {
    pub schema: SchemaVersion,
    /// What is explained.
    #[schemars(extend("examples" = LayoutKind::VARIANTS))]
    pub kind: &'static str,
    /// As lfs prints it.
    pub path: Option<&'a str>,
    /// Everything could be read.
    pub complete: bool,
    /// The fields of the components whose values were neither given nor read from a file system.
    /// The results depend on them.
    #[schemars(extend("items" = {"type": "string", "examples": ["stripe_count", "stripe_size"]}))]
    #[schemars(skip_serializing_if = "added_later")]
    pub assumed: Vec<&'static str>,
    /// The file's size in bytes.
    pub size: Option<u64>,
    /// Each OST that holds something.
    pub osts: Vec<OstShare>,
    /// The number of OSTs that hold something.
    pub osts_used: Option<usize>,
    /// Stripe-sized pieces of the file.
    pub stripes: Option<u64>,
    /// Bytes on the MDT.
    pub mdt_bytes: Option<u64>,
    /// Bytes on no target.
    pub unplaced_bytes: Option<u64>,
    /// The highest rate at which one client can read the file, in bytes per second; see stripe.md.
    pub read_bytes_per_s: Option<u64>,
    /// The time to read the file at that rate, in seconds.
    pub read_s: Option<f64>,
    /// The time to read the largest part that is on one OST, in seconds.
    pub busiest_ost_read_s: Option<f64>,
    /// The components of the layout. A plain layout has one.
    pub components: Vec<ComponentEntry<'a>>,
    /// As lfs prints it.
    pub fid: Option<&'a str>,
    /// The HSM state, as lfs prints it.
    pub hsm: Option<&'a str>,
    /// The state in the persistent client cache, as lfs prints it.
    pub cache: Option<&'a str>,
    /// How a directory's entries are spread.
    pub directory: Option<DirectoryEntry<'a>>,
    /// What a better layout would fix.
    pub advice: Vec<AdviceEntry>,
    /// What could not be read, and other remarks.
    pub notes: Vec<&'a String>,
    #[serde(flatten)]
    pub offset: Option<OffsetLocation>,
}

/// The part of the file on one OST.
#[derive(Serialize, JsonSchema)]
pub struct OstShare {
    /// The OST's index.
    pub index: u32,
    /// Bytes on it.
    pub bytes: Option<u64>,
}

/// One extent of the file, and how it is striped.
#[derive(Serialize, JsonSchema)]
pub struct ComponentEntry<'a> {
    /// Its lcme_id.
    pub id: Option<u32>,
    /// The mirror that it belongs to.
    pub mirror: u32,
    /// Its lcme_flags.
    pub flags: &'a [String],
    /// Its first byte.
    pub start: u64,
    /// The byte after its last; null for the end of the file.
    pub end: Option<u64>,
    /// How it is laid out.
    #[schemars(extend("examples" = ["raid0", "overstriped", "mdt", "released"]))]
    pub pattern: &'static str,
    /// As requested: 0 is the default, and -1 every OST.
    pub stripe_count: Option<i32>,
    /// In bytes; 0 is the default.
    pub stripe_size: Option<u64>,
    /// The step, in bytes, by which the previous component extends into this one.
    pub extension_size: Option<u64>,
    /// Its OST pool.
    pub pool: Option<&'a str>,
    /// The OST of each stripe, in stripe order.
    pub osts: &'a [u32],
}

/// The striping of a directory.
#[derive(Serialize, JsonSchema)]
pub struct DirectoryEntry<'a> {
    /// The number of MDTs that it is striped over.
    pub stripe_count: i32,
    /// The hash function that assigns names to MDTs.
    pub hash: Option<&'a str>,
    /// The indexes of the MDTs.
    pub mdts: &'a [u32],
}

/// One problem of the layout.
#[derive(Serialize, JsonSchema)]
pub struct AdviceEntry {
    /// See stripe.md.
    #[schemars(extend("examples" = ["small_file_wide", "huge_file_one_ost", "transfer_crosses_stripes", "full_ost"]))]
    pub kind: &'static str,
    /// What is wrong.
    pub message: String,
    /// A command that fixes it, which lltop never runs.
    pub command: String,
}

/// Where the byte at --offset lies.
#[derive(Serialize, JsonSchema)]
pub struct OffsetLocation {
    /// With --offset: that byte in the first mirror; null where no OST object holds it.
    pub at: Option<ObjectOffset>,
    /// With --offset: that byte in each mirror.
    pub copies: Vec<MirrorCopy>,
}

/// A position in an OST object.
#[derive(Serialize, JsonSchema)]
pub struct ObjectOffset {
    /// The OST's index.
    pub ost: u32,
    /// The offset in its object.
    pub object_offset: u64,
}

/// The copy of a byte in one mirror.
#[derive(Serialize, JsonSchema)]
pub struct MirrorCopy {
    /// The mirror.
    pub mirror: u32,
    #[serde(flatten)]
    pub position: ObjectOffset,
}
