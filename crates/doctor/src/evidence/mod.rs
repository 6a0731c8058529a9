//! What one node answered. `visit` is the crate's only I/O; the rest reads its answers.

mod clock;
mod leftovers;
mod output;
mod params;
mod probe;
mod role;
mod visit;

use std::collections::BTreeMap;
use std::time::Duration;

use lltop_transport::denial;

pub use clock::{DATE, LUSTRE_CLOCK};
pub use leftovers::PROCESS_AGES;
pub use output::Output;
pub use params::{Param, Params};
pub use probe::Probe;
pub use role::{DEVICE_LIST, IDENTITY, Role};
pub use visit::{Timing, Visit};

use crate::Plan;

/// Why a probe told nothing, and the next step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unread {
    pub cause: String,
    /// What differs from node to node, such as ssh's own words.
    pub detail: String,
    pub advice: String,
}

impl Unread {
    pub fn new(cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            detail: String::new(),
            advice: advice.into(),
        }
    }

    pub fn garbled(probe: &Probe) -> Self {
        Self::new(
            format!("{} printed nothing that lltop can read", probe.name),
            RUN_BY_HAND,
        )
    }

    pub fn lockdown() -> Self {
        Self::new(denial::LOCKDOWN, denial::LOCKDOWN_REMEDY)
    }

    fn with_detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }
}

const RUN_BY_HAND: &str = "on the node, run the command that --dry-run shows for this check";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// It ended badly, which is normal for `lctl` when one of its patterns matches nothing.
    Failed(Unread),
    /// It was killed at its deadline, or an earlier run's is still there.
    Hung(Unread),
    /// It did not run, or its answer was cut off.
    Lost(Unread),
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub stdout: Output,
    pub ending: Ending,
    /// It wanted root, and ran without.
    pub lacked_root: bool,
    /// Kernel lockdown hid some or all of what it asked for.
    pub met_lockdown: bool,
}

impl Answer {
    pub fn trouble(&self) -> Option<&Unread> {
        match &self.ending {
            Ending::Succeeded => None,
            Ending::Failed(unread) | Ending::Hung(unread) | Ending::Lost(unread) => Some(unread),
        }
    }

    pub fn text(&self) -> Result<&str, Unread> {
        self.trouble().cloned().map_or(Ok(&*self.stdout), Err)
    }

    /// The parameters of a `lctl get_param` that ran to its end, if it printed any.
    pub fn params(&self, probe: &Probe) -> Result<Params, Unread> {
        if let Ending::Hung(unread) | Ending::Lost(unread) = &self.ending {
            return Err(unread.clone());
        }
        let params = Params::parse(&self.stdout);
        if params.is_empty() {
            return Err(self
                .trouble()
                .cloned()
                .unwrap_or_else(|| Unread::garbled(probe)));
        }
        Ok(params)
    }
}

#[derive(Debug, Default)]
pub struct Evidence {
    pub node: String,
    /// The user named the checks, so one with nothing to look at is unknown and not left out.
    pub insists: bool,
    pub role: Role,
    /// The time between the two readings.
    pub waited: Duration,
    /// No shell came up on the node.
    pub unreachable: Option<Unread>,
    first: BTreeMap<&'static str, Answer>,
    second: BTreeMap<&'static str, Answer>,
}

impl Evidence {
    pub fn of(node: &str, plan: &Plan) -> Self {
        Self {
            node: node.to_owned(),
            insists: !plan.only.is_empty(),
            ..Self::default()
        }
    }

    pub fn answer(&self, probe: &Probe) -> Option<&Answer> {
        self.first.get(probe.name)
    }

    /// The answer after the wait.
    pub fn later(&self, probe: &Probe) -> Option<&Answer> {
        self.second.get(probe.name)
    }

    pub fn text(&self, probe: &Probe) -> Result<&str, Unread> {
        self.answer(probe)
            .ok_or_else(|| self.not_run(probe))?
            .text()
    }

    pub fn later_text(&self, probe: &Probe) -> Result<&str, Unread> {
        self.text(probe)?;
        self.later(probe).ok_or_else(|| self.not_run(probe))?.text()
    }

    pub fn params(&self, probe: &Probe) -> Result<Params, Unread> {
        self.answer(probe)
            .ok_or_else(|| self.not_run(probe))?
            .params(probe)
    }

    pub fn later_params(&self, probe: &Probe) -> Option<Params> {
        self.later(probe)?.params(probe).ok()
    }

    pub fn hung(&self, probe: &Probe) -> Option<&Unread> {
        match &self.answer(probe)?.ending {
            Ending::Hung(unread) => Some(unread),
            _ => None,
        }
    }

    /// Drops an answer that has been judged.
    pub fn forget(&mut self, probe: &Probe) {
        self.first.remove(probe.name);
    }

    /// Call it before waiting for anything.
    fn compact(&mut self) {
        let answers = self.first.values_mut().chain(self.second.values_mut());
        answers.for_each(|answer| answer.stdout.compact());
    }

    fn not_run(&self, probe: &Probe) -> Unread {
        let skipped = || Unread::new(format!("{} was not run", probe.name), RUN_BY_HAND);
        self.unreachable.clone().unwrap_or_else(skipped)
    }
}
