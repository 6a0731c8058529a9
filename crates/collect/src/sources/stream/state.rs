//! What is kept between the reads of a server's exports, or between those of its jobs.

use std::sync::Arc;

use super::filter::FilterControl;
use super::throttle::ReadThrottle;
use crate::counters::{Scope, ServerCounters};
use crate::reduce::Decoder;
use crate::sources::settings::SourceSettings;

pub(crate) struct SamplerState {
    pub counters: ServerCounters,
    /// Set while the filter runs.
    pub decoder: Option<Decoder>,
    pub filter: FilterControl,
    pub throttle: ReadThrottle,
    /// How many responses about exports were committed.
    pub export_responses: u32,
    pub has_read_jobs: bool,
    /// The server prints `version`, so a response without it was truncated.
    pub has_sentinel: bool,
}

impl SamplerState {
    pub fn new(host: &Arc<str>, settings: &SourceSettings) -> Self {
        Self {
            counters: ServerCounters::new(host.clone(), settings.selection.clone()),
            decoder: None,
            filter: FilterControl::new(settings),
            throttle: ReadThrottle::new(settings.interval),
            export_responses: 0,
            has_read_jobs: false,
            has_sentinel: false,
        }
    }

    /// The filter has ended, and with it the baselines of the records that were idle.
    pub fn lose_filter(&mut self) {
        if self.decoder.take().is_some() {
            self.counters.lose_unlisted(Scope::Anything);
        }
    }

    /// Call it on the jobs' state just before they are read. They will be compared with the
    /// exports that were read so far.
    pub fn follow(&mut self, exports: &mut Self) {
        self.counters.follow(&mut exports.counters);
        self.has_sentinel = exports.has_sentinel;
        self.throttle.exports = exports.throttle.exports;
        if exports.filter.is_wanted() {
            self.filter.note_large_server();
        }
    }
}
