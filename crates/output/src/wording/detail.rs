//! The clauses that follow a message.

use lltop_model::entity::Entity;
use lltop_model::observation::Detail;
use lltop_model::units::micros;

use super::phrase::list;

/// The clause for a detail, or `None` if it appears elsewhere in the message.
pub fn clause(detail: &Detail) -> Option<String> {
    let ids = |entities: &[Entity]| list(&Vec::from_iter(entities.iter().map(Entity::id)));
    Some(match detail {
        Detail::QueueWait { wait_us } => format!("requests wait {} there", micros(*wait_us)),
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
        Detail::Accepted => "accepted in the configuration".into(),
        Detail::WorstFrame { .. } | Detail::Doctor(_) => return None,
    })
}

/// `Frames 2 to 5`, used instead of a period if the frames have no dates.
pub fn frame_numbers(first: u64, last: u64) -> String {
    match first == last {
        true => format!("Frame {first}"),
        false => format!("Frames {first} to {last}"),
    }
}
