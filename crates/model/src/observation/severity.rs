//! How urgent an observation is.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// In rising order: a known fault outranks a check that could not run.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    /// Worth knowing, and nothing is wrong.
    Info,
    /// It could not be checked.
    Unknown,
    /// It needs attention.
    Warning,
    /// Work fails, or load is not being seen.
    Critical,
}

impl Severity {
    /// The `severity` of an observation in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The `status` of a run or check whose worst observation has this severity.
    pub fn status_name(self) -> &'static str {
        match self {
            Self::Info => "ok",
            _ => self.name(),
        }
    }

    /// The exit status of a Nagios plugin whose worst observation has this severity.
    pub fn nagios_code(self) -> u8 {
        match self {
            Self::Info => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }
}
