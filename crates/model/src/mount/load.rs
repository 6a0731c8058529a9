//! Metrics that only clients have, added up over mounts. A sum with an unknown part is unknown.

use super::counters::{Application, Connection};
use crate::delta::OpCount;
use crate::load::{Amount, Weight, ratio};
use crate::target::Kind;

/// The application I/O, RPC times and gauges of any number of mounts and connections.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ClientLoad {
    /// `None` until a mount is added. Application I/O cannot be split by target or operation.
    application: Option<Option<ApplicationLoad>>,
    /// The RPCs whose round trip was timed.
    pub rpcs: Amount,
    /// Their total round-trip time, in microseconds.
    pub rpc_micros: Amount,
    /// The RPCs in flight and their limit, for the connection that is nearest to its limit.
    pub in_flight: Option<[u64; 2]>,
    dirty_bytes: Option<Option<u64>>,
}

/// The I/O of programs on their mounts, whether or not it reached a server.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ApplicationLoad {
    /// The data that programs read, including cache hits.
    pub read_bytes: Amount,
    /// The data that programs wrote, including what is still in the cache.
    pub write_bytes: Amount,
    /// The part of `read_bytes` that did not come from a server. `None` if unknown.
    pub cached_bytes: Option<Amount>,
    /// Hits and misses, in pages.
    pub read_ahead: Option<[Amount; 2]>,
}

impl ApplicationLoad {
    fn of(counted: &Application, fresh: bool) -> Self {
        let amount = |count| Weight::over(counted.span_s, fresh).amount(count);
        Self {
            read_bytes: amount(counted.read_bytes),
            write_bytes: amount(counted.write_bytes),
            cached_bytes: counted.cached_bytes.map(amount),
            read_ahead: counted.read_ahead.map(|pages| pages.map(amount)),
        }
    }

    fn plus(self, other: Self) -> Self {
        let cached = self.cached_bytes.zip(other.cached_bytes);
        let read_ahead = self.read_ahead.zip(other.read_ahead);
        Self {
            read_bytes: self.read_bytes.plus(other.read_bytes),
            write_bytes: self.write_bytes.plus(other.write_bytes),
            cached_bytes: cached.map(|(a, b)| a.plus(b)),
            read_ahead: read_ahead.map(|(a, b)| [0, 1].map(|at| a[at].plus(b[at]))),
        }
    }

    /// The share of the bytes read that came from the cache, from 0 to 1.
    pub fn cache_share(&self) -> Option<f64> {
        ratio(self.cached_bytes?.rate, self.read_bytes.rate)
    }

    /// The share of pages that read-ahead had ready, from 0 to 1.
    pub fn read_ahead_hit_share(&self) -> Option<f64> {
        let [hits, misses] = self.read_ahead?;
        ratio(hits.rate, hits.rate + misses.rate)
    }
}

fn accumulate<T>(sum: &mut Option<Option<T>>, more: Option<T>, plus: impl Fn(T, T) -> T) {
    *sum = Some(match sum.take() {
        None => more,
        Some(sum) => sum.zip(more).map(|(a, b)| plus(a, b)),
    });
}

impl ClientLoad {
    /// Adds one mount's application I/O. `None` makes the sum unknown.
    pub fn add_application(&mut self, counted: Option<&Application>, fresh: bool) {
        let more = counted.map(|counted| ApplicationLoad::of(counted, fresh));
        accumulate(&mut self.application, more, ApplicationLoad::plus);
    }

    /// Adds one connection's RPCs and dirty bytes, and keeps its in-flight gauge if that is the
    /// fullest.
    pub fn add_connection(&mut self, connection: &Connection, fresh: bool) {
        let weight = Weight::over(connection.span_s, fresh);
        self.add_times(connection.rpcs, connection.rpc_micros, weight);
        let fullness = |&[now, limit]: &[u64; 2]| now as f64 / limit.max(1) as f64;
        let candidates = connection.in_flight.into_iter().chain(self.in_flight);
        self.in_flight = candidates.max_by(|a, b| fullness(a).total_cmp(&fullness(b)));
        if connection.target.kind() == Kind::Ost {
            let more = connection.dirty_bytes;
            accumulate(&mut self.dirty_bytes, more, u64::saturating_add);
        }
    }

    pub(crate) fn add_round_trips(&mut self, of_op: &OpCount, weight: Weight) {
        self.add_times(of_op.timed, of_op.micros, weight);
    }

    fn add_times(&mut self, rpcs: u64, micros: u64, weight: Weight) {
        self.rpcs = self.rpcs.plus(weight.amount(rpcs));
        self.rpc_micros = self.rpc_micros.plus(weight.amount(micros));
    }

    /// The summed application I/O. `None` if no mount was added, or if any was unknown.
    pub fn application(&self) -> Option<ApplicationLoad> {
        self.application.flatten()
    }

    /// Bytes that programs wrote and that are not yet on an OST.
    pub fn dirty_bytes(&self) -> Option<u64> {
        self.dirty_bytes.flatten()
    }

    /// Whether a connection to an OST was added. Only those count dirty data.
    pub fn has_osts(&self) -> bool {
        self.dirty_bytes.is_some()
    }

    /// The mean time in microseconds from sending an RPC to its reply: network, queue and handler.
    pub fn round_trip_us(&self) -> Option<f64> {
        ratio(self.rpc_micros.rate, self.rpcs.rate)
    }

    /// Whether programs move bytes or wait for RPCs, even if no request got a reply.
    pub fn is_busy(&self) -> bool {
        let moves = |it: ApplicationLoad| it.read_bytes.rate + it.write_bytes.rate > 0.0;
        self.application().is_some_and(moves)
            || self.in_flight.is_some_and(|[now, _]| now > 0)
            || self.dirty_bytes().is_some_and(|bytes| bytes > 0)
    }
}
