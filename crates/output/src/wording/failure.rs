//! The messages and next steps of findings about what is down, full or cut off.

use lltop_model::entity::Entity;
use lltop_model::names::Names;
use lltop_model::notice::list_targets;
use lltop_model::observation::{
    Evidence, FailureAdvice, FailureEvidence, Observation, ObservationKind,
};
use lltop_model::target::{Kind, Target};
use lltop_model::text::{or_placeholder, shell_safe};
use lltop_model::units::{bytes, duration, percent};

use super::culprit;
use super::phrase::{bandwidth, count, entities, list, node_set, places};

/// The message for this area's evidence.
pub fn message(evidence: &FailureEvidence, finding: &Observation, names: &Names) -> String {
    let is_one = finding.places.len() == 1;
    let verb = |one, many| if is_one { one } else { many };
    let (hosts, targets) = (node_set(&finding.places), places(&finding.places));
    let who = culprit::describe_all(&finding.culprits, names);
    let others = |worst: &Target, what: &str| {
        let mut others = finding.places.clone();
        others.retain(|it| it.as_target() != Some(worst));
        match others.is_empty() {
            true => String::new(),
            false => format!("; {what}: {}", places(&others)),
        }
    };
    match evidence {
        FailureEvidence::HostDown {
            error,
            missing_targets,
        } => format!(
            "{hosts} {} not respond{}{}",
            verb("does", "do"),
            error
                .as_ref()
                .map(|it| format!(" ({it})"))
                .unwrap_or_default(),
            match missing_targets.is_empty() {
                true => String::new(),
                false => format!("; no other server has {}", list_targets(missing_targets)),
            }
        ),
        FailureEvidence::NotServed { last_servers } => {
            let last = list(&Vec::from_iter(last_servers.iter().map(|it| &**it)));
            let last = (!last.is_empty()).then(|| format!(" (last seen on {last})"));
            format!(
                "no server has {targets} mounted{}",
                last.unwrap_or_default()
            )
        }
        FailureEvidence::ConnectionsDown => format!(
            "{} cannot reach {targets}",
            entities(&finding.witnesses, names)
        ),
        FailureEvidence::InternalError => {
            format!("Lustre has had an internal error (LBUG) on {hosts}")
        }
        FailureEvidence::LoggedFault { message, entities } => {
            let named = Vec::from_iter(entities.iter().map(|it| it.id()));
            let about = if named.is_empty() { "" } else { " about " };
            let meaning = super::log_message::meaning_of(message).trim_end_matches('.');
            format!(
                "The kernel log of {hosts} has an error{about}{}. {meaning}",
                named.join(" and ")
            )
        }
        FailureEvidence::StuckThreads { messages } => format!(
            "Lustre's service threads are stuck on {hosts} ({} in the kernel log)",
            count(*messages, "message", "messages")
        ),
        FailureEvidence::LowSpace {
            target,
            used_share,
            available_bytes,
        } => format!(
            "{target} is {} full, with {} left{}",
            percent(*used_share),
            bytes(*available_bytes as f64),
            others(target, "also nearly full")
        ),
        FailureEvidence::LowInodes {
            target,
            used_share,
            free_inodes,
        } => format!(
            "{target} has used {} of its inodes, with {free_inodes} left{}",
            percent(*used_share),
            others(target, "also short of inodes")
        ),
        FailureEvidence::SpaceFalling {
            target,
            available_bytes,
            bytes_per_s,
            span_s,
            owner,
            owner_share,
            sample_ages_s,
            other_writers,
        } => format!(
            "{target} will be full in about {}: it has {} left, and has lost {} over the last {}{}{}{}{}",
            duration(*available_bytes as f64 / bytes_per_s),
            bytes(*available_bytes as f64),
            bandwidth(*bytes_per_s),
            duration(*span_s),
            (owner.as_ref().zip(*owner_share))
                .map(|(uid, share)| format!(
                    "; {} wrote {} of the growth{}",
                    culprit::user(uid, names),
                    percent(share),
                    (sample_ages_s.map(|ages| ages.map(|it| duration(it.round()))))
                        .map(|[from, to]| format!(" between {from} and {to} ago"))
                        .unwrap_or_default()
                ))
                .unwrap_or_default(),
            (culprit::total_share(finding))
                .filter(|_| owner.is_none() || finding.culprits.iter().any(|it| it.job.is_some()))
                .map(|share| format!(
                    "; {who} {} {share} of the bytes",
                    culprit::verb(finding, "writes", "write")
                ))
                .unwrap_or_default(),
            match other_writers.is_empty() {
                true => String::new(),
                false => format!(
                    "; now writing: {}",
                    culprit::describe_with_shares(other_writers, names, 4)
                ),
            },
            others(target, "also filling")
        ),
        FailureEvidence::ClientsEvicted {
            clients,
            by_administrator,
            held_lock,
        } => {
            let evicted = match finding.culprits.len() as u64 {
                0 => format!(
                    "{}, which only the kernel log names",
                    count(*clients, "client", "clients")
                ),
                named if named < *clients => format!("{who} and {} more", clients - named),
                _ => who,
            };
            let reason = match (by_administrator, held_lock) {
                (true, _) => ", at an administrator's request",
                (_, true) => " for not giving up a lock that another client was waiting for",
                _ => "",
            };
            format!("{targets} evicted {evicted}{reason}")
        }
        FailureEvidence::CallbacksTimeOut { .. } => format!(
            "{} {} not reply to requests from {targets} to give up a lock, so other clients wait",
            match finding.culprits.is_empty() {
                true => entities(&finding.affected, names),
                false => who,
            },
            culprit::verb(finding, "does", "do"),
        ),
    }
}

/// The host of the first culprit, in a form that is safe in a command.
fn client_host(finding: &Observation, names: &Names) -> String {
    let host = finding
        .culprits
        .first()
        .and_then(|it| culprit::host(it, names));
    let host = host.as_deref().map(|host| match Entity::client(host) {
        Entity::Nid(_) if !host.contains("@tcp") && !host.contains("@o2ib") => "",
        Entity::Nid(_) => host.split('@').next().unwrap_or_default(),
        _ => host,
    });
    host.and_then(shell_safe).unwrap_or("CLIENT").to_owned()
}

/// The step that ranks the users of a target by what the finding is about.
fn find_owners(target: &Target, finding: &Observation) -> String {
    let (what, flags) = match finding.kind {
        ObservationKind::Filling => ("whose data grows", " --duration 1m --sort growth"),
        ObservationKind::InodesFull => ("who has its inodes", " --sort files"),
        _ => ("who has its space", ""),
    };
    format!(
        "With access to the servers, `lltop usage MOUNT --filter target={}{flags}` shows {what}.",
        or_placeholder(target.name(), "TARGET")
    )
}

/// One next step.
pub fn step(advice: &FailureAdvice, finding: &Observation, names: &Names) -> String {
    let first_host = finding.places.first().filter(|it| it.as_target().is_none());
    let server = first_host.map_or("SERVER", |it| or_placeholder(it.id(), "SERVER"));
    match advice {
        FailureAdvice::InspectServer => format!(
            "Check the power, console and network of {server}. If it is down, fail its targets over \
             with your high-availability software; never mount a target on two servers at once."
        ),
        FailureAdvice::InspectFailover => "Check whether a failover or maintenance is under way, and \
             read the kernel log of the target's servers. Clients that need it wait until it is back."
            .to_owned(),
        FailureAdvice::LetRecoveryFinish => "Let the recovery finish. Aborting it evicts the clients that \
             have not reconnected, and loses their unwritten data."
            .to_owned(),
        FailureAdvice::InspectServerLog => {
            format!("Read the server's kernel log with `lltop logs --nodes {server}`.")
        }
        FailureAdvice::FindLargeFiles { target } if target.kind() == Kind::Ost => format!(
            "{} List its large files with `lfs find DIR --type f --ost {}_UUID --size +1G`, and ask \
             their owners to remove some; do not migrate a file that is in use.",
            find_owners(target, finding),
            or_placeholder(target.name(), "TARGET")
        ),
        FailureAdvice::FindLargeFiles { target } => format!(
            "{} Look for a changelog reader that has stopped, and for many files with data on the \
             MDT; `lltop doctor` on the MDS checks the first.",
            find_owners(target, finding)
        ),
        FailureAdvice::RemoveFiles => {
            let ask = "Ask the users with the most files to remove or archive some.";
            match &finding.evidence {
                Evidence::Failure(FailureEvidence::LowInodes { target, .. }) => {
                    format!("{} {ask}", find_owners(target, finding))
                }
                _ => ask.to_owned(),
            }
        }
        FailureAdvice::InspectClient => format!(
            "Check whether the client is hung, out of memory or cut off: `lltop doctor {}`. Its jobs \
             may get I/O errors or lose unwritten data.",
            client_host(finding, names)
        ),
        FailureAdvice::InspectClientLink => format!(
            "Check the client's link for errors or a low speed: `lltop nodes {} --show net,ib`. The \
             servers need no change.",
            client_host(finding, names)
        ),
        FailureAdvice::InspectServerLink { server } => format!(
            "Check the server's link for errors or a low speed: `lltop nodes {} --show net,ib,lnet`.",
            or_placeholder(server, "SERVER")
        ),
        FailureAdvice::InspectSlowServer { server } => format!(
            "Look for a failing disk, a RAID rebuild or a busy CPU: `lltop nodes {} --show disk,cpu`.",
            or_placeholder(server, "SERVER")
        ),
        FailureAdvice::TellAdministrators => "If other clients can reach it, check this client's \
             network. Otherwise report it to the administrators of the servers."
            .to_owned(),
    }
}
