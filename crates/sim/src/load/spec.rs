//! All that decides what a cluster prints.

use std::str::FromStr;

use super::Scenario;

#[derive(Clone, Debug)]
pub struct Spec {
    pub scenario: Scenario,
    pub seed: u64,
    /// The date of second 0, in seconds since 1970.
    pub epoch: f64,
    pub version: Version,
    /// A scenario that is about job ids overrides this.
    pub job_ids: JobIds,
    pub size: Size,
}

impl Spec {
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

/// Counts that are too small for a scenario's story are raised.
#[derive(Clone, Debug)]
pub struct Size {
    pub mds: usize,
    pub mdts: usize,
    pub oss: usize,
    pub osts: usize,
    pub clients: usize,
    /// `large` and `churn`: how many job ids. By default `large` has none and `churn` 100,000.
    pub jobs: Option<usize>,
    /// `large`: the share of the clients, and of the jobs, whose counters move.
    pub busy_share: f64,
    /// `large`: how many OSTs a busy client uses.
    pub stripes: usize,
    /// `large`: busy clients only write, instead of moving all their counters.
    pub only_write: bool,
}

impl Default for Size {
    fn default() -> Self {
        Self {
            mds: 2,
            mdts: 2,
            oss: 4,
            osts: 8,
            clients: 64,
            jobs: None,
            busy_share: 0.1,
            stripes: 16,
            only_write: false,
        }
    }
}

/// Whose formats are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V2_12,
    #[default]
    V2_15,
    /// 2.17.0, where an export's `ldlm_stats` is a copy of its `stats`.
    V2_17,
}

impl Version {
    pub const ALL: [Self; 3] = [Self::V2_12, Self::V2_15, Self::V2_17];

    pub fn release(self) -> &'static str {
        match self {
            Self::V2_12 => "2.12.9",
            Self::V2_15 => "2.15.8",
            Self::V2_17 => "2.17.0",
        }
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "2.12" | "2.12.9" => Ok(Self::V2_12),
            "2.15" | "2.15.8" => Ok(Self::V2_15),
            "2.17" | "2.17.0" => Ok(Self::V2_17),
            _ => Err("expected 2.12, 2.15 or 2.17"),
        }
    }
}

/// How the nodes of a scheduled job tag their requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JobIds {
    /// `4242:1000:n001`
    #[default]
    Compound,
    /// `4242`
    Plain,
    Off,
}

impl FromStr for JobIds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "compound" => Ok(Self::Compound),
            "plain" => Ok(Self::Plain),
            "off" => Ok(Self::Off),
            _ => Err("expected compound, plain or off"),
        }
    }
}
