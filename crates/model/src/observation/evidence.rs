//! The evidence and advice of all areas, each as one type.
//!
//! The area is not stored. A value is one map with its variant's name under `type`, so no two
//! areas may have a variant of the same name.

use serde::{Deserialize, Serialize};

use super::coverage::{CoverageAdvice, CoverageEvidence};
use super::load::{LoadAdvice, LoadEvidence};
use super::recorded::{RecordedAdvice, RecordedEvidence};
use super::status::{Change, StatusEvidence};

/// Defines an enum with a variant for each area, and a conversion from each area's type.
macro_rules! by_area {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $area:ident($type:ty),)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(untagged)]
        pub enum $name {
            $($(#[$doc])* $area($type),)*
        }

        $(impl From<$type> for $name {
            fn from(value: $type) -> Self {
                Self::$area(value)
            }
        })*
    };
}

by_area! {
    /// The measured values behind an observation.
    Evidence {
        /// From the rules on load.
        Load(LoadEvidence),
        /// Something that happened to a target.
        Change(Change),
        /// The state of servers and targets.
        Status(StatusEvidence),
        /// What a frame or a view lacks.
        Coverage(CoverageEvidence),
        /// From a recording that does not hold the values.
        Recorded(RecordedEvidence),
    }
}

by_area! {
    /// One next step.
    #[derive(Eq, PartialOrd, Ord)]
    Advice {
        /// For a finding about load.
        Load(LoadAdvice),
        /// How to see more.
        Coverage(CoverageAdvice),
        /// From a recording that holds only the sentence.
        Recorded(RecordedAdvice),
    }
}
