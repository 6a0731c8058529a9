//! Targets that are out of space or inodes, or soon will be.

use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::load::{Load, ratio};
use lltop_model::observation::{
    Culprit, FailureAdvice, FailureEvidence, LoadAdvice, Observation, ObservationKind, Rule,
    Severity,
};
use lltop_model::series::Series;
use lltop_model::status::TargetStatus;

use crate::load::blame::Blame;
use crate::load::rule::{Checked, LackedData, RuleInput};

/// From this share, writes or creates fail or are about to.
const CRITICAL_SHARE: f64 = 0.99;

const DAY_S: f64 = 86_400.0;

/// A checkpoint writes fast enough to fill any target within a day, but does not last this long.
const MIN_FILLING_S: f64 = 600.0;

/// A target that is this full can be filled by a single burst.
const NEARLY_FULL_SHARE: f64 = 0.9;

/// More than half by a margin, so that none of two equals is named.
const MIN_OWNER_SHARE: f64 = 0.6;

/// One finding for the targets whose `used_share` is over the limit, with the fullest one's values.
fn fullest(
    kind: ObservationKind,
    input: &RuleInput,
    used_share: fn(&TargetStatus) -> Option<f64>,
    describe: impl Fn(&TargetStatus, f64) -> (FailureEvidence, FailureAdvice),
) -> Checked {
    let shares = (input.load.frame.targets.iter()).map(|status| (status, used_share(status)));
    let known = shares
        .clone()
        .filter_map(|(status, share)| Some((status, share?)));
    let full = known.filter(|it| it.1 * 100.0 >= input.settings.full_percent);
    let Some((worst, share)) = full.clone().max_by(|a, b| a.1.total_cmp(&b.1)) else {
        let is_known = shares.clone().all(|it| it.1.is_some());
        return is_known.then(Vec::new).ok_or(LackedData);
    };
    let severity = match share >= CRITICAL_SHARE {
        true => Severity::Critical,
        false => Severity::Warning,
    };
    let (evidence, advice) = describe(worst, share);
    let finding = Observation::new(kind, severity, evidence)
        .at(full.map(|it| Entity::from(&it.0.target)))
        .with_advice([advice]);
    Ok(vec![finding])
}

fn available_bytes(status: &TargetStatus) -> Option<u64> {
    Some(
        status
            .series
            .gauge(Series::AvailableKib)?
            .saturating_mul(1024),
    )
}

pub(in crate::load) struct TargetFull;

impl Rule<RuleInput<'_>, Checked> for TargetFull {
    fn kind(&self) -> ObservationKind {
        ObservationKind::TargetFull
    }

    fn check(&self, input: &RuleInput) -> Checked {
        let used_share = |status: &TargetStatus| TargetStatus::fill([status]);
        fullest(self.kind(), input, used_share, |status, used_share| {
            let target = status.target.clone();
            let evidence = FailureEvidence::LowSpace {
                target: target.clone(),
                used_share,
                available_bytes: available_bytes(status).unwrap_or(0),
            };
            (evidence, FailureAdvice::FindLargeFiles { target })
        })
    }
}

pub(in crate::load) struct InodesFull;

impl Rule<RuleInput<'_>, Checked> for InodesFull {
    fn kind(&self) -> ObservationKind {
        ObservationKind::InodesFull
    }

    fn check(&self, input: &RuleInput) -> Checked {
        let used_share = |status: &TargetStatus| TargetStatus::inode_use([status]);
        fullest(self.kind(), input, used_share, |status, used_share| {
            let evidence = FailureEvidence::LowInodes {
                target: status.target.clone(),
                used_share,
                free_inodes: status.series.gauge(Series::FreeInodes).unwrap_or(0),
            };
            (evidence, FailureAdvice::RemoveFiles)
        })
    }
}

/// Targets that will be full within a day at the rate of the last minutes.
pub(in crate::load) struct Filling;

/// How fast one target's space falls.
struct Trend<'a> {
    status: &'a TargetStatus,
    available_bytes: u64,
    bytes_per_s: f64,
    span_s: f64,
}

/// The user with most of a target's growth between two samples.
struct GrowthOwner {
    uid: Arc<str>,
    share: f64,
    /// Their share if nothing since the last sample is theirs.
    least_share_until_now: f64,
    /// How fast the target has lost space since then.
    bytes_per_s_since: f64,
    ages_s: [f64; 2],
}

impl Filling {
    /// `None` if the target will last a day.
    fn trend<'a>(
        input: &RuleInput,
        status: &'a TargetStatus,
    ) -> Result<Option<Trend<'a>>, LackedData> {
        let available_bytes = available_bytes(status).ok_or(LackedData)?;
        let used_share = TargetStatus::fill([status]).ok_or(LackedData)?;
        if used_share * 100.0 >= input.settings.full_percent {
            return Ok(None);
        }
        let readings = input.recent.space.get(&status.target).ok_or(LackedData)?;
        let now = input.load.frame.time.ok_or(LackedData)?;
        let since = |position: usize| {
            let (time, kib) = *readings.get(position)?;
            let span_s = now.duration_since(time).as_secs_f64();
            let fall = kib as f64 * 1024.0 - available_bytes as f64;
            Some((ratio(fall, span_s)?, span_s))
        };
        let written = || {
            Some((
                input.load.target(&status.target)?.load.write_bytes.rate,
                0.0,
            ))
        };
        let (whole, span_s) = since(0).or_else(written).ok_or(LackedData)?;
        // It must still be falling.
        let lately = since(readings.len() * 2 / 3).or(since(readings.len().saturating_sub(2)));
        let bytes_per_s = lately.map_or(whole, |(lately, _)| lately.min(whole));
        if bytes_per_s * DAY_S < available_bytes as f64 {
            return Ok(None);
        }
        let is_established =
            span_s >= MIN_FILLING_S || (span_s > 0.0 && used_share >= NEARLY_FULL_SHARE);
        let trend = Trend {
            status,
            available_bytes,
            bytes_per_s,
            span_s,
        };
        is_established.then_some(Some(trend)).ok_or(LackedData)
    }

    /// The uid that owns most of the target's growth between the last two samples of usage. The
    /// samples must be recent, and show at least half of the rate that is seen now.
    fn owner(input: &RuleInput, trend: &Trend) -> Option<GrowthOwner> {
        let (target, now) = (&trend.status.target, input.load.frame.time?);
        let [Some(earlier), Some(last)] = input.recent.usage.get(target)? else {
            return None;
        };
        let age_s = |time| now.duration_since(time).as_secs_f64();
        let ages_s @ [earlier_age_s, last_age_s] = [earlier.time?, last.time?].map(age_s);
        let added = last.added_kib(earlier) as f64 * 1024.0;
        let (uid, kib) = last.largest_growth(earlier)?;
        let own = kib as f64 * 1024.0;
        // A sample arrives some time after it was read, and the trend stands in for that time.
        let &(arrival, available_kib) = input.recent.space_at_sample.get(target)?;
        let lost_since = (available_kib as f64 * 1024.0 - trend.available_bytes as f64).max(0.0)
            + (last_age_s - age_s(arrival)).max(0.0) * trend.bytes_per_s;
        let owner = GrowthOwner {
            uid: uid.to_string().into(),
            share: ratio(own, added)?,
            least_share_until_now: ratio(own, added + lost_since)?,
            bytes_per_s_since: ratio(lost_since, last_age_s).unwrap_or(0.0),
            ages_s: ages_s.map(|it| it.max(0.0)),
        };
        let is_recent = last_age_s <= 2.0 * input.recent.usage_interval_s;
        let explains = ratio(added, earlier_age_s - last_age_s)? >= trend.bytes_per_s / 2.0;
        (is_recent && explains && owner.share >= MIN_OWNER_SHARE).then_some(owner)
    }
}

impl Rule<RuleInput<'_>, Checked> for Filling {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Filling
    }

    fn check(&self, input: &RuleInput) -> Checked {
        let load = &input.load;
        let trends = Vec::from_iter(load.frame.targets.iter().map(|it| Self::trend(input, it)));
        let falling = trends.iter().flatten().flatten();
        let left_s = |it: &Trend| it.available_bytes as f64 / it.bytes_per_s;
        let Some(first) = falling
            .clone()
            .min_by(|a, b| left_s(a).total_cmp(&left_s(b)))
        else {
            return trends
                .iter()
                .all(Result::is_ok)
                .then(Vec::new)
                .ok_or(LackedData);
        };
        let target = first.status.target.clone();
        let scope = load.scope(falling.clone().map(|it| &it.status.target));
        let written = |load: &Load| load.write_bytes.rate;
        let lost: f64 = falling.map(|it| it.bytes_per_s).sum();
        let blame = Blame::of(load, &scope, written);
        // The writers of this frame are named only if they write as much as is being lost.
        let explains = blame.amount() >= lost / 2.0 && !blame.is_stale();
        let writers = Vec::from_iter(blame.named().filter(|_| explains));
        let still_writes = |owner: &GrowthOwner| {
            let parties = blame.culprits.iter().chain(&blame.others);
            let own = parties.filter(|it| it.who.user.as_ref() == Some(&owner.uid) && !it.is_stale);
            own.map(|it| it.amount).sum::<f64>()
                >= MIN_OWNER_SHARE * lost.max(owner.bytes_per_s_since)
        };
        let owner = Self::owner(input, first)
            .filter(|it| it.least_share_until_now >= MIN_OWNER_SHARE || still_writes(it));
        let (mut culprits, mut other_writers): (Vec<_>, Vec<_>) =
            (writers.into_iter()).partition(|it| {
                (owner.as_ref()).is_none_or(|owner| it.user.as_ref() == Some(&owner.uid))
            });
        let mut advice = culprits.first().map(|_| LoadAdvice::ContactOwner);
        if let Some(owner) = &owner {
            // The owner's writes explain the loss, so others may only replace data that was there.
            if still_writes(owner) {
                other_writers.clear();
            }
            culprits.retain(|it| it.job.is_some());
            if culprits.is_empty() {
                advice = None;
                culprits.push(Culprit {
                    user: Some(owner.uid.clone()),
                    share: Some(owner.share),
                    ..Culprit::default()
                });
            }
        }
        let evidence = FailureEvidence::SpaceFalling {
            target: target.clone(),
            available_bytes: first.available_bytes,
            bytes_per_s: first.bytes_per_s,
            span_s: first.span_s,
            owner_share: owner.as_ref().map(|it| it.share),
            sample_ages_s: owner.as_ref().map(|it| it.ages_s),
            owner: owner.map(|it| it.uid),
            other_writers,
        };
        let finding = self
            .finding(evidence)
            .at(scope.targets.iter().map(|&target| target.into()))
            .caused_by(culprits)
            .with_advice(advice)
            .with_advice([FailureAdvice::FindLargeFiles { target }]);
        Ok(vec![finding])
    }
}
