//! The scenarios by name, and their options.

use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::site::demand::JobIds;
use crate::site::layout::Size;
use crate::site::version::Version;

/// A built-in site. The comment on each one is also its help text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Scenario {
    /// Jobs come and go while one of them floods an MDT
    #[default]
    Mixed,
    /// One job floods an MDT with requests
    MetadataStorm,
    /// One job takes most of the bandwidth
    BandwidthHog,
    /// One job reads or writes a few KiB at a time
    SmallIo,
    /// The nodes of one job append to the same file
    LockFight,
    /// One job's nodes all use a file with one stripe
    HotTarget,
    /// The disk of one OST is far slower than the others
    SlowTarget,
    /// One OSS has too few threads
    Queueing,
    /// Two jobs flood the same MDT, one with 70% of the load
    TwoCulprits,
    /// The disk of an MDT is failing
    SlowMdt,
    /// The link of one client is slow
    SlowClient,
    /// The link of one OSS is slow
    SlowServer,
    /// An OSS is off, and nothing has taken over its OSTs
    DeadServer,
    /// An OST waits for its clients after a restart
    Recovery,
    /// An OST has no space left
    TargetFull,
    /// One job keeps writing to an OST that is nearly full
    Filling,
    /// An MDT has no inodes left
    InodesFull,
    /// An OST has turned read-only after a disk error
    Unhealthy,
    /// A client stops while it holds a lock
    FrozenClient,
    /// One job saturates the OSTs, and nobody else uses them
    LoneJob,
    /// Almost nothing happens
    Quiet,
    /// Many jobs share a healthy file system
    Busy,
    /// An OSS fails; its OSTs recover on another
    Failover,
    /// A metadata storm with job statistics off
    NoJobstats,
    /// A `find` on the login node floods an MDT, outside any job
    LoginStorm,
    /// Job ids with escapes, markup and stray bytes
    AwkwardIds,
    /// Three jobs at constant, round rates
    Steady,
    /// 100,000 short jobs come and go
    Churn,
    /// Long-used exports, of which a tenth are busy
    Large,
    /// A dead OSS, a slow disk, a bad link and a dozen smaller faults
    ManyFaults,
    /// The kernel leaks memory on 3 of 64 clients
    SlabLeak,
    /// One of 288 disks is slow
    SlowDisk,
    /// One of 2,000 nodes overheats, and three are down
    HotNode,
}

impl Scenario {
    /// Every scenario.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What happens, in one line.
    pub fn description(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

/// A scenario with its options. Equal specifications give equal clusters.
#[derive(Clone, Debug)]
pub struct Spec {
    /// What happens.
    pub scenario: Scenario,
    /// Picks the culprit, the sizes of the jobs and the noise.
    pub seed: u64,
    /// The date of second 0, in seconds since 1970.
    pub epoch: f64,
    /// The Lustre release.
    pub version: Version,
    /// How jobs label their requests, unless the scenario is about that.
    pub job_ids: JobIds,
    /// The size of the site. It is raised to what the scenario needs, and the scenarios that name
    /// particular hosts ignore it.
    pub size: Size,
}

impl Spec {
    /// `scenario` with the default options.
    pub fn new(scenario: Scenario, seed: u64) -> Self {
        Self {
            scenario,
            seed,
            epoch: 1_800_000_000.0,
            version: Version::default(),
            job_ids: JobIds::default(),
            size: Size::default(),
        }
    }
}
