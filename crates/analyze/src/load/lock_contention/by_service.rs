//! Infers lock contention from a server's totals, where its exports count no locks (Lustre 2.17).

use std::collections::BTreeSet;

use lltop_model::delta::Cell;
use lltop_model::observation::{LoadAdvice, LoadEvidence, Observation};
use lltop_model::op::Op;
use lltop_model::series::Series;
use lltop_model::target::Kind;

use super::finding::{MANY_WAITS_PER_S, MIN_WAITS_PER_S, describe};
use crate::load::frame_load::{FrameLoad, TargetLoad};
use crate::load::measures::{SMALL_BYTES, io_requests};

/// A writer that is left alone needs one extent lock for all its writes to a file.
const MIN_ENQUEUES_PER_WRITE: f64 = 0.5;

/// From this, a part of the small writes may be contended.
const DILUTED_ENQUEUES_PER_WRITE: f64 = 0.1;

/// A small file takes one or two extent locks.
const MAX_ENQUEUES_PER_OPEN: f64 = 2.5;

/// Large requests are taken to need up to this many locks each.
const ENQUEUES_PER_LARGE_REQUEST: f64 = 0.05;

/// Evaluates the OSTs of one server. `None` if the data is not enough.
pub(super) fn findings(
    frame_load: &FrameLoad,
    server: &str,
    osts: &[&TargetLoad],
) -> Option<Vec<Observation>> {
    let rate = |series| {
        let services = frame_load.services(server, Kind::Ost);
        services
            .filter_map(|it| it.rate(series))
            .reduce(|a, b| a + b)
    };
    let (enqueues, written) = (rate(Series::ExtentEnqueues)?, rate(Series::Writes)?);
    if enqueues.min(written) < MIN_WAITS_PER_S {
        return Some(Vec::new());
    }
    // Job statistics alone cannot tell one writer from several.
    frame_load.frame.clients.deltas.first()?;
    let with_several = |is_writer: fn(&Cell) -> bool| {
        let has_several = |ost: &&TargetLoad| has_several_writers(frame_load, ost, is_writer);
        Vec::from_iter(osts.iter().copied().filter(has_several))
    };
    let small_writes = |cell: &Cell| cell.count(Op::WRITE) * u64::from(has_small_writes(cell));
    let small_written = sum(&with_several(has_small_writes), small_writes);
    let left = enqueues - enqueues_for_other_io(osts);
    let (is_writer, written): (fn(&Cell) -> bool, _) =
        if (MIN_WAITS_PER_S..=left / MIN_ENQUEUES_PER_WRITE).contains(&small_written) {
            (has_small_writes, small_written)
        } else if enqueues >= MIN_ENQUEUES_PER_WRITE * written {
            (|_| true, written)
        } else {
            // Other writes may hide contention. Its own reads then seem to explain the locks.
            let hides_few = small_written >= MIN_WAITS_PER_S
                && enqueues >= DILUTED_ENQUEUES_PER_WRITE * small_written;
            let hides_many = left >= MANY_WAITS_PER_S && !with_several(|_| true).is_empty();
            return (!hides_few && !hides_many).then(Vec::new);
        };
    let mut shared = with_several(is_writer);
    let amount = |ost: &TargetLoad| io_requests(&ost.load);
    let Some(&busiest) = shared.iter().max_by(|a, b| amount(a).total_cmp(&amount(b))) else {
        return Some(Vec::new());
    };
    // Each file that is opened needs locks too, so many small files look just the same.
    let opens = opens_of_writers(frame_load, osts, is_writer);
    if opens.is_some_and(|opens| MAX_ENQUEUES_PER_OPEN * opens >= enqueues) {
        return None;
    }

    let evidence = LoadEvidence::ExtentLocks {
        server: server.into(),
        locks_per_s: enqueues,
        writes_per_s: written,
        may_be_small_files: opens.is_none(),
    };
    let elsewhere = osts.iter().map(|ost| amount(ost)).sum::<f64>() - amount(busiest);
    if elsewhere < enqueues / 2.0 {
        shared = vec![busiest];
    }
    // One write can take a lock on every stripe of its file, on this server or another, so the number
    // of writes does not show who owns the locks.
    let advice = LoadAdvice::CountWaitsOnClients;
    Some(vec![describe(evidence, &shared, None, advice)])
}

/// A client that loses its lock must flush at once, so contention makes writes small.
fn has_small_writes(cell: &Cell) -> bool {
    (cell.write_bytes as f64) < SMALL_BYTES * cell.count(Op::WRITE) as f64
}

/// A count of each cell, per second.
fn sum(osts: &[&TargetLoad], count: impl Fn(&Cell) -> u64) -> f64 {
    let cells = osts.iter().flat_map(|ost| ost.cells());
    cells
        .map(|(cell, span_s)| count(cell) as f64 / span_s)
        .sum()
}

/// The locks that reads and large writes may need. Each small read may be a file of its own.
fn enqueues_for_other_io(osts: &[&TargetLoad]) -> f64 {
    let small_reads = sum(osts, |cell| {
        let reads = cell.count(Op::READ);
        reads * u64::from((cell.read_bytes as f64) < SMALL_BYTES * reads as f64)
    });
    let large_writes = |cell: &Cell| cell.count(Op::WRITE) * u64::from(!has_small_writes(cell));
    let large = sum(osts, |cell| cell.count(Op::READ) + large_writes(cell)) - small_reads;
    small_reads + ENQUEUES_PER_LARGE_REQUEST * large
}

/// Whether two clients write to it, one at least a tenth as often as the busiest.
fn has_several_writers(
    frame_load: &FrameLoad,
    ost: &TargetLoad,
    is_writer: fn(&Cell) -> bool,
) -> bool {
    let cells = || ost.entry.delta.cells.iter().filter(|cell| is_writer(cell));
    let most = cells().map(|cell| cell.count(Op::WRITE)).max().unwrap_or(0);
    let busy = cells().filter(|cell| cell.count(Op::WRITE) > most / 10);
    BTreeSet::from_iter(busy.filter_map(|cell| frame_load.user_client(cell))).len() > 1
}

/// The files a second that the writers of these OSTs open. `None` with no MDT in view.
fn opens_of_writers(
    frame_load: &FrameLoad,
    osts: &[&TargetLoad],
    is_writer: fn(&Cell) -> bool,
) -> Option<f64> {
    let mdts = Vec::from_iter(frame_load.of_kind(Kind::Mdt));
    let cells = osts.iter().flat_map(|ost| &ost.entry.delta.cells);
    let writers = cells.filter(|cell| is_writer(cell));
    let clients = BTreeSet::from_iter(writers.filter_map(|cell| frame_load.user_client(cell)));
    let opens = |cell: &Cell| match frame_load.user_client(cell) {
        Some(client) if clients.contains(client) => cell.count(Op::OPEN).max(cell.count(Op::CLOSE)),
        _ => 0,
    };
    (!mdts.is_empty()).then(|| sum(&mdts, opens))
}
