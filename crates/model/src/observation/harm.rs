//! Evidence of the findings that requests are slow, and of what makes them so.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::load::RequestMix;

/// Requests take far longer than usual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HarmEvidence {
    /// The load on the places has risen, and their latency with it.
    Overload {
        /// The worst latency.
        #[serde(flatten)]
        slowdown: Slowdown,
        /// The load as a multiple of the usual load, if that is known.
        load_factor: Option<f64>,
        /// The requests of the culprits or, if there are none, of everyone.
        requests_per_s: f64,
        /// Their bandwidth.
        bytes_per_s: f64,
        /// What most of their requests are. Only for MDTs.
        mostly: Option<RequestMix>,
    },
    /// The places are slow, and their load does not explain it.
    SlowHardware {
        /// The worst latency.
        #[serde(flatten)]
        slowdown: Slowdown,
        /// The load as a multiple of the usual load, if that is known.
        load_factor: Option<f64>,
        /// Why the load is not taken for the cause.
        load_level: LoadLevel,
        /// Where the time goes.
        part: SlowPart,
        /// The targets that were measured. Other places are slow in the same way.
        targets: Vec<Arc<str>>,
        /// Their server, if that is known.
        server: Option<Arc<str>>,
        /// The block device or ZFS dataset, if there is one target and it is known.
        device: Option<Arc<str>>,
    },
    /// The culprit's reads or writes are slow on every target, and those of other clients are not.
    SlowLink {
        /// Its latency, compared with that of other clients.
        #[serde(flatten)]
        slowdown: Slowdown,
        /// The bandwidth of its slow requests.
        bytes_per_s: f64,
    },
}

/// A mean latency, and what it was compared with.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slowdown {
    /// Which requests were timed.
    pub requests: RequestClass,
    /// What the times include.
    pub timer: Timer,
    /// The mean time of a request.
    pub mean_us: f64,
    /// The time that such a request usually takes.
    pub usual_us: f64,
    /// Where `usual_us` comes from.
    pub compared_with: Reference,
    /// How many requests were timed.
    pub samples: u64,
}

impl Slowdown {
    /// How many times longer than usual a request takes.
    pub fn factor(&self) -> f64 {
        self.mean_us / self.usual_us.max(1.0)
    }
}

/// Requests whose times are compared as a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestClass {
    /// Reads of file data.
    Reads,
    /// Writes of file data.
    Writes,
    /// Metadata requests that change nothing, such as `getattr` and `close`.
    Lookups,
    /// Metadata requests that write to the MDT, such as `mknod` and `unlink`.
    Changes,
    /// Every request to a service.
    All,
}

/// What the time of a request includes. Only times of one timer are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    /// The disk alone, estimated from `brw_stats`.
    Disk,
    /// The server's handler. For reads that includes the disk, and for writes it does not.
    Handler,
    /// The whole time for which a request holds a server thread.
    Service,
    /// The wait for a server thread.
    Queue,
    /// Everything, as a client measures it.
    RoundTrip,
}

/// What a latency is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// The same counter, before it became slow.
    Earlier,
    /// The counter's mean since it was started.
    Lifetime,
    /// The same counter at this time in earlier weeks of a recording.
    EarlierWeeks,
    /// Similar targets, servers or clients, at the same time.
    Peers,
    /// The most that healthy hardware takes. It is used only where there is nothing better.
    Limit,
}

/// The part of the system in which slow requests spend their time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SlowPart {
    /// The target's disk.
    Disk,
    /// One target, whose disk is not timed separately.
    Target,
    /// A server, or a disk of it that is not timed separately.
    Server,
    /// The transfer between a server and its clients.
    Network,
}

/// How the load on slow hardware compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadLevel {
    /// It is no higher than usual.
    Usual,
    /// Similar hardware carries as much at its usual speed.
    LikePeers,
    /// At its usual speed, the hardware would be nearly idle.
    Light,
    /// It may play a part, but is not high enough to show that.
    Unclear,
}
