//! A frame, grouped and filtered: every table of load comes from [`run`].

mod columns;
mod definition;
mod field;
mod group;
mod identity;
mod key;
mod latency;
mod latency_source;
mod order;
mod row;
mod series;
#[cfg(test)]
mod tests;
mod view;

pub use columns::table;
pub use definition::Query;
pub use field::Field;
pub use group::{id_without_client, mounts};
pub use key::{Filter, Key, ParseError};
pub use latency_source::LatencySource;
pub use order::SortError;
pub use row::{Label, Row, Sort};
pub use series::SeriesOwners;
pub use view::View;

pub use crate::traffic::Origin;

use crate::frame::Frame;

/// Groups the traffic. Locks are joined to a job only if rows are grouped by job, so a query that
/// selects a single job is also grouped by job, and that key is then removed.
fn groups(frame: &Frame, query: &Query) -> group::Groups {
    let plain = group::group(frame, query);
    if plain.rows.is_empty() && plain.origin == Origin::JobStats && selects_only_clients(query) {
        // No job id names these clients, as on a login node, but their own counters may be busy.
        let origin = match frame.names.has_running_jobs() {
            true => Origin::Scheduler,
            false => Origin::Clients,
        };
        let of_clients = group::group_from(frame, query, origin);
        if !of_clients.rows.is_empty() {
            return of_clients;
        }
    }
    let is_of_a_job =
        query.filters.iter().any(|filter| filter.key == Key::Job) && !query.by.contains(&Key::Job);
    if !is_of_a_job || plain.origin != Origin::JobStats || !frame.names.has_running_jobs() {
        return plain;
    }
    let with_job = |by: &[Key]| {
        group::group(
            frame,
            &Query {
                by: [by, &[Key::Job]].concat(),
                ..query.clone()
            },
        )
    };
    match with_job(&[]).rows.as_slice() {
        [job] if job.locks_known => {
            let mut groups = with_job(&query.by);
            groups
                .rows
                .iter_mut()
                .for_each(|row| row.key.truncate(query.by.len()));
            groups.total = Row {
                key: Vec::new(),
                ..job.clone()
            };
            groups
        }
        _ => plain,
    }
}

fn selects_only_clients(query: &Query) -> bool {
    query.names_clients() && !query.filters.iter().any(|filter| filter.key.is_of_job())
}

/// Groups, filters, sorts and limits the frame's traffic as `query` says.
pub fn run(frame: &Frame, query: &Query) -> View {
    let mut view = run_unsorted(frame, query);
    let order = view.order(frame, query, query.limit);
    row::permute(&mut view.rows, order);
    if (1..view.rows.len()).contains(&query.limit) {
        view.hidden_rows += view.rows.len() - query.limit;
        view.rows.truncate(query.limit);
    }
    view
}

/// Like [`run`], but leaves the order and the limit to [`View::order`]. Moving 100,000 rows takes
/// longer than a screen should.
pub fn run_unsorted(frame: &Frame, query: &Query) -> View {
    let group::Groups {
        mut rows,
        mut total,
        origin,
        partial,
        total_is_partial,
    } = groups(frame, query);
    let latency = LatencySource::of(frame, query);
    for row in rows.iter_mut().chain([&mut total]) {
        latency.drop_partial_write_time(&mut row.load);
    }
    // Slightly lower, so that rounding does not hide a count that equals the threshold.
    let threshold_rate = query.threshold as f64 / frame.interval_s.unwrap_or(1.0) * (1.0 - 1e-9);
    let all_rows = rows.len();
    let sort = query.sort.within(&query.by, frame.measured_on);
    if query.threshold > 0 && !sort.ranks_idle_rows() {
        rows.retain(|row| row.is_notable(threshold_rate, query.threshold));
    }
    View {
        by: query.by.clone(),
        sort,
        hidden_rows: all_rows - rows.len(),
        rows,
        total,
        threshold_rate,
        origin,
        latency,
        measured_on: frame.measured_on,
        partial,
        total_is_partial,
    }
}
