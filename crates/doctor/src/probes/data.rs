//! Probes, and the results of one node. A probe decides from earlier results whether it runs.

use std::collections::BTreeMap;
use std::time::Duration;

use lltop_model::observation::{DoctorAdvice, ProbeFailure};

use super::error::ProbeError;
use super::output::Output;
use super::params::Params;
use super::role::Role;

/// A read-only command for a node. Its text is constant: no input ever becomes part of it.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    /// Its name in messages, and the key of its result.
    pub name: &'static str,
    pub program: &'static str,
    pub args: &'static [&'static str],
    /// The words that its process starts with, for a script that runs a program that can hang.
    pub runs: Option<&'static str>,
    pub as_root: bool,
    /// Whether to run it, given the results so far.
    pub wanted: fn(&NodeData) -> bool,
    /// Whether to run it again after the wait.
    pub wanted_again: fn(&NodeData) -> bool,
}

impl Probe {
    /// A probe that runs once, without root.
    pub const fn new(
        name: &'static str,
        program: &'static str,
        args: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            program,
            args,
            runs: None,
            as_root: false,
            wanted: |_| true,
            wanted_again: |_| false,
        }
    }

    /// `args` starts with `get_param`.
    pub const fn lctl(name: &'static str, args: &'static [&'static str]) -> Self {
        Self::new(name, "lctl", args).root()
    }

    /// Runs it as root if possible.
    pub const fn root(self) -> Self {
        Self {
            as_root: true,
            ..self
        }
    }

    /// Runs it only if `wanted` is true.
    pub const fn when(self, wanted: fn(&NodeData) -> bool) -> Self {
        Self { wanted, ..self }
    }

    /// Runs it again after the wait if `wanted_again` is true.
    pub const fn again_when(self, wanted_again: fn(&NodeData) -> bool) -> Self {
        Self {
            wanted_again,
            ..self
        }
    }

    /// Sets the words that its process starts with.
    pub const fn running(self, words: &'static str) -> Self {
        Self {
            runs: Some(words),
            ..self
        }
    }
}

/// How a probe ended.
#[derive(Debug, Clone, PartialEq)]
pub enum ProbeEnd {
    Succeeded,
    /// It ended badly, which is normal for `lctl` when one of its patterns matches nothing.
    Failed(ProbeError),
    /// It was killed at its deadline, or an earlier run's is still there.
    Hung(ProbeError),
    /// It did not run, or its output was truncated.
    Lost(ProbeError),
}

/// The output of one run of a probe.
#[derive(Debug, Clone)]
pub struct ProbeResult {
    pub stdout: Output,
    pub ending: ProbeEnd,
    /// It wanted root, and ran without.
    pub lacked_root: bool,
    /// Kernel lockdown hid some or all of what it asked for.
    pub met_lockdown: bool,
}

impl ProbeResult {
    /// Why it did not succeed.
    pub fn error(&self) -> Option<&ProbeError> {
        match &self.ending {
            ProbeEnd::Succeeded => None,
            ProbeEnd::Failed(error) | ProbeEnd::Hung(error) | ProbeEnd::Lost(error) => Some(error),
        }
    }

    /// The output, if it succeeded.
    pub fn text(&self) -> Result<&str, ProbeError> {
        self.error().cloned().map_or(Ok(&*self.stdout), Err)
    }

    /// The parameters of a `lctl get_param` that ran to its end, if it printed any.
    pub fn params(&self, probe: &Probe) -> Result<Params, ProbeError> {
        if let ProbeEnd::Hung(error) | ProbeEnd::Lost(error) = &self.ending {
            return Err(error.clone());
        }
        let params = Params::parse(&self.stdout);
        if params.is_empty() {
            return Err(self
                .error()
                .cloned()
                .unwrap_or_else(|| ProbeError::unreadable(probe.name)));
        }
        Ok(params)
    }
}

/// All results of one node.
#[derive(Debug, Default)]
pub struct NodeData {
    pub node: String,
    /// The user named the checks, so one with nothing to look at is unknown and not left out.
    pub is_requested: bool,
    pub role: Role,
    /// The time between the two readings.
    pub waited: Duration,
    /// The uptime when the kernel log was read, in seconds.
    pub uptime_s: Option<f64>,
    /// No shell came up on the node.
    pub unreachable: Option<ProbeError>,
    pub(super) first: BTreeMap<&'static str, ProbeResult>,
    pub(super) second: BTreeMap<&'static str, ProbeResult>,
}

impl NodeData {
    /// A node with no results yet.
    pub fn new(node: &str, is_requested: bool) -> Self {
        Self {
            node: node.to_owned(),
            is_requested,
            ..Self::default()
        }
    }

    /// The result of the first run, if the probe ran.
    pub fn result(&self, probe: &Probe) -> Option<&ProbeResult> {
        self.first.get(probe.name)
    }

    /// The result after the wait.
    pub fn later(&self, probe: &Probe) -> Option<&ProbeResult> {
        self.second.get(probe.name)
    }

    /// The output of the first run.
    pub fn text(&self, probe: &Probe) -> Result<&str, ProbeError> {
        self.result(probe)
            .ok_or_else(|| self.not_run(probe))?
            .text()
    }

    /// The output after the wait, if both runs succeeded.
    pub fn later_text(&self, probe: &Probe) -> Result<&str, ProbeError> {
        self.text(probe)?;
        self.later(probe).ok_or_else(|| self.not_run(probe))?.text()
    }

    /// The parameters of the first run.
    pub fn params(&self, probe: &Probe) -> Result<Params, ProbeError> {
        self.result(probe)
            .ok_or_else(|| self.not_run(probe))?
            .params(probe)
    }

    /// The parameters after the wait.
    pub fn later_params(&self, probe: &Probe) -> Option<Params> {
        self.later(probe)?.params(probe).ok()
    }

    /// The error, if the probe hung.
    pub fn hung(&self, probe: &Probe) -> Option<&ProbeError> {
        match &self.result(probe)?.ending {
            ProbeEnd::Hung(error) => Some(error),
            _ => None,
        }
    }

    /// Drops a result that is no longer needed.
    pub fn forget(&mut self, probe: &Probe) {
        self.first.remove(probe.name);
    }

    /// Call it before waiting for anything.
    pub(super) fn compact(&mut self) {
        let results = self.first.values_mut().chain(self.second.values_mut());
        results.for_each(|result| result.stdout.compact());
    }

    fn not_run(&self, probe: &Probe) -> ProbeError {
        let skipped = || {
            ProbeError::new(
                ProbeFailure::ProbeNotRun {
                    probe: probe.name.into(),
                },
                DoctorAdvice::RunByHand,
            )
        };
        self.unreachable.clone().unwrap_or_else(skipped)
    }
}
