//! The notices about what a frame or a view lacks.

use lltop_model::entity::Entity;
use lltop_model::notice::{by_reason, list_targets};
use lltop_model::observation::{
    CoverageAdvice, CoverageEvidence, JobIdPart, LatencyGap, LockGap, Observation, UnresponsiveHost,
};

use super::phrase::{first_three, node_set};

const FROM_SCHEDULER: &str = "inferred from the scheduler's node allocation";

/// The message for this area's evidence.
pub fn message(evidence: &CoverageEvidence, notice: &Observation, is_on_screen: bool) -> String {
    use CoverageEvidence::*;
    let targets = || list_targets(notice.places.iter().filter_map(Entity::as_target));
    let sections = || Vec::from_iter(notice.places.iter().map(Entity::id)).join(", ");
    match evidence {
        HostsMissing { hosts } => format!("Missing {}", hosts_with_reasons(hosts)),
        HostsLate { hosts } => format!("Late, showing the last rates {}", hosts_with_reasons(hosts)),
        HostsWereLate { hosts } => format!("Late at times {}", hosts_with_reasons(hosts)),
        SourceLimited { source, subject, condition } => format!(
            "{}: {}", node_set(&notice.places), super::source::condition(source, subject, condition)),
        TargetsMissing => format!("Missing targets, load unknown: {}", targets()),
        CountersReset => format!("Counters were reset or are new, so values may be too low: {}", targets()),
        PartialView => "Partial: some counters for this view were not kept or not read yet, so values may be too low".into(),
        DamagedLines { lines, is_saved_text } => format!(
            "Damaged counter lines skipped: {lines}, from {}{}",
            node_set(&notice.places),
            if *is_saved_text { "; saved text must not be wrapped, cut or quoted" } else { "" }),
        SlowFetch => "WARNING: Fetch time exceeds interval!".into(),
        TotalsOnly => "Totals, not rates: no time was measured for these counters".into(),
        MountsUnknown => "Servers do not know the mounts of clients".into(),
        MonitoredClients => format!("Only the monitored clients are shown: {}", node_set(&notice.places)),
        JobStatsOff { .. } if !notice.places.is_empty() => format!("Job statistics are off or empty on {}", sections()),
        JobStatsOff { uses_scheduler: true } => format!("Job statistics are off, so jobs are {FROM_SCHEDULER}"),
        JobStatsOff { uses_scheduler: false } => "Job statistics are off or empty".into(),
        JobsFromScheduler => format!("Jobs are {FROM_SCHEDULER}"),
        JobsNeedScheduler => "Clients do not count by job id, so jobs and users are known only from a scheduler".into(),
        JobStatsUnread => "No job statistics were read, so jobs are unknown".into(),
        JobIdLacksPart { example, part } => {
            let part = match part {
                JobIdPart::User => "user",
                JobIdPart::Program => "program",
                JobIdPart::Client => "client",
            };
            format!("No {part} was found in job ids such as '{example}'")
        }
        FilterMatchesNoPlace { filter, key, example } => format!("No {key} matches the filter {filter}; they have names such as {example}"),
        FiltersMatchNothing { filters, lacks_names } => format!(
            "No traffic in this interval matches {}{}",
            filters.join(" and "),
            if *lacks_names { "; names are not resolved, so use addresses and uids" } else { "" }),
        MatchesAreQuiet { rows } => format!("Every matching row ({rows}) is below the threshold; -t 0 shows them"),
        ClientsLackJobIds => "No job id names the selected clients, so their traffic is shown without job ids".into(),
        JobIdsLackClient { example } => format!(
            "Job ids that name no client, such as '{example}', are left out; the view by client has all traffic of these clients"),
        JobIdsEscapeFilter { example } => format!(
            "Job ids that name no client, such as '{example}', are included, and may be from the excluded clients"),
        MatchesUnknown { example } => format!(
            "It is unknown whether any traffic matches: job ids such as '{example}' name no client"),
        AccountsUnknown => "Accounts are unknown: they come from the scheduler, which reported none".into(),
        TargetNamesakes => format!("{} is not shown: another file system has targets of the same names; select it with --fs", sections()),
        ReadLatencyUnknown => "Read latency unknown: the counters have no times, as before Lustre 2.14".into(),
        WriteLatencyUnknown { cause } => format!("Write latency unknown: {}", latency_gap(*cause, is_on_screen)),
        LocksUnknown { cause } => format!("Locks unknown: {}", lock_gap(*cause)),
        LocksOfExclusiveJobs => "Locks are known only for jobs that do not share their nodes".into(),
    }
}

/// The text of one next step.
pub fn step(advice: &CoverageAdvice) -> &'static str {
    match advice {
        CoverageAdvice::ReadClients => "Use --source clients.",
        CoverageAdvice::EnableJobStats => {
            "If `lctl get_param jobid_var` on a client says disable, run \
             `lctl set_param -P jobid_var=procname_uid` on the MGS, which changes all of its \
             clients (undo: =disable)."
        }
        CoverageAdvice::SetJobidFormat => {
            "If they contain one, give the site's jobid_name as --jobid-format."
        }
    }
}

/// `(4): oss[1-4]: ssh: Connection refused`.
fn hosts_with_reasons(hosts: &[UnresponsiveHost]) -> String {
    let reasons = hosts
        .iter()
        .map(|it| (&*it.host, it.error.as_deref().unwrap_or("no response")));
    format!("({}): {}", hosts.len(), first_three(by_reason(reasons)))
}

fn latency_gap(gap: LatencyGap, is_on_screen: bool) -> &'static str {
    match gap {
        LatencyGap::ServiceStats => "ost_io.stats was not read, or was reset",
        LatencyGap::DiskStats => "brw_stats was not read, or was reset",
        LatencyGap::SharedServer if is_on_screen => {
            "the server's time also covers writes that are not in view; press Tab for the server view"
        }
        LatencyGap::SharedServer => {
            "the server's time also covers writes that are not in view; see --by server"
        }
        LatencyGap::UntimedWrites => "brw_stats timed no writes (on ZFS it never does)",
    }
}

fn lock_gap(gap: LockGap) -> &'static str {
    match gap {
        LockGap::JobStats => "job statistics do not count locks",
        LockGap::LdlmStats => {
            "a server has no ldlm_stats or, like Lustre 2.17.0, shows a copy of its stats there"
        }
    }
}
