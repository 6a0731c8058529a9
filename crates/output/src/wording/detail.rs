//! The clauses that follow a message.

use lltop_model::entity::Entity;
use lltop_model::observation::Detail;
use lltop_model::units::micros;

use super::phrase::list;

pub fn clause(detail: &Detail) -> String {
    let ids = |entities: &[Entity]| list(&Vec::from_iter(entities.iter().map(Entity::id)));
    match detail {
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
        Detail::WorstFrame { first, last } => frame_numbers(*first, *last),
    }
}

/// `Frames 2 to 5`, which stands in for a period where there are no dates.
pub fn frame_numbers(first: u64, last: u64) -> String {
    match first == last {
        true => format!("Frame {first}"),
        false => format!("Frames {first} to {last}"),
    }
}
