//! The verdicts on kernel logs, and the notes on their counts.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use lltop_analyze::logs::LogNote;
use lltop_model::entity::Entity;
use lltop_model::observation::{LogAdvice, LogEvidence, Observation, SpikeEnd};
use lltop_model::{text, when};

use super::log_message::{error_name, meaning_of, next_step_of};
use super::phrase::{count, first_four, node_set, seconds};

/// The width beyond which the witnesses are only counted.
const MAX_WITNESS_CELLS: usize = 60;

/// The message for this area's evidence.
pub fn message(evidence: &LogEvidence, verdict: &Observation, zone: &TimeZone) -> String {
    use LogEvidence::*;
    let nodes = witnesses(&verdict.witnesses);
    let subject = verdict.subject().unwrap_or_default();
    let lasting = |length_s: &u64| match (seconds(*length_s), verdict.period.from) {
        (length, Some(from)) => format!("{length} from {}", when::show(from, zone)),
        (length, None) => {
            format!("{length} (the logs have no dates, so these may be separate events)")
        }
    };
    let during = |length_s| format!("in {}", lasting(length_s));
    let time = |time| when::show(time, zone);
    let period = match (verdict.period.from, verdict.period.to) {
        (Some(from), Some(to)) if to.duration_since(from).as_secs() > 60 => {
            format!(" from {} to {}", time(from), time(to))
        }
        (Some(from), _) => format!(" at {}", time(from)),
        _ => String::new(),
    };
    match evidence {
        ClientErrors {
            errors,
            targets,
            other_nodes,
            next_errors,
        } => {
            let targets = match targets.as_slice() {
                [] => String::new(),
                named => format!(" for {}", list(named)),
            };
            format!(
                "{nodes} logged {errors} timeouts, failures and lost connections{targets}. The \
                 highest count on the {} is {next_errors}.",
                count(*other_nodes as u64, "other node", "other nodes")
            )
        }
        RepeatedEvictions {
            lines,
            all_lines,
            held_lock,
        } => format!(
            "{nodes} evicted {subject}{period}, in {} of the {all_lines} about evictions.{}",
            count(*lines, "line", "lines"),
            only_if(
                *held_lock,
                " It did not give up a lock when it was asked to, so other clients waited."
            )
        ),
        ServersUnreachable {
            servers,
            errors,
            length_s,
        } => format!(
            "{nodes} could not send requests to {} servers at the same time ({}): {errors} \
             network errors and sent delays {}.",
            servers.len(),
            list(servers),
            during(length_s)
        ),
        ServersLost {
            servers,
            lines,
            length_s,
        } => format!(
            "{nodes} lost the connection to {} servers at the same time ({}): {lines} lines {}.",
            servers.len(),
            list(servers),
            during(length_s)
        ),
        TargetsLost {
            targets,
            server,
            lines,
            length_s,
            is_restored,
            is_end_unknown,
            is_orderly,
        } => format!(
            "{nodes} lost the connection to {}{}: {} {}. {}. {}.",
            list(targets),
            String::from_iter(server.iter().map(|nid| format!(" at {}", nid.id()))),
            count(*lines, "line", "lines"),
            during(length_s),
            match is_orderly {
                true => "The server was up, but the targets were not mounted there",
                false =>
                    "No log shows an orderly unmount, so the server may have crashed, hung or lost its power or network",
            },
            match is_restored {
                true if *is_end_unknown =>
                    "It came back, but the logs do not show when, so the length of the outage is unknown",
                true => "The connection was restored",
                false => "The logs do not show that it was restored",
            }
        ),
        Restart {
            targets,
            servers,
            length_s,
            is_orderly,
        } => format!(
            "{nodes} lost the connection to {} at {} for {}. {}.",
            list(targets),
            list(servers),
            match (length_s, verdict.period.from) {
                (Some(length_s), _) => lasting(length_s),
                (None, from) => format!(
                    "an unknown time{}",
                    optional(" from ", from.map(time).as_deref())
                ),
            },
            match is_orderly {
                true =>
                    "They were unmounted in good order, as for a restart or a failover, and the connection came back",
                false =>
                    "Few or no requests timed out, as in a restart or a failover, and the connection came back",
            }
        ),
        TargetAbsent { lines, skipped } => format!(
            "{nodes} kept refusing clients that asked for {subject}, which was not mounted there: {}{period}. \
             No log shows that another server has it.",
            lines_and_skipped(*lines, *skipped)
        ),
        PeersUnreachable {
            peers,
            lines,
            skipped,
        } => format!(
            "LNet on {nodes} could not reach {}: {}{period}. {}",
            list(peers),
            lines_and_skipped(*lines, *skipped),
            match verdict.witnesses.len() {
                1 => "One node's log cannot show which end is at fault.",
                _ => "The peer is down, or the path to it is broken.",
            }
        ),
        LoggedLbug {
            function,
            has_crashed,
        } => format!(
            "Lustre on {nodes} hit an internal error (LBUG){}{period}. {}",
            optional(" in ", function.as_deref()),
            match has_crashed {
                true => "The kernel then crashed.",
                false => "Its thread stays stopped until a reboot, and may block others.",
            }
        ),
        StorageFailed {
            message,
            device,
            target,
            disk_errors,
            is_mounted_again,
        } => format!(
            "The backing store{}{} failed on {nodes}{period}. {}{}{}",
            String::from_iter(device.iter().map(|it| format!(" ({it})"))),
            optional(" of ", target.as_ref().map(Entity::id)),
            meaning_of(message),
            disk_error_lines(*disk_errors),
            only_if(*is_mounted_again, " The device was mounted again later.")
        ),
        MountFailed {
            message,
            name,
            mgs,
            error,
            is_mounted_later,
        } => format!(
            "A mount{} failed on {nodes}{period}{}. {}{}{}",
            optional(" of ", name.as_deref()),
            optional(", with error ", error.map(error_name).as_deref()),
            meaning_of(message),
            String::from_iter(mgs.iter().map(|it| format!(" The MGS is at {}.", it.id()))),
            only_if(*is_mounted_later, " A later mount there worked.")
        ),
        StalledThreads {
            lines,
            skipped,
            disk_errors,
        } => format!(
            "Server threads on {nodes} stalled again and again: {}{period}. Clients wait meanwhile.{}",
            lines_and_skipped(*lines, *skipped),
            disk_error_lines(*disk_errors)
        ),
        ChecksumErrors {
            lines,
            peers,
            has_common_end,
        } => format!(
            "{nodes} logged {} in data exchanged with {}{period}. Lustre sends such data again. {}",
            count(*lines, "checksum error", "checksum errors"),
            if peers.is_empty() {
                "other nodes".to_owned()
            } else {
                list(peers)
            },
            match (has_common_end, subject) {
                (true, "") => "What they have in common is the node that logged them.".to_owned(),
                (true, _) => format!("What they have in common is {subject}."),
                (false, "") =>
                    "They have no node in common, so also suspect switches and routers.".to_owned(),
                (false, _) => "The fault may be at either end, or between them.".to_owned(),
            }
        ),
        ResendLoop {
            target: None,
            lines,
            cause,
            ..
        } => format!(
            "Requests are stuck in a resend loop on {nodes}: LNet refuses their data each time, in {}{period}.{}",
            count(*lines, "line", "lines"),
            optional(" The error is: ", cause.as_deref())
        ),
        ResendLoop {
            target: Some(target),
            requests,
            lines,
            cause,
        } => format!(
            "{} to {} stuck in a resend loop on {nodes}: {lines} timeouts{period}, although \
             the connection kept coming back.{}",
            count(*requests, "request", "requests"),
            format_args!(
                "{} {}",
                target.id(),
                if *requests == 1 { "is" } else { "are" }
            ),
            optional(
                " The log also has this error repeatedly: ",
                cause.as_deref()
            )
        ),
        SlowReplies {
            lines,
            all_lines,
            length_s,
        } => format!(
            "{nodes} kept waiting for {subject}: {lines} slow replies {}. All targets together \
             had {all_lines}.",
            during(length_s)
        ),
        ErrorSpike {
            targets,
            lines,
            length_s,
            end,
        } => format!(
            "{nodes} logged a spike of errors for {}: {lines} lines {}. {}.",
            list(targets),
            during(length_s),
            match end {
                SpikeEnd::Stopped => "Then the errors stopped, as after maintenance or a failover",
                SpikeEnd::Unknown => {
                    "This looks like maintenance, but no later message shows that it is over"
                }
            }
        ),
    }
}

/// The text of one next step.
pub fn step(advice: &LogAdvice) -> &'static str {
    use LogAdvice::*;
    match advice {
        CheckClient => {
            "Check this client's network link, memory and load. Drain it if the errors continue."
        }
        ReadClientLog => "Read that client's own log: it may have crashed, hung or lost its link.",
        CheckSharedPaths => "Check what these paths share: switches, LNet routers, firewall rules.",
        CheckSharedEquipment => {
            "Check what these servers share: switches, LNet routers, firewall rules, power."
        }
        ReadServerLog => "Read the server's own log for that time.",
        CheckServerIsUp => "Check that the server is up and has the target mounted.",
        FindTargetLoad => {
            "Find the jobs that load it with `lltop --by job,target`. Then stripe their files \
             over more OSTs, or rebalance."
        }
        IgnoreIfPlanned => {
            "No action is needed if it was planned. Otherwise read the server's own log."
        }
        CheckAgainLater => "Check the logs again in ten minutes.",
        FindAbsentTarget => {
            "Check that one of its servers has it mounted, and that clients can reach that server. If it \
             was removed for good, deactivate it in the configuration."
        }
        PingPeer => {
            "Check that the peer is up, with `lctl ping NID` from several nodes. Then check the \
             links, routers and firewall rules on the path."
        }
        SaveLogAndReboot => {
            "Save the kernel log and any crash dump for a bug report. Then reboot the node, unless \
             it has restarted since."
        }
        ReadThreadStacks => {
            "Read the stack traces in the server's log to see what the threads wait for, usually \
             the disks. `lltop why` shows whether they are slow now."
        }
        FindLoopCause => {
            "Read the server's log for what happens to the request, and check that large packets \
             pass between the two (MTU)."
        }
        MessageStep { message } => next_step_of(message),
    }
}

/// A note on the counts, as a sentence.
pub fn note(note: &LogNote) -> String {
    use LogNote::*;
    let (lines, what) = match *note {
        Duplicates(lines) => (lines, "found in more than one log, and counted once"),
        DuplicatesByText(lines) => (
            lines,
            "matched by text alone and counted once, because the logs share no clock",
        ),
        PossibleDuplicates(lines) => (
            lines,
            "possibly counted twice, because these logs are too long to compare; give only one \
             log for each node and period",
        ),
        Undated(lines) => (
            lines,
            "left out, because --from and --to need a date, with its month in English or as a number; \
             save logs with `LC_ALL=C dmesg -T` or `dmesg --time-format iso`",
        ),
        OutsidePeriod(lines) => (lines, "outside --from and --to"),
        NotCharted(lines) => (
            lines,
            "left out of the chart, because there is no date, or its month is not in English; save \
             logs with `LC_ALL=C dmesg -T` or `dmesg --time-format iso`",
        ),
        Yearless(lines) => (
            lines,
            "with no year; the year was taken from when the log was last written",
        ),
        OverLimit(lines) => (
            lines,
            "past the limits on names, counted without target, NID or job",
        ),
        UnknownHeader(lines) => (
            lines,
            "left out, because the text before `Lustre:` is not a kernel log header",
        ),
        EpisodesDropped => {
            return "The verdicts leave out some events, because there are too many; choose a shorter period with \
                    --from and --to."
                .to_owned();
        }
    };
    format!("{} {what}.", count(lines, "line", "lines"))
}

fn only_if(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn optional(before: &str, text: Option<&str>) -> String {
    text.map(|text| format!("{before}{text}"))
        .unwrap_or_default()
}

fn lines_and_skipped(lines: u64, skipped: u64) -> String {
    match (count(lines, "line", "lines"), skipped) {
        (lines, 0) => lines,
        (lines, _) => format!("{lines} (and {skipped} that the kernel skipped)"),
    }
}

fn disk_error_lines(lines: u64) -> String {
    match lines {
        0 => String::new(),
        _ => format!(
            " Its log also has {} about storage errors.",
            count(lines, "line", "lines")
        ),
    }
}

fn witnesses(nodes: &[Entity]) -> String {
    let names = node_set(nodes);
    match nodes.len() {
        1 => names,
        count if text::width(&names) > MAX_WITNESS_CELLS => format!("{count} nodes"),
        count => format!("{count} nodes ({names})"),
    }
}

fn list(entities: &[Entity]) -> String {
    let ids = BTreeSet::from_iter(entities.iter().map(Entity::id));
    first_four(ids.into_iter().map(str::to_owned))
}
