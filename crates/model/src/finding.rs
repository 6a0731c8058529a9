//! What stands out in a frame, in words.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    MetadataStorm,
    BandwidthHog,
    SmallIo,
    LockFight,
    HotTarget,
    SlowTarget,
    Queueing,
}

impl FindingKind {
    pub const ALL: [Self; 7] = [
        Self::MetadataStorm,
        Self::BandwidthHog,
        Self::SmallIo,
        Self::LockFight,
        Self::HotTarget,
        Self::SlowTarget,
        Self::Queueing,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::MetadataStorm => "metadata_storm",
            Self::BandwidthHog => "bandwidth_hog",
            Self::SmallIo => "small_io",
            Self::LockFight => "lock_fight",
            Self::HotTarget => "hot_target",
            Self::SlowTarget => "slow_target",
            Self::Queueing => "queueing",
        }
    }

    /// For a sentence.
    pub fn in_words(self) -> String {
        self.name().replace('_', " ")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// Those that are known, written as in a row's key. Empty where nobody is to blame.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Culprit {
    pub client: Option<String>,
    pub job: Option<String>,
    pub user: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub kind: FindingKind,
    pub who: Culprit,
    /// Targets, or servers for queueing.
    pub places: Vec<String>,
    pub share: Option<f64>,
    /// What is seen, with the figures that show it. It quotes other people's text.
    pub message: String,
    /// The next step, which lltop prints and never runs.
    pub advice: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    /// Most important first.
    pub findings: Vec<Finding>,
    /// The kinds that lacked data.
    pub unchecked: Vec<FindingKind>,
}

impl Judgement {
    /// A sentence, unless every kind was checked.
    pub fn about_unchecked(&self) -> Option<String> {
        let kinds = Vec::from_iter(self.unchecked.iter().map(|kind| kind.in_words()));
        (!kinds.is_empty()).then(|| format!("Not checked, for lack of data: {}.", kinds.join(", ")))
    }
}
