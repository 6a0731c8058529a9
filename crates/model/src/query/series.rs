//! The columns that the catalogue of series gives to a row by target or by server.

use super::key::Key;
use super::row::Row;
use super::view::View;
use crate::frame::Frame;
use crate::op::Op;
use crate::series::{Owner, Samples, Series, SeriesSet, Summary};
use crate::status::{Service, TargetStatus};
use crate::table::Value;

/// The targets and services whose series make up one row.
#[derive(Debug, Clone, Default)]
pub struct SeriesOwners<'f> {
    /// One target, or all targets of a server.
    pub targets: Vec<&'f TargetStatus>,
    /// The services that work for those targets.
    pub services: Vec<&'f Service>,
}

impl<'f> SeriesOwners<'f> {
    /// The value of a series' column for machine-readable output: a plain number or text, or
    /// unknown.
    pub fn value(&self, series: Series) -> Value {
        let Some(column) = &series.definition().column else {
            return Value::Unknown;
        };
        let sets = self.sets(series).into_iter();
        // A total of only some owners would look like the total of all.
        let gauges = || Option::<Vec<_>>::from_iter(sets.clone().map(|set| set.gauge(series)));
        match column.summary {
            Summary::Rate => {
                let rates = self.services_for(series).filter_map(|it| it.rate(series));
                rates.reduce(|a, b| a + b).into()
            }
            Summary::Mean => self.increase(series).and_then(|it| it.mean()).into(),
            Summary::Total => {
                (gauges().and_then(|all| all.into_iter().reduce(u64::saturating_add))).into()
            }
            Summary::Minimum => gauges().and_then(|all| all.into_iter().min()).into(),
            Summary::List => {
                let texts = Option::<Vec<_>>::from_iter(sets.map(|set| set.text(series)));
                let mut texts = texts.unwrap_or_default();
                texts.sort_unstable();
                texts.dedup();
                (!texts.is_empty()).then(|| texts.join(",")).into()
            }
        }
    }

    /// The value for display. Estimates are marked, and a mean of no events is `-`, not unknown.
    pub(super) fn cell(&self, series: Series, row: &Row) -> Value {
        let definition = series.definition();
        if definition
            .column
            .is_none_or(|it| it.summary != Summary::Mean)
        {
            return self.value(series);
        }
        let samples = self.increase(series);
        if let Some(samples) = samples.as_ref().filter(|it| it.count > 0) {
            return match definition.param.scale() {
                Some(scale) => scale.show_mean(samples).into(),
                None => samples.mean().into(),
            };
        }
        let is_idle = match definition.operation {
            // The server's cache served every read.
            Some(Op::READ) if definition.owner == Owner::Target && samples.is_some() => true,
            Some(op) => !row.unmeasured && !row.has(op),
            None => {
                samples.is_some() && self.sets(series).iter().all(|it| it.get(series).is_some())
            }
        };
        is_idle.then_some("-").into()
    }

    /// The sum of the increases that are known.
    pub(super) fn increase(&self, series: Series) -> Option<Samples> {
        let known = (self.sets(series).into_iter()).filter_map(|set| set.increase(series).cloned());
        known.reduce(|sum, samples| sum.plus(&samples))
    }

    fn sets(&self, series: Series) -> Vec<&'f SeriesSet> {
        match series.definition().owner {
            Owner::Target => self.targets.iter().map(|it| &it.series).collect(),
            Owner::Service => self.services_for(series).map(|it| &it.series).collect(),
        }
    }

    fn services_for(&self, series: Series) -> impl Iterator<Item = &'f Service> {
        let main_only = (series.definition().column).is_some_and(|it| it.main_services_only);
        (self.services.iter().copied()).filter(move |service| !main_only || service.is_main())
    }
}

impl View {
    /// The owners of a row's series. A server's targets of one kind share their services.
    pub fn series_owners<'f>(&self, frame: &'f Frame, row: &Row) -> SeriesOwners<'f> {
        let targets = Vec::from_iter(self.targets(frame, row));
        let services = targets.first().map_or_else(Vec::new, |first| {
            let kind = self.value_of(row, Key::Target).map(|_| first.target.kind());
            frame.services(&first.server, kind).collect()
        });
        SeriesOwners { targets, services }
    }
}
