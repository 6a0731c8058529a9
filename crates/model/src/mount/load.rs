//! What only clients know, added up over mounts. A sum with an unknown part is unknown.

use super::{Application, Connection};
use crate::delta::OpCount;
use crate::load::{Amount, Weight, ratio};
use crate::target::Kind;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ClientLoad {
    /// `None` until a mount is added; a target or an operation has no share in these.
    application: Option<Option<ApplicationLoad>>,
    pub rpcs: Amount,
    pub rpc_micros: Amount,
    /// Now, and the limit, of the connection that is nearest to its limit.
    pub in_flight: Option<[u64; 2]>,
    dirty_bytes: Option<Option<u64>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ApplicationLoad {
    pub read_bytes: Amount,
    pub write_bytes: Amount,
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

    /// Of the bytes that programs read.
    pub fn cache_share(&self) -> Option<f64> {
        ratio(self.cached_bytes?.rate, self.read_bytes.rate)
    }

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
    pub fn add_application(&mut self, counted: Option<&Application>, fresh: bool) {
        let more = counted.map(|counted| ApplicationLoad::of(counted, fresh));
        accumulate(&mut self.application, more, ApplicationLoad::plus);
    }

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

    pub fn application(&self) -> Option<ApplicationLoad> {
        self.application.flatten()
    }

    /// Written by programs, and not yet to an OST.
    pub fn dirty_bytes(&self) -> Option<u64> {
        self.dirty_bytes.flatten()
    }

    /// Only OSTs have dirty data counted.
    pub fn has_osts(&self) -> bool {
        self.dirty_bytes.is_some()
    }

    /// The mean time from sending an RPC to its reply: network, queue and handler.
    pub fn round_trip_us(&self) -> Option<f64> {
        ratio(self.rpc_micros.rate, self.rpcs.rate)
    }

    /// Programs move bytes or wait for RPCs, even if no request was answered.
    pub fn is_busy(&self) -> bool {
        let moves = |it: ApplicationLoad| it.read_bytes.rate + it.write_bytes.rate > 0.0;
        self.application().is_some_and(moves)
            || self.in_flight.is_some_and(|[now, _]| now > 0)
            || self.dirty_bytes().is_some_and(|bytes| bytes > 0)
    }
}
