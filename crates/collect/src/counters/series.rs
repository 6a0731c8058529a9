//! Turns a server's parameters into the values of the catalogue's series.
//!
//! Gauges and text are used as they are read. Counters and histograms need the previous reading,
//! and are unknown after a reset.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_lustre::brw::{BrwStats, Direction};
use lltop_lustre::stats::{Counter, Record, Scanner, Unit};
use lltop_model::lifetime::Lifetimes;
use lltop_model::op::Op;
use lltop_model::series::{Owner, Param, Samples, Series, SeriesSet, SeriesValue};
use lltop_model::status::{Service, TargetStatus};
use lltop_model::target::Target;

use super::increase::{Gain, PreviousReading, increase};
use super::timeline::{Position, Times, seconds_between};

/// Lustre has about a dozen.
const MAX_SERVICES: usize = 64;
/// The longest name of a ZFS dataset.
const MAX_TEXT_BYTES: usize = 255;

/// The catalogue's own copy of a file's name, if some series of this owner is in that file.
pub(super) fn known_file(owner: Owner, file: &str) -> Option<&'static str> {
    let mut files = Series::of(owner).map(|series| series.definition().param.file());
    files.find(|known| *known == file)
}

/// The gauges and text attributes in one file.
fn simple_values(
    owner: Owner,
    file: &str,
    body: &str,
) -> impl Iterator<Item = (Series, SeriesValue)> {
    let line = body.lines().map(str::trim).find(|line| !line.is_empty());
    Series::of(owner).filter_map(move |series| {
        let param = Some(series.definition().param).filter(|it| it.file() == file)?;
        let value = match param {
            Param::Status(_) | Param::Number(_) => SeriesValue::Gauge(line?.parse().ok()?),
            Param::Text(_) => line.filter(|it| it.len() <= MAX_TEXT_BYTES)?.into(),
            _ => return None,
        };
        Some((series, value))
    })
}

/// What is the same for all series of one response.
pub(super) struct CommitContext<'a> {
    pub times: &'a Times,
    pub scanner: &'a Scanner,
    /// The server also has targets that were not selected.
    pub has_other_targets: bool,
    /// A first reading counts from zero, instead of being a baseline.
    pub is_lifetime: bool,
}

/// The readings of the response in progress, and the baselines from the previous one.
#[derive(Debug, Default)]
pub(super) struct SeriesCounters {
    staged_disks: BTreeMap<Target, BrwStats>,
    staged_services: BTreeMap<Arc<str>, StagedService>,
    last_disks: BTreeMap<Target, BrwStats>,
    /// Each with the time of reading, free of clock steps.
    last_services: BTreeMap<Arc<str>, (Record, Option<i128>)>,
}

#[derive(Debug, Default)]
struct StagedService {
    stats: Option<(Record, Option<Position>)>,
    simple_values: SeriesSet,
}

impl SeriesCounters {
    /// Takes one of a target's files.
    pub fn stage_target_file(&mut self, status: &mut TargetStatus, file: &str, body: &str) {
        status
            .series
            .extend(simple_values(Owner::Target, file, body));
        if file == "brw_stats" {
            // Lustre 2.16 prints the file twice. The first complete copy counts.
            let stats = BrwStats::parse(body);
            let staged = self.staged_disks.entry(status.target.clone()).or_default();
            if stats.histogram_count() > staged.histogram_count() {
                *staged = stats;
            }
        }
    }

    /// Takes one of a service's files, other than its `stats`.
    pub fn stage_service_file(&mut self, name: Arc<str>, file: &str, body: &str) {
        if let Some(service) = self.staged_service(name) {
            (service.simple_values).extend(simple_values(Owner::Service, file, body));
        }
    }

    /// Takes a service's `stats`, which was read at `mark`.
    pub fn stage_service_stats(&mut self, name: Arc<str>, record: &Record, mark: Option<Position>) {
        if record.damaged_lines == 0
            && let Some(service) = self.staged_service(name)
        {
            service.stats.get_or_insert_with(|| (record.clone(), mark));
        }
    }

    fn staged_service(&mut self, name: Arc<str>) -> Option<&mut StagedService> {
        let services = &mut self.staged_services;
        let has_room = services.len() < MAX_SERVICES || services.contains_key(&name);
        has_room.then(|| services.entry(name).or_default())
    }

    /// Whether the response so far has the counters of a service.
    pub fn has_service_stats(&self) -> bool {
        self.staged_services.values().any(|it| it.stats.is_some())
    }

    /// Forgets the response in progress, and keeps the baselines.
    pub fn abandon(&mut self) {
        self.staged_disks.clear();
        self.staged_services.clear();
    }

    /// Adds the totals of the staged histograms and services, if this is their first reading.
    pub fn add_lifetimes(
        &self,
        lifetimes: &mut Lifetimes,
        server: &Arc<str>,
        context: &CommitContext,
    ) {
        if lifetimes.targets.is_empty() {
            return;
        }
        for lifetime in &mut lifetimes.targets {
            let stats = self.staged_disks.get(&lifetime.target);
            (lifetime.series).extend(stats.into_iter().flat_map(histograms));
        }
        for (name, staged) in &self.staged_services {
            if let Some((record, _)) = &staged.stats
                && !self.last_services.contains_key(name)
            {
                let mut service = Service {
                    name: name.clone(),
                    span_s: record.age_s(record.snapshot_ns),
                    series: SeriesSet::default(),
                };
                service.series.extend(counters(record, context));
                lifetimes.services.push((server.clone(), service));
            }
        }
    }

    /// Adds the increases of their histograms to `targets`, and returns the services.
    pub fn commit(
        &mut self,
        targets: &mut [TargetStatus],
        context: &CommitContext,
    ) -> Vec<Service> {
        let earlier =
            std::mem::replace(&mut self.last_disks, std::mem::take(&mut self.staged_disks));
        for status in targets {
            let now = self.last_disks.get(&status.target);
            let gained = now.and_then(|now| match earlier.get(&status.target) {
                Some(before) => now.since(before),
                None => context.is_lifetime.then(|| now.clone()),
            });
            status.series.extend(gained.iter().flat_map(histograms));
        }

        let earlier = std::mem::take(&mut self.last_services);
        let mut services = Vec::new();
        for (name, staged) in std::mem::take(&mut self.staged_services) {
            let mut service = Service {
                name: name.clone(),
                span_s: None,
                series: staged.simple_values,
            };
            if let Some((record, mark)) = staged.stats {
                let now_ns = mark.and_then(|mark| context.times.at_ns(mark));
                let gained = match earlier.get(&name) {
                    Some((old, then_ns)) => (stats_since(&record, old))
                        .inspect(|_| service.span_s = seconds_between(*then_ns, now_ns)),
                    None => context.is_lifetime.then(|| record.clone()),
                };
                (service.series).extend(gained.iter().flat_map(|it| counters(it, context)));
                self.last_services.insert(name, (record, now_ns));
            }
            services.extend((service.series != SeriesSet::default()).then_some(service));
        }
        services
    }
}

fn histograms(stats: &BrwStats) -> impl Iterator<Item = (Series, SeriesValue)> {
    Series::of(Owner::Target).filter_map(|series| {
        let definition = series.definition();
        let Param::Histogram(title, scale) = definition.param else {
            return None;
        };
        let direction = match definition.operation? {
            Op::READ => Direction::Read,
            _ => Direction::Write,
        };
        let rows = stats.rows(title, direction)?.iter();
        let samples = scale.samples(rows.map(|(&label, &count)| (label, count)))?;
        Some((series, samples.into()))
    })
}

/// What `new` gained after `old`. `None` after a reset.
fn stats_since(new: &Record, old: &Record) -> Option<Record> {
    let earlier = PreviousReading {
        clock_ns: None,
        was_whole: true,
        seems_cut: false,
    };
    let mut gained = new.clone();
    (increase(Some(old), &mut gained, None, earlier) == Gain::Unbroken).then_some(gained)
}

fn counters(
    gained: &Record,
    context: &CommitContext,
) -> impl Iterator<Item = (Series, SeriesValue)> {
    let name = |counter: &Counter| context.scanner.name(counter.name);
    let line = move |wanted: &str| gained.counters.iter().find(|it| name(it) == wanted);
    Series::of(Owner::Service).filter_map(move |series| {
        let definition = series.definition();
        // Lustre prints no line for a counter that is 0.
        let samples = match definition.param {
            _ if definition.needs_all_targets && context.has_other_targets => return None,
            Param::Count(wanted) => Samples::new(line(wanted).map_or(0, |it| it.count), 0),
            Param::Sum(wanted) => summed(line(wanted))?,
            Param::TimedRequests => summed(gained.counters.iter().filter(|it| {
                it.unit == Unit::Micros && !matches!(name(it), "req_waittime" | "obd_ping")
            }))?,
            _ => return None,
        };
        Some((series, samples.into()))
    })
}

/// `None` if a line has no sum, or if its sum fell, as it can when the server's clock steps back.
fn summed<'a>(lines: impl IntoIterator<Item = &'a Counter>) -> Option<Samples> {
    let mut lines = lines.into_iter().filter(|line| line.count > 0);
    lines.try_fold(Samples::default(), |total, line| {
        let is_sound = line.sum.cast_signed() > 0 || (line.sum == 0 && line.unit == Unit::Other);
        is_sound.then(|| total.plus(&Samples::new(line.count, line.sum)))
    })
}
