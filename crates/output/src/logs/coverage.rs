//! What a summary of logs is based on.

use std::collections::BTreeMap;

/// How much was read, and what could not be.
#[derive(Debug, Clone, Copy)]
pub struct LogsRead<'a> {
    /// The number of lines, of any program.
    pub lines: u64,
    /// Why a file or host was not read to its end, by its name.
    pub failures: &'a BTreeMap<String, String>,
}
