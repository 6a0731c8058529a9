//! Running probes on one node, each within its deadline and all within the run's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use lltop_model::observation::{DoctorAdvice, DoctorDetail, ProbeFailure};
use lltop_transport::sudo::{self, Obstacle};
use lltop_transport::{Connector, Fault, Reply, Script, Session, denial};
use tokio::time::{Instant, sleep, timeout_at};

use super::data::{Ending, NodeData, Probe, ProbeResult};
use super::error::ProbeError;
use super::identity::{DEVICE_LIST, IDENTITY};
use super::leftovers::{self, Leftover, PROCESS_AGES};
use super::output::Output;
use super::role::Role;

/// The time that a node gets to report that it killed a probe.
const GRACE: Duration = Duration::from_secs(3);
const LEFTOVER_POLL: Duration = Duration::from_millis(250);
/// What `timeout` ends with when it had to step in.
const KILLED: [i32; 2] = [124, 137];
/// Up to SIGTERM. Above lie negated errnos, with which `lnetctl` may exit.
const SIGNALLED: RangeInclusive<i32> = 129..=143;

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub probe: Duration,
    pub wait: Duration,
    pub end: Instant,
}

pub struct Visit {
    session: Session,
    timing: Timing,
    may_sudo: bool,
    /// By program. Each refusal is logged on the node, so sudo is not asked twice.
    refusals: BTreeMap<&'static str, ProbeError>,
    /// By program. `lctl` and `lnetctl` wait on the local kernel, so one that hung would again.
    hung: BTreeMap<&'static str, ProbeError>,
    processes: String,
    considered: BTreeSet<&'static str>,
}

impl Visit {
    /// Connects, or notes in `data` why it could not.
    pub async fn open(
        connector: &Connector,
        host: &str,
        timing: Timing,
        data: &mut NodeData,
    ) -> Self {
        let mut visit = Self {
            session: connector.session(host),
            timing,
            may_sudo: connector.options().sudo,
            refusals: BTreeMap::new(),
            hung: BTreeMap::new(),
            processes: String::new(),
            considered: BTreeSet::new(),
        };
        let result = visit.ask(&PROCESS_AGES, false).await;
        match result.ending {
            Ending::Lost(error) => data.unreachable = Some(error),
            _ => visit.processes = result.stdout.to_string(),
        }
        visit
    }

    /// Runs the probes that it has not yet run. `choose` is asked again as answers come in, since
    /// they decide the role and so the probes.
    pub async fn gather(&mut self, data: &mut NodeData, choose: impl Fn(&NodeData) -> Vec<Probe>) {
        if data.unreachable.is_some() {
            return;
        }
        let mut done = Vec::new();
        while let Some(probe) =
            (choose(data).into_iter()).find(|probe| self.considered.insert(probe.name))
        {
            if (probe.wanted)(data) {
                data.compact();
                data.first.insert(probe.name, self.run(&probe).await);
                done.push(probe);
                if [IDENTITY.name, DEVICE_LIST.name].contains(&probe.name) {
                    data.role = Role::of(data);
                }
            }
        }

        done.retain(|probe| (probe.wanted_again)(data));
        data.compact();
        if !done.is_empty() {
            let _ = timeout_at(self.timing.end, sleep(self.timing.wait)).await;
            data.waited = self.timing.wait;
            for probe in done.iter().rev() {
                data.second.insert(probe.name, self.run(probe).await);
            }
        }
    }

    async fn run(&mut self, probe: &Probe) -> ProbeResult {
        if let Some(error) = self.hung.get(probe.program) {
            return without_output(Ending::Lost(error.clone()));
        }
        let result = match self.leftover(probe).await {
            Some(Leftover { pid, age_s }) => {
                let cause = ProbeFailure::ProbeStillStuck {
                    probe: probe.name.into(),
                };
                let detail = DoctorDetail::StuckProbe { pid, age_s };
                without_output(Ending::Hung(
                    ProbeError::new(cause, DoctorAdvice::FindAwaitedTarget).with_detail(detail),
                ))
            }
            None => self.ask_as_wanted(probe).await,
        };
        if let (Ending::Hung(error), "lctl" | "lnetctl") = (&result.ending, probe.program) {
            self.hung.insert(probe.program, error.clone());
        }
        result
    }

    /// A young `lfs` may belong to a run beside this one, and is given time to end.
    async fn leftover(&mut self, probe: &Probe) -> Option<Leftover> {
        let mut leftover = leftovers::find(&self.processes, probe)?;
        while (leftover.age_s as f64) < self.timing.probe.as_secs_f64() {
            if probe.program != "lfs" {
                return None;
            }
            sleep(LEFTOVER_POLL).await;
            let processes = self.ask(&PROCESS_AGES, false).await.stdout;
            leftover = leftovers::find(&processes, probe).filter(|now| now.pid == leftover.pid)?;
        }
        Some(leftover)
    }

    /// Where sudo refuses, reads what the login itself may read.
    async fn ask_as_wanted(&mut self, probe: &Probe) -> ProbeResult {
        if !probe.as_root || leftovers::login_is_root(&self.processes) {
            return self.ask(probe, false).await;
        }
        if self.may_sudo && !self.refusals.contains_key(probe.program) {
            let result = self.ask(probe, true).await;
            if !self.refusals.contains_key(probe.program) {
                return result;
            }
        }
        let mut result = self.ask(probe, false).await;
        result.lacked_root = true;
        if let (Ending::Failed(error), Some(refusal)) =
            (&mut result.ending, self.refusals.get(probe.program))
        {
            error.clone_from(refusal);
        }
        result
    }

    async fn ask(&mut self, probe: &Probe, with_sudo: bool) -> ProbeResult {
        let Timing {
            probe: deadline,
            end,
            ..
        } = self.timing;
        let out_of_time = Ending::Lost(ProbeError::new(
            ProbeFailure::DeadlinePassed,
            DoctorAdvice::RaiseDeadline,
        ));
        if Instant::now() >= end {
            return without_output(out_of_time);
        }
        let script = Script::new(probe.script(deadline, with_sudo));
        let mut stdout = Output::default();
        let is_root = with_sudo || leftovers::login_is_root(&self.processes);
        let mut met_lockdown = false;
        let asking = self
            .session
            .ask(&script, deadline.saturating_add(GRACE), &mut stdout);
        let ending = match timeout_at(end, asking).await {
            Err(_) => out_of_time,
            Ok(Err(Fault::Timeout(_))) => {
                // The other probes may tell why, and `leftover` keeps this one from piling up.
                self.session.forget_hung_reads();
                hung(probe, deadline)
            }
            Ok(Err(fault)) => {
                let cause = match fault {
                    Fault::AnswerTooLong(_) | Fault::LineTooLong => ProbeFailure::OutputTooLong {
                        probe: probe.name.into(),
                    },
                    _ => ProbeFailure::NoResponse,
                };
                let remedy = fault.remedy().to_owned();
                let advice = DoctorAdvice::FixAccess { remedy };
                Ending::Lost(ProbeError::new(cause, advice).with_error(fault.to_string()))
            }
            Ok(Ok(reply)) if KILLED.contains(&reply.status) => hung(probe, deadline),
            Ok(Ok(reply)) if reply.status == 0 => Ending::Succeeded,
            // What it printed until then must not pass for all there is.
            Ok(Ok(reply)) if SIGNALLED.contains(&reply.status) => {
                let cause = ProbeFailure::ProbeKilled {
                    probe: probe.name.into(),
                };
                Ending::Lost(
                    ProbeError::new(cause, DoctorAdvice::RunByHand).with_error(reply.complaint()),
                )
            }
            Ok(Ok(reply)) => {
                if let Some(refusal) = refusal(probe, &reply).filter(|_| with_sudo) {
                    self.refusals.insert(probe.program, refusal);
                }
                met_lockdown = probe.program == "lctl"
                    && denial::shows_lockdown(reply.stderr.lines(), is_root);
                Ending::Failed(match met_lockdown {
                    true => ProbeError::lockdown(),
                    false => failure(probe, &reply, is_root),
                })
            }
        };
        stdout.compact();
        ProbeResult {
            stdout,
            ending,
            lacked_root: false,
            met_lockdown,
        }
    }
}

fn without_output(ending: Ending) -> ProbeResult {
    ProbeResult {
        stdout: Output::default(),
        ending,
        met_lockdown: false,
        lacked_root: false,
    }
}

fn hung(probe: &Probe, deadline: Duration) -> Ending {
    let cause = ProbeFailure::ProbeHung {
        probe: probe.name.into(),
        timeout_s: deadline.as_secs_f64(),
    };
    Ending::Hung(ProbeError::new(cause, DoctorAdvice::FindAwaitedTarget))
}

fn refusal(probe: &Probe, reply: &Reply) -> Option<ProbeError> {
    let words = match Obstacle::of(reply) {
        Some(Obstacle::SudoRefused(words)) => words,
        // `timeout` words it in its own way.
        _ if reply.status == 127 && reply.stderr.contains("'sudo'") => Obstacle::NoSudo.to_string(),
        _ => return None,
    };
    let cause = ProbeFailure::RootRefused {
        program: probe.program.into(),
    };
    let advice = match sudo::remedy_beyond_rules(reply) {
        Some(remedy) => DoctorAdvice::FixAccess { remedy },
        None => DoctorAdvice::AllowRoot,
    };
    Some(ProbeError::new(cause, advice).with_error(words))
}

fn failure(probe: &Probe, reply: &Reply, is_root: bool) -> ProbeError {
    if let Some(Obstacle::NotFound(program)) = Obstacle::of(reply) {
        return ProbeError::new(
            ProbeFailure::NotInstalled {
                program: program.to_string(),
            },
            DoctorAdvice::InstallProgram,
        );
    }
    // ENOENT, which is also what debugfs looks like without root.
    if probe.args.first() == Some(&"get_param") && reply.status == 2 {
        let advice = if is_root {
            DoctorAdvice::CheckDebugfs
        } else {
            DoctorAdvice::CheckRootAccess
        };
        return ProbeError::new(
            ProbeFailure::NoParameters {
                probe: probe.name.into(),
            },
            advice,
        );
    }
    // `lnetctl` reports in YAML, with the reason in the middle.
    let reason = reply
        .stderr
        .lines()
        .find_map(|line| line.trim().strip_prefix("descr:"));
    let reason = reason.map_or_else(
        || reply.complaint(),
        |reason| reason.trim_matches([' ', '!', '"']).to_owned(),
    );
    ProbeError::new(
        ProbeFailure::ProbeFailed {
            probe: probe.name.into(),
        },
        DoctorAdvice::RunByHand,
    )
    .with_error(reason)
}
