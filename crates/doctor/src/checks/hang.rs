//! A mount that does not respond, and the processes that wait in Lustre. They are found by their
//! wait channel, since many sleep in state S or I and not in D.

use std::collections::BTreeSet;

use lltop_lustre::df::Unit;
use lltop_model::entity::Entity;
use lltop_model::observation::{
    DoctorAdvice, DoctorDetail, HealthEvidence, ObservationKind, WaitingProcess,
};

use super::definition::Check;
use crate::file_system::{DF, DF_LAZY, FileSystems, TARGETS, TargetUsage};
use crate::findings::Findings;
use crate::probes::{DEVICE_LIST, IDENTITY, NodeData, Probe, ProbeEnd, ProbeError, Role};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check {
    file_system_probes: &[TARGETS, DF, DF_LAZY],
    evaluate_client: Some(evaluate_df),
    ..Check::of_nodes(
        ObservationKind::Hang,
        Role::is_client,
        &[IDENTITY, DEVICE_LIST, PROCESSES, WAKE_UPS, MOUNT_NAMES],
        evaluate_node,
    )
};

/// It opens each mount's root, and calls no OST.
pub const MOUNT_NAMES: Probe =
    Probe::new("`lfs getname`", "lfs", &["getname"]).when(|data| data.hung(&DF).is_none());
/// Only root sees the wait channels of other users.
const PROCESSES: Probe = Probe::new("`ps`", "ps", &["-eo", "pid,stat,wchan:30,cmd"])
    .root()
    .again_when(any_waits);
const WAKE_UPS: Probe = Probe::new(
    "the count of wake-ups",
    "sh",
    &[
        "-c",
        "grep -s ^voluntary_ctxt_switches /proc/[0-9]*/status; true",
    ],
)
.when(any_waits)
.again_when(any_waits);

const LUSTRE_CHANNELS: [&str; 13] = [
    "cl_", "ll_", "osc_", "mdc_", "lov_", "lmv_", "ldlm_", "ptlrpc_", "obd_get_", "vvp_", "lu_",
    "lustre_", "fld_",
];
/// A wait for another program's file lock, and a function of the block layer.
const OTHER_CHANNELS: [&str; 2] = ["ldlm_flock_completion_ast", "ll_rw_block"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiter<'a> {
    pid: u32,
    channel: &'a str,
    /// Without its arguments, which may hold secrets.
    program: &'a str,
}

fn waiters(listing: &str) -> BTreeSet<Waiter<'_>> {
    let processes = listing.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some(Waiter {
            pid: words.next()?.parse().ok()?,
            channel: words.nth(1)?,
            program: words.next()?,
        })
    });
    let is_waiter = |Waiter {
                         channel, program, ..
                     }: &Waiter| {
        let is_kernel_thread = program.starts_with('[');
        !is_kernel_thread
            && LUSTRE_CHANNELS
                .iter()
                .any(|start| channel.starts_with(start))
            && !OTHER_CHANNELS.contains(channel)
    };
    processes.filter(is_waiter).collect()
}

fn any_waits(data: &NodeData) -> bool {
    data.text(&PROCESSES)
        .is_ok_and(|listing| !waiters(listing).is_empty())
}

fn evaluate_node(
    data: &NodeData,
    _: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    if let Some(error) = data.hung(&MOUNT_NAMES) {
        findings
            .critical(HealthEvidence::MountHangs {
                cause: error.cause().clone(),
            })
            .detail(error.detail())
            .advise(DoctorAdvice::FindDisconnectedTarget);
    } else if let Err(error) = data.text(&MOUNT_NAMES) {
        findings.unknown(&error);
    }

    let before = waiters(data.text(&PROCESSES)?);
    if data
        .result(&PROCESSES)
        .is_some_and(|result| result.lacked_root)
    {
        findings.note(HealthEvidence::OwnProcessesOnly);
    }
    if before.is_empty() {
        return Ok(());
    }
    let after = waiters(data.later_text(&PROCESSES)?);
    // A process in healthy I/O is nearly always in such a wait too, but keeps waking up.
    let has_woken = |pid: u32| {
        let start = format!("/proc/{pid}/status:");
        let [first, second] = [data.text(&WAKE_UPS), data.later_text(&WAKE_UPS)]
            .map(|text| text.ok()?.lines().find(|line| line.starts_with(&start)));
        first
            .zip(second)
            .is_some_and(|(first, second)| first != second)
    };
    let stuck = Vec::from_iter(
        before
            .intersection(&after)
            .filter(|waiter| !has_woken(waiter.pid)),
    );
    if !stuck.is_empty() {
        let processes = Vec::from_iter(stuck.iter().map(|waiter| WaitingProcess {
            pid: waiter.pid,
            program: waiter.program.to_owned(),
            channel: waiter.channel.to_owned(),
        }));
        let span_s = data.waited.as_secs_f64();
        findings
            .warning(HealthEvidence::ProcessesStuck { span_s })
            .detail(DoctorDetail::WaitingProcesses { processes })
            .advise(DoctorAdvice::FindDisconnectedTarget);
    }
    Ok(())
}

fn evaluate_df(data: &NodeData, _: &Thresholds, findings: &mut Findings) -> Result<(), ProbeError> {
    let error = match data.result(&DF).map(|result| &result.ending) {
        Some(ProbeEnd::Hung(error)) => error,
        Some(ProbeEnd::Lost(error)) => return Err(error.clone()),
        _ => return Ok(()),
    };
    let seen = FileSystems::seen_by(data, Unit::Bytes).unwrap_or_default();
    let targets = seen.iter().flat_map(|(_, fs)| &fs.targets);
    let unknown = Vec::from_iter(
        targets.filter(|(_, target)| matches!(target.bytes, Some(TargetUsage::Unknown(_)))),
    );
    // Only a `--lazy` that ran to its end has tried every target.
    let tried_all = data
        .result(&DF_LAZY)
        .is_some_and(|lazy| lazy.stdout.contains("summary:"));
    let names = Vec::from_iter(unknown.iter().map(|(name, _)| (*name).clone()));
    let finding = findings
        .critical(error.cause().clone())
        .detail(error.detail())
        .detail((!names.is_empty()).then_some(DoctorDetail::TargetsWithoutData { names }))
        .advise(DoctorAdvice::FindDisconnectedTarget);
    if let ([(target, _)], true) = (&unknown[..], tried_all) {
        finding.about(Entity::target(target));
    }
    Ok(())
}
