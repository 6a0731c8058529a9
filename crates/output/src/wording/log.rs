//! The verdicts on kernel logs, and the notes on their counts.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use lltop_analyze::logs::LogNote;
use lltop_model::entity::Entity;
use lltop_model::observation::{LogAdvice, LogEvidence, Observation, SpikeEnd};
use lltop_model::{text, when};

use super::phrase::{count, first_four, node_set, seconds};

/// The width beyond which the witnesses are only counted.
const MAX_WITNESS_CELLS: usize = 60;

/// The message for this area's evidence.
pub fn message(evidence: &LogEvidence, verdict: &Observation, zone: &TimeZone) -> String {
    use LogEvidence::*;
    let nodes = witnesses(&verdict.witnesses);
    let subject = verdict.subject().unwrap_or_default();
    let during = |length_s: &u64| match (seconds(*length_s), verdict.period.from) {
        (length, Some(from)) => format!("in {length} from {}", when::show(from, zone)),
        (length, None) => {
            format!("in {length} (the logs have no dates, so these may be separate events)")
        }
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
        RepeatedEvictions { lines, all_lines } => {
            format!("{lines} of the servers' {all_lines} eviction messages are for {subject}.")
        }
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
        } => format!(
            "{nodes} lost the connection to {}{}: {lines} lines {}. {}.",
            list(targets),
            String::from_iter(server.iter().map(|nid| format!(" at {}", nid.id()))),
            during(length_s),
            match is_restored {
                true => "The connection was restored",
                false => "The logs do not show that it was restored",
            }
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
                SpikeEnd::Restarted => "The target was restarted or failed over, and is back",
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
        IgnoreIfPlanned => "No action is needed if it was planned.",
        CheckAgainLater => "Check the logs again in ten minutes.",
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
            "left out, because --from and --to need dates; save logs with `dmesg -T`",
        ),
        OutsidePeriod(lines) => (lines, "outside --from and --to"),
        NotCharted(lines) => (
            lines,
            "without a date left out of the chart; save logs with `dmesg -T`",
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
            return "The verdicts leave out the smallest episodes; choose a shorter period with \
                    --from and --to."
                .to_owned();
        }
    };
    format!("{} {what}.", count(lines, "line", "lines"))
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
