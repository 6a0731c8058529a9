//! Turns one source's counters into rates, unless a counter was reset or replaced between the
//! two readings. Unknown is NaN here, so that it carries through any formula.

use std::sync::Arc;

use foldhash::HashMap;

/// The counters of one source on one node, as last read.
#[derive(Default)]
pub struct LastCounters(HashMap<Arc<str>, ItemCounters>);

struct ItemCounters {
    /// Distinguishes a new device or process from an earlier one of the same name.
    identity: u64,
    counters: Box<[Option<u64>]>,
}

/// It exists for one response. Items that the response lacks are forgotten.
pub struct Meter {
    before: LastCounters,
    now: LastCounters,
    /// NaN where there is no earlier response.
    pub span_s: f64,
    /// How far the true span may lie from it; NaN if unknown.
    pub slack_s: f64,
    /// The node's uptime at the earlier response.
    pub since_s: f64,
    /// Why some value is unknown.
    pub cause: Option<&'static str>,
}

impl Meter {
    pub fn new(before: LastCounters, span_s: f64, since_s: f64) -> Self {
        Self {
            before,
            now: LastCounters::default(),
            span_s,
            slack_s: f64::NAN,
            since_s,
            cause: None,
        }
    }

    pub fn has_counters(&self) -> bool {
        !self.now.0.is_empty()
    }

    pub fn into_baseline(self) -> LastCounters {
        self.now
    }

    /// Notes the counters of `item`, and returns those that it had before.
    pub fn swap<const N: usize>(
        &mut self,
        item: &str,
        identity: u64,
        counters: [Option<u64>; N],
    ) -> Option<[Option<u64>; N]> {
        let (name, before) = match self.before.0.remove_entry(item) {
            Some((name, before)) => (name, Some(before)),
            None => (item.into(), None),
        };
        let counters = counters.into();
        self.now.0.insert(name, ItemCounters { identity, counters });
        let before = before.filter(|before| before.identity == identity)?;
        (*before.counters).try_into().ok()
    }

    /// The factor that turns the rates of `item` into those over the time between its own clock's readings.
    /// It is 1 where that clock is absent or has stepped.
    pub fn correction(&mut self, item: &str, clock_ns: Option<u64>) -> f64 {
        let before_ns = self
            .swap(&format!("{item}\nclock"), 0, [clock_ns])
            .and_then(|[it]| it);
        let own_ns = clock_ns
            .zip(before_ns)
            .and_then(|(now, then)| now.checked_sub(then));
        let own_s = own_ns.map(|own_ns| own_ns as f64 / 1e9);
        own_s
            .filter(|&own_s| own_s > 0.0 && (own_s - self.span_s).abs() <= self.slack_s)
            .map_or(1.0, |own_s| self.span_s / own_s)
    }

    /// The gain per second of each counter.
    pub fn rates<const N: usize>(
        &mut self,
        item: &str,
        identity: u64,
        counters: [Option<u64>; N],
    ) -> [f64; N] {
        self.rates_with_wrap(item, identity, counters, N)
    }

    /// As [`Meter::rates`], where the counters from `first_narrow` on have 32 bits. One of those
    /// has wrapped if it fell from near the top while all the wide ones kept rising.
    pub fn rates_with_wrap<const N: usize>(
        &mut self,
        item: &str,
        identity: u64,
        counters: [Option<u64>; N],
        first_narrow: usize,
    ) -> [f64; N] {
        let Some(before) = self.swap(item, identity, counters) else {
            self.cause = Some("something new has been read only once, and has no rates yet");
            return [f64::NAN; N];
        };
        self.between(before, counters, first_narrow)
    }

    pub fn between<const N: usize>(
        &mut self,
        before: [Option<u64>; N],
        now: [Option<u64>; N],
        first_narrow: usize,
    ) -> [f64; N] {
        let mut rates = [f64::NAN; N];
        for (index, pair) in before.into_iter().zip(now).enumerate() {
            let (Some(before), Some(now)) = pair else {
                continue;
            };
            let wrapped = || gain_over_wrap(before, now).filter(|_| index >= first_narrow);
            // After a reset, the counters that did not fall are invalid too.
            let Some(gain) = now.checked_sub(before).or_else(wrapped) else {
                self.cause = Some("a counter was reset or wrapped");
                return [f64::NAN; N];
            };
            rates[index] = gain as f64 / self.span_s;
        }
        rates
    }
}

fn gain_over_wrap(before: u64, now: u64) -> Option<u64> {
    let gain = u32::try_from(now)
        .ok()?
        .wrapping_sub(before.try_into().ok()?);
    (gain < 1 << 30).then_some(gain.into())
}
