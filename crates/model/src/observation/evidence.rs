//! The evidence and advice of all areas, each as one type.
//!
//! The area is not stored. A value is one map with its variant's name under `type`, so no two
//! areas may have a variant of the same name.

use serde::{Deserialize, Serialize};

use super::collection::CollectionEvidence;
use super::coverage::{CoverageAdvice, CoverageEvidence};
use super::doctor::{
    ConnectionEvidence, DoctorAdvice, HealthEvidence, ProbeFailure, SettingsEvidence, SpaceEvidence,
};
use super::failure::{FailureAdvice, FailureEvidence};
use super::harm::HarmEvidence;
use super::layout::{LayoutAdvice, LayoutEvidence};
use super::load::{LoadAdvice, LoadEvidence};
use super::log::{LogAdvice, LogEvidence};
use super::node::NodeEvidence;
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

        #[cfg(test)]
        impl $name {
            const NAMES_BY_AREA: &[&[&str]] = &[$(<$type as strum::VariantNames>::VARIANTS,)*];
        }
    };
}

by_area! {
    /// The measured values behind an observation.
    Evidence {
        /// From the rules on load.
        Load(LoadEvidence),
        /// From the rules on latency.
        Harm(HarmEvidence),
        /// From the rules on what is down, full or cut off.
        Failure(FailureEvidence),
        /// Something that happened to a target.
        Change(Change),
        /// The state of servers and targets.
        Status(StatusEvidence),
        /// What a frame or a view lacks.
        Coverage(CoverageEvidence),
        /// How a frame was read, recorded or merged.
        Collection(CollectionEvidence),
        /// From doctor, on space, inodes and quotas.
        Space(SpaceEvidence),
        /// From doctor, on connections, recovery and the network.
        Connection(ConnectionEvidence),
        /// From doctor, on a host and its services.
        Health(HealthEvidence),
        /// From doctor, on versions, mounts and parameters.
        Settings(SettingsEvidence),
        /// Why doctor could not make a check.
        Probe(ProbeFailure),
        /// From the rules on kernel logs.
        Log(LogEvidence),
        /// From comparing nodes.
        Node(NodeEvidence),
        /// From the rules on file layouts.
        Layout(LayoutEvidence),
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
        /// For a failure, or for slow hardware.
        Failure(FailureAdvice),
        /// How to see more.
        Coverage(CoverageAdvice),
        /// For a finding of doctor.
        Doctor(DoctorAdvice),
        /// For a verdict on kernel logs.
        Log(LogAdvice),
        /// For a file's layout.
        Layout(LayoutAdvice),
        /// From a recording that holds only the sentence.
        Recorded(RecordedAdvice),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use strum::VariantNames;

    use super::*;
    use crate::observation::{Detail, DoctorDetail};

    /// A second variant of the same name would be read back as the first.
    #[test]
    fn no_two_areas_share_a_stored_name() {
        let details = [Detail::VARIANTS, DoctorDetail::VARIANTS];
        for areas in [Evidence::NAMES_BY_AREA, Advice::NAMES_BY_AREA, &details] {
            let mut seen = BTreeSet::new();
            for name in areas.concat() {
                assert!(seen.insert(name), "{name}");
            }
        }
    }
}
