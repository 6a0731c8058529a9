//! The notices about a source that fails or is limited.

use lltop_model::source_status::{FilterFailure, OldRulesEffect, SourceCondition};

const NEW_FORCED_COMMAND: &str =
    "give its key the forced command that --dry-run --no-persist prints";

/// What follows the hosts' names. `subject` is what is unknown without the source.
pub fn condition(source: &str, subject: &str, condition: &SourceCondition) -> String {
    use SourceCondition::*;
    match condition {
        Failed { cause } | Unavailable { cause } => {
            format!("{subject} is unknown: {source}: {cause}")
        }
        Overdue { waited_s } => {
            format!("{subject} is unknown at present: {source} has not responded for {waited_s}s")
        }
        Throttled { period_s } => {
            format!("reads are slow, so {source} is read only every {period_s}s")
        }
        TimedOut { retry_s } => format!(
            "{subject} is unknown for {} minutes, because the read of {source} timed out",
            retry_s / 60
        ),
        Refused { rule } => {
            format!("{subject} is unknown; add this sudoers rule and restart lltop: {rule}")
        }
        NoData => format!("{subject} is unknown: {source} printed nothing"),
        NotInForcedCommand => format!("{subject} is unknown; {NEW_FORCED_COMMAND}"),
        OldSudoersRules { effect } => format!(
            "{}; install the sudoers rules that --dry-run prints and restart lltop",
            old_rules(*effect)
        ),
        OldForcedCommand => format!(
            "disk latency is unknown, and job_stats and health_check can delay the counters; {NEW_FORCED_COMMAND}"
        ),
        NotReduced { failure } => format!(
            "{}, so responses come as plain text ({source})",
            filter(failure)
        ),
        LinesMissed => {
            "the kernel log grows faster than it is read, so some events may be missing".to_owned()
        }
    }
}

fn old_rules(effect: OldRulesEffect) -> &'static str {
    match effect {
        OldRulesEffect::QueuesUnknown => {
            "request queues, and from Lustre 2.17 recovery, are unknown: its sudoers rules allow \
             them only together with health_check, which is slow"
        }
        OldRulesEffect::HealthCheckWrites => {
            "its sudoers rules allow the counters only together with health_check, which writes \
             to every OST"
        }
        OldRulesEffect::HealthCheckIncluded => {
            "its sudoers rules allow the counters only together with health_check"
        }
    }
}

fn filter(failure: &FilterFailure) -> String {
    match failure {
        FilterFailure::NotInstalled => "awk is not installed".to_owned(),
        FilterFailure::NotStarted => "awk did not start".to_owned(),
        FilterFailure::Exited { message } => format!("awk failed ({message})"),
        FilterFailure::BadOutput => "awk's output could not be decoded".to_owned(),
    }
}
