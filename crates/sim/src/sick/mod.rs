//! A cluster with a dozen faults, which answers the commands of `lltop doctor`.
//!
//! `oss3` is down, so `lfs df` hangs and a process on `n05` waits. OST0002 is nearly full, and
//! OST0007 is being drained. MDT0001 evicted `n17`. `n23` lacks `flock`, `n[40-41]` run an older
//! Lustre, `n52` has tunables that starve its writes, and `n31` is at its bandwidth allowance. A
//! changelog reader has stopped, and a user is past the soft quota.

mod commands;
mod params;

use std::time::{Instant, SystemTime};

const MDTS: usize = 2;
const OSTS: usize = 8;
const DEAD_SERVER: &str = "oss3";
const OUTAGE_S: u64 = 140;
const INSTANCE: &str = "ffff8e1c2a3b4000";
const TARGET_KIB: u64 = 40 << 30;
const TARGET_INODES: u64 = 100_000_000;
const OST_FILL_PERCENT: [u64; OSTS] = [58, 61, 93, 60, 59, 62, 57, 60];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Ended {
        stdout: String,
        status: i32,
    },
    /// With what ssh would say.
    Unreachable(String),
}

pub struct SickCluster {
    started: Instant,
    /// Seconds since 1970.
    epoch: u64,
}

impl SickCluster {
    pub fn starting_now() -> Self {
        let epoch = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        Self {
            started: Instant::now(),
            epoch,
        }
    }

    pub fn nodes() -> Vec<String> {
        let servers = ["mds1", "mds2", "oss1", "oss2", "oss3", "oss4"].map(String::from);
        servers
            .into_iter()
            .chain((1..=63).map(|number| format!("n{number:02}")))
            .collect()
    }

    /// `script` ends in one command, with whatever wrapping.
    pub fn run(&self, host: &str, script: &str) -> Outcome {
        if host == DEAD_SERVER {
            return Outcome::Unreachable(format!(
                "ssh: connect to host {host} port 22: No route to host"
            ));
        }
        let node = Node {
            name: host,
            now: self.epoch,
            elapsed_ms: self.started.elapsed().as_millis(),
        };
        let (stdout, status) = match script.split_once(" get_param ") {
            Some((_, patterns)) => params::get(&node, patterns),
            None => commands::run(&node, script),
        };
        Outcome::Ended { stdout, status }
    }
}

struct Node<'a> {
    name: &'a str,
    now: u64,
    elapsed_ms: u128,
}

impl Node<'_> {
    fn is_client(&self) -> bool {
        self.name.starts_with('n')
    }

    fn version(&self) -> &'static str {
        if ["n40", "n41"].contains(&self.name) {
            "2.12.9"
        } else {
            "2.15.8"
        }
    }
}

#[derive(Clone, Copy)]
struct Target {
    is_ost: bool,
    index: usize,
}

impl Target {
    fn all() -> impl Iterator<Item = Self> {
        let mdts = (0..MDTS).map(|index| Self {
            is_ost: false,
            index,
        });
        mdts.chain((0..OSTS).map(|index| Self {
            is_ost: true,
            index,
        }))
    }

    fn kind(self) -> &'static str {
        if self.is_ost { "OST" } else { "MDT" }
    }

    fn name(self) -> String {
        format!("demo-{}{:04x}", self.kind(), self.index)
    }

    fn server(self) -> String {
        if self.is_ost {
            format!("oss{}", self.index / 2 + 1)
        } else {
            format!("mds{}", self.index + 1)
        }
    }

    fn nid(self) -> String {
        format!(
            "192.0.2.{}@tcp",
            if self.is_ost {
                21 + self.index / 2
            } else {
                11 + self.index
            }
        )
    }

    fn is_down(self) -> bool {
        self.server() == DEAD_SERVER
    }

    fn used_kib(self) -> u64 {
        TARGET_KIB / 100
            * if self.is_ost {
                OST_FILL_PERCENT[self.index]
            } else {
                12
            }
    }
}
