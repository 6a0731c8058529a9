//! Findings, from text through the real parser and counters.

mod lab;
mod stories;
mod truths;
mod why;

use std::path::PathBuf;
use std::sync::Arc;

use lltop_analyze::load::Analyzer;
use lltop_collect::counters::Selection;
use lltop_collect::replay::Replay;
use lltop_model::frame::Frame;
use lltop_model::observation::{Culprit, Observation};

/// One frame, with its findings, for each pair of neighbouring readings; `prepare` sees it first.
fn evaluated(readings: Vec<PathBuf>, prepare: impl Fn(&mut Frame)) -> Vec<Arc<Frame>> {
    let (mut analyzer, mut frames) = (Analyzer::default(), Vec::new());
    for frame in Replay::new(readings, Selection::default()) {
        let mut frame = frame.expect("sound readings");
        prepare(&mut frame);
        frame.results = analyzer.evaluate(&frame);
        frames.push(Arc::new(frame));
    }
    frames
}

/// The client, job and user that a finding blames.
fn who(finding: &Observation) -> [Option<&str>; 3] {
    finding.culprit().map(Culprit::ids).unwrap_or_default()
}
