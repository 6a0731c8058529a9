//! The scenarios by name.

use std::str::FromStr;

use super::builder::Builder;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scenario {
    #[default]
    Mixed,
    MetadataStorm,
    BandwidthHog,
    SmallIo,
    LockFight,
    HotTarget,
    SlowTarget,
    Queueing,
    Quiet,
    Busy,
    Failover,
    NoJobstats,
    AwkwardIds,
    Steady,
    Churn,
    Large,
}

impl Scenario {
    pub const ALL: [Self; 16] = [
        Self::Mixed,
        Self::MetadataStorm,
        Self::BandwidthHog,
        Self::SmallIo,
        Self::LockFight,
        Self::HotTarget,
        Self::SlowTarget,
        Self::Queueing,
        Self::Quiet,
        Self::Busy,
        Self::Failover,
        Self::NoJobstats,
        Self::AwkwardIds,
        Self::Steady,
        Self::Churn,
        Self::Large,
    ];

    pub fn name(self) -> &'static str {
        self.about().0
    }

    /// What happens, in one line.
    pub fn story(self) -> &'static str {
        self.about().1
    }

    fn about(self) -> (&'static str, &'static str) {
        match self {
            Self::Mixed => ("mixed", "Jobs come and go while one of them floods an MDT"),
            Self::MetadataStorm => ("metadata-storm", "One job floods an MDT with requests"),
            Self::BandwidthHog => ("bandwidth-hog", "One job takes most of the bandwidth"),
            Self::SmallIo => ("small-io", "One job reads or writes a few KiB at a time"),
            Self::LockFight => ("lock-fight", "The nodes of one job append to the same file"),
            Self::HotTarget => (
                "hot-target",
                "One job's nodes all use a file with one stripe",
            ),
            Self::SlowTarget => ("slow-target", "One OST answers far slower than the others"),
            Self::Queueing => ("queueing", "Requests wait for a thread on one OSS"),
            Self::Quiet => ("quiet", "Next to nothing happens"),
            Self::Busy => ("busy", "Many jobs share a healthy file system"),
            Self::Failover => ("failover", "An OSS fails; its OSTs recover on another"),
            Self::NoJobstats => ("no-jobstats", "A metadata storm with job statistics off"),
            Self::AwkwardIds => (
                "awkward-ids",
                "Job ids with escapes, markup and stray bytes",
            ),
            Self::Steady => ("steady", "Three jobs at constant, round rates"),
            Self::Churn => ("churn", "100,000 short jobs come and go"),
            Self::Large => ("large", "Long-used exports, of which a tenth are busy"),
        }
    }

    /// Whether rates and latencies vary, with time and with the seed.
    pub(super) fn waves(self) -> bool {
        self != Self::Steady
    }

    /// The fewest clients, OSTs and OSS with which the story can be told.
    pub(super) fn least_size(self) -> (usize, usize, usize) {
        match self {
            Self::Large | Self::Churn | Self::Quiet => (2, 1, 1),
            Self::Steady => (8, 1, 1),
            _ => (32, 4, 2),
        }
    }

    pub(super) fn tell(self, builder: &mut Builder) {
        match self {
            Self::Mixed => builder.mixed(),
            Self::MetadataStorm => builder.metadata_storm(),
            Self::BandwidthHog => builder.bandwidth_hog(),
            Self::SmallIo => builder.small_io(),
            Self::LockFight => builder.lock_fight(),
            Self::HotTarget => builder.hot_target(),
            Self::SlowTarget => builder.slow_target(),
            Self::Queueing => builder.queueing(),
            Self::Quiet => builder.quiet(),
            Self::Busy => builder.busy(),
            Self::Failover => builder.failover(),
            Self::NoJobstats => builder.no_jobstats(),
            Self::AwkwardIds => builder.awkward_ids(),
            Self::Steady => builder.steady(),
            Self::Churn => builder.churn(),
            Self::Large => builder.large(),
        }
    }
}

impl FromStr for Scenario {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|scenario| scenario.name() == name);
        found.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}
