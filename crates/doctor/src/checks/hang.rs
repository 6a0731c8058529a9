//! A mount that does not answer, and the processes that wait in Lustre. They are found by their
//! wait channel, since many sleep in state S or I and not in D.

use std::collections::BTreeSet;

use lltop_lustre::df::Unit;
use lltop_model::units::duration;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{DEVICE_LIST, Ending, Evidence, IDENTITY, Probe, Role, Unread};
use crate::file_system::{DF, DF_LAZY, FileSystems, Reading, TARGETS};
use crate::findings::{Findings, count, sample};

pub const CHECK: Definition = Definition {
    file_system_probes: &[TARGETS, DF, DF_LAZY],
    judge_client: Some(judge_df),
    ..Definition::of_nodes(
        "hang",
        Role::is_client,
        &[IDENTITY, DEVICE_LIST, PROCESSES, WAKE_UPS, MOUNT_NAMES],
        judge_node,
    )
};

/// It opens each mount's root, and calls no OST.
pub const MOUNT_NAMES: Probe =
    Probe::new("`lfs getname`", "lfs", &["getname"]).when(|evidence| evidence.hung(&DF).is_none());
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
const FIND_THE_TARGET: &str = "--check imports names the targets that are not connected; the processes go on when those are back";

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

fn any_waits(evidence: &Evidence) -> bool {
    evidence
        .text(&PROCESSES)
        .is_ok_and(|listing| !waiters(listing).is_empty())
}

fn judge_node(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    if let Some(unread) = evidence.hung(&MOUNT_NAMES) {
        findings
            .critical(format!("a mount does not answer: {}", unread.cause))
            .detail(&unread.detail)
            .advise(FIND_THE_TARGET);
    } else if let Err(unread) = evidence.text(&MOUNT_NAMES) {
        findings.unknown(&unread);
    }

    let before = waiters(evidence.text(&PROCESSES)?);
    if evidence
        .answer(&PROCESSES)
        .is_some_and(|answer| answer.lacked_root)
    {
        findings.note("other users' processes not checked: `ps` needs root to see where they wait");
    }
    if before.is_empty() {
        return Ok(());
    }
    let after = waiters(evidence.later_text(&PROCESSES)?);
    // A process in healthy I/O is nearly always in such a wait too, but keeps waking up.
    let has_woken = |pid: u32| {
        let start = format!("/proc/{pid}/status:");
        let [first, second] = [evidence.text(&WAKE_UPS), evidence.later_text(&WAKE_UPS)]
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
        let named = stuck.iter().map(
            |Waiter {
                 pid,
                 channel,
                 program,
             }| format!("{program} [{pid}] in {channel}"),
        );
        findings
            .warning(format!(
                "processes have waited in Lustre for {} without waking",
                duration(evidence.waited.as_secs_f64())
            ))
            .detail(format!(
                "{}: {}",
                count(stuck.len() as u64, "process", "processes"),
                sample(named)
            ))
            .advise(FIND_THE_TARGET);
    }
    Ok(())
}

fn judge_df(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let unread = match evidence.answer(&DF).map(|answer| &answer.ending) {
        Some(Ending::Hung(unread)) => unread,
        Some(Ending::Lost(unread)) => return Err(unread.clone()),
        _ => return Ok(()),
    };
    let seen = FileSystems::seen_by(evidence, Unit::Bytes).unwrap_or_default();
    let targets = seen.iter().flat_map(|(_, fs)| &fs.targets);
    let silent = Vec::from_iter(
        targets.filter(|(_, target)| matches!(target.bytes, Some(Reading::Unread(_)))),
    );
    // Only a `--lazy` that ran to its end has tried every target.
    let tried_all = evidence
        .answer(&DF_LAZY)
        .is_some_and(|lazy| lazy.stdout.contains("summary:"));
    let mut details =
        Vec::from_iter(Some(unread.detail.clone()).filter(|detail| !detail.is_empty()));
    if !silent.is_empty() {
        details.push(format!(
            "no row for {}",
            sample(silent.iter().map(|(name, _)| (*name).clone()))
        ));
    }
    let finding = findings.critical(&unread.cause).detail(details.join("; "));
    if let ([(target, _)], true) = (&silent[..], tried_all) {
        finding.about(*target);
    }
    finding.advise(FIND_THE_TARGET);
    Ok(())
}
