//! The disk latency of a server's targets, from `brw_stats`.

use crate::driver::command::HostCommand;
use crate::driver::source::{Source, SourceSpec};

/// Where `obdfilter` has `brw_stats`, it is a link to the file of the same target's OSD.
const PATTERNS: [&str; 2] = ["osd-*.*.brw_stats", "obdfilter.*.brw_stats"];

pub(super) struct DiskSource;

impl Source for DiskSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec::optional("brw_stats", "disk latency")
    }

    fn commands(&self) -> Vec<HostCommand> {
        vec![HostCommand::get_param("details", &PATTERNS).purpose("optional: disk latency")]
    }
}
