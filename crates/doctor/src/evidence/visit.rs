//! Running probes on one node, each within its deadline and all within the run's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use lltop_model::units::duration;
use lltop_transport::sudo::{self, Obstacle};
use lltop_transport::{Connector, Fault, Reply, Script, Session};
use tokio::time::{Instant, sleep, timeout_at};

use super::leftovers::{self, Leftover, PROCESS_AGES};
use super::{Answer, DEVICE_LIST, Ending, Evidence, IDENTITY, Probe, RUN_BY_HAND, Role, Unread};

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

/// `choose` is asked again as answers come in, since they decide the role and so the probes.
pub async fn visit(
    connector: &Connector,
    host: &str,
    mut evidence: Evidence,
    timing: Timing,
    choose: impl Fn(&Evidence) -> Vec<Probe>,
) -> Evidence {
    let mut visit = Visit {
        session: connector.session(host),
        timing,
        may_sudo: connector.options().sudo,
        refusals: BTreeMap::new(),
        hung: BTreeMap::new(),
        processes: String::new(),
    };
    match visit.ask(&PROCESS_AGES, false).await {
        Answer {
            ending: Ending::Lost(unread),
            ..
        } => {
            evidence.unreachable = Some(unread);
            return evidence;
        }
        answer => visit.processes = answer.stdout,
    }

    let mut considered = BTreeSet::new();
    let mut first_done = Vec::new();
    while let Some(probe) = choose(&evidence)
        .into_iter()
        .find(|probe| considered.insert(probe.name))
    {
        if (probe.wanted)(&evidence) {
            evidence.first.insert(probe.name, visit.run(&probe).await);
            first_done.push(probe);
            if [IDENTITY.name, DEVICE_LIST.name].contains(&probe.name) {
                evidence.role = Role::of(&evidence);
            }
        }
    }

    first_done.retain(|probe| (probe.wanted_again)(&evidence));
    if !first_done.is_empty() {
        let _ = timeout_at(timing.end, sleep(timing.wait)).await;
        evidence.waited = timing.wait;
        for probe in first_done.iter().rev() {
            evidence.second.insert(probe.name, visit.run(probe).await);
        }
    }
    evidence
}

struct Visit {
    session: Session,
    timing: Timing,
    may_sudo: bool,
    /// By program. Each refusal is logged on the node, so sudo is not asked twice.
    refusals: BTreeMap<&'static str, Unread>,
    /// By program. `lctl` and `lnetctl` wait on the local kernel, so one that hung would again.
    hung: BTreeMap<&'static str, Unread>,
    processes: String,
}

impl Visit {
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
        let mut stdout = Vec::new();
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
                Ending::Failed(failure(probe, &reply))
            }
        };
        Answer {
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            ending,
            lacked_root: false,
        }
    }
}

fn unanswered(ending: Ending) -> Answer {
    Answer {
        stdout: String::new(),
        ending,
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

fn failure(probe: &Probe, reply: &Reply) -> Unread {
    if let Some(Obstacle::NotFound(program)) = Obstacle::of(reply) {
        return Unread::new(
            format!("`{program}` is not installed"),
            "install it, or leave out nodes that have no Lustre",
        );
    }
    // ENOENT, which is also what debugfs looks like without root.
    if probe.args.first() == Some(&"get_param") && reply.status == 2 {
        return Unread::new(
            format!("{} found none", probe.name),
            "check that Lustre is loaded and has this role on the node, and that the login may use root",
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
