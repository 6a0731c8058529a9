//! The parameter whose lines are being read.

use std::sync::Arc;

use lltop_model::target::Target;

/// The parameter that the text is in.
#[derive(Debug, Default)]
pub(super) enum Block {
    #[default]
    Unneeded,
    Export {
        target_counters: usize,
        nid: usize,
        is_locks: bool,
    },
    Jobs {
        target_counters: usize,
        job: Option<usize>,
    },
    TargetStats {
        target_counters: usize,
    },
    Service(Arc<str>),
    ServiceFile(Arc<str>, &'static str),
    TargetFile {
        target_counters: usize,
        file: &'static str,
    },
    Uuids(Target, Arc<str>),
    Health,
    Version,
}
