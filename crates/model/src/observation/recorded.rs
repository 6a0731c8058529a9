//! Evidence and advice from recordings that do not hold them as data.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

/// What is left of an observation's evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecordedEvidence {
    /// A finished sentence, as formats 1 and 2 stored it. It may hold looked-up names.
    Text {
        /// The sentence.
        message: String,
    },
    /// Evidence of a type that a later lltop added.
    Unknown,
}

/// What is left of an observation's advice.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecordedAdvice {
    /// Finished sentences, as format 2 stored them.
    Text {
        /// All steps together.
        message: String,
    },
}
