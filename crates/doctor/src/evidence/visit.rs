//! Running probes on one node, each within its deadline and all within the run's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use lltop_model::units::duration;
use lltop_transport::sudo::{self, Obstacle};
use lltop_transport::{Connector, Fault, Reply, Script, Session, denial};
use tokio::time::{Instant, sleep, timeout_at};

use super::leftovers::{self, Leftover, PROCESS_AGES};
use super::{
    Answer, DEVICE_LIST, Ending, Evidence, IDENTITY, Output, Probe, RUN_BY_HAND, Role, Unread,
};

/// The time that a node gets to report that it killed a probe.
const GRACE: Duration = Duration::from_secs(3);
const LEFTOVER_POLL: Duration = Duration::from_millis(250);
/// What `timeout` ends with when it had to step in.
const KILLED: [i32; 2] = [124, 137];
/// Up to SIGTERM. Above lie negated errnos, with which `lnetctl` may exit.
const SIGNALLED: RangeInclusive<i32> = 129..=143;

const FIND_THE_WAIT: &str = "find the target that it waits for with `lltop doctor --check imports \
     --check hang`; if the node is only slow, --timeout waits longer";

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
    refusals: BTreeMap<&'static str, Unread>,
    /// By program. `lctl` and `lnetctl` wait on the local kernel, so one that hung would again.
    hung: BTreeMap<&'static str, Unread>,
    processes: String,
    considered: BTreeSet<&'static str>,
}

impl Visit {
    /// Connects, or notes in `evidence` why it could not.
    pub async fn open(
        connector: &Connector,
        host: &str,
        timing: Timing,
        evidence: &mut Evidence,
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
        let answer = visit.ask(&PROCESS_AGES, false).await;
        match answer.ending {
            Ending::Lost(unread) => evidence.unreachable = Some(unread),
            _ => visit.processes = answer.stdout.to_string(),
        }
        visit
    }

    /// Runs the probes that it has not yet run. `choose` is asked again as answers come in, since
    /// they decide the role and so the probes.
    pub async fn gather(
        &mut self,
        evidence: &mut Evidence,
        choose: impl Fn(&Evidence) -> Vec<Probe>,
    ) {
        if evidence.unreachable.is_some() {
            return;
        }
        let mut done = Vec::new();
        while let Some(probe) =
            (choose(evidence).into_iter()).find(|probe| self.considered.insert(probe.name))
        {
            if (probe.wanted)(evidence) {
                evidence.compact();
                evidence.first.insert(probe.name, self.run(&probe).await);
                done.push(probe);
                if [IDENTITY.name, DEVICE_LIST.name].contains(&probe.name) {
                    evidence.role = Role::of(evidence);
                }
            }
        }

        done.retain(|probe| (probe.wanted_again)(evidence));
        evidence.compact();
        if !done.is_empty() {
            let _ = timeout_at(self.timing.end, sleep(self.timing.wait)).await;
            evidence.waited = self.timing.wait;
            for probe in done.iter().rev() {
                evidence.second.insert(probe.name, self.run(probe).await);
            }
        }
    }

    async fn run(&mut self, probe: &Probe) -> Answer {
        if let Some(unread) = self.hung.get(probe.program) {
            return unanswered(Ending::Lost(unread.clone()));
        }
        let answer = match self.leftover(probe).await {
            Some(Leftover { pid, age_s }) => {
                let cause = format!(
                    "{} from an earlier run is still stuck, and was not started again",
                    probe.name
                );
                let detail = format!("pid {pid}, for {}", duration(age_s as f64));
                unanswered(Ending::Hung(
                    Unread::new(cause, FIND_THE_WAIT).with_detail(detail),
                ))
            }
            None => self.ask_as_wanted(probe).await,
        };
        if let (Ending::Hung(unread), "lctl" | "lnetctl") = (&answer.ending, probe.program) {
            self.hung.insert(probe.program, unread.clone());
        }
        answer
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
    async fn ask_as_wanted(&mut self, probe: &Probe) -> Answer {
        if !probe.as_root || leftovers::login_is_root(&self.processes) {
            return self.ask(probe, false).await;
        }
        if self.may_sudo && !self.refusals.contains_key(probe.program) {
            let answer = self.ask(probe, true).await;
            if !self.refusals.contains_key(probe.program) {
                return answer;
            }
        }
        let mut answer = self.ask(probe, false).await;
        answer.lacked_root = true;
        if let (Ending::Failed(unread), Some(refusal)) =
            (&mut answer.ending, self.refusals.get(probe.program))
        {
            unread.clone_from(refusal);
        }
        answer
    }

    async fn ask(&mut self, probe: &Probe, with_sudo: bool) -> Answer {
        let Timing {
            probe: deadline,
            end,
            ..
        } = self.timing;
        let out_of_time = Ending::Lost(Unread::new(
            "the run's deadline passed first",
            "raise --deadline, or --fanout if there are many nodes",
        ));
        if Instant::now() >= end {
            return unanswered(out_of_time);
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
                    Fault::AnswerTooLong(_) | Fault::LineTooLong => {
                        format!("{} printed too much", probe.name)
                    }
                    _ => "no answer from the node".to_owned(),
                };
                Ending::Lost(Unread::new(cause, fault.remedy()).with_detail(fault.to_string()))
            }
            Ok(Ok(reply)) if KILLED.contains(&reply.status) => hung(probe, deadline),
            Ok(Ok(reply)) if reply.status == 0 => Ending::Succeeded,
            // What it printed until then must not pass for all there is.
            Ok(Ok(reply)) if SIGNALLED.contains(&reply.status) => {
                let cause = format!("{} was ended by a signal", probe.name);
                Ending::Lost(Unread::new(cause, RUN_BY_HAND).with_detail(reply.complaint()))
            }
            Ok(Ok(reply)) => {
                if let Some(refusal) = refusal(probe, &reply).filter(|_| with_sudo) {
                    self.refusals.insert(probe.program, refusal);
                }
                met_lockdown = probe.program == "lctl"
                    && denial::shows_lockdown(reply.stderr.lines(), is_root);
                Ending::Failed(match met_lockdown {
                    true => Unread::lockdown(),
                    false => failure(probe, &reply, is_root),
                })
            }
        };
        stdout.compact();
        Answer {
            stdout,
            ending,
            lacked_root: false,
            met_lockdown,
        }
    }
}

fn unanswered(ending: Ending) -> Answer {
    Answer {
        stdout: Output::default(),
        ending,
        met_lockdown: false,
        lacked_root: false,
    }
}

fn hung(probe: &Probe, deadline: Duration) -> Ending {
    let cause = format!(
        "{} hung: no answer in {}",
        probe.name,
        duration(deadline.as_secs_f64())
    );
    Ending::Hung(Unread::new(cause, FIND_THE_WAIT))
}

fn refusal(probe: &Probe, reply: &Reply) -> Option<Unread> {
    let words = match Obstacle::of(reply) {
        Some(Obstacle::SudoRefused(words)) => words,
        // `timeout` words it in its own way.
        _ if reply.status == 127 && reply.stderr.contains("'sudo'") => Obstacle::NoSudo.to_string(),
        _ => return None,
    };
    let cause = format!("`{}` may need root, which the node refused", probe.program);
    let advice = sudo::remedy_beyond_rules(reply).unwrap_or_else(|| {
        "log in as root, or install the sudoers lines that --dry-run prints".to_owned()
    });
    Some(Unread::new(cause, advice).with_detail(words))
}

fn failure(probe: &Probe, reply: &Reply, is_root: bool) -> Unread {
    if let Some(Obstacle::NotFound(program)) = Obstacle::of(reply) {
        return Unread::new(
            format!("`{program}` is not installed"),
            "install it, or leave out nodes that have no Lustre",
        );
    }
    // ENOENT, which is also what debugfs looks like without root.
    if probe.args.first() == Some(&"get_param") && reply.status == 2 {
        let access = if is_root {
            "debugfs is mounted"
        } else {
            "the login may use root"
        };
        return Unread::new(
            format!("{} found none", probe.name),
            format!("check that Lustre is loaded and has this role on the node, and that {access}"),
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
    Unread::new(format!("{} failed", probe.name), RUN_BY_HAND).with_detail(reason)
}
