//! Facts that accompany an observation's evidence. Many kinds of evidence share them.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::doctor::DoctorDetail;
use crate::entity::Entity;

/// A further measurement, or a limit of the evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Detail {
    /// Requests wait for a thread on the place's server.
    QueueWait {
        /// The mean wait.
        wait_us: f64,
    },
    /// Who is slowed, apart from the culprits.
    Victims {
        /// How many jobs.
        jobs: u64,
        /// How many users, as far as they are known.
        users: u64,
        /// How many clients whose job is unknown.
        clients: u64,
        /// How many times longer their requests to the places take.
        slowdown: Option<f64>,
    },
    /// The threads of the service whose requests wait.
    Threads {
        /// How many exist.
        started: u64,
        /// Their `threads_max`.
        limit: u64,
    },
    /// Nobody is named, because the server does not count lock requests by client.
    LocksNotByClient,
    /// It was there in the first frame, so it may have begun long before its period.
    AlreadyUnderWay,
    /// The same happens in other places, where it was not measured for this observation.
    AlsoAt {
        /// The other places.
        places: Vec<Entity>,
    },
    /// Some values come from a late host's last response.
    StaleValues,
    /// No job is blamed, because job statistics cover another period than the load.
    JobsFromOtherPeriod,
    /// Clients were read, so the load of other clients is unknown.
    MonitoredClientsOnly,
    /// Servers or targets are missing, so shares are of the rest.
    SharesExclude {
        /// Those that are missing.
        missing: Vec<Entity>,
    },
    /// The finding lasted for many frames, and the evidence is from the worst one.
    WorstFrame {
        /// The number of the first frame, from 1.
        first: u64,
        /// The number of the last frame.
        last: u64,
    },
    /// It came and went within its period.
    Recurred {
        /// How often it began.
        times: u64,
    },
    /// The configuration accepts this finding, which makes it a note.
    Accepted,
    /// A value of one host, in a finding of doctor.
    #[serde(untagged)]
    Doctor(DoctorDetail),
}
