//! One row of a view, and the order of rows.

use std::cmp::Ordering;
use std::sync::Arc;

use super::field::Field;
use crate::load::{Amount, Load};
use crate::mount::ClientLoad;
use crate::op::Op;
use crate::text::{natural_order, natural_prefix};

/// The traffic of one combination of key values, or a view's total.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    /// One value for each key of the query; `None` where it cannot be known.
    pub key: Vec<Option<Arc<str>>>,
    /// For the client `0@lo`, the server that it means.
    pub server: Option<Arc<str>>,
    /// Set if the row is not an ordinary client or job.
    pub label: Option<Label>,
    /// The user, where all of the row's traffic is one user's.
    pub uid: Option<Arc<str>>,
    /// The bytes and requests that reached the targets.
    pub load: Load,
    /// The metrics that only clients have, if clients were read.
    pub client_load: Option<Box<ClientLoad>>,
    /// Some of its traffic went to an OST.
    pub has_osts: bool,
    /// Where false, `load` has no lock operations.
    pub locks_known: bool,
    /// Part of it is estimated as the exports' traffic minus the jobs' traffic.
    pub estimated: bool,
    /// Part of its rates is stale: repeated from a late host's last response.
    pub is_stale: bool,
    /// Nothing was measured for it, so its zero counts mean unknown.
    pub unmeasured: bool,
}

/// Marks a row that is not an ordinary client or job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Label {
    /// Another Lustre server.
    Server,
    /// The server itself.
    Loopback,
    /// Nodes that run several jobs, whose traffic cannot be split.
    Shared,
    /// Small clients or jobs that were added up to save space.
    Summed,
}

impl Label {
    /// Its name in tables and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The value that rows are sorted by. Numbers sort largest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    /// Requests, without lock operations.
    #[default]
    Req,
    /// Bytes read.
    Read,
    /// Bytes written.
    Write,
    /// The sum of the bytes read and written.
    Rw,
    /// Lock requests and callbacks.
    Lock,
    /// The mean size of a read or write.
    Size,
    /// The mean time of a request or, when clients are read, the round-trip time.
    Latency,
    /// The key values in natural order, so `oss2` comes before `oss10`.
    Name,
    /// Any other column. A view that lacks it has the default order.
    Column(Field),
}

impl Sort {
    /// The orders that every view has.
    pub const ALL: [Self; 8] = [
        Self::Req,
        Self::Read,
        Self::Write,
        Self::Rw,
        Self::Lock,
        Self::Size,
        Self::Latency,
        Self::Name,
    ];

    /// Its name in `--sort-by`. The columns of keys need [`Sort::name_in`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Column(field) => field.heading(&[]).0,
            measure => measure.into(),
        }
    }

    /// The value that shares are calculated from. Means and names have no share, so requests are
    /// used for them.
    pub fn share_basis(self) -> Self {
        match self {
            Self::Size | Self::Latency | Self::Name | Self::Column(_) => Self::Req,
            additive => additive,
        }
    }
}

impl Row {
    /// The text of the `NOTE` column: the label, and whether the row is estimated or stale.
    pub fn note(&self) -> String {
        let label = self.label.map(|label| match (label, &self.server) {
            (Label::Loopback, Some(server)) => format!("{server} itself"),
            _ => label.name().to_owned(),
        });
        let marks = [(self.estimated, "estimated"), (self.is_stale, "held")];
        let marks = marks
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, mark)| mark.to_owned());
        Vec::from_iter(label.into_iter().chain(marks)).join(", ")
    }

    /// Its lock requests and callbacks. `None` if they are unknown.
    pub fn locks(&self) -> Option<Amount> {
        self.locks_known.then(|| self.load.locks())
    }

    /// The mean time in microseconds of its reads and writes, so that quick operations do not
    /// dilute it. For a row with only MDTs, a little file data must not hide slow metadata, so only
    /// `statfs` is left out.
    pub fn mean_us(&self) -> Option<f64> {
        let load = &self.load;
        if !self.has(Op::READ) && !self.has(Op::WRITE) {
            load.mean_us(|_| true)
        } else if !self.has_osts {
            load.mean_us(|op| op != Op::STATFS)
        } else if self.lacks_time(Op::READ) || self.lacks_time(Op::WRITE) {
            None
        } else {
            load.mean_us(Op::is_io)
        }
    }

    pub(super) fn has(&self, op: Op) -> bool {
        self.load.count(op).rate > 0.0
    }

    pub(super) fn lacks_time(&self, op: Op) -> bool {
        self.has(op) && self.load.mean_us(|other| other == op).is_none()
    }

    /// The mean round-trip time of its RPCs, in microseconds. It is known only on clients.
    pub fn round_trip_us(&self) -> Option<f64> {
        self.client_load.as_ref()?.round_trip_us()
    }

    /// Whether clients show activity, even if none of it reached a server.
    pub(super) fn is_busy_on_clients(&self) -> bool {
        self.client_load.as_ref().is_some_and(|own| own.is_busy())
    }

    /// The value that `sort` orders by. Without a span, counts are used in place of rates.
    pub fn sort_value(&self, sort: Sort) -> Option<f64> {
        let load = &self.load;
        let value = match sort {
            Sort::Req => Some(load.requests().rate),
            Sort::Read => Some(load.read_bytes.rate),
            Sort::Write => Some(load.write_bytes.rate),
            Sort::Rw => Some(load.bytes().rate),
            Sort::Lock => self.locks().map(|locks| locks.rate),
            Sort::Size => load.mean_request_bytes(),
            Sort::Latency => self.mean_us().or_else(|| self.round_trip_us()),
            Sort::Name | Sort::Column(_) => None,
        };
        value.filter(|_| !self.unmeasured)
    }

    pub(super) fn is_notable(&self, threshold_rate: f64, threshold: u64) -> bool {
        let least = if self.load.has_no_span {
            threshold as f64
        } else {
            threshold_rate
        };
        self.unmeasured
            || self.is_busy_on_clients()
            || self.load.bytes().rate > 0.0
            || self.load.ops.iter().any(|op| op.count.rate >= least)
    }

    fn name_order(&self, other: &Self) -> Ordering {
        let parts = self
            .key
            .iter()
            .chain([&self.server])
            .zip(other.key.iter().chain([&other.server]));
        let mut orders = parts.map(|pair| match pair {
            (Some(a), Some(b)) => natural_order(a, b),
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

/// Largest first, with the Python lltop's tie-breaks and then by name. Unknown stays last.
pub(super) fn order(rows: &[Row], by: Sort, reverse: bool, limit: usize) -> Vec<usize> {
    let measures = match by {
        Sort::Req => [by, Sort::Lock, Sort::Write, Sort::Read],
        Sort::Name => [by; 4],
        _ => [by, Sort::Req, Sort::Name, Sort::Name],
    };
    // Only these small keys move while sorting. Rows are large, and their names are far apart in
    // memory.
    let key = |(at, row): (usize, &Row)| {
        let values = measures.map(|measure| match row.sort_value(measure) {
            Some(value) => rising_bits(if reverse { value } else { -value }),
            None => u64::MAX,
        });
        let name = row.key.first().and_then(Option::as_deref);
        (values, name.map_or(u128::MAX, natural_prefix), at)
    };
    let mut keys = Vec::from_iter(rows.iter().enumerate().map(key));
    let order = |a: &([u64; 4], u128, usize), b: &([u64; 4], u128, usize)| {
        let by_name = || {
            let order = a.1.cmp(&b.1).then_with(|| rows[a.2].name_order(&rows[b.2]));
            if reverse && by == Sort::Name {
                order.reverse()
            } else {
                order
            }
        };
        a.0.cmp(&b.0).then_with(by_name).then(a.2.cmp(&b.2))
    };
    let kept = if limit == 0 {
        keys.len()
    } else {
        limit.min(keys.len())
    };
    if kept < keys.len() {
        keys.select_nth_unstable_by(kept, order);
    }
    keys[..kept].sort_unstable_by(order);
    keys.into_iter().map(|key| key.2).collect()
}

/// An integer with the same order as the number, for which both zeros are equal.
fn rising_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 {
        bits | 1 << 63
    } else {
        !bits
    }
}

/// Moves the row at `sources[at]` to `at`, for every position.
pub(super) fn permute(rows: &mut [Row], mut sources: Vec<usize>) {
    for start in 0..rows.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            rows.swap(at, source);
            at = source;
        }
    }
}
