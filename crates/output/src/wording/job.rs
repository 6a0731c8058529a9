//! The sentences of `lltop job`. They are written for the job's owner, so they name no other job,
//! user or machine, and no command that needs root.

use jiff::tz::TimeZone;
use lltop_model::entity::Entity;
use lltop_model::job::{
    Doubt, JobAdvice, JobEpisode, JobLimit, JobSummary, MetadataClass, Role, Verdict,
};
use lltop_model::observation::ObservationKind;
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};
use lltop_model::text::printable;
use lltop_model::units::{bytes, percent, rate};

use super::detail::frame_numbers;
use super::phrase::{count, places, times};

/// The verdict in one sentence.
pub fn verdict(summary: &JobSummary, zone: &TimeZone) -> String {
    let first = summary.episodes.first();
    let is_alike = |it: &&JobEpisode| Some(it.role) == first.map(|it| it.role);
    let of_first = |first| {
        let text = episode(first, summary, zone);
        match summary.episodes.iter().filter(is_alike).count() - 1 {
            0 => text,
            more => format!(
                "{} (and {}).",
                text.trim_end_matches('.'),
                count(more as u64, "more episode", "more episodes")
            ),
        }
    };
    let is_unclear = |it: &&JobEpisode| matches!(it.role, Role::Unclear(_));
    let reason = summary.limits.iter().find(|it| it.rules_out_all_clear());
    let unclear = summary.episodes.iter().find(is_unclear);
    match (summary.verdict, first, summary.advice.first()) {
        (Verdict::Cause | Verdict::Victim, Some(first), _) => of_first(first),
        (Verdict::OwnPattern, _, Some(advice)) => format!(
            "Lustre's servers did not slow this job, but its own I/O is inefficient: {}.",
            pattern(advice)
        ),
        (Verdict::OwnPattern, Some(first), None) => of_first(first),
        (Verdict::Unaffected, ..) if summary.limits.iter().any(|it| matches!(it, JobLimit::Saturated(_))) => {
            "No fault or other job slowed this job, but at times it used all that its targets could serve.".to_owned()
        }
        (Verdict::Unaffected, ..) => {
            "Lustre did not slow this job, and its I/O shows no inefficient pattern.".to_owned()
        }
        _ => match (unclear, reason) {
            (Some(unclear), _) => episode(unclear, summary, zone),
            (None, reason) => format!(
                "It is not known whether Lustre slowed this job{}.",
                (reason.map(|&it| format!(": {}", limit(it)))).unwrap_or_default()
            ),
        },
    }
}

/// What happened in an episode, as a sentence.
pub fn episode(episode: &JobEpisode, summary: &JobSummary, zone: &TimeZone) -> String {
    use ObservationKind::*;
    let (when, targets) = (when(episode, summary, zone), targets(&episode.targets));
    let slower = (episode.slowdown).map_or("slower".to_owned(), |it| {
        format!("up to {} slower", times(it))
    });
    let what = || problem(episode, &slower);
    let text = match (episode.role, episode.kind) {
        (Role::Cause, kind) => format!(
            "Slowed others {when}: this job overloaded {targets} with {}{}, and {} there were {slower}",
            match kind {
                MetadataStorm => "metadata requests",
                SmallIo => "small requests",
                _ => "reads or writes",
            },
            (episode
                .share_of_load
                .map(|it| format!(" ({} of the load)", percent(it))))
            .unwrap_or_default(),
            (episode.slowed_jobs).map_or("other requests".to_owned(), |jobs| {
                format!("the requests of {}", count(jobs, "other job", "other jobs"))
            }),
        ),
        (Role::Own, LockContention) => {
            format!("Slowed itself {when}: its nodes waited for each other's locks on {targets}")
        }
        (Role::Own, _) => format!("Slowed itself {when}: its own tasks overloaded {targets}"),
        // A server can serve Lustre while its ssh is down.
        (Role::Victim, ServerUnreachable) => format!("Probably held up {when}: {}", what()),
        (Role::Victim, TargetMissing | Recovery) => format!("Held up {when}: {}", what()),
        (Role::Victim, TargetFull | InodesFull | Unhealthy | Eviction) => {
            format!("Affected {when}: {}", what())
        }
        (Role::Victim, _) => format!("Slowed {when}: {}", what()),
        (Role::Negligible, _) => {
            format!(
                "Hardly affected {when}: {}, but the job lost under a second",
                what()
            )
        }
        (Role::Unclear(doubt), _) => format!(
            "Unclear {when}: {}, and {}",
            what(),
            match doubt {
                Doubt::MayContribute =>
                    "this job or one of its nodes may have been part of the cause",
                Doubt::MayNeedTargets => "the counters cannot show whether this job was waiting",
                Doubt::MayBeSpared => "the counters do not show whether that reached this job",
                Doubt::TargetsUnknown => "the recording does not say which targets this job used",
            }
        ),
    };
    format!("{}.", printable(&text))
}

/// What was wrong with the targets of an episode.
fn problem(episode: &JobEpisode, slower: &str) -> String {
    use ObservationKind::*;
    let targets = targets(&episode.targets);
    let was = if episode.targets.len() == 1 {
        "was"
    } else {
        "were"
    };
    let subject = match (
        episode.share_of_job,
        episode.targets.first().map(Target::kind),
    ) {
        (Some(share), Some(Kind::Ost)) => {
            format!("{targets}, which held {} of the job's I/O,", percent(share))
        }
        (Some(share), _) => format!(
            "{targets}, which served {} of the job's metadata requests,",
            percent(share)
        ),
        (None, _) => targets.clone(),
    };
    let is_victim = matches!(episode.role, Role::Victim | Role::Negligible);
    match episode.kind {
        SlowTarget => format!("{subject} {was} {slower} for everyone"),
        Queueing => format!("{subject} made requests wait for a server thread"),
        LockContention => format!("clients waited for each other's locks on {targets}"),
        SlowClient => format!("a node of this job was slow in its exchanges with {targets}"),
        Eviction if !is_victim => format!("{targets} evicted a client"),
        Eviction => format!("{targets} evicted a node of this job, so writes may have been lost"),
        ServerUnreachable => format!("{subject} {was} on a server that did not respond to lltop"),
        TargetMissing => format!("{subject} {was} not available"),
        Recovery => format!("{subject} {was} recovering after a restart"),
        TargetFull => format!("{subject} {was} full, so writes may have failed"),
        InodesFull => format!("{subject} {was} out of inodes, so creating files may have failed"),
        Unhealthy => format!("{subject} {was} on a server that reported a fault"),
        _ if is_victim => format!("{subject} {was} overloaded by other work, and {slower}"),
        _ => format!("{subject} {was} overloaded and {slower}"),
    }
}

fn targets(targets: &[Target]) -> String {
    places(&Vec::from_iter(targets.iter().map(Entity::from)))
}

/// `from 14:10:00 to 14:40:00`, with the dates if the job ran on more than one day.
fn when(episode: &JobEpisode, summary: &JobSummary, zone: &TimeZone) -> String {
    let Some((from, to)) = episode.period.from.zip(episode.period.to) else {
        let [first, last] = [episode.frames.start(), episode.frames.end()].map(|&it| it as u64);
        return frame_numbers(first, last).to_lowercase();
    };
    let day = |time: Option<jiff::Timestamp>| time.map(|it| zone.to_datetime(it).date());
    let format = match day(summary.run.period.from) == day(summary.run.period.to.max(Some(to))) {
        true => "%H:%M:%S",
        false => "%Y-%m-%d %H:%M:%S",
    };
    let [from, to] = [from, to].map(|it| zone.to_datetime(it).strftime(format));
    format!("from {from} to {to}")
}

/// The pattern in a few words.
fn pattern(advice: &JobAdvice) -> &'static str {
    match advice {
        JobAdvice::SmallRequests { op: Op::READ, .. } => "it makes many small reads",
        JobAdvice::SmallRequests { .. } => "it makes many small writes",
        JobAdvice::OneStripe { .. } => "nearly all of its data is on one OST",
        JobAdvice::LockContention { .. } => "its nodes wait for each other's locks",
        JobAdvice::Metadata { class, .. } => match class {
            MetadataClass::Opens => "it opens files very often",
            MetadataClass::Stats => "it asks for file attributes very often",
            MetadataClass::Changes => "it creates, changes or deletes files very often",
            MetadataClass::FailedLookups => "it looks up many names that do not exist",
        },
        JobAdvice::FrequentSyncs { .. } => "it syncs very often",
        JobAdvice::OneNode { .. } => "one node does nearly all of it",
    }
}

/// What was measured, as a sentence.
pub fn evidence(advice: &JobAdvice) -> String {
    let text = match advice {
        JobAdvice::SmallRequests {
            op,
            requests,
            mean_bytes,
            small_share,
        } => {
            let (op, mean) = (op.name(), bytes(*mean_bytes));
            match small_share {
                Some(share) => format!(
                    "Small requests: {} of its {requests} {op}s had at most {} KiB, and the mean was {mean}.",
                    percent(*share),
                    JobAdvice::SMALL_BYTES >> 10
                ),
                None => format!("Small requests: its {requests} {op}s had a mean size of {mean}."),
            }
        }
        JobAdvice::OneStripe {
            target,
            bytes: there,
            share,
            osts,
        } => format!(
            "One OST: {target}, one of {osts}, had {} of its I/O ({}), as happens with a large file of one stripe.",
            percent(*share),
            bytes(*there as f64)
        ),
        JobAdvice::LockContention {
            targets: on,
            waits_per_s,
        } => format!(
            "Lock contention: its nodes waited for each other's locks on {} up to {} times a second.",
            targets(on),
            rate(*waits_per_s)
        ),
        JobAdvice::Metadata {
            class,
            requests,
            per_s,
            bytes_each,
        } => {
            let (title, noun) = match class {
                MetadataClass::Opens => ("Many opens", "opens"),
                MetadataClass::Stats => ("Many stats", "requests for attributes"),
                MetadataClass::Changes => (
                    "Many changes",
                    "creates, deletions, renames or changes of attributes",
                ),
                MetadataClass::FailedLookups => ("Failed lookups", "lookups that found nothing"),
            };
            format!(
                "{title}: it made {requests} {noun} ({} a second), and moved {} of data for each.",
                rate(*per_s),
                bytes(*bytes_each)
            )
        }
        JobAdvice::FrequentSyncs { requests, per_s } => {
            format!(
                "Frequent syncs: it sent {requests} sync requests ({} a second).",
                rate(*per_s)
            )
        }
        JobAdvice::OneNode {
            node,
            bytes: there,
            share,
            nodes,
        } => format!(
            "One node: {node}, one of {nodes}, did {} of its I/O ({}).",
            percent(*share),
            bytes(*there as f64)
        ),
    };
    printable(&text).into_owned()
}

/// What the owner can change. Backquotes mark what the reader may type.
pub fn change(advice: &JobAdvice) -> String {
    let text = match advice {
        JobAdvice::SmallRequests { op: Op::READ, .. } => {
            "Read 1 MiB or more at a time, in order. For random reads or many small files, copy the data to the node's own storage first."
        }
        JobAdvice::SmallRequests { .. } => {
            "Collect the data in memory and write 1 MiB or more at a time. Do not flush after each record, or use O_DIRECT or O_SYNC for small writes."
        }
        JobAdvice::OneStripe { osts, .. } => {
            return format!(
                "Check with `lfs getstripe -c FILE`. Before the file is created, run `lfs setstripe -c {} DIR` on its directory; an existing file must be copied there.",
                osts.min(&8)
            );
        }
        JobAdvice::LockContention { targets, .. }
            if targets.iter().all(|it| it.kind() == Kind::Mdt) =>
        {
            "Give each node its own files and its own directory."
        }
        JobAdvice::LockContention { .. } => {
            "Give each process its own file, such as one log for each rank, or let one process do the writing. With MPI-IO, use collective writes."
        }
        JobAdvice::Metadata { class, .. } => match class {
            MetadataClass::Opens => {
                "Keep files open between uses, and pack many small files into one, such as HDF5, tar or SquashFS."
            }
            MetadataClass::Stats => {
                "List the files once and share the list. Avoid `ls -l`, `du` and loops that poll for a file, or sleep for some seconds between polls."
            }
            MetadataClass::Changes => {
                "Keep temporary files on the node's own storage, and write results to a few large files."
            }
            MetadataClass::FailedLookups => {
                "Remove Lustre directories from PATH, LD_LIBRARY_PATH and PYTHONPATH, or run the software from a container image."
            }
        },
        JobAdvice::FrequentSyncs { .. } => {
            "Call fsync once after each checkpoint, not after each write. Keep databases such as SQLite on the node's own storage."
        }
        JobAdvice::OneNode { .. } => {
            "One node's link limits the whole job. Let every node read and write its own part, with a file for each or with MPI-IO."
        }
    };
    text.to_owned()
}

/// What could not be seen, as a clause.
pub fn limit(limit: JobLimit) -> String {
    let during = |share, what: &str| format!("for {} of its time, {what}", percent(share));
    let text = match limit {
        JobLimit::Unrecorded(share) => return during(share, "nothing was recorded"),
        JobLimit::Incomplete(share) => return during(share, "a host or target could not be read"),
        JobLimit::Untimed(share) => {
            return during(
                share,
                "the counters could not show whether requests were slow",
            );
        }
        JobLimit::SlowerThanOthers(share) => {
            return during(
                share,
                "its reads or writes took far longer than other jobs' on the same OSTs, which a slow or full link of its nodes would explain",
            );
        }
        JobLimit::Summed(share) => {
            return during(
                share,
                "the recording may have summed it with other small jobs, so its totals may be too low",
            );
        }
        JobLimit::RolledUp(share) => {
            return during(
                share,
                "the samples have been deleted, and the roll-ups give only totals",
            );
        }
        JobLimit::Saturated(share) => {
            return during(share, "its own load was as much as its targets could serve");
        }
        JobLimit::LifetimeTotals => {
            "one reading gives only the totals since its counters were started; two give rates"
        }
        JobLimit::NoRequests => {
            "the scheduler lists it, but none of its requests was seen, so it was idle, waiting, or using cached data"
        }
        JobLimit::SharedNodes => {
            "it has no job statistics, and some of its nodes were shared or not seen, so its totals may be too low"
        }
        JobLimit::Damaged => {
            "a part of the recording could not be read, so its time and totals may be too low"
        }
        JobLimit::CounterGaps => "counters of its targets were reset, so its totals may be too low",
        JobLimit::LookupsUnknown => {
            "failed lookups, and the stats of programs such as ls and find, carry no job id, so they may be missing unless the scheduler gives a job whole nodes"
        }
        JobLimit::BeganEarlier => {
            "it was active from the first reading, so it may have begun earlier"
        }
        JobLimit::Continues => "it was still there at the last reading, so it may have continued",
    };
    text.to_owned()
}
