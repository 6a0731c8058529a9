//! Reads what a later lltop stored, leaving out the parts that this one does not know.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::evidence::Evidence;
use super::recorded::RecordedEvidence;

/// Boxed, so that a long list of unknown values takes little memory.
#[derive(Deserialize)]
#[serde(untagged)]
enum MaybeKnown<T> {
    Known(Box<T>),
    Unknown(IgnoredAny),
}

impl<T> MaybeKnown<T> {
    fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(*value),
            Self::Unknown(_) => None,
        }
    }
}

/// Deserializes a list, and skips the items that are not a valid `T`.
pub fn known_items<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let items = Vec::<MaybeKnown<T>>::deserialize(deserializer)?;
    Ok(items.into_iter().filter_map(MaybeKnown::known).collect())
}

/// Keeps an observation whose evidence is unknown, because without it the frame would look healthy.
pub(super) fn evidence_or_unknown<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Evidence, D::Error> {
    let evidence = MaybeKnown::deserialize(deserializer)?.known();
    Ok(evidence.unwrap_or(RecordedEvidence::Unknown.into()))
}
