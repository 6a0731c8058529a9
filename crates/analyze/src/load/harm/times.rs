//! Counts and times of requests, which can be added up over frames and compared.

use lltop_model::load::ratio;
use lltop_model::op::Op;

use crate::load::measures::REQUEST_COST_BYTES;

/// A usual time needs this many requests.
const MIN_REFERENCE_SAMPLES: f64 = 10.0;

/// Timed requests of one operation.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Timed {
    pub count: f64,
    pub micros: f64,
    /// 0 if the requests move no data, or if their size is unknown.
    pub bytes: f64,
}

impl Timed {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.micros += other.micros;
        self.bytes += other.bytes;
    }

    pub fn mean_us(self) -> f64 {
        self.micros / self.count
    }

    pub fn mean_bytes(self) -> f64 {
        self.bytes / self.count
    }

    /// How long each of these requests would take on hardware that served `usual`.
    pub fn expected_us(self, usual: Self) -> Expected {
        let (own, theirs) = (self.mean_bytes(), usual.mean_bytes());
        let (likely, most) = match own > 0.0 && theirs > 0.0 {
            true => (
                (own + REQUEST_COST_BYTES) / (theirs + REQUEST_COST_BYTES),
                (own / theirs).max(1.0),
            ),
            false => (1.0, 1.0),
        };
        Expected {
            // A larger request may take longer in proportion on any device.
            likely_us: usual.mean_us() * if own > theirs { most } else { likely },
            most_us: usual.mean_us() * most,
        }
    }
}

/// The time that a request should take. The two differ for requests that are smaller than usual:
/// they are likely to be quicker, but on a rotating disk they need not be.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Expected {
    pub likely_us: f64,
    pub most_us: f64,
}

/// What one timer measured over some time.
#[derive(Debug, Clone, Default)]
pub(super) struct Times {
    pub ops: Vec<(Op, Timed)>,
    /// A target's load by [`crate::load::measures::work`], summed over the time. For a queue, its
    /// requests.
    pub work: f64,
    /// 0 if it is unknown.
    pub span_s: f64,
}

/// Some requests' mean time, and what it should be.
#[derive(Debug, Clone, Copy)]
pub(super) struct Comparison {
    pub mean_us: f64,
    pub expected: Expected,
}

impl Comparison {
    pub fn factor(&self) -> f64 {
        self.mean_us / self.expected.likely_us.max(1.0)
    }
}

impl Times {
    pub fn get(&self, op: Op) -> Option<Timed> {
        self.ops.iter().find(|it| it.0 == op).map(|it| it.1)
    }

    pub fn add_op(&mut self, op: Op, timed: Timed) {
        match self.ops.iter_mut().find(|it| it.0 == op) {
            Some((_, sum)) => sum.add(timed),
            None if timed.count > 0.0 => self.ops.push((op, timed)),
            None => {}
        }
    }

    /// Adds another period.
    pub fn add(&mut self, other: &Self) {
        (other.ops.iter()).for_each(|&(op, timed)| self.add_op(op, timed));
        self.work += other.work;
        self.span_s += other.span_s;
    }

    /// Gives all of it less weight. The means stay as they are.
    pub fn scale(&mut self, factor: f64) {
        for (_, timed) in &mut self.ops {
            timed.count *= factor;
            timed.micros *= factor;
            timed.bytes *= factor;
        }
        self.work *= factor;
        self.span_s *= factor;
    }

    pub fn work_per_s(&self) -> Option<f64> {
        ratio(self.work, self.span_s)
    }

    /// The sum of the operations that `keep` accepts.
    pub fn total(&self, keep: impl Fn(Op) -> bool) -> Timed {
        let mut total = Timed::default();
        let ops = self.ops.iter().filter(|it| keep(it.0));
        ops.for_each(|it| total.add(it.1));
        total
    }

    /// Compares each operation that `keep` accepts with the same operation in `usual`, so that a
    /// change in their mix is no slowdown. `None` if `usual` lacks nearly all of them.
    pub fn compare(&self, usual: &Self, keep: impl Fn(Op) -> bool) -> Option<Comparison> {
        let (mut compared, mut expected) = (Timed::default(), Expected::default());
        for &(op, timed) in self.ops.iter().filter(|it| keep(it.0)) {
            if let Some(usual) = usual.get(op).filter(|it| it.count >= MIN_REFERENCE_SAMPLES) {
                let each = timed.expected_us(usual);
                compared.add(timed);
                expected.likely_us += timed.count * each.likely_us;
                expected.most_us += timed.count * each.most_us;
            }
        }
        let is_enough = compared.count > 0.0 && compared.count >= self.total(keep).count / 20.0;
        is_enough.then(|| Comparison {
            mean_us: compared.mean_us(),
            expected: Expected {
                likely_us: expected.likely_us / compared.count,
                most_us: expected.most_us / compared.count,
            },
        })
    }
}
