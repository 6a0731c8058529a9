//! Series as formats 1 and 2 stored them, each in a field of its own. They are read, and never written.

use lltop_model::series::{Samples, Series, SeriesSet};

/// The count and the microseconds of reads, then of writes.
pub type IoTimes = [(u64, u64); 2];

/// The counters of a service. `io` is absent where nothing was timed.
pub fn of_service(
    requests: Option<u64>,
    wait_us: Option<u64>,
    extent_enqueues: Option<u64>,
    writes: Option<u64>,
    io: Option<IoTimes>,
) -> SeriesSet {
    let mut set = SeriesSet::default();
    let counters = [
        (Series::Requests, requests, Some(0)),
        (Series::QueueWait, requests, wait_us),
        (Series::ExtentEnqueues, extent_enqueues, Some(0)),
        (Series::Writes, writes, Some(0)),
    ];
    set.extend(
        counters
            .into_iter()
            .filter_map(|(series, count, sum)| Some((series, Samples::new(count?, sum?).into()))),
    );
    add_times(
        &mut set,
        [Series::ServiceReadTime, Series::ServiceWriteTime],
        io,
    );
    set
}

/// Adds times to the series of reads and that of writes.
pub fn add_times(set: &mut SeriesSet, series: [Series; 2], times: Option<IoTimes>) {
    for (series, (count, micros)) in series.into_iter().zip(times.into_iter().flatten()) {
        set.insert(series, Samples::new(count, micros));
    }
}
