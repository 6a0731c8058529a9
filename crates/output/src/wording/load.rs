//! The messages of findings about load.

use lltop_model::names::Names;
use lltop_model::observation::{
    IoDirection, LoadEvidence, LoadUnit, LockShare, Observation, RequestMix,
};
use lltop_model::units::{bytes, micros, percent, rate};

use super::culprit;
use super::phrase::{bandwidth, entities, list};

/// The message for this area's evidence.
pub fn message(evidence: &LoadEvidence, finding: &Observation, names: &Names) -> String {
    let who = culprit::describe_all(&finding.culprits, names);
    let share = culprit::total_share(finding).unwrap_or_default();
    let makes = culprit::verb(finding, "makes", "make");
    match evidence {
        LoadEvidence::MetadataRequests {
            target,
            requests_per_s,
            mostly,
        } => format!(
            "{who} {makes} {share} of the requests to {target} ({}/s), mostly {}",
            rate(*requests_per_s),
            mix(mostly)
        ),
        LoadEvidence::SpreadLookups {
            target,
            requests_per_s,
            mostly,
        } => format!(
            "most requests to {target} ({}/s) are {}; they come from {}",
            rate(*requests_per_s),
            mix(mostly),
            entities(&finding.witnesses, names)
        ),
        LoadEvidence::ServerLookups {
            server,
            requests_per_s,
        } => format!(
            "most requests to {server} ({}/s) are {}; {NOT_BY_CLIENT}",
            rate(*requests_per_s),
            mix(&RequestMix::FailedLookups)
        ),
        LoadEvidence::Bandwidth {
            fs,
            direction,
            bytes_per_s,
        } => format!(
            "{who} {} {share} of all bytes on {fs}: {} of {}",
            culprit::verb(finding, "moves", "move"),
            bandwidth(*bytes_per_s),
            operations(*direction)
        ),
        LoadEvidence::SmallRequests {
            fs,
            direction,
            requests_per_s,
            mean_bytes,
        } => format!(
            "{who} {makes} {} {} a second of only {} each, which is {share} of all reads and writes on {fs}",
            rate(*requests_per_s),
            operations(*direction),
            bytes(*mean_bytes)
        ),
        LoadEvidence::LockWaits {
            target,
            waits_per_s,
            waiting_share,
            share_of,
        } => {
            let waits = format!(
                "lock contention on {target}: {} waited for {} locks a second, {} of their lock requests",
                entities(&finding.affected, names),
                rate(*waits_per_s),
                percent(*waiting_share)
            );
            match share_of {
                Some(LockShare::Io) => {
                    format!("{waits}; {who} {makes} {share} of the reads and writes there")
                }
                Some(LockShare::Waits) => format!("{waits}; {who} has {share} of the waits"),
                None => format!("{waits}; the counters do not show which job causes it"),
            }
        }
        LoadEvidence::ExtentLocks {
            server,
            locks_per_s,
            writes_per_s,
            may_be_small_files,
        } => format!(
            "probable lock contention: {server} grants {} extent locks a second for {} writes{}; {NOT_BY_CLIENT}",
            rate(*locks_per_s),
            rate(*writes_per_s),
            if *may_be_small_files {
                ", although many small files would look the same"
            } else {
                ""
            }
        ),
        LoadEvidence::UnevenLoad {
            target,
            unit,
            per_s,
            usual_per_s,
        } => {
            let [load, usual] = [*per_s, *usual_per_s].map(|per_s| match unit {
                LoadUnit::Bytes => bandwidth(per_s),
                LoadUnit::Requests => format!("{} requests/s", rate(per_s)),
            });
            let message = format!("{target} handles {load} while most OSTs handle {usual} or less");
            match finding.culprits.is_empty() {
                false => format!("{message}; {share} of that load comes from {who}"),
                true => message,
            }
        }
        LoadEvidence::ThreadWait {
            server,
            service,
            wait_us,
            requests_per_s,
        } => {
            let message = format!(
                "requests to {server} wait {} for a thread of its {service} service, at {} requests a second",
                micros(*wait_us),
                rate(*requests_per_s)
            );
            let mut others = finding.place_ids();
            others.retain(|other| *other != &**server);
            match others.is_empty() {
                true => message,
                false => format!("{message}; requests also queue on {}", list(&others)),
            }
        }
    }
}

pub const NOT_BY_CLIENT: &str =
    "this server does not count locks by client, so their source is unknown";

fn operations(direction: IoDirection) -> &'static str {
    match direction {
        IoDirection::Read => "reads",
        IoDirection::Write => "writes",
        IoDirection::Both => "reads and writes",
    }
}

/// What most of some metadata requests are.
pub fn mix(mix: &RequestMix) -> String {
    match mix {
        RequestMix::FailedLookups => {
            "lock requests that find nothing, such as lookups of missing names".to_owned()
        }
        RequestMix::LockRequests => {
            "lock requests, which carry opens, stats and lookups".to_owned()
        }
        RequestMix::Operations(names) => match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        },
    }
}
