//! The clauses that follow a message.

use lltop_model::entity::Entity;
use lltop_model::observation::{Detail, Observation};
use lltop_model::units::micros;

use super::phrase::{count, list, times};

/// The clause for a detail, or `None` if it appears elsewhere in the message.
pub fn clause(detail: &Detail) -> Option<String> {
    let ids = |entities: &[Entity]| list(&Vec::from_iter(entities.iter().map(Entity::id)));
    Some(match detail {
        Detail::QueueWait { wait_us } => {
            format!("requests also wait {} for a thread", micros(*wait_us))
        }
        Detail::AlsoAt { places } => format!("the same happens on {}", ids(places)),
        Detail::StaleValues => "some values are stale, from an earlier response".into(),
        Detail::JobsFromOtherPeriod => {
            "no job is named, because the job statistics cover another period".into()
        }
        Detail::MonitoredClientsOnly => "measured among the monitored clients".into(),
        Detail::SharesExclude { missing } => format!(
            "shares leave out {}, for which there is no data",
            ids(missing)
        ),
        Detail::Recurred { times } => format!("this happened {times} times"),
        Detail::Accepted => "accepted in the configuration".into(),
        Detail::Threads { started, limit } => {
            format!("{started} of at most {limit} threads are started")
        }
        Detail::LocksNotByClient => super::load::NOT_BY_CLIENT.into(),
        Detail::Victims { .. }
        | Detail::AlreadyUnderWay
        | Detail::WorstFrame { .. }
        | Detail::Doctor(_) => return None,
    })
}

/// `Frames 2 to 5`, used instead of a period if the frames have no dates.
pub fn frame_numbers(first: u64, last: u64) -> String {
    match first == last {
        true => format!("Frame {first}"),
        false => format!("Frames {first} to {last}"),
    }
}

/// `12 jobs of 5 users, whose requests there take about 8 times as long`.
pub fn victims(finding: &Observation) -> Option<String> {
    finding.details.iter().find_map(|detail| {
        let Detail::Victims {
            jobs,
            users,
            clients,
            slowdown,
        } = *detail
        else {
            return None;
        };
        let mut of_jobs = count(jobs, "job", "jobs");
        if users > 0 && jobs > 1 {
            of_jobs += &format!(" of {}", count(users, "user", "users"));
        }
        let who = match (jobs, clients) {
            (_, 0) => of_jobs,
            (0, _) => count(clients, "client", "clients"),
            _ => format!("{of_jobs} and {}", count(clients, "client", "clients")),
        };
        let slowdown =
            slowdown.map(|it| format!(", whose requests there take about {} as long", times(it)));
        Some(who + &slowdown.unwrap_or_default())
    })
}
