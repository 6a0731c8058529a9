//! The JSON of the map. The tables are drawn from the same document.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{IntoStaticStr, VariantNames};

use crate::json::SchemaVersion;

/// The servers of a file system, and the targets on each.
#[derive(Serialize, JsonSchema)]
pub struct MapDocument<'a> {
    /// The version of this format. Fields and kinds are added without changing it.
    pub schema: SchemaVersion,
    /// The file system.
    pub fs: &'a str,
    /// Its mount point.
    pub mount: String,
    /// Each server that the client knows.
    pub servers: Vec<ServerEntry<'a>>,
    /// Each MDT and OST.
    pub targets: Vec<TargetEntry<'a>>,
}

/// One server of the file system.
#[derive(Serialize, JsonSchema)]
pub struct ServerEntry<'a> {
    /// From the NID map, or else its address.
    pub name: &'a str,
    /// Its address for ssh.
    pub host: Option<&'a str>,
    /// Its NIDs.
    pub nids: &'a [String],
    /// A failover partner that holds no target now.
    pub standby: bool,
    /// The targets that it holds.
    pub targets: Vec<&'a str>,
}

/// One MDT or OST.
#[derive(Serialize, JsonSchema)]
pub struct TargetEntry<'a> {
    /// The target's name.
    pub name: &'a str,
    /// Its kind.
    #[schemars(extend("examples" = ["mdt", "ost"]))]
    pub kind: &'static str,
    /// Its index.
    pub index: u16,
    /// The server that holds it, or is being tried.
    pub server: Option<&'a str>,
    /// Servers to which it may fail over.
    pub partners: Option<&'a [String]>,
    /// See map.md.
    #[schemars(with = "Option<String>", extend("examples" = TargetAvailability::VARIANTS))]
    pub state: Option<TargetAvailability>,
    /// The import's state, as Lustre reports it.
    pub import_state: Option<&'a str>,
    /// The pools that it is in.
    pub pools: Option<Vec<&'a str>>,
    /// Its size in bytes.
    pub total_bytes: Option<u64>,
    /// Bytes used.
    pub used_bytes: Option<u64>,
    /// Bytes that users can still write.
    pub available_bytes: Option<u64>,
    /// The part of the space that is used, from 0 to 1.
    pub fill: Option<f64>,
    /// An administrator has deactivated it on this client, so its space is expected to be unknown.
    #[serde(skip)]
    pub deactivated: bool,
}

/// Whether this client can use a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, IntoStaticStr, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetAvailability {
    /// It has just responded to `lfs df`.
    Up,
    /// Its import is connected, but it has not responded yet.
    Connected,
    /// Its import is disconnected, or `lfs df` failed for it.
    Down,
    /// The client is reconnecting or replaying.
    Recovering,
    /// It is not in use.
    Deactivated,
}
