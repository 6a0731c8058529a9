//! A few senders make most of the many requests to an MDT, or most of them are failed lookups.

use std::collections::BTreeSet;

use lltop_model::observation::{
    LoadAdvice, LoadEvidence, Observation, ObservationKind, RequestMix, Rule,
};
use lltop_model::op::Op;
use lltop_model::series::Series;
use lltop_model::target::Kind;

use crate::load::blame::{Blame, can_be_blamed, client_of};
use crate::load::frame_load::{FrameLoad, TargetLoad};
use crate::load::measures::{self, failed_lookups};
use crate::load::rule::{Checked, RuleInput, stale_if};

/// A shell or an editor stays below this.
const MIN_REQUESTS_PER_S: f64 = 150.0;

/// Bounds the cost on a site with many busy MDTs.
const MAX_CANDIDATES: usize = 8;

pub(in crate::load) struct ManyRequests;

impl Rule<RuleInput<'_>, Checked> for ManyRequests {
    fn kind(&self) -> ObservationKind {
        ObservationKind::MetadataStorm
    }

    fn check(&self, RuleInput { load, .. }: &RuleInput) -> Checked {
        let mut mdts = Vec::from_iter(load.of_kind(Kind::Mdt));
        let mut remarks = Vec::new();
        for server in BTreeSet::from_iter(mdts.iter().map(|mdt| mdt.server)) {
            if let Some(requests_per_s) = uncounted_lookups(load, server).filter(is_heavy) {
                // The top sender of the counted requests sends only a small part of all requests.
                let own = mdts.extract_if(.., |mdt| mdt.server == server);
                let evidence = LoadEvidence::ServerLookups {
                    server: server.into(),
                    requests_per_s,
                };
                let remark = self.remark(evidence).at(own.map(|mdt| mdt.entity()));
                remarks.push(remark.with_advice([LoadAdvice::CountLookupsOnClient]));
            }
        }
        let upper_bound =
            |mdt: &TargetLoad| mdt.load.requests().rate + mdt.load.count(Op::ENQUEUE).rate;
        mdts.retain(|mdt| is_heavy(&upper_bound(mdt)));
        mdts.sort_by(|a, b| upper_bound(b).total_cmp(&upper_bound(a)));
        let busiest = mdts.into_iter().take(MAX_CANDIDATES);
        remarks.extend(
            busiest.filter_map(|mdt| by_sender(load, mdt).or_else(|| spread_lookups(load, mdt))),
        );
        Ok(remarks)
    }
}

fn by_sender(load: &FrameLoad, mdt: &TargetLoad) -> Option<Observation> {
    let measure = measures::requests(Kind::Mdt, load.is_from_clients());
    let blame = Blame::of(load, &load.scope([mdt.target]), measure);
    let blame = blame.at_least(MIN_REQUESTS_PER_S)?;
    let evidence = LoadEvidence::MetadataRequests {
        target: mdt.target.clone(),
        requests_per_s: blame.amount(),
        mostly: measures::request_mix(&blame.load(), load.is_from_clients()),
    };
    Some(
        ManyRequests
            .remark(evidence)
            .at([mdt.entity()])
            .caused_by(blame.named())
            .with_details(stale_if(blame.is_stale() || mdt.is_stale())),
    )
}

/// The enqueues that no request explains, if they are most of the load. Any request may come with
/// one: a `mkdir` follows a failed lookup.
fn unexplained(enqueues: f64, requests: f64) -> Option<f64> {
    Some(enqueues - requests).filter(|&excess| excess > requests)
}

fn is_heavy(requests_per_s: &f64) -> bool {
    *requests_per_s >= MIN_REQUESTS_PER_S
}

/// Job statistics count no locks, so without a scheduler a wide job's lookups have no sender.
fn spread_lookups(load: &FrameLoad, mdt: &TargetLoad) -> Option<Observation> {
    // A client counts its ordinary opens and stats as lock requests too.
    if load.is_from_clients() {
        return None;
    }
    let scope = load.scope([mdt.target]);
    let rows = Vec::from_iter(scope.clients().rows.iter().filter(|row| can_be_blamed(row)));
    let enqueues = rows.iter().map(|row| row.load.count(Op::ENQUEUE).rate);
    let excess = unexplained(enqueues.sum(), mdt.load.requests().rate).filter(is_heavy)?;
    let amounts = rows.iter().map(|row| failed_lookups(&row.load));
    let most = amounts.fold(0.0, f64::max);
    let sources = (rows.iter()).filter(|row| failed_lookups(&row.load) > most / 10.0);
    let evidence = LoadEvidence::SpreadLookups {
        target: mdt.target.clone(),
        requests_per_s: excess,
        mostly: RequestMix::FailedLookups,
    };
    let remark = Observation {
        witnesses: sources.filter_map(|row| client_of(row)).collect(),
        ..ManyRequests.remark(evidence)
    };
    Some(
        remark
            .at([mdt.entity()])
            .with_details(stale_if(mdt.is_stale()))
            .with_advice([LoadAdvice::ShowLockingClients, LoadAdvice::CheckSearchPaths]),
    )
}

/// The failed lookups a second on an MDS whose exports count no locks, if they are most of its load.
/// Even a few can overload a slow MDS.
pub(in crate::load) fn uncounted_lookups(load: &FrameLoad, server: &str) -> Option<f64> {
    let mdts = load.of_kind(Kind::Mdt).filter(|it| it.server == server);
    // The service counts for all clients of all the server's MDTs.
    let served = load.frame.targets.iter();
    let served = served.filter(|it| &*it.server == server && it.target.kind() == Kind::Mdt);
    if load.frame.clients.deltas.is_empty()
        || served.count() > mdts.clone().count()
        || mdts.clone().any(|mdt| mdt.entry.delta.locks_known)
    {
        return None;
    }
    let mut services = load.services(server, Kind::Mdt);
    let enqueues = (services.find(|it| &*it.name == "mdt")?).rate(Series::InodeEnqueues)?;
    unexplained(enqueues, mdts.map(|mdt| mdt.load.requests().rate).sum())
}
